//! The pass manager.
//!
//! A pipeline is cut into *stages*: one pass, or one bottom-up group. A stage takes a *level*, which is every function
//! of the file at that point, and gives the next. A *job* is one function going through one stage. Jobs are queries;
//! what they give is published by the executor, so that no query leads to that of another function.

mod accesses;
pub(crate) mod any_pass;
mod call_graph;
mod context;
mod effects;
pub(crate) mod executor;
mod job;
pub(crate) mod level;
pub(crate) mod output;
pub(crate) mod preview;
mod print;
mod stage;
mod stage_state;
pub(crate) mod steps;
mod verification;
