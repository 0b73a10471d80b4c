//! Words a use of a region that was sent.

use resil_analysis::{Finding, Message, message};
use resil_ir::Value;
use resil_ir::opcode::Region;

use super::{Explainer, Race};
use crate::actors::Domain;
use crate::solver::{Use, Violation};
use crate::translation::{Cause, Origin};

/// How many uses of one send get notes.
const MAX_USES: usize = 3;

impl Explainer<'_, '_> {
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
    pub(super) fn returned_inout(&self, exit: Origin, result: Value, inout: &Use) -> Option<Finding> {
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

    pub(super) fn use_after_send(&self, send: Origin, sent: Value, uses: &[Use]) -> Option<Finding> {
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

    fn receiver(&self, send: Origin) -> Message {
        match send.cause {
            Cause::Crossing(Domain::Actor(actor)) | Cause::IsolatedCapture(actor, _) => self.names.actor(actor),
            Cause::AsyncLet => "the child task".into(),
            _ => "another task".into(),
        }
    }
}
