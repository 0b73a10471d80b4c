//! The Swift line of a cost.
//!
//! Most retains and releases have no `loc`, and a scope that is all of their function. The code around them says more.

use std::iter::successors;

use resil_ir::Opcode;

use super::callee_name;
use super::classify::definitions;
use crate::SourceLocation;
use crate::ir::Instruction;
use crate::location::source_location;
use crate::scopes::Scopes;

/// How far to look in each direction.
const NEIGHBOURS: usize = 16;

/// Its position, and the function that was inlined there.
pub(super) fn of(inst: Instruction<'_>, scopes: &Scopes<'_>) -> (Option<SourceLocation>, Option<String>) {
    // The innermost comes first, and the function's own last.
    let frames = scopes.frames(inst.id().raw);
    let outermost_with_loc = frames.iter().rposition(|frame| frame.loc.is_some());
    let stated = outermost_with_loc.and_then(|index| source_location(frames[index].loc?));
    if frames.len() <= 1 {
        let exact = scopes.exact_location(inst.id().raw);
        return (exact.or_else(|| nearby(inst, scopes)).or(stated), None);
    }
    let caller = outermost_with_loc.unwrap_or(frames.len() - 1);
    let inlined = frames[..caller].last();
    (stated, inlined.map(|frame| callee_name(&frame.function)))
}

/// Where its operand is made, if that is in the same loop, or else where the code next to it is.
fn nearby(inst: Instruction<'_>, scopes: &Scopes<'_>) -> Option<SourceLocation> {
    let is_in_same_loop = |other: &Instruction<'_>| other.block().innermost_loop() == inst.block().innermost_loop();
    let makers = inst.operand(0).into_iter().flat_map(definitions).take_while(is_in_same_loop);
    let before = successors(inst.previous(), |it| it.previous()).take(NEIGHBOURS);
    let after = successors(inst.next(), |it| it.next()).take(NEIGHBOURS);
    // A `debug_value` is where its variable is declared.
    let mut others = makers.chain(before).chain(after).filter(|other| other.data().op != Opcode::DebugValue);
    others.find_map(|other| scopes.exact_location(other.id().raw))
}
