//! Words each violation for a Swift developer: what goes where, why the values are connected, and what would help.

mod after_send;
mod chain;
mod isolated;

use resil_analysis::{Finding, Message, Site, message};
use resil_ir::{InstId, Value};
use resil_types::Sendability;

use crate::actors::Domain;
use crate::context::Context;
use crate::names::Names;
use crate::phrases;
use crate::solver::{Element, Violation};
use crate::translation::{Cause, CrossingResult, Identity, Origin, Translation};

pub(crate) const ISOLATED_CONFORMANCE: &str = "isolated-conformance";

/// How many values along a chain are candidates for the note on why one is not `Sendable`.
const MAX_CANDIDATES: usize = 3;
/// How many closures deep a capture is followed to its use.
const MAX_NESTING: usize = 8;

pub(crate) struct Race {
    pub(crate) finding: Finding,
    /// The value that is sent, then those along its chain.
    pub(crate) values: Vec<Value>,
    /// What isolates its region is the conformance of an existential.
    pub(crate) is_of_existential: bool,
}

pub(crate) struct Explainer<'a, 'd> {
    cx: &'a Context<'a, 'd>,
    translation: &'a Translation,
    names: Names<'a, 'd>,
}

impl<'a, 'd> Explainer<'a, 'd> {
    pub(crate) fn new(cx: &'a Context<'a, 'd>, translation: &'a Translation) -> Explainer<'a, 'd> {
        Explainer { cx, translation, names: Names::new(cx) }
    }

    /// `None` for a violation that is no race, or that the programmer has taken on.
    pub(crate) fn violation(&self, violation: &Violation) -> Option<Race> {
        let origin = self.translation.origin(violation.step());
        let subject = origin.subject.filter(|&subject| self.translation.element(subject).is_some())?;
        if self.is_exempt(origin, subject) {
            return None;
        }
        let mut finding = match violation {
            Violation::UseAfterSend { uses, .. } if origin.cause == Cause::ResultBesideInout => {
                self.returned_inout(origin, subject, uses.first()?)?
            }
            // Whether the result may belong to someone is another step's question.
            _ if origin.cause == Cause::ResultBesideInout => return None,
            Violation::UseAfterSend { uses, .. } => self.use_after_send(origin, subject, uses)?,
            Violation::SendOfIsolated { culprit, chain, .. } | Violation::NotDisconnected { culprit, chain, .. } => {
                self.isolated(origin, subject, &[(*culprit, chain)])
            }
            Violation::ActorsMet { culprits, chains, .. } => {
                self.isolated(origin, subject, &[(culprits[0], &chains[0]), (culprits[1], &chains[1])])
            }
        };
        let chain = violation.first_chain();
        // That a closure is not Sendable says little: what matters is the capture that makes it so.
        let others = chain.iter().filter_map(|link| self.value(link.to)).filter(|&it| self.names.name(it).is_some());
        let along: Vec<Value> = std::iter::once(subject).chain(others).take(MAX_CANDIDATES).collect();
        let telling = along.iter().min_by_key(|&&it| (self.names.is_closure(it), self.names.name(it).is_none()));
        finding.notes.extend(self.why_not_sendable(*telling?, origin.inst));
        let values = std::iter::once(subject).chain(chain.iter().filter_map(|link| self.value(link.to))).collect();
        let is_of_existential = match violation {
            Violation::SendOfIsolated { culprit, .. } | Violation::NotDisconnected { culprit, .. } => {
                matches!(self.translation.identity(*culprit), Identity::Conformance(..))
            }
            Violation::UseAfterSend { .. } | Violation::ActorsMet { .. } => false,
        };
        Some(Race { finding, values, is_of_existential })
    }

