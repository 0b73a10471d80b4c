//! The salsa database: one input per item, thin queries per function, and the workspace that drives them.
//!
//! This crate is internal to resil; `resil-ide` is the API to build on.

mod checking;
mod closures;
mod created;
mod database;
mod declarations;
mod diagnostics;
mod document;
mod fenwick;
mod imports;
mod input;
mod isolation;
mod load;
mod methods;
mod module;
mod pass;
mod printing;
mod program;
pub mod queries;
mod roster;
mod summaries;
mod swift_sources;
mod view;
mod workspace;

pub use checking::{Checks, IsolationCheck};
pub use database::{Activity, Database, Db};
pub use diagnostics::{Diagnostic, Place, Severity, Span};
pub use document::Document;
pub use imports::{Imported, Loader, ModuleText};
pub use input::{FileId, Item, ItemId, Label, Origin, Text, Version};
pub use isolation::regions;
pub use module::{Aspect, Index, Key, Module};
pub use pass::Pass;
pub use printing::Printed;
pub use resil_syntax::split::Kind;
pub use swift_sources::SourceLoader;
pub use view::View;
pub use workspace::{Pipeline, Workspace};
