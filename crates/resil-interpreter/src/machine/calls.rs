//! Calls: of functions, closures, coroutines and what the program only declares.

use std::rc::Rc;

use resil_ir::{AttrKind, Convention, Header, Inst, Opcode, Symbol, Ty, TypeAttrKind};
use rustc_hash::FxHashMap;

use super::{Exit, Frame, Machine};
use crate::integers::{Integer, width_of};
use crate::memory::{Closure, Kind};
use crate::program::{Code, Program};
use crate::trace::{Call, Deinit, Run, Stop, fault, required, unsupported};
use crate::value::{Address, Datum, ObjectId, Projection};

impl<'p> Machine<'p> {
    /// An `apply`, `try_apply` or `begin_apply`.
    pub(super) fn apply(&mut self, frame: &Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Exit> {
        let (callee, arguments) = required(operands.split_first())?;
        if matches!(*callee, Datum::Function(name) if self.program.code(name).is_none()) {
            self.need_operands(frame, inst);
        }
        let exit = self.call(callee, &frame.substitutions(inst), arguments.to_vec())?;
        if required(inst.callee_type())?.attrs.has(TypeAttrKind::CalleeOwned) {
            self.release(callee)?;
        }
        Ok(exit)
    }

    pub(super) fn call(&mut self, callee: &Datum, substitutions: &[Ty], arguments: Vec<Datum>) -> Run<Exit> {
        self.deeper(|machine| match *callee {
            Datum::Function(name) => match machine.program.code(name) {
                Some(code) => machine.enter(code, substitutions, arguments),
                None => machine.call_opaque(name, substitutions, arguments),
            },
            _ => machine.call_closure(callee.reference()?, arguments),
        })
    }

    pub(super) fn enter(&mut self, code: &'p Code, substitutions: &[Ty], arguments: Vec<Datum>) -> Run<Exit> {
        let parameters = required(code.header.function_type())?.generics.params().map(|param| param.name);
        self.frames_made += 1;
        let mut frame = Frame {
            id: self.frames_made,
            code,
            next: required(code.body.first_inst(code.body.entry()))?,
            values: vec![None; code.body.value_count()],
            stack: Vec::new(),
            generic_arguments: parameters.zip(substitutions.iter().copied()).collect(),
            opened: FxHashMap::default(),
        };
        self.jump(&mut frame, code.body.entry(), arguments)?;
        self.resume(frame)
    }

    /// Calls `initializer`, unless an earlier `once` has set the flag.
    pub(super) fn once(&mut self, flag: &Address, initializer: &Datum) -> Run<Datum> {
        if matches!(self.memory.peek(flag)?, Datum::Uninitialized) {
            self.memory.write(flag, Datum::UNIT)?;
            self.call(initializer, &[], vec![Datum::Undef])?;
        }
        Ok(Datum::UNIT)
    }

    /// An `end_apply` or `abort_apply`.
    pub(super) fn finish_coroutine(&mut self, token: &Datum, aborts: bool) -> Run<Datum> {
        let &Datum::Token(index) = token else { return token.is_not("a token") };
        let Some(mut frame) = self.coroutines[index].take() else { return fault("a coroutine that ends twice") };
        let suspension = required(frame.code.body[frame.next].as_yield())?;
        self.jump(&mut frame, if aborts { suspension.unwind() } else { suspension.resume() }, Vec::new())?;
        match self.deeper(|machine| machine.resume(frame))? {
            Exit::Return(result) if !aborts => Ok(result),
            Exit::Unwind if aborts => Ok(Datum::UNIT),
            _ => fault("a coroutine that does not end as it was told to"),
        }
    }

    /// A `partial_apply` or `convert_escape_to_noescape`.
    pub(super) fn make_closure(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Datum> {
        let (callee, captures) = required(operands.split_first())?;
        let parameters = inst.callee_type().map_or(&[][..], |ty| ty.params.as_slice());
        let captured = &parameters[required(parameters.len().checked_sub(captures.len()))?..];
        let conventions: Vec<Convention> = captured.iter().map(|param| param.convention()).collect();
        let owns_captures = inst.op == Opcode::PartialApply && !inst.is_stack_closure();
        let mut contents = Vec::new();
        for (capture, convention) in captures.iter().zip(&conventions) {
            let is_moved_in = owns_captures && convention.is_indirect() && !convention.is_inout();
            contents.push(if is_moved_in { self.memory.take(&capture.address()?)? } else { capture.clone() });
        }
        contents.push(callee.clone());
        let is_counted = owns_captures || frame.code.header.is_ossa();
        let closure = Closure { substitutions: frame.substitutions(inst), conventions, owns_captures, is_counted };
        let id = self.memory.allocate(Kind::Closure(Rc::new(closure)), Datum::Aggregate(contents));
        if inst.is_stack_closure() && !is_counted {
            frame.stack.push(id);
        }
        Ok(Datum::Reference(id))
    }

    fn call_closure(&mut self, id: ObjectId, mut arguments: Vec<Datum>) -> Run<Exit> {
        let object = self.memory.object(id)?;
        let Kind::Closure(closure) = object.kind.clone() else { return fault("a call of what is no function") };
        let (contents, count) = (object.contents.clone(), closure.conventions.len());
        for (index, &convention) in closure.conventions.iter().enumerate() {
            let mut argument = contents.part(index)?;
            if closure.owns_captures && convention.is_indirect() && !convention.is_inout() {
                argument = Datum::Address(Address::of(id).project(Projection::Field { index, count: count + 1 }));
            }
            // The closure may be called again, so a callee that consumes a capture gets a copy.
            if convention == Convention::In {
                let copy = self.memory.read(&argument.address()?)?;
                self.memory.retain(&copy)?;
                argument = Datum::Address(Address::of(self.memory.allocate(Kind::Slot, copy)));
            } else if convention == Convention::Owned {
                self.memory.retain(&argument)?;
            }
            arguments.push(argument);
        }
        self.call(&contents.part(count)?, &closure.substitutions, arguments)
    }

    fn call_opaque(&mut self, name: Symbol, substitutions: &[Ty], arguments: Vec<Datum>) -> Run<Exit> {
        let header = self.program.declaration(name)?;
        self.record(header, &arguments)?;
        if let Some(code) = Program::outside().code(Symbol::new(&format!("outside_{name}"))) {
            return self.enter(code, substitutions, arguments);
        }
        let result = required(header.function_type())?.return_type();
        if let Some(width) = width_of(result) {
            // Small numbers often equal each other and the program's constants.
            let number = if self.inputs.u8(..4) == 0 { self.inputs.i128(..) } else { self.inputs.i128(-1..5) };
            Ok(Exit::Return(Datum::Integer(Integer::new(number.cast_unsigned(), width))))
        } else if result == Ty::unit() {
            Ok(Exit::Return(Datum::UNIT))
        } else if result == Ty::named("Never", &[]) {
            Err(Stop::Trap)
        } else {
            unsupported(format!("what @{name} returns"))
        }
    }

    fn record(&mut self, callee: &Header, arguments: &[Datum]) -> Run<()> {
        if callee.attrs.has(AttrKind::ReadNone) {
            return Ok(());
        }
        let deinits_before = self.trace.deinits.len();
        let mut text = format!("{}({})", callee.name, self.memory.describe(arguments, 0)?);
        if callee.name == "note_deinit" {
            self.trace.deinits.push(Deinit { id: required(arguments.first())?.integer()?.bits, text });
            return Ok(());
        }
        if callee.name == "expect_deinits" {
            if required(arguments.first())?.integer()?.bits != deinits_before as u128 {
                return fault(format!("a stale load: {text} after {deinits_before} deinits"));
            }
            text = callee.name.to_string();
        }
        self.trace.calls.push(Call { text, deinits_before, unprotected: self.unprotected() });
        Ok(())
    }
}
