//! Words each violation for a Swift developer: what goes where, why the values are connected, and what would help.

mod chain;

use resil_analysis::{Finding, Message, Site, message};
use resil_ir::opcode::Region;
use resil_ir::{InstId, Opcode, Value};
use resil_types::Sendability;

use crate::actors::Domain;
use crate::context::Context;
use crate::names::Names;
use crate::phrases;
use crate::solver::{Element, Link, Op, Use, Violation};
use crate::translate::{Cause, CrossingResult, Identity, Origin, Translation};

pub(crate) const ISOLATED_CONFORMANCE: &str = "isolated-conformance";

const MAX_USES: usize = 3;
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
        let (Violation::UseAfterSend { send: step, .. }
        | Violation::SendOfIsolated { send: step, .. }
        | Violation::NotDisconnected { step, .. }
        | Violation::ActorsMet { step, .. }) = *violation;
        let origin = self.translation.origin(step);
        let subject = origin.subject?;
        let is_unchecked = |element: Element| self.translation.unchecked.contains(&element);
        // An indirect `sending` result is judged by what is stored into it.
        let stored = self.cx.body[origin.inst].operand(0).filter(|_| origin.cause == Cause::SendingResult);
        let stored = stored.and_then(|value| self.translation.element(value));
        // `nonisolated(unsafe)` covers a variable's value, but not the box through which a closure shares the variable.
        let is_shared_box = self.cx.is_box(subject) && self.translation.shared.contains(&self.cx.root(subject));
        if is_unchecked(self.translation.element(subject)?) && !is_shared_box || stored.is_some_and(is_unchecked) {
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
        let chain = match violation {
            Violation::UseAfterSend { uses, .. } => &uses.first()?.chain,
            Violation::SendOfIsolated { chain, .. } | Violation::NotDisconnected { chain, .. } => chain,
            Violation::ActorsMet { chains, .. } => &chains[0],
        };
        // That a closure is not Sendable says little: what matters is the capture that makes it so.
        let others = chain.iter().filter_map(|link| self.value(link.to)).filter(|&it| self.names.name(it).is_some());
        let along: Vec<Value> = std::iter::once(subject).chain(others).take(MAX_USES).collect();
        let telling = along.iter().min_by_key(|&&it| (self.names.is_closure(it), self.names.name(it).is_none()));
        finding.notes.extend(self.why_not_sendable(*telling?, origin.inst));
        let values = std::iter::once(subject).chain(chain.iter().filter_map(|link| self.value(link.to))).collect();
        let is_of_existential = match violation {
            Violation::SendOfIsolated { culprit, .. } | Violation::NotDisconnected { culprit, .. } => {
                matches!(self.translation.elements[culprit.0 as usize], Identity::Conformance(..))
            }
            Violation::UseAfterSend { .. } | Violation::ActorsMet { .. } => false,
        };
        Some(Race { finding, values, is_of_existential })
    }

    /// The later closures that pass the same capture off their actor. Each is as much at fault as the first.
    pub(crate) fn rival_captures(&self, violation: &Violation) -> Vec<Race> {
        let Violation::UseAfterSend { send, uses } = violation else { return Vec::new() };
        let first = self.translation.origin(*send);
        if !matches!(first.cause, Cause::LeavingCapture(..)) || self.translation.unchecked.contains(&send.op.subject())
        {
            return Vec::new();
        }
        let mut races = Vec::new();
        for later in uses {
            let used = self.translation.origin(later.step);
            let steps = self.translation.problem.steps(self.cx.body.block_of(used.inst));
            let mut origins = steps.iter().map(|&step| self.translation.origin(step));
            let rival = origins.find(|it| {
                it.inst == used.inst && it.subject == used.subject && matches!(it.cause, Cause::LeavingCapture(..))
            });
            if let Some((rival, value)) = rival.zip(used.subject) {
                let text =
                    message![self.names.describe(value), self.sending(rival), ", but so does an earlier closure"];
                let finding = Finding::error("use-after-send", self.site(rival), text)
                    .note(self.site(first), message!["the earlier closure passes it on here"]);
                races.push(Race { finding, values: vec![value], is_of_existential: false });
            }
        }
        races
    }

    /// A result that is connected to an `inout sending` parameter.
    fn returned_inout(&self, exit: Origin, result: Value, inout: &Use) -> Option<Finding> {
        let parameter = self.names.describe(self.translation.origin(inout.step).subject?);
        // An indirect result is returned where it is stored.
        let store = inout.chain.first().and_then(|link| link.step).filter(|_| self.cx.is_address(result));
        let site = store.map_or(exit.inst, |step| self.translation.origin(step).inst);
        let text = message![
            "the result is connected to ",
            parameter.clone(),
            ", which is `inout sending` and must be free to send when the function ends"
        ];
        let mut finding = Finding::error("isolated-inout-sending", site, text);
        finding.notes.extend(self.chain("the result".into(), &inout.chain));
        Some(finding.note(exit.inst, message!["the caller may send ", parameter, " away and go on using the result"]))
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

    fn use_after_send(&self, send: Origin, sent: Value, uses: &[Use]) -> Option<Finding> {
        // A closure that runs on the function's own actor cannot run at the same time as the function.
        if matches!(send.cause, Cause::IsolatedCapture(actor, _) if self.cx.own_domain() == Domain::Actor(actor)) {
            return None;
        }
        let name = self.names.describe(sent);
        let first = uses.first()?;
        let used = self.used(first, &name);
        let consequence = match self.translation.origin(first.step).cause {
            Cause::InoutSendingExit if used == name => "the caller gets it back".into(),
            Cause::InoutSendingExit => message!["the caller gets ", used, " back"],
            _ if used == name && self.is_same_call(send, first) => "the same call is given it twice".into(),
            _ if used == name => "it is used again afterwards".into(),
            _ if self.names.is_closure(sent) => message![used, ", which it can reach, is used afterwards"],
            _ => message![used, ", which is connected to it, is used afterwards"],
        };
        let text = message![name.clone(), self.sending(send), ", but ", consequence];
        let mut finding = Finding::error("use-after-send", self.site(send), text);
        for later in uses.iter().take(MAX_USES) {
            let (used, origin) = (self.used(later, &name), self.translation.origin(later.step));
            let receiver = self.receiver(send);
            let text = match origin.cause {
                Cause::InoutSendingExit => {
                    message![used, " is `inout sending`, so it needs a new value before the function ends here"]
                }
                _ if self.is_same_call(send, later) => message![used, " is another argument of the same call"],
                _ if let Some(reason) = self.why_assignment_is_a_use(origin) => reason,
                _ if origin.inst == send.inst => {
                    message![
                        "the next time round the loop, ",
                        used,
                        " is used here while ",
                        receiver,
                        " may still be using it"
                    ]
                }
                _ => message![used, " is used here, while ", receiver, " may still be using it"],
            };
            for note in self.chain(name.clone(), &later.chain) {
                if !finding.notes.contains(&note) {
                    finding.notes.push(note);
                }
            }
            finding.notes.push((text, origin.inst.into()));
        }
        Some(finding)
    }

    fn is_same_call(&self, send: Origin, later: &Use) -> bool {
        let used = self.translation.origin(later.step);
        used.inst == send.inst && used.subject != send.subject && send.cause == Cause::SendingArgument
    }

    /// A new value usually makes a variable usable again, so say why this one does not.
    fn why_assignment_is_a_use(&self, origin: Origin) -> Option<Message> {
        let inst = &self.cx.body[origin.inst];
        let dest = inst.operand(1).filter(|_| inst.op.info().region == Region::Store)?;
        let variable = self.cx.root(dest);
        let (name, whole) = (self.names.name(dest)?, self.names.name(variable)?);
        if origin.subject != Some(dest) || self.translation.element(dest).is_none() {
            None
        } else if name != whole {
            Some(message![name, " gets a new value here, but the rest of ", whole, " is still what was sent"])
        } else {
            let text = message![name, " gets a new value here, but a closure has captured it and may hold the old one"];
            self.translation.shared.contains(&variable).then_some(text)
        }
    }

    /// The name of what a use touches: its own, or that of the nearest variable that it came from.
    fn used(&self, later: &Use, sent: &Message) -> Message {
        let subject = self.translation.origin(later.step).subject;
        let own = subject
            .filter(|&it| self.translation.element(it) == Some(later.element))
            .and_then(|it| self.names.name(it));
        let nearest = || later.chain.iter().rev().find_map(|link| self.name(link.to));
        own.or_else(|| self.name(later.element)).or_else(nearest).unwrap_or_else(|| sent.clone())
    }

    fn isolated(&self, origin: Origin, subject: Value, culprits: &[(Element, &Vec<Link>)]) -> Finding {
        let is_result = origin.cause == Cause::SendingResult;
        let stored = self.cx.body[origin.inst].operand(0).filter(|_| self.cx.is_address(subject));
        let returned = self.names.name(stored.unwrap_or(subject)).filter(|_| is_result);
        let name =
            if is_result { returned.clone().unwrap_or("the result".into()) } else { self.names.describe(subject) };
        let owners = culprits.iter().map(|&(culprit, _)| self.owner(culprit));
        let owners = owners.reduce(|one, other| message![one, " and ", other]).unwrap_or_default();
        let (code, action) = match origin.cause {
            Cause::SendingResult if returned.is_none() => ("isolated-sending-result", " is `sending`".into()),
            Cause::SendingResult => ("isolated-sending-result", " is returned as `sending`".into()),
            Cause::InoutSendingExit => {
                ("isolated-inout-sending", " is `inout sending` and must be free to send when the function ends".into())
            }
            _ => ("send-of-isolated", self.sending(origin)),
        };
        let is_conformance = |culprit: Element| match self.translation.elements[culprit.0 as usize] {
            Identity::Value(value) => self.is_metatype(value),
            Identity::State(_) => false,
            Identity::Conformance(..) => true,
        };
        let code = if culprits.iter().any(|it| is_conformance(it.0)) { ISOLATED_CONFORMANCE } else { code };
        let other = culprits.first().and_then(|(_, chain)| {
            let (element, name) = chain.iter().rev().find_map(|link| Some((link.to, self.waypoint(link.to)?)))?;
            (!self.is_part(Some(subject), self.value(element))).then_some(name)
        });
        let tie = match other.filter(|other| *other != name && culprits.len() == 1) {
            _ if code == ISOLATED_CONFORMANCE => ", but it depends on a conformance that may be usable only by ".into(),
            Some(other) if self.names.is_closure(subject) => {
                message![", but it can reach ", other, ", which belongs to "]
            }
            Some(other) => message![", but it is connected to ", other, ", which belongs to "],
            None => ", but it belongs to ".into(),
        };
        let mut finding = Finding::error(code, self.site(origin), message![name.clone(), action, tie, owners]);
        for &(culprit, chain) in culprits {
            finding.notes.extend(self.chain(name.clone(), chain));
            finding.notes.extend(self.why_isolated(culprit, chain, &name));
        }
        finding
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

    fn receiver(&self, send: Origin) -> Message {
        match send.cause {
            Cause::Crossing(Domain::Actor(actor)) | Cause::IsolatedCapture(actor, _) => self.names.actor(actor),
            Cause::AsyncLet => "the child task".into(),
            _ => "another task".into(),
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

    fn owner(&self, culprit: Element) -> Message {
        let is_capture = self.value(culprit).is_some_and(|value| self.cx.is_capture(value));
        match self.translation.actor(culprit) {
            Some(actor) => self.names.actor(actor),
            None if is_capture => "the code around this closure".into(),
            None => "the caller".into(),
        }
    }

    fn is_metatype(&self, value: Value) -> bool {
        self.cx.ty(value).is_some_and(|ty| self.cx.is_isolated_metatype(ty))
    }

    fn declaration(&self, value: Value) -> Option<InstId> {
        self.cx.variables.get(&self.cx.root(value)).map(|&(_, inst)| inst)
    }

    /// The end of a chain: what ties its last value to a task or an actor.
    fn why_isolated(&self, culprit: Element, chain: &[Link], subject: &Message) -> Option<(Message, Site)> {
        let (body, owner) = (self.cx.body, self.owner(culprit));
        let nearest = chain.iter().rev().find_map(|link| self.name(link.to)).unwrap_or_else(|| subject.clone());
        let value = match self.translation.elements[culprit.0 as usize] {
            Identity::Value(value) => value,
            Identity::Conformance(inst, ty) => {
                let text =
                    message!["this makes an `", &*ty.to_string(), "`, whose conformance may be isolated to ", owner];
                return Some((text, inst.into()));
            }
            Identity::State(closure) if body[closure].op == Opcode::PartialApply => {
                return Some((
                    message![nearest, " is captured by this closure, which runs on ", owner],
                    closure.into(),
                ));
            }
            Identity::State(call) => {
                let callee = self.names.describe_callee(&body[call]);
                let is_result = matches!(chain.last()?.step?.op, Op::Assign { .. });
                let is_named_here = self.name(chain.last()?.from).is_some();
                let text = match (self.cx.calls_accessor(&body[call]), is_result) {
                    (true, true) if is_named_here => message![nearest, " belongs to ", owner],
                    (true, true) => message![nearest, " is read from ", callee, ", which belongs to ", owner],
                    (true, false) => message![nearest, " is stored in ", callee, ", which belongs to ", owner],
                    (false, true) if self.names.is_result_of(&nearest, &body[call]) => {
                        message![callee, " runs on ", owner, " and may keep its result"]
                    }
                    (false, true) => {
                        message![nearest, " comes from ", callee, ", which runs on ", owner, " and may keep it"]
                    }
                    (false, false) => {
                        message![nearest, " is passed to ", callee, ", which runs on ", owner, " and may keep it"]
                    }
                };
                return Some((text, call.into()));
            }
        };
        let is_parameter = body.definition(value).is_none() && body.defining_block(value) == Some(body.entry());
        let name = self.names.name(value).unwrap_or(nearest);
        let text = match body.definition(value) {
            _ if let Some(ty) = self.names.swift_type(value).filter(|_| self.is_metatype(value)) => {
                phrases::IS_METATYPE.write([ty.to_string().into()])
            }
            _ if self.cx.is_capture(value) => phrases::IS_CAPTURE.write([name, owner]),
            _ if is_parameter => phrases::IS_PARAMETER.write([name, owner]),
            Some(inst) if matches!(inst.op, Opcode::PartialApply | Opcode::ThinToThickFunction) => {
                message!["this closure runs on ", owner]
            }
            Some(inst) if inst.op == Opcode::ConvertFunction => {
                message!["this function runs on ", owner, ", although its new type does not say so"]
            }
            _ => message![name, " belongs to ", owner],
        };
        Some((text, self.declaration(value).filter(|_| is_parameter).map_or(value.into(), Site::Inst)))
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
