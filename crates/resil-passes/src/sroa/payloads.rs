//! Gives the payload that an enum slot is initialized with a slot of its own.
//!
//! ```text
//! %p = init_enum_data_addr %s, #some        ...initializes %payload
//! ...initializes %p                   =>    %v = load [take] %payload
//! inject_enum_addr %s, #some                %e = enum $Optional<C>, #some, %v
//!                                           store %e to [init] %s
//! ```
//!
//! This is sound if each `init_enum_data_addr` of the slot leads straight to its `inject_enum_addr`, past every use of
//! its result and past no other use of the slot.

use resil_ir::{InstId, Member, Opcode, Place, Symbol, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Slot, UNKNOWN_LAYOUT};
use crate::Declined;
use crate::rewriter::Rewriter;

/// How many instructions may lie between an `init_enum_data_addr` and its `inject_enum_addr`.
const MAX_DISTANCE: usize = 200;

struct Initialization {
    init: InstId,
    inject: InstId,
    case: Member,
    payload: Ty,
}

/// Returns the new slots.
pub(super) fn separate(rewriter: &mut Rewriter<'_, '_>, slot: &Slot) -> Result<Vec<InstId>, Declined> {
    if rewriter.types.is_address_only(slot.ty).ok_or(UNKNOWN_LAYOUT)? {
        return Err("declined: the type must stay in memory");
    }
    let is_trivial = rewriter.types.is_trivial(slot.ty).ok_or(UNKNOWN_LAYOUT)?;
    let users: FxHashSet<InstId> = slot.uses.iter().map(|&(user, _)| user).collect();
    let with_op = |op| slot.uses.iter().map(|&(user, _)| user).filter(|&it| rewriter.editor[it].op == op).collect();
    let (inits, deallocs): (Vec<InstId>, Vec<InstId>) =
        (with_op(Opcode::InitEnumDataAddr), with_op(Opcode::DeallocStack));
    if inits.len() * deallocs.len() > super::GROWTH * slot.uses.len() {
        return Err(super::TOO_LARGE);
    }
    let initializations: Option<Vec<_>> = inits.iter().map(|&init| follow(rewriter, init, &users)).collect();
    let initializations = initializations.ok_or("declined: an enum is not initialized in one go")?;

    let mut payload_slots: FxHashMap<Symbol, Value> = FxHashMap::default();
    let mut allocs = Vec::new();
    for Initialization { init, inject, case, payload } in initializations {
        let payload_slot = *payload_slots.entry(case.name()).or_insert_with(|| {
            let address = rewriter.alloc_stack(Place::Before(slot.alloc), payload);
            for &dealloc in &deallocs {
                rewriter.editor.at(Place::After(dealloc)).dealloc_stack(address);
            }
            allocs.extend(rewriter.editor.defining_inst(address));
            address
        });
        rewriter.editor.replace(init, payload_slot);
        let place = Place::Before(inject);
        let value = rewriter.load_take(place, payload_slot, rewriter.types.is_trivial(payload) == Some(true));
        let value = rewriter.editor.at(place).enum_(slot.ty, case, Some(value));
        let destination = rewriter.editor[inject].operand(0).unwrap_or(slot.address);
        rewriter.store_init(place, value, destination, is_trivial);
        rewriter.editor.remove(inject);
    }
    Ok(allocs)
}

/// Walks from `init` to its `inject_enum_addr`, and counts off the uses of the payload's address on the way.
fn follow(rewriter: &Rewriter<'_, '_>, init: InstId, slot_users: &FxHashSet<InstId>) -> Option<Initialization> {
    let editor = &rewriter.editor;
    let (address, case) = (editor.result(init)?, editor[init].member()?);
    let payload = rewriter.ty(address)?.object();
    rewriter.types.is_trivial(payload)?;
    let mut addresses = vec![address];
    let mut uses_ahead = editor.uses(address).count();
    let mut current = init;
    for _ in 0..MAX_DISTANCE {
        current = match editor[current].as_try_apply() {
            Some(call) if editor.single_incoming_edge(call.normal()).is_none() => return None,
            Some(call) => editor.first_inst(call.normal())?,
            None => editor.next_inst(current)?,
        };
        let inst = &editor[current];
        if slot_users.contains(&current) {
            let is_match = inst.op == Opcode::InjectEnumAddr && inst.member()?.name() == case.name() && uses_ahead == 0;
            return is_match.then_some(Initialization { init, inject: current, case, payload });
        }
        let used = inst.values().filter(|value| addresses.contains(value)).count();
        uses_ahead = uses_ahead.checked_sub(used)?;
        if used > 0 && inst.address_base().is_some() {
            let projection = editor.result(current)?;
            addresses.push(projection);
            uses_ahead += editor.uses(projection).count();
        } else if used > 0 && !keeps_no_address(inst.op) {
            return None;
        }
    }
    None
}

fn keeps_no_address(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, Store | CopyAddr | InjectEnumAddr | Apply | TryApply | EndAccess | UnconditionalCheckedCastAddr)
}
