//! How far `nonisolated(unsafe)` reaches: which elements may be sent whatever their region.

use resil_ir::{Inst, Opcode, Value};

use super::Translator;
use crate::actors::Actor;
use crate::context::Context;
use crate::owners::Owner;
use crate::solver::{Element, Op, Step};
use crate::translation::Cause;

/// The exemption ends at a closure: inside it, the variable is a capture like any other.
fn is_unsafe_variable(cx: &Context<'_, '_>, value: Value) -> bool {
    !cx.is_capture(cx.root(value))
        && cx.variables.get(&value).is_some_and(|(_, declaration)| cx.input.unsafe_variables.contains(declaration))
}

impl Translator<'_, '_> {
    /// The element may be sent, but what is connected to it belongs to the actor.
    pub(super) fn exempt(&mut self, element: Element, actor: Option<Actor>) {
        self.out.unchecked.insert(element);
        if let Some(actor) = actor {
            self.isolate(element, actor);
        }
    }

    /// `nonisolated(unsafe)` exempts neither the fields of a `let` nor the struct around a field, so where one of the
    /// two is marked, the field gets an element of its own. Says whether it did.
    pub(super) fn field_of_unsafe(&mut self, extract: &Inst, base: Value, field: Value) -> bool {
        let cx = self.cx;
        let Some(source) = self.out.element(base) else { return false };
        let is_marked = matches!(cx.member_owner(base, extract.member()), Owner::Unchecked(_));
        let is_base_marked = self.out.unchecked.contains(&source) || is_unsafe_variable(cx, cx.root(base));
        if !is_marked && !is_base_marked {
            return false;
        }
        self.assign(field, Some(source), Cause::Plain);
        if is_marked {
            self.out.unchecked.extend(self.out.element(field));
        }
        true
    }

    pub(super) fn exempt_variables(&mut self) {
        let cx = self.cx;
        for &variable in cx.variables.keys().filter(|&&variable| is_unsafe_variable(cx, variable)) {
            self.out.unchecked.extend(self.out.element(variable));
        }
    }

    /// A temporary that only carries an exempt value to a call is exempt too.
    pub(super) fn exempt_temporaries(&mut self) {
        if self.out.unchecked.is_empty() {
            return;
        }
        let mut steps: Vec<Step> = self.out.steps().collect();
        steps.sort_unstable_by_key(|step| step.tag);
        for step in steps {
            let origin = self.out.origin(step);
            let inst = &self.cx.body[origin.inst];
            let is_copy = origin.cause == Cause::Store || inst.op.is_function_conversion();
            let is_stack_slot = |it| self.cx.body.definition(it).is_some_and(|inst| inst.op == Opcode::AllocStack);
            let fills_slot =
                || origin.subject.is_some_and(|it| is_stack_slot(it) || self.cx.is_existential_payload(it));
            let (dest, source) = match step.op {
                Op::Assign { dest, source } if is_copy => (dest, source),
                Op::Merge(dest, source) if is_copy && fills_slot() => (dest, source),
                _ => continue,
            };
            let is_temporary = self.out.value(dest).is_some_and(|it| !self.cx.variables.contains_key(&it));
            if is_temporary && self.out.unchecked.contains(&source) {
                self.out.unchecked.insert(dest);
            }
        }
    }
}
