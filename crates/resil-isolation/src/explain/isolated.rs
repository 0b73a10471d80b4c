//! Words a send of a region that belongs to a task or an actor.

use resil_analysis::{Finding, Message, Site, message};
use resil_ir::{Opcode, Value};

use super::{Explainer, ISOLATED_CONFORMANCE};
use crate::phrases;
use crate::solver::{Element, Link, Op};
use crate::translation::{Cause, Identity, Origin};

impl Explainer<'_, '_> {
    pub(super) fn isolated(&self, origin: Origin, subject: Value, culprits: &[(Element, &Vec<Link>)]) -> Finding {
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
        let is_conformance = |culprit: Element| match self.translation.identity(culprit) {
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

    /// The end of a chain: what ties its last value to a task or an actor.
    fn why_isolated(&self, culprit: Element, chain: &[Link], subject: &Message) -> Option<(Message, Site)> {
        let (body, owner) = (self.cx.body, self.owner(culprit));
        let nearest = chain.iter().rev().find_map(|link| self.name(link.to)).unwrap_or_else(|| subject.clone());
        let value = match self.translation.identity(culprit) {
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
}
