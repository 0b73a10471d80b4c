//! Tests of the database through its workspace.

mod closures;
mod incremental;
mod passes;
mod specializations;
