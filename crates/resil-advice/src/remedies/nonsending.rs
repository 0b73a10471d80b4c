//! Keeps a call on its caller's actor.
//!
//! ```swift
//! func save(_ draft: Draft) async                           // leaves the actor, so `draft` is sent
//! nonisolated(nonsending) func save(_ draft: Draft) async   // stays
//! ```
//!
//! The function's parameters may then belong to an actor, so whatever it passes them to must stay as well.

use crate::fix::{Change, Fix, listed};
use crate::race::Race;
use crate::sendable::is_known_not_sendable;
use crate::swift::accesses::{type_of_value, values_in};
use crate::swift::calls::Call;
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, resolve};

const NONSENDING: &str = "nonisolated(nonsending)";

pub(super) fn run_on_callers_actor(race: &Race<'_>) -> Option<Fix> {
    let (mut functions, mut changes, mut done) = (race.nonisolated_callees(), Vec::new(), 0);
    while let Some(&function) = functions.get(done) {
        done += 1;
        if function.has_modifier(NONSENDING) {
            continue;
        }
        // Its author wants it off the actor.
        if function.has_modifier("@concurrent") || function.has_modifier("open") {
            return None;
        }
        changes.push(match function.modifier("nonisolated") {
            Some(modifier) => Change::replace(modifier, NONSENDING),
            None => Change::before(function.child("func")?, format!("{NONSENDING} ")),
        });
        let mut reached = Vec::new();
        if function.has_fixed_signature() {
            reached = function.functions_named(function.name());
        }
        for call in calls_that_share(function) {
            match resolve(call.name(), call.node).filter(|_| call.receiver().is_none()) {
                Some(Variable::Parameter(name)) => changes.push(mark_closure(name.parent()?.written_type()?)?),
                _ if is_known_not_sendable(Type::of(call.callee)) => return None,
                _ => reached.extend(call.functions()),
            }
        }
        for next in reached {
            if next.is_async() && !next.is_isolated() && !functions.contains(&next) {
                functions.push(next);
            }
        }
    }
    let names = listed(functions.iter().map(|function| function.name()));
    Fix::with_changes(format!("run {names} on the caller's actor, with `{NONSENDING}`"), changes)
}

fn mark_closure(ty: Node<'_>) -> Option<Change<'_>> {
    let function = ty.descendants().find(|it| it.is("function_type"))?;
    Some(Change::before(function, format!("{NONSENDING} ")))
}

/// The awaited calls in a function that are given something that is not `Sendable`.
fn calls_that_share(function: Node<'_>) -> Vec<Call<'_>> {
    let is_in_own_task =
        |call: &Call<'_>| !call.node.ancestors().take_while(|&it| it != function).any(Node::runs_elsewhere);
    let shares = |call: &Call<'_>| {
        values_in(call.node).into_iter().any(|(value, variable)| {
            let ty = type_of_value(value, variable);
            ty == Type::Unknown || is_known_not_sendable(ty)
        })
    };
    let calls = function.descendants().filter_map(Call::new);
    calls
        .filter(|call| !call.is_subscript() && call.node.is_awaited() && is_in_own_task(call) && shares(call))
        .collect()
}
