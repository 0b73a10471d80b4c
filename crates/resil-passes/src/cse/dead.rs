//! Instructions that nothing uses and that do nothing.

use resil_ir::opcode::Use;
use resil_ir::{AttrKind, Inst, InstId, Opcode, Traits};

use super::Cse;

/// What an instruction may do and still go when its results are unused.
const HARMLESS: Traits =
    Traits::MERGEABLE.union(Traits::READS).union(Traits::OSSA_ONLY).union(Traits::OPENS).union(Traits::STACK);

impl Cse<'_, '_> {
    pub(super) fn remove_if_dead(&mut self, id: InstId) -> bool {
        if self.remove_destroyed_cast(id) {
            return true;
        }
        let editor = &self.rewriter.editor;
        let inst = &editor[id];
        let is_trailer = |user: InstId| match editor[user].op {
            Opcode::DebugValue => true,
            Opcode::EndAccess => inst.op == Opcode::BeginAccess,
            _ => false,
        };
        let is_dead = (HARMLESS.contains(inst.op.info().traits) || may_be_harmless(inst.op))
            && editor.results(id).all(|result| editor.uses(result).all(|(user, _)| is_trailer(user)))
            && self.has_no_effect(id, inst);
        if is_dead {
            let editor = &mut self.rewriter.editor;
            for result in editor.results(id) {
                for trailer in editor.users(result) {
                    editor.remove(trailer);
                }
            }
            editor.remove(id);
        }
        is_dead
    }

    /// A reference that is cast only to be destroyed can be destroyed as it is.
    fn remove_destroyed_cast(&mut self, id: InstId) -> bool {
        let editor = &mut self.rewriter.editor;
        if !matches!(editor[id].op, Opcode::Upcast | Opcode::UncheckedRefCast) {
            return false;
        }
        let (Some(cast), &[reference]) = (editor.result(id), editor[id].operands.as_slice()) else { return false };
        let users = editor.users(cast);
        if users.is_empty() || users.iter().any(|&user| editor[user].op != Opcode::DestroyValue) {
            return false;
        }
        editor.replace(id, reference.value);
        for destroy in users {
            editor.body_mut()[destroy].operands[0].stated = reference.stated;
        }
        true
    }

    fn has_no_effect(&self, id: InstId, inst: &Inst) -> bool {
        let is_harmless = match inst.op {
            Opcode::BuiltinCall => inst.as_builtin().is_some_and(|call| call.builtin().op().is_pure()),
            Opcode::CondFail => inst.as_cond_fail().is_some_and(|check| self.literal(check.condition()) == Some(0)),
            Opcode::MarkDependence => inst.first_attr().is_none(),
            _ => !inst.has(AttrKind::Take),
        };
        let may_consume =
            self.rewriter.is_ossa && inst.op.info().uses.iter().any(|it| matches!(it, Use::Consume | Use::Forward));
        is_harmless
            && (!may_consume || self.rewriter.consumed_operands(id).is_some_and(|consumed| consumed.is_empty()))
            && (!inst.is(Traits::OPENS) || !self.archetypes.is_used(&self.rewriter.editor, id))
    }
}

fn may_be_harmless(op: Opcode) -> bool {
    matches!(op, Opcode::CondFail | Opcode::BeginAccess | Opcode::UncheckedTakeEnumDataAddr | Opcode::CopyValue)
}
