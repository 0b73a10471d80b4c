//! Which instructions can go when nothing uses their results.

use resil_ir::opcode::Use;
use resil_ir::{AttrKind, Inst, InstId, Opcode, Traits, Value};
use smallvec::SmallVec;

use crate::rewriter::Rewriter;

/// What an instruction may do and still go when its results are unused.
const HARMLESS: Traits =
    Traits::MERGEABLE.union(Traits::READS).union(Traits::OSSA_ONLY).union(Traits::OPENS).union(Traits::STACK);

impl Rewriter<'_, '_> {
    /// Whether it has no effect, other than to consume its operands or to bind an archetype.
    pub(crate) fn only_computes(&self, inst: &Inst) -> bool {
        match inst.op {
            Opcode::BuiltinCall => inst.as_builtin().is_some_and(|call| call.builtin().op().is_pure()),
            Opcode::CondFail => inst.as_cond_fail().is_some_and(|check| self.literal(check.condition()) == Some(0)),
            Opcode::MarkDependence => inst.first_attr().is_none(),
            Opcode::BeginAccess | Opcode::UncheckedTakeEnumDataAddr | Opcode::CopyValue => true,
            op => HARMLESS.contains(op.info().traits) && !inst.has(AttrKind::Take),
        }
    }

    /// For an instruction that [only computes](Self::only_computes).
    pub(crate) fn consumes_nothing(&self, id: InstId) -> bool {
        let uses = self.editor[id].op.info().uses;
        let may_consume = self.is_ossa && uses.iter().any(|it| matches!(it, Use::Consume | Use::Forward));
        !may_consume || self.consumed_operands(id).is_some_and(|consumed| consumed.is_empty())
    }

    /// Removes an instruction, and whatever was computed only for it.
    pub(crate) fn remove_with_operands(&mut self, id: InstId) {
        let operands = self.editor[id].values().collect();
        self.editor.remove(id);
        self.remove_unused(operands);
    }

    /// Removes the definitions of those values that nothing needs, and then those of their operands.
    pub(crate) fn remove_unused(&mut self, mut values: SmallVec<[Value; 8]>) {
        while let Some(value) = values.pop() {
            let Some(id) = self.editor.defining_inst(value) else { continue };
            let inst = &self.editor[id];
            if self.editor.is_attached(id)
                && !self.editor.is_used(value)
                && self.editor.results(id).all(|result| !self.editor.is_used(result))
                && self.only_computes(inst)
                && !inst.is(Traits::OPENS)
                && self.consumes_nothing(id)
            {
                values.extend(inst.values());
                self.editor.remove(id);
            }
        }
    }
}
