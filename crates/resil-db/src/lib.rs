//! The salsa database, in layers that each use only those before it:
//!
//! 1. `source`: documents and their items. It knows text and edits, and no names.
//! 2. `program`: modules and imports, what a name means, and who has read it.
//! 3. `analysis`: the queries about one function.
//! 4. `pipeline`: the pass manager.
//!
//! A [`Workspace`] drives them. This crate is internal to resil; `resil-ide` is the API to build on.

mod analysis;
mod callback;
mod census;
mod checks;
mod database;
mod pipeline;
mod program;
mod results;
mod source;
mod sweep;
mod view;
mod workspace;

pub use analysis::diagnostic::{Diagnostic, Place, Severity, Span};
pub use analysis::frames::{Frame, frames, own_position, written_frames};
pub use analysis::isolation::regions;
pub use analysis::links::{Link, LinkKind, find_links, links};
pub use analysis::lints::{LINT_FAILED, Lint};
pub use analysis::queries;
pub use analysis::version::Version;
pub use callback::Callback;
pub use checks::{Checks, IsolationCheck};
pub use database::Database;
pub use pipeline::any_pass::{AnyPass, CustomPass, PassInput};
pub use pipeline::output::{Output, Statistics};
pub use pipeline::steps::{Pipeline, Step, custom_step};
pub use program::file::File;
pub use program::imports::{Loader, ModuleText};
pub use program::index::Db;
pub use program::key::ModuleId;
pub use program::swift_sources::SourceLoader;
pub use resil_passes::Pass;
pub use resil_syntax::split::Kind;
pub use source::document::Document;
pub use source::item::{FileId, Item, ItemId, Label};
pub use source::line_index::LineIndex;
pub use source::log::Activity;
pub use source::parse::{header, parse};
pub use view::View;
pub use workspace::Workspace;
