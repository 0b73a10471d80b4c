//! Terminators.

use resil_ir::{BlockId, Inst, Opcode, Symbol, Ty, Value};

use super::{Exit, Frame, Machine};
use crate::memory::Kind;
use crate::trace::{Run, fault, required, unsupported};
use crate::value::Datum;

impl Machine<'_> {
    /// Moves on to another block, or says how control leaves the function.
    pub(super) fn terminator(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Option<Exit>> {
        let first = || required(operands.first());
        // The edge to take, and what its block gets if it has an argument that no operand is for.
        let (edge, produced) = match inst.op {
            Opcode::Return | Opcode::Throw | Opcode::ThrowAddr | Opcode::Unwind if !frame.stack.is_empty() => {
                return fault("a stack allocation that outlives its function");
            }
            Opcode::Return => return Ok(Some(Exit::Return(first()?.clone()))),
            Opcode::Throw => return Ok(Some(Exit::Throw(first()?.clone()))),
            Opcode::ThrowAddr => return Ok(Some(Exit::Throw(Datum::UNIT))),
            Opcode::Unwind => return Ok(Some(Exit::Unwind)),
            Opcode::Yield => return Ok(Some(Exit::Yield(operands.to_vec()))),
            Opcode::Unreachable => return fault("control reaches `unreachable`"),
            Opcode::Br => (0, None),
            Opcode::CondBr => (edge_for(first()?.integer()?.is_true()), None),
            Opcode::SwitchValue => {
                let subject = first()?.integer()?;
                (operands[1..].iter().take_while(|case| case.integer() != Ok(subject)).count(), None)
            }
            Opcode::SwitchEnum => {
                let (case, payload) = first()?.as_case()?;
                let edge = case_index(inst, case);
                // A default takes the whole enum, unless only one case leads to it.
                let type_of = |value: Option<Value>| frame.code.types.ty(value?);
                let argument = inst.targets().nth(edge).and_then(|to| frame.code.body[to.block].args.first().copied());
                let is_whole = edge == inst.members().count() && type_of(argument) == type_of(inst.operand(0));
                (edge, Some(if is_whole { first()?.clone() } else { payload.clone() }))
            }
            Opcode::SwitchEnumAddr => (case_index(inst, self.memory.peek(&first()?.address()?)?.as_case()?.0), None),
            Opcode::CheckedCastBr => {
                let target = frame.concrete(required(inst.as_checked_cast_branch())?.target_type());
                let is_exact = inst.attrs().any(|attr| attr.text() == "exact");
                (edge_for(self.is_instance(first()?, target, is_exact)?), Some(first()?.clone()))
            }
            Opcode::TryApply => match self.apply(frame, inst, operands)? {
                Exit::Return(result) => (0, Some(result)),
                Exit::Throw(error) => (1, Some(error)),
                _ => return fault("a `try_apply` of a coroutine"),
            },
            other => return unsupported(format!("the instruction `{}`", other.name())),
        };
        let Some((block, passed)) = inst.edges().nth(edge) else { return fault("a switch without this case") };
        let arguments = match produced {
            Some(datum) if !frame.code.body[block].args.is_empty() => vec![datum],
            _ => operands[passed].to_vec(),
        };
        self.jump(frame, block, arguments)?;
        Ok(None)
    }

    pub(super) fn jump(&mut self, frame: &mut Frame<'_>, block: BlockId, arguments: Vec<Datum>) -> Run<()> {
        let body = &frame.code.body;
        if body[block].args.len() != arguments.len() {
            return fault("a wrong number of arguments");
        }
        for (&value, datum) in body[block].args.iter().zip(arguments) {
            self.define(frame, value, datum);
        }
        frame.next = required(body.first_inst(block))?;
        Ok(())
    }

    pub(super) fn class_of(&self, datum: &Datum) -> Run<Symbol> {
        if let Datum::Metatype(ty) = datum {
            return required(ty.path());
        }
        match self.memory.object(datum.reference()?)?.kind {
            Kind::Instance(class) => Ok(class),
            _ => datum.is_not("an instance of a class"),
        }
    }

    pub(super) fn is_instance(&self, datum: &Datum, target: Ty, is_exact: bool) -> Run<bool> {
        let Some(target) = target.path() else { return unsupported(format!("a cast to {target}")) };
        // Only a declared class will do: a protocol has no fields.
        self.program.fields(target)?;
        let class = self.class_of(datum)?;
        Ok(if is_exact { class == target } else { self.program.ancestors(class).any(|it| it == target) })
    }
}

/// A conditional branch lists first where it goes if its test holds.
fn edge_for(holds: bool) -> usize {
    if holds { 0 } else { 1 }
}

/// The position of a case in a switch or a select. The default comes after all that are listed.
pub(super) fn case_index(inst: &Inst, case: Symbol) -> usize {
    inst.members().take_while(|listed| listed.name() != case).count()
}
