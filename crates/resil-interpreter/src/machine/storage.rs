//! The instructions that allocate, project, read and write memory.

use resil_ir::{AttrKind, Inst, Opcode};

use super::{Frame, Machine};
use crate::memory::Kind;
use crate::trace::{Run, fault, required, unsupported};
use crate::value::{Address, Datum, Projection};

impl Machine<'_> {
    pub(super) fn storage_instruction(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Datum> {
        let address = |index: usize| required(operands.get(index))?.address();
        Ok(match inst.op {
            Opcode::AllocStack => {
                let slot = self.memory.allocate(Kind::Slot, Datum::Uninitialized);
                frame.stack.push(slot);
                Datum::Address(Address::of(slot))
            }
            Opcode::AllocBox => Datum::Reference(self.memory.allocate(Kind::Box, Datum::Uninitialized)),
            Opcode::AllocRef if operands.is_empty() => {
                let class = required(required(inst.last_type())?.path())?;
                let object = self.memory.allocate(Kind::Instance(class), Datum::Uninitialized);
                if inst.has(AttrKind::Stack) {
                    frame.stack.push(object);
                }
                Datum::Reference(object)
            }
            Opcode::Load if inst.has(AttrKind::Take) => self.memory.take(&address(0)?)?,
            Opcode::Load | Opcode::LoadBorrow => {
                let datum = self.memory.read(&address(0)?)?;
                if inst.has(AttrKind::Copy) {
                    self.memory.retain(&datum)?;
                }
                datum
            }
            Opcode::StoreBorrow => {
                self.memory.write(&address(1)?, operands[0].clone())?;
                operands[1].clone()
            }
            Opcode::GlobalAddr
            | Opcode::ProjectBox
            | Opcode::RefElementAddr
            | Opcode::StructElementAddr
            | Opcode::TupleElementAddr
            | Opcode::InitEnumDataAddr
            | Opcode::UncheckedTakeEnumDataAddr
            | Opcode::InitExistentialAddr
            | Opcode::OpenExistentialAddr => Datum::Address(self.projection(frame, inst, operands)?),
            _ => {
                self.effect(frame, inst, operands)?;
                Datum::UNIT
            }
        })
    }

    fn projection(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<Address> {
        let base = || required(operands.first());
        let member = || required(inst.member());
        Ok(match inst.op {
            Opcode::GlobalAddr => {
                let global = self.globals.entry(required(inst.symbol())?);
                Address::of(*global.or_insert_with(|| self.memory.allocate(Kind::Slot, Datum::Uninitialized)))
            }
            Opcode::ProjectBox if inst.int() == Some(0) => Address::of(base()?.reference()?),
            Opcode::RefElementAddr => {
                let count = self.program.fields(self.class_of(base()?)?)?.len();
                let index = self.program.field_index(member()?)?;
                if index >= count {
                    return fault("a field of another class");
                }
                Address::of(base()?.reference()?).project(Projection::Field { index, count })
            }
            Opcode::StructElementAddr => {
                let count = self.program.fields(required(member()?.owner())?)?.len();
                base()?.address()?.project(Projection::Field { index: self.program.field_index(member()?)?, count })
            }
            Opcode::TupleElementAddr => {
                let element = required(inst.as_tuple_element_addr())?;
                let tuple = required(frame.code.types.ty(element.base()).and_then(|ty| ty.object().as_tuple()))?;
                required(tuple.get(element.index()))?;
                base()?.address()?.project(Projection::Field { index: element.index(), count: tuple.len() })
            }
            Opcode::InitEnumDataAddr => base()?.address()?.project(Projection::Payload(member()?.name())),
            Opcode::UncheckedTakeEnumDataAddr => {
                let (case, _) = self.memory.peek(&base()?.address()?)?.as_case()?;
                if case != member()?.name() {
                    return fault("the payload of another case");
                }
                base()?.address()?.project(Projection::Payload(case))
            }
            Opcode::InitExistentialAddr => {
                let ty = frame.concrete(required(inst.as_init_existential())?.concrete_type());
                self.memory.write(&base()?.address()?, Datum::Existential(ty, Box::new(Datum::Uninitialized)))?;
                base()?.address()?.project(Projection::Opened)
            }
            Opcode::OpenExistentialAddr => {
                let existential = self.memory.peek(&base()?.address()?)?;
                let &Datum::Existential(ty, _) = existential else { return existential.is_not("an existential") };
                frame.opened.insert(required(inst.opened_archetype())?, ty);
                base()?.address()?.project(Projection::Opened)
            }
            _ => return unsupported("boxes with several fields"),
        })
    }

    /// An instruction without a result.
    fn effect(&mut self, frame: &mut Frame<'_>, inst: &Inst, operands: &[Datum]) -> Run<()> {
        let first = || required(operands.first());
        let address = |index: usize| required(operands.get(index))?.address();
        match inst.op {
            Opcode::DeallocStack => {
                let object = first()?.reference().or_else(|_| address(0).map(|slot| slot.object))?;
                frame.pop_stack(object)?;
                self.memory.free(object)
            }
            Opcode::DeallocStackRef => match frame.stack.pop() {
                Some(object) if self.memory.object(object).is_err() => Ok(()),
                _ => fault("a deallocation of a live object, or out of stack order"),
            },
            Opcode::DeallocRef | Opcode::DeallocBox => self.memory.free(first()?.reference()?),
            Opcode::Store => self.store(first()?.clone(), &address(1)?, inst.has(AttrKind::Assign)),
            Opcode::CopyAddr | Opcode::ExplicitCopyAddr => {
                let copy = required(inst.as_copy_addr())?;
                let datum = self.memory.read(&address(0)?)?;
                if copy.takes_source() {
                    self.memory.place(&address(0)?)?.mark_moved();
                } else {
                    self.memory.retain(&datum)?;
                }
                self.store(datum, &address(1)?, !copy.initializes())
            }
            Opcode::DestroyAddr => self.destroy(&address(0)?),
            Opcode::RetainValueAddr => self.memory.retain(&self.memory.read(&address(0)?)?),
            Opcode::ReleaseValueAddr => self.release(&self.memory.read(&address(0)?)?),
            Opcode::DeinitExistentialAddr => self.memory.write(&address(0)?, Datum::Moved),
            Opcode::InjectEnumAddr => {
                let injected = required(inst.member())?.name();
                match self.memory.place(&address(0)?)? {
                    Datum::Enum { case, is_tagged, .. } if *case == injected => *is_tagged = true,
                    place => *place = Datum::case(injected, Datum::UNIT),
                }
                Ok(())
            }
            other => unsupported(format!("the instruction `{}`", other.name())),
        }
    }

    /// The old value is released last, so that its deinit finds the new one in place.
    fn store(&mut self, datum: Datum, address: &Address, assigns: bool) -> Run<()> {
        let old = std::mem::replace(self.memory.place(address)?, datum);
        if assigns { self.release(&old) } else { Ok(()) }
    }
}
