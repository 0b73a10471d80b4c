//! Keeps a race from being an error where Swift 6.2 compiles the code.

use resil_analysis::{Finding, message};
use resil_ir::{Opcode, Value};
use rustc_hash::FxHashSet;

use crate::actors::{Actor, Domain};
use crate::context::Context;
use crate::explain::{ISOLATED_CONFORMANCE, Race};
use crate::solver::{Isolation, Violation};
use crate::translation::{Cause, Translation};

/// The races that only the strict rules find, as warnings.
pub(crate) fn unseen_by_compiler(known: &[Finding], strict: Vec<Race>) -> Vec<Finding> {
    let mut sites: FxHashSet<_> = known.iter().map(|finding| finding.site).collect();
    let mut warnings = Vec::new();
    for Race { mut finding, .. } in strict {
        if !sites.insert(finding.site) {
            continue;
        }
        // The compiler does warn of these.
        if finding.code != ISOLATED_CONFORMANCE {
            finding.message = message![finding.message, "; Swift 6.2 does not report this race"];
        }
        warnings.push(Finding { is_warning: true, ..finding });
    }
    warnings
}

/// Swift 6.2 lets the caller's values through to an overridable method on a global actor, if its receiver is one of
/// them.
pub(crate) fn drop_overridable_calls(cx: &Context<'_, '_>, translation: &Translation, violations: &mut Vec<Violation>) {
    let send_of_callers_value = |violation: &Violation| {
        let Violation::SendOfIsolated { send, culprit, .. } = *violation else { return None };
        let origin = translation.origin(send);
        let is_callers = matches!(translation.problem.isolation(culprit), Isolation::Task | Isolation::Conformance);
        (is_callers && matches!(origin.cause, Cause::Crossing(Domain::Actor(Actor::Global(_))))).then_some(origin)
    };
    let mut calls = FxHashSet::default();
    for origin in violations.iter().filter_map(send_of_callers_value) {
        let call = &cx.body[origin.inst];
        let callee = call.operand(0).and_then(|callee| cx.body.definition(callee));
        if callee.is_some_and(|it| it.op == Opcode::ClassMethod) && origin.subject == call.values().next_back() {
            calls.insert(origin.inst);
        }
    }
    if !calls.is_empty() && !cx.is_strict() {
        violations.retain(|it| send_of_callers_value(it).is_none_or(|origin| !calls.contains(&origin.inst)));
    }
}

/// Swift 6.2 only warns of sending a metatype or a closure that captures one, and of sending anything but a closure
/// from a region that has an existential whose conformance may be isolated.
pub(crate) fn soften_conformance(cx: &Context<'_, '_>, mut race: Race) -> Race {
    let Some(&sent) = race.values.first() else { return race };
    let is_metatype = |value: Value| cx.content_type(value).is_some_and(|ty| cx.is_isolated_metatype(ty));
    let closure = cx.body.definition(cx.function_source(sent)).filter(|inst| inst.op == Opcode::PartialApply);
    let is_soft = match closure {
        Some(closure) if !cx.is_thunk(closure) => closure.values().any(is_metatype),
        Some(_) => race.is_of_existential || race.values.iter().copied().any(is_metatype),
        None => race.is_of_existential || is_metatype(sent),
    };
    if is_soft {
        race.finding.code = ISOLATED_CONFORMANCE;
        race.finding.is_warning = true;
    }
    race
}
