//! Lets a loop send a variable and assign it a `sending` result: `baton = await runLap(baton)`.
//!
//! At the head of the loop, the way in ties the variable to its first value, and the way round says that this value was
//! sent. Nothing can use that value any more, so it is taken out of the variable's region once its block is over.

use resil_ir::BlockId;

use super::Translator;
use crate::solver::{Element, Isolation, Op, Step};
use crate::translation::Cause;

#[derive(Clone, Copy, PartialEq)]
enum Lifetime {
    Unmentioned,
    Within(BlockId),
    Longer,
}

impl Translator<'_, '_> {
    pub(super) fn forget_dead_temporaries(&mut self) {
        let is_fed_back = |step: Step| {
            let Op::Assign { dest, source } = step.op else { return false };
            let is_variable = self.out.value(dest).is_some_and(|value| self.cx.variables.contains_key(&value));
            is_variable && self.received.contains(&source) && self.out.origin(step).cause == Cause::Store
        };
        if self.received.is_empty() || !self.out.steps().any(is_fed_back) {
            return;
        }
        for (lifetime, index) in self.lifetimes().into_iter().zip(0..) {
            // An isolated element must stay, since it is what makes its region isolated.
            if let Lifetime::Within(block) = lifetime
                && self.out.problem.isolation(Element(index)) == Isolation::Disconnected
                && let Some(last) = self.cx.body.last_inst(block)
            {
                self.current = last;
                self.emit(Op::AssignFresh(Element(index)), Cause::Plain, None);
            }
        }
    }

    /// By element.
    fn lifetimes(&self) -> Vec<Lifetime> {
        let body = self.cx.body;
        let mut lifetimes = vec![Lifetime::Unmentioned; self.out.elements.len()];
        for block in body.blocks() {
            for step in self.out.problem.steps(block) {
                for element in step.op.elements() {
                    let is_defined_here = self.out.value(element).and_then(|it| body.defining_block(it)) == Some(block);
                    let lifetime = &mut lifetimes[element.0 as usize];
                    let is_local = is_defined_here && *lifetime != Lifetime::Longer;
                    *lifetime = if is_local { Lifetime::Within(block) } else { Lifetime::Longer };
                }
            }
        }
        lifetimes
    }
}
