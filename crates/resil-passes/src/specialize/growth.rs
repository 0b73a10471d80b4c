//! Stops polymorphic recursion, without cutting short a chain of calls that ends by itself.

use std::sync::Arc;

use resil_analysis::strongly_connected_components;
use resil_ir::{Inst, Symbol, Ty};
use rustc_hash::FxHashMap;

use super::Specialization;
use crate::{Declined, Origin, Program};

/// No generic argument may nest deeper, or have more nodes.
const MAX_DEPTH: usize = 50;
const MAX_SIZE: usize = 2000;
/// The same, for arguments that grow on a cycle of calls. Each turn may branch, so these are far lower.
const MAX_RECURSIVE_DEPTH: usize = 4;
const MAX_RECURSIVE_SIZE: usize = 24;

/// The greatest depth, and the number of nodes.
pub(crate) fn measure(arguments: &[Ty]) -> (usize, usize) {
    (arguments.iter().map(|ty| ty.depth()).max().unwrap_or(0), arguments.iter().map(|ty| ty.size()).sum())
}

/// `caller` is the origin of the function in whose body the call stands.
pub(super) fn check(request: Specialization, caller: Origin, program: &dyn Program) -> Result<(), Declined> {
    let (depth, size) = measure(&request.arguments);
    if depth > MAX_DEPTH || size > MAX_SIZE {
        return Err("declined: the generic arguments are too large");
    }
    let is_large = depth > MAX_RECURSIVE_DEPTH || size > MAX_RECURSIVE_SIZE;
    if let Origin::Specialized(caller) = caller
        && is_large
        && size > measure(&caller.arguments).1
        && program.generic_component(request.generic).binary_search(&caller.generic).is_ok()
    {
        return Err("declined: polymorphic recursion");
    }
    Ok(())
}

/// The strongly connected components of the generic functions that `start` leads to, each sorted. The first is its own.
///
/// The search goes past no function whose component `is_known`.
pub fn find_generic_components(
    start: Symbol,
    program: &dyn Program,
    is_known: &dyn Fn(Symbol) -> bool,
) -> Vec<Arc<[Symbol]>> {
    let mut names = vec![start];
    let mut indices = FxHashMap::from_iter([(start, 0)]);
    let mut successors: Vec<Vec<usize>> = Vec::new();
    while let Some(&caller) = names.get(successors.len()) {
        let mut callees = Vec::new();
        for callee in generic_callees(caller, program).into_iter().filter(|&callee| !is_known(callee)) {
            let index = *indices.entry(callee).or_insert(names.len());
            if index == names.len() {
                names.push(callee);
            }
            callees.push(index);
        }
        successors.push(callees);
    }
    let named = |component: Vec<usize>| {
        let mut members: Vec<Symbol> = component.into_iter().map(|index| names[index]).collect();
        members.sort_unstable();
        members.into()
    };
    strongly_connected_components(&successors).into_iter().rev().map(named).collect()
}

fn generic_callees(name: Symbol, program: &dyn Program) -> Vec<Symbol> {
    let Some(definition) = program.function(name) else { return Vec::new() };
    let Some(body) = &definition.function.body else { return Vec::new() };
    let is_generic =
        |inst: &&Inst| inst.last_type().and_then(Ty::as_function).is_some_and(|it| !it.generics.is_empty());
    body.insts().map(|id| &body[id]).filter(is_generic).filter_map(Inst::symbol).collect()
}
