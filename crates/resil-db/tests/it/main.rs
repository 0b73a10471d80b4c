//! Tests of the database through its workspace.

mod incremental;
mod passes;
mod specializations;
