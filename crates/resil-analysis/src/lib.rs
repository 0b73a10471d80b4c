//! Analyses of one SIL function, each a plain function of its body. This crate is internal to resil.

pub mod alias;
mod callees;
mod cfg;
mod components;
mod dominators;
mod effects;
mod finding;
mod frontiers;
pub mod liveness;
mod loops;
mod order;
pub mod ownership;
mod post_dominators;
#[cfg(test)]
mod random_graphs;
mod references;
mod switches;
mod verify;

pub use alias::AliasAnalysis;
pub use callees::{CalleeSet, Callees, Implementation, Implementations, MethodTables, Owner, call_sites};
pub use cfg::Cfg;
pub use components::strongly_connected_components;
pub use dominators::Dominators;
pub use effects::{Effects, EffectsSolver, LocalEffects, Summary, call_overhead};
pub use finding::{Finding, Message, Site};
pub use frontiers::Frontiers;
pub use loops::Loops;
pub use order::InstOrder;
pub use post_dominators::PostDominators;
pub use references::{is_only_used_by_name, mentions, references};
pub use switches::{DefaultCases, default_cases};
pub use verify::{Symbols, VerifyInput, verify};
