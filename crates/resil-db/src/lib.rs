//! The salsa database: one input per item, thin queries per function, and the workspace that drives them.
//!
//! This crate is internal to resil; `resil-ide` is the API to build on.

mod database;
mod declarations;
mod diagnostics;
mod document;
mod fenwick;
mod imports;
mod input;
mod module;
mod pass;
pub mod queries;
mod roster;
mod workspace;

pub use database::{Activity, Database, Db};
pub use diagnostics::{Diagnostic, Place, Severity, Span};
pub use document::Document;
pub use imports::{Imported, Loader, ModuleText};
pub use input::{FileId, Item, ItemId, Label, Origin, Text, Version};
pub use module::{Aspect, Index, Key, Module};
pub use pass::Pass;
pub use resil_syntax::split::Kind;
pub use workspace::{Checks, Pipeline, Workspace};
