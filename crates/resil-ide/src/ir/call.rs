//! The edges of the call graph.

use resil_db::{Link, LinkKind};

use super::{Function, Instruction};

/// A place at which one function may cause another to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The call, or the instruction that names the function which is handed on. Its function is the caller.
    pub site: Instruction<'a>,
    /// What may run.
    pub callee: Function<'a>,
    /// How.
    pub kind: CallKind,
}

/// How a [`Call`] leads to its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallKind {
    /// It calls just that function.
    Direct,
    /// It may call that function or another, through a vtable, a witness table or a dynamic replacement.
    Dynamic,
    /// It passes on, stores or returns the function, as a closure or in a key path, for other code to call.
    HandedOn,
}

/// The functions that one call may reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Callees<'a> {
    /// In the order of their symbols.
    pub functions: Vec<Function<'a>>,
    /// Whether it can reach no others.
    pub is_complete: bool,
}

impl<'a> Call<'a> {
    /// `None` if nothing declares the callee.
    pub(super) fn new(caller: Function<'a>, link: Link) -> Option<Call<'a>> {
        let kind = match link.kind {
            LinkKind::Calls => CallKind::Direct,
            LinkKind::MayCall => CallKind::Dynamic,
            LinkKind::HandsOn => CallKind::HandedOn,
        };
        Some(Call { site: caller.instruction(link.site), callee: caller.session.function(link.callee)?, kind })
    }
}

impl<'a> Callees<'a> {
    pub(super) fn new(caller: Function<'a>, found: &resil_analysis::Callees) -> Callees<'a> {
        let functions: Vec<_> = found.functions.iter().filter_map(|&name| caller.session.function(name)).collect();
        Callees { is_complete: found.is_complete && functions.len() == found.functions.len(), functions }
    }
}
