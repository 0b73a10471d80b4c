//! Removes instructions that nothing uses and that do nothing, with the `debug_value` and `end_access` that trail them.
//!
//! ```text
//! %base = upcast %derived to $Base   =>   destroy_value %derived
//! destroy_value %base
//! ```

use resil_ir::{InstId, Opcode, Traits};

use super::Cse;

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
        let is_dead = self.rewriter.only_computes(inst)
            && editor.results(id).all(|result| editor.uses(result).all(|(user, _)| is_trailer(user)))
            && self.rewriter.consumes_nothing(id)
            && (!inst.is(Traits::OPENS) || !self.archetypes.is_used(editor, id));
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
}
