//! Retells a chain of merges as steps from one of the programmer's names to the next.

use resil_analysis::{Message, Site, message};
use resil_ir::{InstId, Opcode, Value};

use super::Explainer;
use crate::phrases;
use crate::solver::{Element, Link, Op, Step};
use crate::translation::Cause;

/// A longer chain shows only its two ends.
const MAX_NOTES: usize = 12;

/// How two values came to be connected, from the least telling way to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Copied,
    Branch,
    Assigned,
    /// Into memory that has a name.
    Stored,
    Call,
    Captured,
}

impl Explainer<'_, '_> {
    /// What a chain calls an element that it stops at. Temporaries other than closures are passed over.
    pub(super) fn waypoint(&self, element: Element) -> Option<Message> {
        let is_closure = || self.cx.body.definition(self.value(element)?).filter(|it| it.op == Opcode::PartialApply);
        self.name(element).or_else(|| is_closure().map(|_| "the closure".into()))
    }

    pub(super) fn chain(&self, start: Message, links: &[Link]) -> Vec<(Message, Site)> {
        let (mut notes, mut from, mut first) = (Vec::new(), start, 0);
        for (index, link) in links.iter().enumerate() {
            let next = links.get(index + 1);
            let is_within_call = self.inst(link).is_some() && self.inst(link) == next.and_then(|next| self.inst(next));
            let is_renamed = self.name(link.to).is_none()
                && next.is_some_and(|next| self.way(next) == Some(Way::Copied) && self.name(next.to).is_some());
            let Some(to) = self.waypoint(link.to).filter(|_| !is_within_call && !is_renamed) else { continue };
            if to != from {
                notes.extend(self.connection(from, to.clone(), &links[first..=index]));
            }
            (from, first) = (to, index + 1);
        }
        if notes.len() > MAX_NOTES {
            let hidden = MAX_NOTES / 2..notes.len() - MAX_NOTES / 2 + 1;
            let summary = (format!("{} more steps like these begin here", hidden.len()).into(), notes[hidden.start].1);
            notes.splice(hidden, [summary]);
        }
        notes
    }

    fn inst(&self, link: &Link) -> Option<InstId> {
        link.step.map(|step| self.translation.origin(step).inst)
    }

    fn way(&self, link: &Link) -> Option<Way> {
        let step = link.step?;
        let origin = self.translation.origin(step);
        let is_named = || origin.subject.is_some_and(|place| self.names.name(place).is_some());
        Some(match origin.cause {
            Cause::Capture => Way::Captured,
            Cause::Call if self.is_spelled_out(step) => Way::Call,
            Cause::Store if matches!(step.op, Op::Merge(..)) && is_named() => Way::Stored,
            Cause::Store => Way::Assigned,
            Cause::Branch => Way::Branch,
            _ => Way::Copied,
        })
    }

    /// Whether the link leads from what holds a value to what it holds, if it has a direction.
    fn leads_inward(&self, link: &Link) -> Option<bool> {
        let step = link.step?;
        match step.op {
            Op::Assign { dest, .. } => Some(link.from == dest),
            Op::Merge(dest, _) if self.translation.origin(step).cause == Cause::Store => Some(link.from == dest),
            _ => None,
        }
    }

    /// Why two names are connected, by the most telling of the links between them.
    fn connection(&self, from: Message, to: Message, links: &[Link]) -> Option<(Message, Site)> {
        let (link, last) = (links.iter().max_by_key(|link| self.way(link))?, links.last()?);
        let (Some(way), Some(step)) = (self.way(link), link.step) else {
            let site = self.declaration(self.value(last.to)?).map_or(Site::Header, Site::Inst);
            return Some((message![from, " and ", to, " both come from outside, and may be connected"], site));
        };
        if way != Way::Stored && self.is_part(self.value(links[0].from), self.value(last.to)) {
            return None;
        }
        let origin = self.translation.origin(step);
        let inst = &self.cx.body[origin.inst];
        let inward = links.iter().filter(|it| self.inst(it) == Some(origin.inst)).find_map(|it| self.leads_inward(it));
        let mut directions = links.iter().filter_map(|it| self.leads_inward(it));
        let turn = directions.next().filter(|&first| directions.next_back() == Some(!first));
        let (holder, held) = if inward == Some(false) { (to, from) } else { (from, to) };
        let callee = || self.names.describe_callee(inst);
        let text = match (way, inward) {
            (Way::Captured, Some(_)) => phrases::CAPTURES.write([holder, held]),
            (Way::Captured, None) => message!["this closure captures both ", holder, " and ", held],
            (Way::Call, Some(_)) if Message::from(callee()) == held && self.names.is_result_of(&holder, inst) => {
                message![held, " may keep its result"]
            }
            (Way::Call, Some(_)) if Message::from(callee()) == held => {
                message![holder, " is returned by ", held, ", which may keep it"]
            }
            (Way::Call, Some(_)) if self.names.is_result_of(&holder, inst) => {
                message![callee(), " is given ", held, ", and may return a part of it"]
            }
            (Way::Call, Some(_)) => {
                message![holder, " comes from ", callee(), ", which is given ", held, " and may return a part of it"]
            }
            (Way::Call, None) if self.cx.calls_accessor(inst) && inst.op == Opcode::Apply => {
                // A setter's first argument is the new value.
                let is_forward = inst.operand(1).and_then(|it| self.translation.element(it)) == Some(link.from);
                let (held, holder) = if is_forward { (holder, held) } else { (held, holder) };
                message![held, " is stored in ", holder]
            }
            (Way::Call, None) => {
                message![holder, " and ", held, " are both given to ", callee(), ", which may store one in the other"]
            }
            (Way::Stored, _) => message![held, " is stored in ", self.names.describe(origin.subject?)],
            _ if turn == Some(true) => message![holder, " and ", held, " are parts of one value"],
            _ if turn.is_some() || inward.is_none() => message![holder, " and ", held, " are put into one value"],
            (Way::Assigned, _) if matches!(step.op, Op::Merge(..)) => message![held, " is stored in ", holder],
            (Way::Branch, _) => message![holder, " is ", held, " on this path"],
            _ => message![holder, " gets its value from ", held],
        };
        Some((text, origin.inst.into()))
    }

    /// Whether a call is one that the reader can see, unlike the getter behind `a.b`.
    fn is_spelled_out(&self, step: Step) -> bool {
        let call = &self.cx.body[self.translation.origin(step).inst];
        let is_literal = self.cx.callee_name(call).is_some_and(|name| name.contains("UninitializedArray"));
        !(is_literal || self.cx.calls_accessor(call) && matches!(step.op, Op::Assign { .. }))
    }

    /// Whether two values' names already say how they are connected, as `a` and `a.b` do.
    pub(super) fn is_part(&self, one: Option<Value>, other: Option<Value>) -> bool {
        let path = |value: Option<Value>| self.names.path(value?);
        let extends = |long: &str, short: &str| long.strip_prefix(short).is_some_and(|it| it.starts_with(['.', '[']));
        path(one).zip(path(other)).is_some_and(|(one, other)| extends(&one, &other) || extends(&other, &one))
    }
}
