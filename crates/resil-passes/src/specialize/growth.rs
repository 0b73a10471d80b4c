//! Stops polymorphic recursion, without cutting short a chain of calls that ends by itself.

use resil_ir::{Symbol, Ty};
use rustc_hash::FxHashSet;

use super::Specialization;
use crate::{Declined, Origin, Program};

/// No generic argument may nest deeper, or have more nodes.
const MAX_DEPTH: usize = 50;
const MAX_SIZE: usize = 2000;
/// The same, for arguments that grow on a cycle of calls. Each turn may branch, so these are far lower.
const MAX_RECURSIVE_DEPTH: usize = 4;
const MAX_RECURSIVE_SIZE: usize = 24;

fn measure(arguments: &[Ty]) -> (usize, usize) {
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
        && leads_to(request.generic, caller.generic, program)
    {
        return Err("declined: polymorphic recursion");
    }
    Ok(())
}

/// Whether `goal` can be reached from `start` through generic functions.
fn leads_to(start: Symbol, goal: Symbol, program: &dyn Program) -> bool {
    let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(name) = pending.pop() {
        if name == goal {
            return true;
        }
        let Some(definition) = program.function(name) else { continue };
        let Some(body) = &definition.function.body else { continue };
        let is_generic = |inst: &&resil_ir::Inst| {
            inst.last_type().and_then(Ty::as_function).is_some_and(|it| !it.generics.is_empty())
        };
        let callees = body.insts().map(|inst| &body[inst]).filter(is_generic).filter_map(|inst| inst.symbol());
        pending.extend(callees.filter(|&callee| seen.insert(callee)));
    }
    false
}
