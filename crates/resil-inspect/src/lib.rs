//! Tools for finding out what the Swift compiler did: a reader of its logs of passes, and a reducer of its inputs.
//!
//! Neither does I/O. This crate is internal to resil.

pub mod log;
pub mod reduce;
