//! Optimizations, each a [`PassInfo`] that works through a [`PassContext`]. This crate is internal to resil.
//!
//! A rewrite that cannot be proved right is declined, and counted with its reason.

mod aggregate;
mod allocbox_to_stack;
mod arithmetic;
mod borrowed_from;
mod clobbers;
mod clone;
mod closures;
mod constant_propagation;
mod copy_propagation;
mod cse;
mod dce;
mod dead;
mod dead_functions;
mod debug_info;
mod devirtualize;
mod fold;
mod forward;
mod inline;
mod known;
mod lexical;
mod lifetime;
mod list;
mod local;
mod lower_ownership;
mod mem2reg;
mod memory;
mod pass;
mod program;
mod redundant_loads;
mod rewriter;
mod side_effects;
mod simplify;
mod simplify_cfg;
mod specialize;
mod sroa;
mod ssa;
mod trivial;
mod undefs;

pub use closures::{CalleeUses, ClosurePlan, find_callee_uses, plan_closures};
pub use list::{Pass, info};
pub use pass::{Addition, Change, ControlFlow, Counts, Declined, Needs, Outcome, PassContext, PassInfo, Rewrite};
pub use program::{Definition, Origin, Program};
pub use specialize::{Specialization, find_generic_components, specialize};
