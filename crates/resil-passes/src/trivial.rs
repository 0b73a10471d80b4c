//! Mends ownership SSA after a substitution made some types trivial.

use resil_ir::{AttrKind, Imm, InstId, List, Opcode, Ownership, TypeAttrKind, Value, ValueDef};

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
            let inst = &self.editor[id];
            let (Some(operand), result) = (inst.operand(0), self.editor.result(id)) else { continue };
            let trivial = List::new(&[Imm::Attr(AttrKind::Trivial.into())]);
            match inst.op {
                Opcode::DestroyValue | Opcode::EndBorrow | Opcode::EndLifetime if self.is_trivial_object(operand) => {
                    self.editor.remove(id);
                }
                Opcode::CopyValue | Opcode::BeginBorrow | Opcode::Borrowed if self.is_trivial_object(operand) => {
                    self.editor.replace(id, operand);
                }
                Opcode::Store if self.is_trivial_object(operand) => self.editor.body_mut()[id].imms = trivial,
                Opcode::Load | Opcode::LoadBorrow if result.is_some_and(|it| self.is_trivial_object(it)) => {
                    let load = &mut self.editor.body_mut()[id];
                    (load.op, load.imms) = (Opcode::Load, trivial);
                }
                _ => {}
            }
        }
        for value in (0..self.editor.value_count()).map(Value::from_index) {
            if let ValueDef::Argument { block, ty, attrs } = self.editor[value]
                && Ownership::stated(attrs) != Ownership::None
                && self.is_trivial_object(value)
            {
                use TypeAttrKind::{Guaranteed, Owned, Reborrow, Unowned};
                let attrs = attrs.without(|kind| matches!(kind, Owned | Guaranteed | Unowned | Reborrow));
                self.editor.body_mut()[value] = ValueDef::Argument { block, ty, attrs };
            }
        }
    }
}
