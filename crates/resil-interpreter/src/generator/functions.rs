//! Signatures, and the start and the ends of a function.

use super::places::{Place, Sharing};
use super::types::{INT, TYPES, Type};
use super::values::Hold;
use super::{Choices, Generator};

const RETURN_BLOCK: &str = "bb9998";
const THROW_BLOCK: &str = "bb9999";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    Owned,
    Guaranteed,
    In,
    InGuaranteed,
    Inout,
}

pub(super) struct Signature {
    pub(super) name: String,
    pub(super) parameters: Vec<(Type, Passing)>,
    pub(super) result: Type,
    /// Whether the result is `@out`.
    pub(super) is_indirect: bool,
    pub(super) throws: bool,
}

impl Signature {
    pub(super) fn entry_point(name: String) -> Signature {
        Signature { name, parameters: Vec::new(), result: INT, is_indirect: false, throws: false }
    }

    pub(super) fn random(name: String, choices: &mut Choices<'_>) -> Signature {
        use Passing::*;
        let mut signature = Signature::entry_point(name);
        let mut passings = &[Owned, Guaranteed, Guaranteed, In, InGuaranteed, Inout, Inout][..];
        if choices.one_in(4) {
            signature.parameters.push((INT, Owned));
            passings = &[Owned, Guaranteed, Guaranteed, InGuaranteed];
        } else {
            signature.result = choices.pick(&TYPES);
            signature.throws = choices.one_in(3);
            signature.is_indirect = !signature.throws && signature.result.is_formal() && choices.one_in(3);
        }
        for _ in 0..1 + choices.below(4) {
            let ty = if choices.one_in(3) { choices.pick(&[INT, Type::Node]) } else { choices.pick(&TYPES) };
            signature.parameters.push((ty, choices.pick(if ty.is_formal() { passings } else { &[Owned, Guaranteed] })));
        }
        signature
    }

    /// Whether capturing all but its first parameter gives a [`Type::Closure`].
    pub(super) fn is_closure_body(&self) -> bool {
        let can_capture = |&(_, passing): &(Type, Passing)| !matches!(passing, Passing::In | Passing::Inout);
        let has_direct_int = self.result == INT && !self.is_indirect && !self.throws;
        has_direct_int
            && matches!(*self.parameters, [(INT, Passing::Owned), _, ..])
            && self.parameters.iter().all(can_capture)
    }

    pub(super) fn ty(&self) -> String {
        let parameters = self.parameters.iter().map(|&(ty, passing)| match passing {
            Passing::Owned => ty.passed("@owned"),
            Passing::Guaranteed => ty.passed("@guaranteed"),
            Passing::In => format!("@in {ty}"),
            Passing::InGuaranteed => format!("@in_guaranteed {ty}"),
            Passing::Inout => format!("@inout {ty}"),
        });
        let mut results = if self.is_indirect { format!("@out {}", self.result) } else { self.result.passed("@owned") };
        if self.throws {
            results = format!("({results}, @error Failure)");
        }
        format!("$@convention(thin) ({}) -> {results}", parameters.collect::<Vec<_>>().join(", "))
    }
}

impl Generator<'_, '_> {
    pub(super) fn function(mut self) -> String {
        let start = self.choices.pick(&["", "hidden ", "private ", "private [always_inline] ", "hidden [noinline] "]);
        self.begin(start);
        self.observe_since(0);
        while self.budget > 0 {
            self.statement();
        }
        self.end()
    }

    pub(super) fn test_of(mut self, callee: &Signature) -> String {
        self.budget = 0;
        self.begin("");
        self.call_generated(callee);
        self.end()
    }

    fn begin(&mut self, start: &str) {
        let signature = self.signature;
        self.text = format!("\nsil {start}{}@{} : {} {{\n", self.in_ossa("[ossa] "), signature.name, signature.ty());
        let mut arguments = Vec::from_iter(signature.is_indirect.then(|| format!("%0 : $*{}", signature.result)));
        for &(ty, passing) in &signature.parameters {
            let name = self.fresh("%");
            if matches!(passing, Passing::Owned | Passing::Guaranteed) {
                let hold = if passing == Passing::Owned { Hold::Owned } else { Hold::Guaranteed };
                arguments.push(self.argument(&name, ty, hold));
                self.keep(name, ty, hold);
            } else {
                arguments.push(format!("{name} : $*{ty}"));
                if passing == Passing::In {
                    self.cleanups.push(format!("destroy_addr {name}"));
                }
                let sharing = if passing == Passing::InGuaranteed { Sharing::ReadOnly } else { Sharing::Exclusive };
                self.places.push(Place { address: name, ty, sharing });
            }
        }
        self.label("bb0", &arguments);
    }

    fn end(mut self) -> String {
        self.observe_since(0);
        self.leave(RETURN_BLOCK, self.signature.result);
        let mut result = self.start(RETURN_BLOCK, &[self.signature.result]).remove(0);
        if self.signature.is_indirect {
            self.store(&result, "%0", self.signature.result);
            result = self.define("tuple ()".to_owned());
        }
        self.line(format!("return {result}"));
        if self.has_thrown {
            let error = self.start(THROW_BLOCK, &[Type::Failure]).remove(0);
            self.line(format!("throw {error}"));
        }
        self.text + "}\n"
    }

    /// Ends the block with a return, a throw or a trap.
    pub(super) fn leave_early(&mut self) {
        if self.signature.throws && !self.choices.one_in(3) {
            self.has_thrown = true;
            return self.leave(THROW_BLOCK, Type::Failure);
        }
        match self.choices.below(6) {
            0 => drop(self.call("fatal", "()")),
            1 => drop(self.define("builtin \"int_trap\"() : $Never".to_owned())),
            2 => {
                let always = self.literal(1, -1);
                self.line(format!("cond_fail {always}, \"always\""));
            }
            _ => return self.leave(RETURN_BLOCK, self.signature.result),
        }
        self.line("unreachable".to_owned());
    }

    fn leave(&mut self, exit: &str, ty: Type) {
        let result = self.take(ty);
        for cleanup in self.cleanups.clone().into_iter().rev() {
            self.line(cleanup);
        }
        for value in self.values.iter_mut().filter(|value| value.hold == Hold::Lent) {
            value.hold = Hold::Owned;
        }
        self.destroy_owned();
        self.line(format!("br {exit}({result})"));
    }
}
