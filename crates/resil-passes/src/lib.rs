//! Optimizations, each a [`PassInfo`] that works through a [`PassContext`]. This crate is internal to resil.
//!
//! A rewrite that cannot be proved right is declined, and counted with its reason.

mod clone;
mod closures;
mod cse;
mod dead_functions;
mod devirtualize;
mod forward;
mod inline;
mod lifetime;
mod list;
mod lower_ownership;
mod memory;
mod pass;
mod program;
mod rewriter;
mod side_effects;
mod specialize;
mod trivial;

pub use closures::{CalleeUses, ClosurePlan, find_callee_uses, plan_closures};
pub use list::{Pass, info};
pub use pass::{Addition, Change, ControlFlow, Counts, Declined, Needs, Outcome, PassContext, PassInfo, Rewrite};
pub use program::{Definition, Origin, Program};
pub use specialize::{Specialization, find_generic_components, specialize};
