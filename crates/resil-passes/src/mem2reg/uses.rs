//! Finds all uses of a slot, and judges whether its contents can be a value.
//!
//! The slot must be written as a whole. Any part may be read, but one may be taken only if it is all there is.

use resil_ir::view::Store;
use resil_ir::{AttrKind, InstId, Opcode, Ty, Value};
use smallvec::SmallVec;

use super::expand::switch_arguments;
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

#[derive(Clone)]
pub(super) struct Access {
    pub(super) inst: InstId,
    pub(super) path: SmallVec<[Part; 2]>,
    /// The `store_borrow` whose result it goes through.
    pub(super) loan: Option<InstId>,
    /// Whether it moves the owned contents out.
    pub(super) takes: bool,
}

impl Slot {
    pub(super) fn promotable(rewriter: &Rewriter<'_, '_>, alloc: InstId) -> Result<Slot, Declined> {
        let editor = &rewriter.editor;
        let address = editor.result(alloc).ok_or(IN_MEMORY)?;
        let ty = rewriter.ty(address).ok_or(UNKNOWN_LAYOUT)?.object();
        let mut slot = Slot { alloc, ty, is_owned: false, accesses: Vec::new(), scaffolding: vec![alloc] };
        // Each address, with the way to it, and whether what it points to is all that the slot holds.
        let mut pending =
            vec![(address, Access { inst: alloc, path: SmallVec::new(), loan: None, takes: false }, true)];
        while let Some((address, way, is_all)) = pending.pop() {
            for (user, index) in editor.uses(address) {
                let (inst, mut access) = (&editor[user], Access { inst: user, ..way.clone() });
                if let Some(result) = editor.result(user) {
                    if let Some(part) = Part::addressed_by(inst).filter(|_| way.path.len() < MAX_DEPTH) {
                        access.path.push(part);
                        pending.push((result, access, is_all && is_only_part(rewriter, address, part)));
                        slot.scaffolding.push(user);
                        continue;
                    } else if inst.op == Opcode::BeginAccess && rewriter.is_removable_access(user) {
                        pending.push((result, access, is_all));
                        slot.scaffolding.push(user);
                        continue;
                    } else if inst.op == Opcode::StoreBorrow {
                        pending.push((result, Access { loan: Some(user), ..way.clone() }, is_all));
                    }
                }
                if matches!(inst.op, Opcode::EndAccess | Opcode::EndBorrow) {
                    slot.scaffolding.push(user);
                    continue;
                }
                access.takes = check_access(rewriter, &access, address, index)?;
                if access.takes && (!is_all || access.loan.is_some()) {
                    return Err(PARTIAL);
                }
                slot.accesses.push(access);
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
        match types.is_address_only(self.ty) {
            // A value of the type is stored, so this function knows its layout.
            _ if has(Opcode::Store) || has(Opcode::StoreBorrow) => {}
            Some(false) => {}
            Some(true) => return Err("declined: the type must stay in memory"),
            None => return Err(UNKNOWN_LAYOUT),
        }
        let is_whole = self.accesses.iter().all(|access| access.path.is_empty());
        if types.is_copyable(self.ty) == Some(false) && !(rewriter.is_ossa && is_whole && !has(Opcode::SwitchEnumAddr))
        {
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

/// Says whether the access takes an owned value from `address`, which is its operand at `index`.
fn check_access(rewriter: &Rewriter<'_, '_>, access: &Access, address: Value, index: usize) -> Result<bool, Declined> {
    let inst = &rewriter.editor[access.inst];
    let is_owned = || Ok(!rewriter.is_trivial(address).ok_or(UNKNOWN_LAYOUT)? && rewriter.is_ossa);
    let write = || if access.path.is_empty() && access.loan.is_none() { Ok(false) } else { Err(PARTIAL) };
    match (inst.op, index) {
        (Opcode::DeallocStack | Opcode::FixLifetime, _) => Ok(false),
        (Opcode::DebugValue, _) if is_plain_debug_value(inst) => Ok(false),
        (Opcode::Load, _) => Ok(inst.has(AttrKind::Take) && is_owned()?),
        (Opcode::LoadBorrow, _) => match rewriter.editor.result(access.inst) {
            Some(borrow) if rewriter.is_local_borrow(borrow) => Ok(false),
            _ => Err(BORROWED),
        },
        (Opcode::Store | Opcode::StoreBorrow, Store::DESTINATION) => write(),
        (Opcode::DestroyAddr, _) if !rewriter.is_ossa => Ok(false),
        (Opcode::DestroyAddr, _) => is_owned(),
        (Opcode::CopyAddr, Store::SOURCE) => Ok(is_owned()? && inst.has(AttrKind::Take)),
        (Opcode::CopyAddr, Store::DESTINATION) => is_owned().and(write()),
        (Opcode::InjectEnumAddr, _) => {
            let ty = rewriter.ty(address).ok_or(UNKNOWN_LAYOUT)?.object();
            match inst.member().and_then(|case| rewriter.payload_of(ty, case)) {
                Some(None) => is_owned().and(write()),
                Some(Some(_)) => Err(PARTIAL),
                None => Err(UNKNOWN_LAYOUT),
            }
        }
        (Opcode::SelectEnumAddr, 0) => is_owned().and(Ok(false)),
        (Opcode::SwitchEnumAddr, _) => {
            switch_arguments(rewriter, access.inst).ok_or(UNKNOWN_LAYOUT)?;
            if is_owned()? { write() } else { Ok(false) }
        }
        _ => Err(IN_MEMORY),
    }
}
