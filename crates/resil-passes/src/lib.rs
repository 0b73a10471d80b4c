//! Optimizations, each a plain function from a SIL function to its replacement. This crate is internal to resil.

mod cse;

pub use cse::cse;
