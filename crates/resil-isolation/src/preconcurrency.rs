//! Weakens or drops a race on a value whose type comes from a `@preconcurrency import`.

use resil_ir::{Opcode, Value};
use resil_types::Leniency;

use crate::context::Context;
use crate::explain::Race;

/// How many closures and thunks may lie between a sent closure and its captures.
const MAX_NESTING: usize = 8;

pub(crate) fn excuse(cx: &Context<'_, '_>, mut race: Race) -> Option<Race> {
    match leniency(cx, *race.values.first()?, MAX_NESTING) {
        Leniency::None => {}
        Leniency::Warning => race.finding.is_warning = true,
        Leniency::Silence => return None,
    }
    Some(race)
}

/// A closure is excused as far as all its captures are.
fn leniency(cx: &Context<'_, '_>, value: Value, nesting: usize) -> Leniency {
    let closure = cx.body.definition(cx.function_source(value)).filter(|inst| inst.op == Opcode::PartialApply);
    let leniency = match closure {
        Some(closure) if nesting > 0 => {
            let captures = closure.values().skip(1).filter(|&capture| cx.is_non_sendable(cx.ty(capture)));
            captures.map(|capture| leniency(cx, capture, nesting - 1)).min()
        }
        _ => cx.ty(value).map(|ty| cx.input.types.leniency(ty, cx.input.imports)),
    };
    leniency.unwrap_or(Leniency::None)
}
