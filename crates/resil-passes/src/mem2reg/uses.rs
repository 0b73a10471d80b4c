//! Finds all uses of a slot, and judges whether its contents can be a value.
//!
//! The slot must be written as a whole. Any part may be read, but one may be taken only if it is all there is.

use resil_ir::view::Store;
use resil_ir::{AttrKind, InstId, Opcode, Ty, Value};
use smallvec::SmallVec;

use super::expand::switch_arms;
use crate::Declined;
use crate::aggregate::{Part, UNKNOWN_LAYOUT};
use crate::debug_info::is_plain_debug_value;
use crate::rewriter::Rewriter;

const IN_MEMORY: Declined = "declined: the slot's address is needed";
const PARTIAL: Declined = "declined: a part of the slot is written or taken";
const BORROWED: Declined = "declined: the slot is borrowed in a way that a value cannot be";

const MAX_DEPTH: usize = 16;

pub(super) struct Slot {
    pub(super) alloc: InstId,
    pub(super) ty: Ty,
    /// Whether its contents need a lifetime: in OSSA, if they are not trivial.
    pub(super) is_owned: bool,
    pub(super) accesses: Vec<Access>,
    /// The instructions that only give or end addresses.
    pub(super) scaffolding: Vec<InstId>,
}

pub(super) struct Access {
    pub(super) inst: InstId,
    /// From the whole to the part that it accesses.
    pub(super) path: SmallVec<[Part; 2]>,
    /// The `store_borrow` whose result it goes through.
    pub(super) loan: Option<InstId>,
    /// Whether it moves the owned contents out.
    pub(super) takes: bool,
}

/// An address in the slot.
#[derive(Clone)]
struct Address {
    value: Value,
    path: SmallVec<[Part; 2]>,
    loan: Option<InstId>,
    /// Whether what it points to is all that the slot holds, as a struct's only field is.
    is_all: bool,
}

impl Slot {
    pub(super) fn promotable(rewriter: &Rewriter<'_, '_>, alloc: InstId) -> Result<Slot, Declined> {
        let editor = &rewriter.editor;
        let address = editor.result(alloc).ok_or(IN_MEMORY)?;
        let ty = rewriter.ty(address).ok_or(UNKNOWN_LAYOUT)?.object();
        let mut slot = Slot { alloc, ty, is_owned: false, accesses: Vec::new(), scaffolding: vec![alloc] };
        let mut pending = vec![Address { value: address, path: SmallVec::new(), loan: None, is_all: true }];
        while let Some(address) = pending.pop() {
            for (user, index) in editor.uses(address.value) {
                let op = editor[user].op;
                if let Some(derived) = address.derived_by(rewriter, user) {
                    pending.push(derived);
                    // That one writes to the slot too.
                    if op != Opcode::StoreBorrow {
                        slot.scaffolding.push(user);
                        continue;
                    }
                }
                if matches!(op, Opcode::EndAccess | Opcode::EndBorrow) {
                    slot.scaffolding.push(user);
                    continue;
                }
                let takes = address.check_access(rewriter, user, index)?;
                if takes && (!address.is_all || address.loan.is_some()) {
                    return Err(PARTIAL);
                }
                slot.accesses.push(Access { inst: user, path: address.path.clone(), loan: address.loan, takes });
            }
        }
        slot.is_owned = slot.check_contents(rewriter)?;
        Ok(slot)
    }

    /// Says whether the contents are owned.
    fn check_contents(&self, rewriter: &Rewriter<'_, '_>) -> Result<bool, Declined> {
        let (editor, types) = (&rewriter.editor, rewriter.types);
        let has = |op| self.accesses.iter().any(|access| editor[access.inst].op == op);
        if self.accesses.iter().all(|it| matches!(editor[it.inst].op, Opcode::DeallocStack | Opcode::DebugValue)) {
            return Ok(false);
        }
        // A function that stores a value of the type knows its layout.
        let is_stored = has(Opcode::Store) || has(Opcode::StoreBorrow);
        if !is_stored && types.is_address_only(self.ty).ok_or(UNKNOWN_LAYOUT)? {
            return Err("declined: the type must stay in memory");
        }
        let is_whole = self.accesses.iter().all(|access| access.path.is_empty());
        let needs_no_copy = rewriter.is_ossa && is_whole && !has(Opcode::SwitchEnumAddr);
        if types.is_copyable(self.ty) == Some(false) && !needs_no_copy {
            return Err("declined: the value cannot be copied");
        }
        if !rewriter.is_ossa || types.is_trivial(self.ty).ok_or(UNKNOWN_LAYOUT)? {
            return Ok(false);
        }
        if editor[self.alloc].has(AttrKind::DynamicLifetime) {
            return Err("declined: the slot is initialized only on some paths");
        }
        // A switch takes the value and puts it back.
        if has(Opcode::LoadBorrow) && has(Opcode::SwitchEnumAddr) {
            return Err(BORROWED);
        }
        Ok(true)
    }
}

