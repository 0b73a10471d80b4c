//! Turns a body in ownership SSA into one with explicit retains and releases, so that it can be inlined into such.

use resil_ir::{
    Body, Editor, Header, Imm, Inst, InstId, List, LoadQualifier, Opcode, Ownership, Place, StoreQualifier, Traits,
    Value, ValueDef,
};
use resil_types::Types;

use crate::Declined;
use crate::rewriter::Rewriter;

const UNSUPPORTED: Declined = "declined: a callee's ownership cannot be lowered";

pub(crate) fn lower_ownership(header: Header, body: Body, types: &Types<'_>) -> Result<Body, Declined> {
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    let insts: Vec<InstId> = rewriter.editor.insts().collect();
    // Stack closures first, while ownership can still be asked about.
    for &inst in &insts {
        if rewriter.editor[inst].is_stack_closure() {
            rewriter.free_stack_closure(inst)?;
        }
    }
    for inst in insts {
        rewriter.lower(inst)?;
    }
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
        if !is_simple {
            return Err(UNSUPPORTED);
        }
        for user in users {
            if self.editor[user].op == Opcode::DestroyValue {
                self.change_operation(user, Inst::dealloc_stack(closure));
            }
        }
        Ok(())
    }

    fn lower(&mut self, id: InstId) -> Result<(), Declined> {
        let inst = &self.editor[id];
        let operand = inst.only_operand().ok_or(UNSUPPORTED);
        match inst.op {
            Opcode::EndBorrow | Opcode::EndLifetime | Opcode::ExtendLifetime => self.editor.remove(id),
            Opcode::BeginBorrow | Opcode::MoveValue => self.editor.replace(id, operand?),
            Opcode::CopyValue => {
                self.editor.at(Place::Before(id)).retain_value(operand?);
                self.editor.replace(id, operand?);
            }
            Opcode::DestroyValue => self.change_operation(id, Inst::release_value(operand?)),
            Opcode::Load | Opcode::LoadBorrow => {
                if inst.as_load().is_some_and(|load| load.qualifier() == LoadQualifier::Copy) {
                    let loaded = self.editor.result(id).ok_or(UNSUPPORTED)?;
                    self.editor.at(Place::After(id)).retain_value(loaded);
                }
                self.change_operation(id, Inst::load(operand?, LoadQualifier::Unqualified));
            }
            Opcode::Store => {
                let store = inst.as_store().ok_or(UNSUPPORTED)?;
                if store.qualifier() == StoreQualifier::Assign {
                    return Err(UNSUPPORTED);
                }
                self.change_operation(
                    id,
                    Inst::store(store.source(), store.destination(), StoreQualifier::Unqualified),
                );
            }
            // Only in OSSA does the default block take an argument.
            Opcode::SwitchEnum if inst.as_switch_enum().is_some_and(|switch| switch.default().is_some()) => {
                return Err(UNSUPPORTED);
            }
            Opcode::StoreBorrow
            | Opcode::UncheckedOwnershipConversion
            | Opcode::UncheckedValueCast
            | Opcode::CheckedCastBr
            | Opcode::DropDeinit => return Err(UNSUPPORTED),
            _ if inst.is(Traits::OSSA_ONLY) => return Err(UNSUPPORTED),
            _ => {
                let imms = inst.imms.into_iter().filter(|imm| !matches!(imm, Imm::Forwarding(_))).collect();
                self.editor.body_mut()[id].imms = imms;
            }
        }
        Ok(())
    }

    /// In OSSA, stack closures may end in any order. This delays each deallocation until those above it are done.
    fn restore_stack_order(&mut self) -> Result<(), Declined> {
        if !self.editor.insts().any(|inst| self.editor[inst].is_stack_closure()) {
            return Ok(());
        }
        if self.editor.blocks().len() != 1 {
            return Err(UNSUPPORTED);
        }
        let block = self.editor.entry();
        // Each allocation, with its deallocation once that has been seen.
        let mut stack: Vec<(Option<Value>, Option<InstId>)> = Vec::new();
        for inst in self.editor.block_insts(block).collect::<Vec<_>>() {
            if self.editor[inst].allocates_stack() || self.editor[inst].is_stack_closure() {
                stack.push((self.editor.result(inst), None));
            } else if self.editor[inst].is(Traits::FREES_STACK) {
                let freed = self.editor[inst].only_operand();
                let place = self.editor.next_inst(inst).map_or(Place::End(block), Place::Before);
                stack.iter_mut().find(|(allocation, _)| *allocation == freed).ok_or(UNSUPPORTED)?.1 = Some(inst);
                while let Some((_, Some(deallocation))) = stack.pop_if(|(_, deallocation)| deallocation.is_some()) {
                    self.editor.move_inst(deallocation, place);
                }
            }
        }
        Ok(())
    }
}
