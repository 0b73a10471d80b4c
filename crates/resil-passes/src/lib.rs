//! Optimizations, each a plain function from a SIL function to its replacement. This crate is internal to resil.
//!
//! A rewrite that cannot be proved right is declined, and counted with its reason.

mod clone;
mod closures;
mod cse;
mod devirtualize;
mod forward;
mod inline;
mod lifetime;
mod lower_ownership;
mod memory;
mod rewriter;
mod specialize;
mod trivial;

pub use closures::{ClosurePlan, may_have_plan, plan_closures, simplify_closures};
pub use cse::{CseLevel, cse};
pub use devirtualize::{Witnesses, devirtualize_witnesses};
use resil_ir::{Body, Function, Header, InstId, Symbol};
use resil_types::{Declarations, Types};
pub use specialize::{Generics, Specialization, redirect_generic_calls, specialize};

/// What a pass may ask about the rest of the module. Each question makes its result depend on the answer.
pub trait Program {
    fn declarations(&self) -> &dyn Declarations;
    fn header(&self, name: Symbol) -> Option<Header>;
    /// Another function, as it is before the pass that asks.
    fn function(&self, name: Symbol) -> Option<&Function>;
    /// Whether all callees of the call are known, and none reads, writes, retains, releases or allocates.
    fn is_pure_call(&self, body: &Body, call: InstId, types: &Types<'_>) -> bool;
}

/// What a pass made of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewrite {
    /// `None` if nothing changed.
    pub function: Option<Function>,
    pub counts: Counts,
}

/// How often a pass did each thing, or declined to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(Vec<(&'static str, u32)>);

impl Counts {
    pub fn add(&mut self, event: &'static str) {
        match self.0.iter_mut().find(|(known, _)| *known == event) {
            Some((_, count)) => *count += 1,
            None => self.0.push((event, 1)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u32)> + '_ {
        self.0.iter().copied()
    }
}

/// Why a rewrite was left undone, as `--stats` words it.
pub type Declined = &'static str;
