//! Stack slots, loads and stores, with and without OSSA.

use resil_ir::{AttrKind, Imm, Inst, InstId, Opcode, Place, Traits, Ty, Value};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// The instructions that leave the function.
    pub(crate) fn exits(&self) -> Vec<InstId> {
        let lasts = self.editor.layout.iter().filter_map(|&block| self.editor.last_inst(block));
        lasts.filter(|&last| self.editor[last].is(Traits::EXITS)).collect()
    }

    pub(crate) fn alloc_stack(&mut self, place: Place, ty: Ty) -> Value {
        self.editor.insert_value(place, Inst::new(Opcode::AllocStack, &[], &[Imm::Type(ty)]))
    }

    fn qualifier(&self, is_trivial: bool, otherwise: AttrKind) -> Option<Imm> {
        self.is_ossa.then(|| Imm::Attr(if is_trivial { AttrKind::Trivial } else { otherwise }.into()))
    }

    /// Moves the value out of `address`.
    pub(crate) fn load_take(&mut self, place: Place, address: Value, is_trivial: bool) -> Value {
        let qualifier = self.qualifier(is_trivial, AttrKind::Take);
        self.editor.insert_value(place, Inst::new(Opcode::Load, &[address], qualifier.as_slice()))
    }

    /// Moves `value` into the uninitialized `address`.
    pub(crate) fn store_init(&mut self, place: Place, value: Value, address: Value, is_trivial: bool) -> InstId {
        let qualifier = self.qualifier(is_trivial, AttrKind::Init);
        self.editor.insert(place, Inst::new(Opcode::Store, &[value, address], qualifier.as_slice()))
    }

    /// Loads a copy of the value at `address`, which is not trivial.
    pub(crate) fn load_copy(&mut self, place: Place, address: Value) -> Value {
        let qualifier = self.qualifier(false, AttrKind::Copy);
        let value = self.editor.insert_value(place, Inst::new(Opcode::Load, &[address], qualifier.as_slice()));
        if !self.is_ossa {
            self.statement(place, Opcode::RetainValue, value);
        }
        value
    }

    /// Copies or moves what is at `source` into the uninitialized `destination`.
    pub(crate) fn initialize_from(&mut self, place: Place, source: Value, destination: Value, is_move: bool) {
        let attrs = [AttrKind::Take, AttrKind::Init].map(|kind| Imm::Attr(kind.into()));
        self.editor.insert(place, Inst::new(Opcode::CopyAddr, &[source, destination], &attrs[usize::from(!is_move)..]));
    }

    /// The address of a box's first field.
    pub(crate) fn project_box(&mut self, place: Place, boxed: Value) -> Value {
        self.editor.insert_value(place, Inst::new(Opcode::ProjectBox, &[boxed], &[Imm::Int(0)]))
    }
}
