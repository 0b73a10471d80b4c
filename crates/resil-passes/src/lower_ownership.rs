//! Turns a body in ownership SSA into one with explicit retains and releases, so that it can be inlined into such.

use resil_ir::{AttrKind, Body, Editor, Header, Imm, InstId, List, Opcode, Ownership, Place, Traits, Value, ValueDef};
use resil_types::Types;

use crate::Declined;
use crate::rewriter::Rewriter;

const UNSUPPORTED: Declined = "declined: a callee's ownership cannot be lowered";

pub(crate) fn lower_ownership(header: Header, body: Body, types: &Types<'_>) -> Result<Body, Declined> {
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    let insts: Vec<InstId> = rewriter.editor.insts().collect();
    // Stack closures first, while ownership can still be asked about.
    for &inst in &insts {
        if rewriter.editor[inst].op == Opcode::PartialApply && rewriter.editor[inst].has(AttrKind::OnStack) {
            rewriter.free_stack_closure(inst)?;
        }
    }
    insts.iter().try_for_each(|&inst| rewriter.lower(inst))?;
    rewriter.restore_stack_order()?;
    let mut body = rewriter.editor.into_body();
    for value in (0..body.value_count()).map(Value::from_index) {
        if let ValueDef::Argument { attrs, .. } = &mut body[value] {
            *attrs = List::EMPTY;
        }
    }
    Ok(body)
}

impl Rewriter<'_, '_> {
    /// Without OSSA, `dealloc_stack` ends a stack closure. Captures that need keeping alive are not handled.
    fn free_stack_closure(&mut self, inst: InstId) -> Result<(), Declined> {
        let closure = self.editor.result(inst).ok_or(UNSUPPORTED)?;
        let users = self.editor.users(closure);
        let is_simple = self.editor[inst].values().all(|capture| self.ownership(capture) == Some(Ownership::None))
            && users.iter().all(|&user| matches!(self.editor[user].op, Opcode::DestroyValue | Opcode::Apply));
        for user in users.into_iter().filter(|_| is_simple) {
            if self.editor[user].op == Opcode::DestroyValue {
                let destroy = &mut self.editor.body_mut()[user];
                (destroy.op, destroy.imms) = (Opcode::DeallocStack, List::EMPTY);
            }
        }
        if is_simple { Ok(()) } else { Err(UNSUPPORTED) }
    }

    fn lower(&mut self, id: InstId) -> Result<(), Declined> {
        let mut inst = self.editor[id].clone();
        let (operand, result) = (inst.operand(0).ok_or(UNSUPPORTED), self.editor.result(id).ok_or(UNSUPPORTED));
        inst.imms = inst.imms.into_iter().filter(|imm| !matches!(imm, Imm::Forwarding(_))).collect();
        match inst.op {
            Opcode::EndBorrow | Opcode::EndLifetime | Opcode::ExtendLifetime => self.editor.remove(id),
            Opcode::BeginBorrow | Opcode::MoveValue => self.editor.replace(id, operand?),
            Opcode::CopyValue => {
                self.statement(Place::Before(id), Opcode::RetainValue, operand?);
                self.editor.replace(id, operand?);
            }
            Opcode::Store if inst.has(AttrKind::Assign) => return Err(UNSUPPORTED),
            Opcode::Load | Opcode::LoadBorrow | Opcode::Store | Opcode::DestroyValue => {
                if inst.has(AttrKind::Copy) {
                    self.statement(Place::After(id), Opcode::RetainValue, result?);
                }
                inst.imms = List::EMPTY;
                inst.op = match inst.op {
                    Opcode::LoadBorrow => Opcode::Load,
                    Opcode::DestroyValue => Opcode::ReleaseValue,
                    op => op,
                };
                self.editor.rewrite(id, inst);
            }
            Opcode::StoreBorrow | Opcode::UncheckedOwnershipConversion | Opcode::UncheckedValueCast => {
                return Err(UNSUPPORTED);
            }
            Opcode::SwitchEnum if inst.members().count() < inst.targets().count() => return Err(UNSUPPORTED),
            Opcode::CheckedCastBr | Opcode::DropDeinit => return Err(UNSUPPORTED),
            _ if inst.is(Traits::OSSA_ONLY) => return Err(UNSUPPORTED),
            _ => self.editor.rewrite(id, inst),
        }
        Ok(())
    }

    /// In OSSA, stack closures may end in any order. This delays each deallocation until those above it are done.
    fn restore_stack_order(&mut self) -> Result<(), Declined> {
        let is_closure =
            |body: &Body, inst: InstId| body[inst].op == Opcode::PartialApply && body[inst].has(AttrKind::OnStack);
        if !self.editor.insts().any(|inst| is_closure(&self.editor, inst)) {
            return Ok(());
        }
        let &[block] = self.editor.layout.as_slice() else { return Err(UNSUPPORTED) };
        // Each allocation, with its deallocation once that has been seen.
        let mut stack: Vec<(Option<Value>, Option<InstId>)> = Vec::new();
        for inst in self.editor.block_insts(block).collect::<Vec<_>>() {
            if self.editor[inst].allocates_stack() || is_closure(&self.editor, inst) {
                stack.push((self.editor.result(inst), None));
            } else if self.editor[inst].is(Traits::FREES_STACK) {
                let (freed, next) = (self.editor[inst].operand(0), self.editor.next_inst(inst));
                stack.iter_mut().find(|(allocation, _)| *allocation == freed).ok_or(UNSUPPORTED)?.1 = Some(inst);
                while let Some((_, Some(deallocation))) = stack.pop_if(|(_, deallocation)| deallocation.is_some()) {
                    self.editor.body_mut().detach(deallocation);
                    self.editor.body_mut().attach(deallocation, block, next);
                }
            }
        }
        Ok(())
    }
}
