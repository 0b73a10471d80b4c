//! The ways to mend a race, and their order.

mod capture;
mod general;
mod isolate;
mod nonsending;
mod order;
mod sending;

use resil_isolation::phrases;

use crate::fix::Fix;
use crate::race::{Kind, Race};
use crate::sendable::Plan;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, captures};

/// More would bury the next diagnostic.
const MAX_FIXES: usize = 3;

type Remedy = fn(&Race<'_>) -> Option<Fix>;

/// Best first: what makes a type safe everywhere, then what changes one function, then what changes how a class is used.
const REMEDIES: [Remedy; 9] = [
    make_sendable,
    require_sendable_metatype,
    nonsending::run_on_callers_actor,
    capture::capture_parts,
    order::read_before_send,
    order::send_last,
    sending::sending_result,
    sending::sending_parameter,
    isolate::guard_class,
];

pub(crate) fn for_race(race: &Race<'_>) -> Vec<Fix> {
    let fixes: Vec<Fix> = REMEDIES.iter().filter_map(|remedy| remedy(race)).take(MAX_FIXES).collect();
    if fixes.is_empty() { general::advice(race).into_iter().take(MAX_FIXES).collect() } else { fixes }
}

fn make_sendable(race: &Race<'_>) -> Option<Fix> {
    let mut plan = Plan::new();
    plan.require(race.culprit_type()).ok()?;
    // A closure is free to go only once all that it captures from the caller is.
    for (token, variable) in race.closure.map(captures).unwrap_or_default() {
        match variable {
            Variable::Local(_) if variable.is_local_var() && race.variable() == Some(variable) => return None,
            Variable::Local(_) => {}
            _ => plan.require_if_known(Type::of_capture(token, variable)).ok()?,
        }
    }
    plan.into_fix()
}

fn require_sendable_metatype(race: &Race<'_>) -> Option<Fix> {
    let ([metatype], _) = race.note(phrases::IS_METATYPE).filter(|_| race.kind == Kind::Conformance)?;
    let mut plan = Plan::new();
    plan.require_generic(metatype.strip_suffix(".Type")?, race.site?, "SendableMetatype").ok()?;
    plan.into_fix()
}
