//! Words each violation for a Swift developer: what goes where, why the values are connected, and what would help.

use resil_analysis::{Finding, Message, Site, message};
use resil_ir::{InstId, Opcode, TypeAttrKind, Value, ValueDef};
use resil_types::Sendability;

use crate::actors::Domain;
use crate::context::Context;
use crate::names::Names;
use crate::solver::{Element, Link, Op, Step, Use, Violation};
use crate::translate::{Cause, CrossingResult, Identity, Origin, Translation};

type Notes = Vec<(Message, Site)>;

/// A longer chain shows only its two ends.
const MAX_LINKS: usize = 12;
const MAX_USES: usize = 3;
const MAX_NESTING: usize = 8;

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
    pub(crate) fn violation(&self, violation: &Violation) -> Option<Finding> {
        let (Violation::UseAfterSend { send: step, .. }
        | Violation::SendOfIsolated { send: step, .. }
        | Violation::NotDisconnected { step, .. }
        | Violation::ActorsMet { step, .. }) = *violation;
        let origin = self.translation.origin(step);
        let subject = origin.subject?;
        if self.translation.unchecked.contains(&self.translation.element(subject)?) {
            return None;
        }
        let mut finding = match violation {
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
        let mut along = std::iter::once(subject).chain(chain.iter().filter_map(|link| self.value(link.to)));
        let is_telling =
            |&value: &Value| !self.names.is_closure(value) && (value == subject || self.names.name(value).is_some());
        finding.notes.extend(self.why_not_sendable(along.find(is_telling).unwrap_or(subject), origin.inst));
        Some(finding)
    }

    pub(crate) fn crossing_result(&self, result: CrossingResult) -> Finding {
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
        finding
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
            Cause::InoutSendingExit => message!["the caller gets ", used, " back"],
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
        let name = match self.cx.body[origin.inst].operand(0) {
            Some(stored) if origin.cause == Cause::SendingResult && self.cx.is_address(subject) => {
                self.names.name(stored).unwrap_or("the result".into())
            }
            _ => self.names.describe(subject),
        };
        let owners = culprits.iter().map(|&(culprit, _)| self.owner(culprit));
        let owners = owners.reduce(|one, other| message![one, " and ", other]).unwrap_or_default();
        let (code, action) = match origin.cause {
            Cause::SendingResult => ("isolated-sending-result", " is returned as `sending`".into()),
            Cause::InoutSendingExit => ("isolated-inout-sending", " goes back to the caller as `inout sending`".into()),
            _ => ("send-of-isolated", self.sending(origin)),
        };
        let reach =
            if self.names.is_closure(subject) { " can still reach what it captures" } else { " can still reach it" };
        let mut finding =
            Finding::error(code, self.site(origin), message![name.clone(), action, ", but ", owners, reach]);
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
            Cause::Crossing(_) => message![" is passed to ", callee(), ", which runs outside any actor"],
            Cause::IsolatedCapture(actor, _) => {
                message![" is captured by a closure that runs on ", self.names.actor(actor)]
            }
            Cause::AsyncLet => " is sent to the child task of an `async let`".into(),
            _ => match self.names.callee(&self.cx.body[send.inst]) {
                Some(name) => format!(" is handed over to `{name}` as `sending`").into(),
                None => " is handed over as `sending`".into(),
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
        match self.translation.elements[element.0 as usize] {
            Identity::Value(value) => Some(value),
            Identity::State(_) => None,
        }
    }

    fn name(&self, element: Element) -> Option<Message> {
        self.names.name(self.value(element)?)
    }

    fn owner(&self, culprit: Element) -> Message {
        let is_capture = self.value(culprit).is_some_and(|value| self.is_capture(value));
        match self.translation.actor(culprit) {
            Some(actor) => self.names.actor(actor),
            None if is_capture => "the code around this closure".into(),
            None => "the caller".into(),
        }
    }

    fn is_capture(&self, value: Value) -> bool {
        matches!(self.cx.body[value], ValueDef::Argument { attrs, .. } if attrs.has(TypeAttrKind::ClosureCapture))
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
            Identity::State(call) => {
                let callee = self.names.describe_callee(&body[call]);
                let is_result = matches!(chain.last()?.step?.op, Op::Assign { .. });
                let is_named_here = self.name(chain.last()?.from).is_some();
                let text = match (self.cx.calls_accessor(&body[call]), is_result) {
                    (true, true) if is_named_here => message![nearest, " belongs to ", owner],
                    (true, true) => message![nearest, " is read from ", callee, ", which belongs to ", owner],
                    (true, false) => message![nearest, " is stored in ", callee, ", which belongs to ", owner],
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
            _ if self.is_capture(value) => {
                message![name, " is captured from outside the closure, so ", owner, " can still use it"]
            }
            _ if is_parameter => {
                message![name, " is a parameter that is not `sending`, so ", owner, " can still use it"]
            }
            Some(inst) if matches!(inst.op, Opcode::PartialApply | Opcode::ThinToThickFunction) => {
                message!["this closure runs on ", owner]
            }
            _ => message![name, " belongs to ", owner],
        };
        Some((text, self.declaration(value).filter(|_| is_parameter).map_or(value.into(), Site::Inst)))
    }

    /// One note for each step from a name to the next. Temporaries in between are passed over.
    fn chain(&self, start: Message, links: &[Link]) -> Notes {
        let (mut notes, mut from, mut first) = (Notes::new(), start, 0);
        let inst = |link: &Link| link.step.map(|step| self.translation.origin(step).inst);
        for (index, link) in links.iter().enumerate() {
            let is_within_call =
                links.get(index + 1).is_some_and(|next| inst(next).is_some() && inst(next) == inst(link));
            let Some(to) = self.name(link.to).filter(|_| !is_within_call) else { continue };
            if to != from {
                notes.extend(self.connection(&from, &to, &links[first..=index]));
            }
            (from, first) = (to, index + 1);
        }
        if notes.len() > MAX_LINKS {
            let hidden = MAX_LINKS / 2..notes.len() - MAX_LINKS / 2 + 1;
            let summary = (format!("{} more steps like these begin here", hidden.len()).into(), notes[hidden.start].1);
            notes.splice(hidden, [summary]);
        }
        notes
    }

    /// Why two names are connected, by the most telling of the links between them.
    fn connection(&self, from: &Message, to: &Message, links: &[Link]) -> Option<(Message, Site)> {
        let weight = |step: Step| match (self.translation.origin(step).cause, step.op) {
            (Cause::Capture, _) => 5,
            (Cause::Call, _) if self.is_spelled_out(step) => 4,
            (Cause::Store, Op::Merge(..))
                if self.translation.origin(step).subject.and_then(|it| self.names.name(it)).is_some() =>
            {
                3
            }
            (Cause::Store, _) => 2,
            (Cause::Branch, _) => 1,
            _ => 0,
        };
        let telling = links.iter().filter_map(|link| Some((link, link.step?))).max_by_key(|&(_, step)| weight(step));
        let Some((link, step)) = telling else {
            let site = self.declaration(self.value(links.last()?.to)?).map_or(Site::Header, Site::Inst);
            return Some((
                message![from.clone(), " and ", to.clone(), " both come from outside, and may be connected"],
                site,
            ));
        };
        let origin = self.translation.origin(step);
        let inst = &self.cx.body[origin.inst];
        let same_inst =
            || links.iter().filter(|it| it.step.is_some_and(|it| self.translation.origin(it).inst == origin.inst));
        // Whether the chain runs against the flow of data, from what holds to what is held.
        let from_holds = same_inst().find_map(|link| match link.step?.op {
            Op::Assign { dest, .. } => Some(link.from == dest),
            Op::Merge(dest, _) if origin.cause == Cause::Store => Some(link.from == dest),
            _ => None,
        });
        let (holder, held) =
            if from_holds == Some(false) { (to.clone(), from.clone()) } else { (from.clone(), to.clone()) };
        let callee = || self.names.describe_callee(inst);
        let text = match (weight(step), from_holds) {
            (5, Some(_)) => message![holder, " captures ", held],
            (5, None) => message!["this closure captures both ", holder, " and ", held],
            (4, Some(_)) => {
                message![holder, " comes from ", callee(), ", which is given ", held, " and may return a part of it"]
            }
            (4, None) if self.cx.calls_accessor(inst) && inst.op == Opcode::Apply => {
                let stored = inst.operand(1).and_then(|it| self.translation.element(it));
                let (held, holder) = if stored == Some(link.from) { (holder, held) } else { (held, holder) };
                message![held, " is stored in ", holder]
            }
            (4, None) => {
                message![holder, " and ", held, " are both given to ", callee(), ", which may store one in the other"]
            }
            (3, _) => message![held, " is stored in ", self.names.describe(origin.subject?)],
            (1, _) => message![holder, " may be ", held, ", if this branch is taken"],
            (_, None) => message![holder, " and ", held, " are put into one value"],
            _ if self.is_part(links) => return None,
            _ => message![holder, " gets its value from ", held],
        };
        Some((text, origin.inst.into()))
    }

    /// Whether a call is one that the reader can see, unlike the getter behind `a.b`.
    fn is_spelled_out(&self, step: Step) -> bool {
        let origin = self.translation.origin(step);
        let call = &self.cx.body[origin.inst];
        let is_literal = self.cx.callee_name(call).is_some_and(|name| name.contains("UninitializedArray"));
        !(is_literal || self.cx.calls_accessor(call) && matches!(step.op, Op::Assign { .. }))
    }

    /// Whether the names at the two ends say it all, as `a` and `a.b` do.
    fn is_part(&self, links: &[Link]) -> bool {
        let path = |element: Option<Element>| self.names.path(self.value(element?)?);
        let ends = path(links.first().map(|it| it.from)).zip(path(links.last().map(|it| it.to)));
        let extends = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with('.'));
        ends.is_some_and(|(one, other)| extends(&one, &other) || extends(&other, &one))
    }

    fn why_not_sendable(&self, value: Value, otherwise: InstId) -> Option<(Message, Site)> {
        let reason = |ty| match self.cx.input.types.sendability(ty?) {
            Sendability::NotSendable(reason) => Some(reason),
            _ => None,
        };
        let reason = reason(self.names.swift_type(value)).or_else(|| reason(self.cx.ty(value)))?;
        let text = message![self.names.describe(value), " cannot be shared, because ", &*reason];
        Some((text, self.declaration(value).unwrap_or(otherwise).into()))
    }
}
