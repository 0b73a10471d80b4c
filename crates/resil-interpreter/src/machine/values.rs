//! The instructions that make and take apart values.

use resil_ir::{Inst, Opcode, Ty, TyKind};

use super::control::case_index;
use super::{Exit, Frame, Machine};
use crate::integers::{self, Integer, width_of};
use crate::trace::{Run, Stop, fault, required, unsupported};
use crate::value::Datum;

impl Machine<'_> {
    /// Runs an instruction that is no terminator. Several results are given as one aggregate.
    pub(super) fn instruction(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Datum> {
        let first = || required(operands.first());
        Ok(match inst.op {
            Opcode::DebugValue
            | Opcode::DebugStep
            | Opcode::EndBorrow
            | Opcode::EndAccess
            | Opcode::EndLifetime
            | Opcode::ExtendLifetime
            | Opcode::IgnoredUse
            | Opcode::MarkDependenceAddr
            | Opcode::AllocGlobal => Datum::UNIT,
            Opcode::BeginBorrow
            | Opcode::Borrowed
            | Opcode::MoveValue
            | Opcode::BeginAccess
            | Opcode::MarkDependence
            | Opcode::EndInitLetRef
            | Opcode::EndCowMutation
            | Opcode::RefToRawPointer
            | Opcode::BeginDeallocRef
            | Opcode::UncheckedOwnershipConversion
            | Opcode::Upcast
            | Opcode::UncheckedRefCast
            | Opcode::UncheckedAddrCast
            | Opcode::AddressToPointer
            | Opcode::PointerToAddress
            | Opcode::ConvertFunction
            | Opcode::ThinToThickFunction
            | Opcode::InitExistentialRef
            | Opcode::DestructureStruct
            | Opcode::DestructureTuple => first()?.clone(),

            Opcode::CopyValue | Opcode::ExplicitCopyValue | Opcode::RetainValue | Opcode::StrongRetain => {
                self.memory.retain(first()?)?;
                first()?.clone()
            }
            Opcode::DestroyValue | Opcode::ReleaseValue | Opcode::StrongRelease => {
                self.release(first()?)?;
                Datum::UNIT
            }
            Opcode::BeginCowMutation => {
                let is_unique = self.memory.object(first()?.reference()?)?.reference_count == 1;
                Datum::Aggregate(vec![integers::flag(is_unique), first()?.clone()])
            }
            Opcode::FixLifetime => {
                self.memory.describe(operands, 0)?;
                Datum::UNIT
            }

            Opcode::IntegerLiteral => {
                let literal = required(inst.as_integer_literal())?;
                let (Some(value), Some(width)) = (literal.value(), width_of(literal.ty())) else {
                    return unsupported("integers of more than 128 bits");
                };
                Datum::Integer(Integer::new(value.cast_unsigned(), width))
            }
            Opcode::BuiltinCall => match required(inst.string())?.as_str() {
                "int_trap" => return Err(Stop::Trap),
                "once" => self.once(&first()?.address()?, required(operands.get(1))?)?,
                // No object is at address 0.
                "ptrtoint_Word" => Datum::Integer(Integer::new(first()?.reference()?.0 as u128 + 1, 64)),
                name => integers::builtin(name, operands)?,
            },
            Opcode::CondFail if first()?.integer()?.is_true() => return Err(Stop::Trap),
            Opcode::CondFail => Datum::UNIT,
            Opcode::Metatype => match *frame.concrete(required(inst.first_type())?).kind() {
                TyKind::Metatype { instance, .. } => Datum::Metatype(instance),
                _ => return unsupported("this metatype"),
            },

            Opcode::Struct | Opcode::Tuple => Datum::Aggregate(operands.to_vec()),
            Opcode::StructExtract => first()?.part(self.program.field_index(required(inst.member())?)?)?,
            Opcode::TupleExtract => first()?.part(required(inst.as_tuple_extract())?.index())?,
            Opcode::Enum => Datum::case(required(inst.member())?.name(), first().cloned().unwrap_or(Datum::UNIT)),
            Opcode::UncheckedEnumData => match first()?.as_case()? {
                (case, payload) if case == required(inst.member())?.name() => payload.clone(),
                _ => return fault("the payload of another case"),
            },
            Opcode::SelectEnum => required(operands.get(1 + case_index(inst, first()?.as_case()?.0)))?.clone(),
            Opcode::SelectEnumAddr => {
                let (case, _) = self.memory.peek(&first()?.address()?)?.as_case()?;
                required(operands.get(1 + case_index(inst, case)))?.clone()
            }
            Opcode::OpenExistentialRef => {
                let class = Ty::named(&self.class_of(first()?)?, &[]);
                frame.opened.insert(required(inst.opened_archetype())?, class);
                first()?.clone()
            }
            Opcode::UnconditionalCheckedCast => {
                if !self.is_instance(first()?, frame.concrete(required(inst.first_formal())?), false)? {
                    return Err(Stop::Trap);
                }
                first()?.clone()
            }

            Opcode::FunctionRef => Datum::Function(required(inst.symbol())?),
            Opcode::ClassMethod => {
                Datum::Function(self.program.method(self.class_of(first()?)?, required(inst.member())?)?)
            }
            Opcode::WitnessMethod => {
                let lookup = required(inst.as_witness_method())?;
                let ty = frame.concrete(lookup.conforming_type());
                let Some(name) = ty.as_plain_name() else { return unsupported(format!("the witnesses of {ty}")) };
                Datum::Function(self.program.method(name, lookup.requirement())?)
            }
            Opcode::PartialApply | Opcode::ConvertEscapeToNoescape => self.make_closure(frame, inst, operands)?,
            Opcode::Apply | Opcode::BeginApply => match self.apply(frame, inst, operands)? {
                Exit::Return(result) if inst.op == Opcode::Apply => result,
                Exit::Yield(values) if inst.op == Opcode::BeginApply => Datum::Aggregate(values),
                _ => return fault("a callee that does not come back as its call expects"),
            },
            Opcode::EndApply | Opcode::AbortApply => self.finish_coroutine(first()?, inst.op == Opcode::AbortApply)?,

            _ => self.storage_instruction(frame, inst, operands)?,
        })
    }
}
