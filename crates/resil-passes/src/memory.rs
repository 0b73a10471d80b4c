//! Stack slots, loads and stores, with and without OSSA.

use resil_ir::opcode::Projection;
use resil_ir::{AttrKind, Inst, InstId, LoadQualifier, Opcode, Place, StoreQualifier, Traits, Ty, Value};

use crate::Declined;
use crate::rewriter::Rewriter;

const MAX_PROJECTIONS: usize = 32;
const MAX_ACCESS_LENGTH: usize = 64;

/// Whether it begins an access whose exclusivity has not been proved.
pub(crate) fn is_checked_access(inst: &Inst) -> bool {
    inst.op == Opcode::BeginAccess && (inst.has(AttrKind::Dynamic) || inst.has(AttrKind::UnknownEnforcement))
}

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

    /// A slot that is allocated on entry, below all others, and freed at each exit.
    pub(crate) fn slot_for_whole_function(&mut self, ty: Ty) -> Value {
        let slot = self.alloc_stack(Place::Start(self.editor.entry()), ty);
        for exit in self.exits() {
            self.editor.at(Place::Before(exit)).dealloc_stack(slot);
        }
        slot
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

    /// Gives up the references of a value that is not trivial.
    pub(crate) fn destroy(&mut self, place: Place, value: Value) {
        if self.is_ossa {
            self.editor.at(place).destroy_value(value);
        } else {
            self.editor.at(place).release_value(value);
        }
    }

    /// Whether the value, or what is at the address, is trivial.
    pub(crate) fn is_trivial(&self, value: Value) -> Option<bool> {
        self.types.is_trivial(self.ty(value)?)
    }

    /// The address from which `address` is projected, as far as a short search finds it.
    pub(crate) fn address_root(&self, mut address: Value) -> Value {
        for _ in 0..MAX_PROJECTIONS {
            let projection = self.editor.definition(address).filter(|it| it.op.info().projection != Projection::Heap);
            match projection.and_then(Inst::address_base) {
                Some(base) => address = base,
                None => break,
            }
        }
        address
    }

    /// Whether a `begin_access` of a stack slot can go with the slot. One that is still to be checked, by the compiler
    /// or at run time, must end before anything could conflict with it.
    pub(crate) fn is_removable_access(&self, begin: InstId) -> bool {
        let editor = &self.editor;
        let Some(access) = editor.result(begin) else { return false };
        if !is_checked_access(&editor[begin]) {
            return true;
        }
        let slot = self.address_root(access);
        let following = std::iter::successors(editor.next_inst(begin), |&inst| editor.next_inst(inst));
        for inst in following.take(MAX_ACCESS_LENGTH).map(|inst| &editor[inst]) {
            if inst.op == Opcode::EndAccess && inst.only_operand() == Some(access) {
                return true;
            }
            let is_nested = inst.as_begin_access().is_some_and(|other| self.address_root(other.address()) == slot);
            if is_nested || inst.is(Traits::CALLS) {
                break;
            }
        }
        false
    }

    /// Whether it is a `switch_enum_addr` that may be all that shows the compiler that its memory needs no destroy.
    pub(crate) fn may_excuse_destroy(&self, inst: &Inst) -> bool {
        if !self.is_ossa || inst.op != Opcode::SwitchEnumAddr {
            return false;
        }
        let Some(address) = inst.operand(0) else { return false };
        let needs_destroy = |case| {
            let payload = self.ty(address).and_then(|ty| self.types.payload(ty.object(), case));
            payload.is_some_and(|payload| self.types.is_trivial(payload) == Some(false))
        };
        self.is_trivial(address) != Some(true) && !inst.members().any(needs_destroy)
    }

    /// Whether a borrow scope ends only by `end_borrow`, and no phi names it.
    pub(crate) fn is_local_borrow(&self, borrow: Value) -> bool {
        self.editor.uses(borrow).all(|(user, _)| !matches!(self.editor[user].op, Opcode::Br | Opcode::Borrowed))
    }

    /// The `end_borrow`s and `end_access`es of a value.
    pub(crate) fn scope_ends(&self, scope: Value) -> Vec<InstId> {
        let users = self.editor.uses(scope).map(|(user, _)| user);
        users.filter(|&user| matches!(self.editor[user].op, Opcode::EndBorrow | Opcode::EndAccess)).collect()
    }

    /// Removes a `begin_borrow` or a `begin_access` with its ends. Its other users get its operand.
    pub(crate) fn remove_scope(&mut self, begin: InstId) {
        let (Some(scope), Some(operand)) = (self.editor.result(begin), self.editor[begin].operand(0)) else { return };
        for end in self.scope_ends(scope) {
            self.editor.remove(end);
        }
        self.editor.replace(begin, operand);
    }
}
