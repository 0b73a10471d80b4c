//! Stack slots, loads and stores, with and without OSSA.

use resil_ir::{AttrKind, InstId, LoadQualifier, Place, StoreQualifier, Traits, Ty, Value};

use crate::Declined;
use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// The instructions that leave the function.
    pub(crate) fn exits(&self) -> Vec<InstId> {
        let lasts = self.editor.blocks().filter_map(|block| self.editor.last_inst(block));
        lasts.filter(|&last| self.editor[last].is(Traits::EXITS)).collect()
    }

    /// Where each path from a call goes on, for what must end when the call does.
    pub(crate) fn continuations(&self, call: InstId) -> Result<Vec<Place>, Declined> {
        let Some(call) = self.editor[call].as_try_apply() else { return Ok(vec![Place::After(call)]) };
        let successors = [call.normal(), call.error()];
        if successors.iter().any(|&block| self.editor.single_incoming_edge(block).is_none()) {
            return Err("declined: a call has a critical edge");
        }
        Ok(successors.map(Place::Start).to_vec())
    }

    pub(crate) fn alloc_stack(&mut self, place: Place, ty: Ty) -> Value {
        self.editor.at(place).alloc_stack(ty)
    }

    /// Moves the value out of `address`.
    pub(crate) fn load_take(&mut self, place: Place, address: Value, is_trivial: bool) -> Value {
        let qualifier = match (self.is_ossa, is_trivial) {
            (false, _) => LoadQualifier::Unqualified,
            (true, true) => LoadQualifier::Trivial,
            (true, false) => LoadQualifier::Take,
        };
        self.editor.at(place).load(address, qualifier)
    }

    /// Moves `value` into the uninitialized `address`.
    pub(crate) fn store_init(&mut self, place: Place, value: Value, address: Value, is_trivial: bool) -> InstId {
        let qualifier = match (self.is_ossa, is_trivial) {
            (false, _) => StoreQualifier::Unqualified,
            (true, true) => StoreQualifier::Trivial,
            (true, false) => StoreQualifier::Init,
        };
        self.editor.at(place).store(value, address, qualifier)
    }

    /// Loads a copy of the value at `address`, which is not trivial.
    pub(crate) fn load_copy(&mut self, place: Place, address: Value) -> Value {
        let mut builder = self.editor.at(place);
        if self.is_ossa {
            return builder.load(address, LoadQualifier::Copy);
        }
        let value = builder.load(address, LoadQualifier::Unqualified);
        builder.retain_value(value);
        value
    }

    /// Copies or moves what is at `source` into the uninitialized `destination`.
    pub(crate) fn initialize_from(&mut self, place: Place, source: Value, destination: Value, is_move: bool) {
        let attrs: &[AttrKind] = if is_move { &[AttrKind::Take, AttrKind::Init] } else { &[AttrKind::Init] };
        self.editor.at(place).copy_addr(source, destination, attrs);
    }

    /// The address of a box's first field.
    pub(crate) fn project_box(&mut self, place: Place, boxed: Value) -> Value {
        self.editor.at(place).project_box(boxed, 0)
    }
}
