//! Modules and their imports: what each name means, and who has asked.
//!
//! A query learns of another item only through a [`Module`](module::Module) or a [`File`](file::File). Both record
//! the read, and the tables behind them are private to this layer.

mod declarations;
mod definitions;
pub(crate) mod edit;
pub(crate) mod facts;
pub(crate) mod file;
mod import_list;
pub(crate) mod imports;
pub(crate) mod index;
pub(crate) mod key;
mod linking;
mod methods;
pub(crate) mod module;
pub(crate) mod readers;
mod scopes;
pub(crate) mod swift_sources;
