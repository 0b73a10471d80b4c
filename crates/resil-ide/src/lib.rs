//! Incremental diagnostics and optimization for Swift's SIL.
//!
//! A [`Host`] holds files and takes changes to them. A [`Snapshot`] of it answers in plain data, on any thread, until
//! the next change cancels it. Neither does I/O, and both work on the current rayon thread pool.
//!
//! A tool can read the [IR](ir), and add a [`Lint`] or a [`CustomPass`] of its own.
//!
//! ```
//! use resil_ide::{Host, Pass, Pipeline};
//!
//! let text = "sil @one : $@convention(thin) () -> Builtin.Int64 {
//! bb0:
//!   %0 = integer_literal $Builtin.Int64, 1
//!   return %0
//! }";
//! let mut host = Host::new();
//! let file = host.set_text("one.sil", text.to_owned());
//! let pipeline = Pipeline::new(&[Pass::Cse]);
//! host.optimize(file, &pipeline);
//! host.take_activity();
//!
//! host.set_text("one.sil", text.replace(", 1", ", 2"));
//! assert!(host.diagnostics(file).is_empty());
//! assert!(host.optimize(file, &pipeline).to_string().contains("Int64, 2"));
//! let activity = host.take_activity();
//! assert_eq!(activity.recomputed["cse"], ["one"]);
//! assert!(activity.recomputed["dominators"].is_empty());
//! ```

#![warn(missing_docs)]

mod actions;
mod analyses;
mod annotations;
mod completion;
mod costs;
mod custom_pass;
mod diagnostic;
mod diff;
mod extract;
mod graph;
mod host;
mod hover;
pub mod ir;
mod lexed;
mod lint;
mod location;
mod names;
mod navigation;
mod outline;
mod piece;
mod positions;
mod regions;
mod scopes;
mod snapshot;
mod splice;

pub use actions::PassResult;
pub use analyses::{BlockDominator, CallSite, FunctionEffects, FunctionInfo};
pub use annotations::{InlayHint, Token, TokenKind};
pub use completion::{Completion, CompletionKind};
pub use costs::{Cost, CostKind};
pub use custom_pass::{CustomPass, Needs, PassContext, Place};
pub use diagnostic::{Diagnostic, Note};
pub use diff::{Change, Difference};
pub use graph::Graph;
pub use host::{Activity, Host, Output};
pub use hover::Hover;
pub use lint::{Finding, Lint, LintContext};
pub use location::{Location, SourceLocation};
pub use navigation::{Reference, Target, TextEdit};
pub use outline::{Call, OutlineItem, OutlineKind};
pub use positions::{Encoding, LineColumn};
pub use regions::{FunctionRegions, RegionStep};
pub use resil_db::{
    Checks, FileId, IsolationCheck, LineIndex, Loader, ModuleId, ModuleText, Pass, Pipeline, Severity, Step,
};
pub use snapshot::{Cancellable, Cancelled, Snapshot};
