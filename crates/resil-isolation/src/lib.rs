//! Region isolation: which non-Sendable values may alias, and whether sending one is safe. This crate is internal to resil.

pub mod solver;
