//! Mends ownership SSA after a substitution made some types trivial.
//!
//! ```text
//! bb0(%x : @guaranteed $Int):             bb0(%x : $Int):
//!   %c = copy_value %x              =>
//!   store %c to [init] %a                   store %x to [trivial] %a
//! ```

use resil_ir::{Inst, InstId, LoadQualifier, Opcode, Ownership, StoreQualifier, TypeAttrKind, Value, ValueDef};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    fn is_trivial_object(&self, value: Value) -> bool {
        self.ty(value).is_some_and(|ty| !ty.is_address() && self.types.is_trivial(ty) == Some(true))
    }

    /// Removes the copies, borrows and destroys of trivial values, and the ownership that is stated for them.
    pub(crate) fn drop_trivial_ownership(&mut self) {
        if !self.is_ossa {
            return;
        }
        for id in self.editor.insts().collect::<Vec<InstId>>() {
            self.drop_ownership_at(id);
        }
        for value in (0..self.editor.value_count()).map(Value::from_index) {
            if let ValueDef::Argument { ty, attrs, .. } = self.editor[value]
                && Ownership::stated(attrs) != Ownership::None
                && self.is_trivial_object(value)
            {
                use TypeAttrKind::{Guaranteed, Owned, Reborrow, Unowned};
                let attrs = attrs.without(|kind| matches!(kind, Owned | Guaranteed | Unowned | Reborrow));
                self.editor.retype_argument(value, ty, attrs);
            }
        }
    }

    fn drop_ownership_at(&mut self, id: InstId) {
        let inst = &self.editor[id];
        let Some(operand) = inst.values().next() else { return };
        match inst.op {
            Opcode::DestroyValue | Opcode::EndBorrow | Opcode::EndLifetime if self.is_trivial_object(operand) => {
                self.editor.remove(id);
            }
            Opcode::CopyValue | Opcode::BeginBorrow | Opcode::Borrowed if self.is_trivial_object(operand) => {
                self.editor.replace(id, operand);
            }
            Opcode::Store => {
                if let Some(store) = inst.as_store()
                    && self.is_trivial_object(store.source())
                {
                    self.change_operation(
                        id,
                        Inst::store(store.source(), store.destination(), StoreQualifier::Trivial),
                    );
                }
            }
            Opcode::Load | Opcode::LoadBorrow
                if self.editor.result(id).is_some_and(|it| self.is_trivial_object(it)) =>
            {
                self.change_operation(id, Inst::load(operand, LoadQualifier::Trivial));
            }
            _ => {}
        }
    }
}
