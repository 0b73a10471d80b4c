//! Which of its captures a closure passes on to other code. The function that makes the closure needs to know.

use resil_ir::{InstId, Opcode, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, arguments, is_result};
use crate::names::Names;
use crate::solver::{self, Isolation, Violation};
use crate::translate::translate;

/// The variables that a call to an actor is given, whole or in part. As in Swift 6.2, a `Sendable` part counts too.
pub(crate) fn given_to_actors(cx: &Context<'_, '_>) -> FxHashSet<Value> {
    let names = Names::new(cx);
    let mut given = FxHashSet::default();
    for &id in &cx.order {
        let call = &cx.body[id];
        if call.callee_type().is_none() || call.op == Opcode::PartialApply || cx.calls_accessor(call) {
            continue;
        }
        let domain = cx.stated_domain(id).unwrap_or_else(|| cx.callee_domain(id));
        if domain.actor().is_some() || cx.calls_actor_initializer(call) {
            // Only an `as` wraps an argument for a generic parameter, and Swift 6.2 does not look behind one.
            let is_coerced = |value| !call.substitutions().is_empty() && is_wrapped(cx, value, names.content(value));
            let inputs = arguments(call).filter(|&(value, param)| !is_result(param) && !is_coerced(value));
            given.extend(inputs.map(|(value, _)| cx.root(names.variable(value).unwrap_or(value))));
        }
    }
    given
}

/// Whether the argument is an optional or an existential that is made on the spot from `content`.
fn is_wrapped(cx: &Context<'_, '_>, argument: Value, content: Value) -> bool {
    let made_by = cx.body.definition(cx.root(content)).map(|inst| inst.op);
    let ty = |value| cx.ty(value).map(Ty::object);
    matches!(made_by, Some(Opcode::Enum | Opcode::InitExistentialRef)) || ty(argument) != ty(content)
}

/// The captures that a task lets leave its actor, or that an `async let` gives away, each with the first instruction
/// that does so. They are those that the closure could not send if they were not its own.
pub(crate) fn leaving(cx: &Context<'_, '_>) -> FxHashMap<Value, InstId> {
    let mut translation = translate(cx, &|_| None);
    let mut leaving = FxHashMap::default();
    let isolation = translation.own_actor.map_or(Isolation::Task, Isolation::Actor);
    for &element in &translation.free_captures {
        translation.problem.set_isolation(element, isolation);
    }
    for violation in solver::solve(&translation.problem, cx.cfg) {
        let (step, culprit) = match violation {
            Violation::SendOfIsolated { send, culprit, .. } => (send, culprit),
            Violation::NotDisconnected { step, culprit, .. } => (step, culprit),
            Violation::UseAfterSend { .. } | Violation::ActorsMet { .. } => continue,
        };
        if translation.free_captures.contains(&culprit)
            && !translation.unchecked.contains(&step.op.subject())
            && let Some(capture) = translation.value(culprit)
        {
            leaving.entry(capture).or_insert(translation.origin(step).inst);
        }
    }
    leaving
}
