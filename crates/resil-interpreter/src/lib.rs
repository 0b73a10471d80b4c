//! Shows that passes keep behaviour: an interpreter of SIL, a generator of programs for it, and a comparison of runs.
//!
//! This crate is for resil's tests. It shares the parser and the types with the passes, but computes by itself.

mod check;
mod choices;
mod compare;
mod generator;
mod integers;
mod machine;
mod memory;
mod program;
mod trace;
mod value;

pub use check::{Plan, Subject};
pub use choices::Choices;
pub use compare::Behaviour;
pub use generator::{PRELUDE, generate};
pub use machine::run;
pub use program::Program;
pub use trace::{Call, Deinit, Stop, Trace};
