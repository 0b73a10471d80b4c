//! The queries about one function. Each is a thin wrapper around a plain function that knows nothing of salsa.

pub(crate) mod diagnostic;
pub(crate) mod diagnostics;
pub(crate) mod isolation;
pub mod queries;
pub(crate) mod sites;
pub(crate) mod version;