fn is_only_part(rewriter: &Rewriter<'_, '_>, whole: Value, part: Part) -> bool {
    match part {
        Part::Payload(_) => true,
        Part::Field(_) => {
            let declaration = rewriter.ty(whole).and_then(|ty| rewriter.types.declaration(ty.object()));
            declaration.is_some_and(|declaration| declaration.is_complete && declaration.fields().len() == 1)
        }
        Part::Element(_) => false,
    }
}

impl Address {
    /// The address in the slot that `user` makes of this one, if any.
    fn derived_by(&self, rewriter: &Rewriter<'_, '_>, user: InstId) -> Option<Address> {
        let inst = &rewriter.editor[user];
        let mut derived = Address { value: rewriter.editor.result(user)?, ..self.clone() };
        match inst.op {
            Opcode::BeginAccess if rewriter.is_removable_access(user) => {}
            Opcode::StoreBorrow => derived.loan = Some(user),
            _ => {
                let part = Part::addressed_by(inst).filter(|_| self.path.len() < MAX_DEPTH)?;
                derived.path.push(part);
                derived.is_all = self.is_all && is_only_part(rewriter, self.value, part);
            }
        }
        Some(derived)
    }

    /// Says whether `user` takes an owned value from this address, which is its operand at `index`.
    fn check_access(&self, rewriter: &Rewriter<'_, '_>, user: InstId, index: usize) -> Result<bool, Declined> {
        let inst = &rewriter.editor[user];
        // This fails for an unknown type, whose loads and stores could not be spelled.
        let is_owned = || -> Result<bool, Declined> {
            let is_trivial = rewriter.is_trivial(self.value).ok_or(UNKNOWN_LAYOUT)?;
            Ok(rewriter.is_ossa && !is_trivial)
        };
        match (inst.op, index) {
            (Opcode::Load, _) => return Ok(inst.has(AttrKind::Take) && is_owned()?),
            (Opcode::DestroyAddr, _) => return Ok(rewriter.is_ossa && is_owned()?),
            (Opcode::CopyAddr, Store::SOURCE) => return Ok(is_owned()? && inst.has(AttrKind::Take)),
            (Opcode::DeallocStack | Opcode::FixLifetime, _) => {}
            (Opcode::DebugValue, _) if is_plain_debug_value(inst) => {}
            (Opcode::LoadBorrow, _) => {
                if !rewriter.editor.result(user).is_some_and(|borrow| rewriter.is_local_borrow(borrow)) {
                    return Err(BORROWED);
                }
            }
            (Opcode::Store | Opcode::StoreBorrow, Store::DESTINATION) => self.check_write()?,
            (Opcode::CopyAddr, Store::DESTINATION) => {
                is_owned()?;
                self.check_write()?;
            }
            (Opcode::InjectEnumAddr, _) => {
                let ty = rewriter.ty(self.value).ok_or(UNKNOWN_LAYOUT)?.object();
                let payload = inst.member().and_then(|case| rewriter.payload_of(ty, case)).ok_or(UNKNOWN_LAYOUT)?;
                if payload.is_some() {
                    return Err(PARTIAL);
                }
                is_owned()?;
                self.check_write()?;
            }
            (Opcode::SelectEnumAddr, 0) => {
                is_owned()?;
            }
            (Opcode::SwitchEnumAddr, _) => {
                switch_arms(rewriter, user).ok_or(UNKNOWN_LAYOUT)?;
                // An owned value is taken and stored again.
                if is_owned()? {
                    self.check_write()?;
                }
            }
            _ => return Err(IN_MEMORY),
        }
        Ok(false)
    }

    fn check_write(&self) -> Result<(), Declined> {
        if self.path.is_empty() && self.loan.is_none() { Ok(()) } else { Err(PARTIAL) }
    }
}
