//! Calls: of opaque functions, of methods, and of other generated functions.

use super::functions::{Passing, Signature};
use super::types::{INT, Type};
use super::values::Hold;
use super::{Generator, PRELUDE};

pub(super) fn prelude_type(function: &str) -> &'static str {
    let (_, rest) = PRELUDE.split_once(&format!(" @{function} : ")).expect("the prelude has the function");
    rest.lines().next().unwrap_or(rest).trim_end_matches(" {")
}

impl Generator<'_, '_> {
    /// `arguments` has the substitutions and the parentheses.
    pub(super) fn apply(&mut self, function: &str, ty: &str, arguments: &str) -> String {
        let callee = self.define(format!("function_ref @{function} : {ty}"));
        self.define(format!("apply {callee}{arguments} : {ty}"))
    }

    /// Calls a function of the prelude.
    pub(super) fn call(&mut self, function: &str, arguments: &str) -> String {
        self.apply(function, prelude_type(function), arguments)
    }

    pub(super) fn simple_call(&mut self) {
        match self.choices.below(12) {
            0 | 1 => drop(self.call("clobber", "()")),
            2 | 3 => {
                let (function, ty) = self.choices.pick(&[("keep", Type::Node), ("keep_closure", Type::Closure)]);
                let kept = self.take(ty);
                self.call(function, &format!("({kept})"));
            }
            4 | 5 => {
                let (function, argument) = (self.choices.pick(&["hash", "same"]), self.read(INT));
                let result = self.call(function, &format!("({argument})"));
                self.keep(result, INT, Hold::Guaranteed);
            }
            6 | 7 => {
                let (node, ty) = (self.read(Type::Node), format!("$@convention(method) (@guaranteed Node) -> {INT}"));
                let method = self.define(format!("class_method {node}, #Node.weigh : (Node) -> () -> {INT}, {ty}"));
                self.produce(format!("apply {method}({node}) : {ty}"), INT);
            }
            8 => {
                let ty = self.choices.pick(&[Type::Point, Type::Pair]);
                let slot = self.define(format!("alloc_stack ${ty}"));
                self.initialize(&slot, ty);
                let scale = self.read(INT);
                let area = self.call("measure", &format!("<{ty}>({scale}, {slot})"));
                self.load_take(&slot, ty);
                self.line(format!("dealloc_stack {slot}"));
                self.keep(area, INT, Hold::Guaranteed);
            }
            9 | 10 => self.call_closure(),
            _ => {
                let ty = self.any_type();
                let value = self.read(ty);
                self.observe(&value, ty);
            }
        }
    }

    pub(super) fn call_any(&mut self) {
        match self.choices.any(self.callees.iter()) {
            Some(callee) => self.call_generated(callee),
            None => self.simple_call(),
        }
    }

    pub(super) fn call_generated(&mut self, callee: &Signature) {
        let out = callee.is_indirect.then(|| self.define(format!("alloc_stack ${}", callee.result)));
        // What is left to do after the call, last first.
        let mut ends = Vec::from_iter(out.iter().map(|out| format!("dealloc_stack {out}")));
        let (mut arguments, mut changed) = (Vec::new(), Vec::new());
        for &(ty, passing) in &callee.parameters {
            let place = self.exclusive_place(|it| it == ty).map(|index| self.places[index].address.clone());
            arguments.push(match (passing, place) {
                (Passing::Owned, _) => self.take(ty),
                (Passing::Guaranteed, _) => String::new(),
                (Passing::Inout | Passing::InGuaranteed, Some(place)) if !arguments.contains(&place) => place,
                _ => {
                    let slot = self.define(format!("alloc_stack ${ty}"));
                    self.initialize(&slot, ty);
                    ends.push(format!("dealloc_stack {slot}"));
                    if passing != Passing::In {
                        ends.push(format!("destroy_addr {slot}"));
                    }
                    if passing == Passing::Inout {
                        changed.push(format!("<{ty}>({slot})"));
                    }
                    slot
                }
            });
        }
        // These come last, so that nothing consumes them before the call.
        for (argument, &(ty, passing)) in arguments.iter_mut().zip(&callee.parameters) {
            if passing == Passing::Guaranteed {
                *argument = self.read(ty);
            }
        }
        arguments.splice(..0, out.clone());
        ends.reverse();
        self.scope(&ends, |this| {
            this.finish_call(callee, &format!("({})", arguments.join(", ")), out);
            for slot in &changed {
                this.call("observe_memory", slot);
            }
        });
    }

    fn finish_call(&mut self, callee: &Signature, arguments: &str, out: Option<String>) {
        let (name, ty) = (&callee.name, callee.ty());
        if callee.throws {
            let arms = [callee.result, Type::Failure].map(|ty| self.arm(Some(ty), Hold::Owned));
            let function = self.define(format!("function_ref @{name} : {ty}"));
            self.line(format!(
                "try_apply {function}{arguments} : {ty}, normal {}, error {}",
                arms[0].label, arms[1].label
            ));
            return self.merge(arms.into());
        }
        let direct = self.apply(name, &ty, arguments);
        let result = match out {
            Some(out) => self.load_take(&out, callee.result),
            None => self.keep(direct, callee.result, Hold::Owned),
        };
        self.observe(&result, callee.result);
    }
}
