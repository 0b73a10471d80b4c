//! Closures, on the heap and on the stack, and coroutines.

use super::Generator;
use super::calls::prelude_type;
use super::functions::{Passing, Signature};
use super::places::Sharing;
use super::types::{INT, Type};
use super::values::Hold;

impl Generator<'_, '_> {
    fn partial_apply(&mut self, attributes: &str, body: &str, ty: &str, captures: &[String]) -> String {
        let body = self.define(format!("function_ref @{body} : {ty}"));
        self.define(format!("partial_apply [callee_guaranteed] {attributes}{body}({}) : {ty}", captures.join(", ")))
    }

    pub(super) fn new_closure(&mut self) -> String {
        // The first closure captures none, or making it might never end.
        let is_first = self.values.iter().all(|value| value.ty != Type::Closure);
        let captures_closure = |body: &Signature| body.parameters.iter().any(|&(ty, _)| ty == Type::Closure);
        let bodies = self.callees.iter().filter(|body| body.is_closure_body() && !(is_first && captures_closure(body)));
        let generated = self.choices.any(bodies);
        match (self.choices.below(6), generated) {
            (0, _) => {
                let function = self.define(format!("function_ref @same : {}", prelude_type("same")));
                self.define(format!("thin_to_thick_function {function} to ${}", Type::Closure))
            }
            (1 | 2, _) => self.counting_closure(),
            (3 | 4, Some(body)) => self.closure_of(body),
            _ => {
                let captures = [self.take(Type::Node), self.read(INT)];
                self.partial_apply("", "boxed_body", prelude_type("boxed_body"), &captures)
            }
        }
    }

    pub(super) fn counting_closure(&mut self) -> String {
        let boxed = self.take(Type::IntBox);
        self.partial_apply("", "count_in_box", prelude_type("count_in_box"), &[boxed])
    }

    fn closure_of(&mut self, body: &Signature) -> String {
        let (mut captures, mut slots) = (Vec::new(), Vec::new());
        for &(ty, passing) in &body.parameters[1..] {
            let mut capture = self.take(ty);
            if passing == Passing::InGuaranteed {
                let slot = self.define(format!("alloc_stack ${ty}"));
                self.store(&capture, &slot, ty);
                slots.push(slot.clone());
                capture = slot;
            }
            captures.push(capture);
        }
        let closure = self.partial_apply("", &body.name, &body.ty(), &captures);
        for slot in slots.iter().rev() {
            self.line(format!("dealloc_stack {slot}"));
        }
        closure
    }

    pub(super) fn call_closure(&mut self) {
        let (closure, argument) = (self.read(Type::Closure), self.read(INT));
        self.produce(format!("apply {closure}({argument}) : ${}", Type::Closure), INT);
    }

    pub(super) fn stack_closure(&mut self) {
        if let Some(index) = self.exclusive_place(|ty| ty == INT) {
            let address = self.places[index].address.clone();
            self.restricting(index, Sharing::Shared, |this| this.use_stack_closure("add_to", &[address]));
        } else if self.choices.one_in(3) {
            let boxed = self.read(Type::IntBox);
            self.holding(&boxed, |this| this.use_stack_closure("count_in_box", std::slice::from_ref(&boxed)));
        } else {
            let captures = [self.read(Type::Node), self.read(INT)];
            self.holding(&captures[0], |this| this.use_stack_closure("stacked_body", &captures));
        }
    }

    fn use_stack_closure(&mut self, body: &str, captures: &[String]) {
        let closure = self.partial_apply("[on_stack] ", body, prelude_type(body), captures);
        let end = format!("{} {closure}", if self.is_ossa { "destroy_value" } else { "dealloc_stack" });
        self.scope(&[end], |this| {
            for _ in 0..1 + this.choices.below(2) {
                this.statements();
                let result = if this.choices.one_in(2) {
                    this.call("run", &format!("({closure})"))
                } else {
                    let argument = this.read(INT);
                    this.define(format!("apply {closure}({argument}) : $@noescape {}", Type::Closure))
                };
                this.keep(result, INT, Hold::Guaranteed);
            }
        });
    }

    pub(super) fn coroutine(&mut self) {
        // The place is hidden while the coroutine has it.
        if let Some(index) = self.exclusive_place(Type::is_formal) {
            let place = self.places.remove(index);
            self.suspend("modify_copy", &format!("<{}>({})", place.ty, place.address), |this, yielded| {
                this.use_place(&yielded, place.ty, Sharing::Exclusive);
            });
            self.places.insert(index, place);
        } else {
            let pair = self.read(Type::Pair);
            self.holding(&pair, |this| {
                this.suspend("read_node", &format!("({pair})"), |this, node| this.use_borrowed(node, Type::Node));
            });
        }
    }

    fn suspend(&mut self, coroutine: &str, arguments: &str, write: impl FnOnce(&mut Self, String)) {
        let (ty, yielded, token) = (prelude_type(coroutine), self.fresh("%"), self.fresh("%"));
        let callee = self.define(format!("function_ref @{coroutine} : {ty}"));
        self.line(format!("({yielded}, {token}) = begin_apply {callee}{arguments} : {ty}"));
        self.scope(&[], |this| this.if_left(&[format!("abort_apply {token}")], |this| write(this, yielded)));
        // A slot need not nest with the coroutine, until that is inlined.
        let slot = self.choices.one_in(3).then(|| self.define(format!("alloc_stack ${INT}")));
        if let Some(slot) = &slot {
            self.initialize(slot, INT);
        }
        self.define(format!("end_apply {token} as $()"));
        if let Some(slot) = slot {
            self.load_take(&slot, INT);
            self.line(format!("dealloc_stack {slot}"));
        }
    }
}