    fn is_exempt(&self, origin: Origin, subject: Value) -> bool {
        let is_unchecked =
            |value| self.translation.element(value).is_some_and(|it| self.translation.unchecked.contains(&it));
        // An indirect `sending` result is judged by what is stored into it.
        if origin.cause == Cause::SendingResult && self.cx.body[origin.inst].operand(0).is_some_and(is_unchecked) {
            return true;
        }
        // `nonisolated(unsafe)` covers a variable's value, but not the box through which a closure shares the variable.
        let is_shared_box = self.cx.is_box(subject) && self.translation.shared.contains(&self.cx.root(subject));
        is_unchecked(subject) && !is_shared_box
    }

    pub(crate) fn crossing_result(&self, result: CrossingResult) -> Race {
        let ty = self.names.swift_type(result.value).filter(|_| !self.names.is_closure(result.value));
        let text = message![
            self.names.describe_callee(&self.cx.body[result.call]),
            ty.map_or(" returns a closure".into(), |ty| format!(" returns a `{ty}`")),
            " that ",
            self.names.actor(result.from),
            " may still use, so it cannot be received here"
        ];
        let mut finding = Finding::error("non-sendable-result", result.call, text);
        finding.notes.extend(self.why_not_sendable(result.value, result.call));
        Race { finding, values: vec![result.value], is_of_existential: false }
    }

    /// What happens to the value, as the rest of a sentence about it.
    fn sending(&self, send: Origin) -> Message {
        let callee = || self.names.describe_callee(&self.cx.body[send.inst]);
        match send.cause {
            Cause::Crossing(Domain::Actor(actor)) => message![" is sent to ", self.names.actor(actor)],
            Cause::Crossing(_) => phrases::LEAVES_ACTOR.write([callee().into()]),
            Cause::IsolatedCapture(actor, _) => phrases::CAPTURED_ON_ACTOR.write([self.names.actor(actor)]),
            Cause::LeavingCapture(actor, _) => {
                message![" is captured by a closure that passes it off ", self.names.actor(actor)]
            }
            Cause::AsyncLet => " is sent to the child task of an `async let`".into(),
            _ => match self.names.callee(&self.cx.body[send.inst]) {
                Some(name) => format!(" is passed to `{name}` as `sending`").into(),
                None => " is passed as `sending`".into(),
            },
        }
    }

    /// A capture is shown where the closure first uses it.
    fn site(&self, origin: Origin) -> Site {
        let mut site = Site::Inst(origin.inst);
        if let Cause::LeavingCapture(_, later) = origin.cause
            && let Some(name) = self.cx.callee_name(&self.cx.body[origin.inst])
            && let Some(inst) = self.cx.input.module.summary(name).and_then(|it| it.capture(later)?.leaves_at)
        {
            return Site::Elsewhere(name, inst);
        }
        let Cause::IsolatedCapture(_, later) = origin.cause else { return site };
        let mut next = self.cx.callee_name(&self.cx.body[origin.inst]).map(|name| (name, later));
        for _ in 0..MAX_NESTING {
            let Some((name, later)) = next else { break };
            let capture = self.cx.input.module.summary(name).and_then(|it| it.capture(later)).unwrap_or_default();
            site = capture.first_use.map_or(site, |inst| Site::Elsewhere(name, inst));
            next = capture.nested;
        }
        site
    }

    fn value(&self, element: Element) -> Option<Value> {
        self.translation.value(element)
    }

    fn name(&self, element: Element) -> Option<Message> {
        self.names.name(self.value(element)?)
    }

    fn declaration(&self, value: Value) -> Option<InstId> {
        self.cx.variables.get(&self.cx.root(value)).map(|&(_, inst)| inst)
    }

    fn why_not_sendable(&self, value: Value, otherwise: InstId) -> Option<(Message, Site)> {
        let reason = |ty| match self.cx.input.types.sendability(ty?) {
            Sendability::NotSendable(reason) => Some(reason),
            _ => None,
        };
        let reason = reason(self.names.swift_type(value)).or_else(|| reason(self.cx.ty(value)))?;
        let name = self.names.name(value).unwrap_or_else(|| "it".into());
        let text = phrases::NOT_SENDABLE.write([name, Message::from(&*reason)]);
        Some((text, self.declaration(value).unwrap_or(otherwise).into()))
    }
}
