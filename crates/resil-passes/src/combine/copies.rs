//! Shortens a chain of copies in memory, for the types that cannot be loaded.
//!
//! ```text
//! copy_addr %element to [init] %temporary
//! copy_addr %temporary to [init] %result       =>     copy_addr %element to [init] %result
//! destroy_addr %temporary
//! ```
//!
//! A copy whose source is destroyed next becomes a move, and a move out of a temporary takes the place of the copy into it.
//! Nothing in between may touch memory.

use resil_ir::{InstId, Opcode, Place, Traits, Value};

use crate::rewriter::Rewriter;

/// How far back the instruction before is looked for.
const MAX_DISTANCE: usize = 16;

impl Rewriter<'_, '_> {
    pub(super) fn move_instead_of_destroying(&mut self, destroy: InstId) -> Option<()> {
        let id = self.previous_use_of_memory(destroy)?;
        let copy = self.editor[id].as_copy_addr()?;
        let (source, destination) = (copy.source(), copy.destination());
        if self.editor[destroy].only_operand()? != source || copy.takes_source() || !copy.initializes() {
            return None;
        }
        self.editor.remove(destroy);
        let new = self.replace_copy(id, source, destination, true)?;
        self.skip_temporary(new);
        Some(())
    }

    pub(super) fn skip_temporary(&mut self, second_id: InstId) -> Option<()> {
        let first_id = self.previous_use_of_memory(second_id)?;
        let (first, second) = (self.editor[first_id].as_copy_addr()?, self.editor[second_id].as_copy_addr()?);
        let (source, temporary, destination) = (first.source(), first.destination(), second.destination());
        if second.source() != temporary || !first.initializes() || !second.initializes() || !second.takes_source() {
            return None;
        }
        self.defined_by(temporary, Opcode::AllocStack)?;
        let is_move = first.takes_source();
        if is_move && !self.are_apart(source, destination) {
            return None;
        }
        self.editor.remove(first_id);
        self.replace_copy(second_id, source, destination, is_move)?;
        Some(())
    }

    /// Whether one address is in a stack slot that the other is not in. A value may not be moved onto itself.
    fn are_apart(&self, first: Value, second: Value) -> bool {
        let [first, second] = [first, second].map(|address| self.address_root(address));
        let is_slot = |root| self.defined_by(root, Opcode::AllocStack).is_some();
        let is_parameter = |root| self.editor[self.editor.entry()].args.contains(&root);
        first != second
            && (is_slot(first) || is_slot(second))
            && [first, second].iter().all(|&it| is_slot(it) || is_parameter(it))
    }

    fn replace_copy(&mut self, old: InstId, source: Value, destination: Value, is_move: bool) -> Option<InstId> {
        self.initialize_from(Place::Before(old), source, destination, is_move);
        let new = self.editor.previous_inst(old);
        self.editor.remove(old);
        new
    }

    /// The last instruction before `id` in its block that may read, write or free memory, or end an access to it.
    fn previous_use_of_memory(&self, id: InstId) -> Option<InstId> {
        let is_inert = |&id: &InstId| {
            let inst = &self.editor[id];
            let only_names = matches!(inst.op, Opcode::AllocStack | Opcode::InitEnumDataAddr | Opcode::CondFail);
            only_names
                || self.only_computes(inst)
                    && inst.op != Opcode::BeginAccess
                    && !inst.is(Traits::READS | Traits::WRITES)
        };
        let before = std::iter::successors(self.editor.previous_inst(id), |&inst| self.editor.previous_inst(inst));
        before.take(MAX_DISTANCE).find(|inst| !is_inert(inst))
    }
}
