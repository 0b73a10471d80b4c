//! The queries about one function. Each is a thin wrapper around a plain function that knows nothing of salsa.

pub(crate) mod diagnostic;
pub(crate) mod diagnostics;
pub(crate) mod frames;
pub(crate) mod isolation;
pub(crate) mod links;
pub(crate) mod lints;
pub mod queries;
pub(crate) mod sites;
pub(crate) mod version;
mod whole_file;
