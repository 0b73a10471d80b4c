//! Scalar replacement of aggregates: a slot whose fields are addressed one by one becomes a slot for each field.
//!
//! ```text
//! %s = alloc_stack $Pair                        %a = alloc_stack $Int
//!                                               %b = alloc_stack $Int
//! store %pair to %s                             store (struct_extract %pair, #Pair.a) to %a
//!                                         =>    store (struct_extract %pair, #Pair.b) to %b
//! %f = struct_element_addr %s, #Pair.b
//! apply %increment(%f)                          apply %increment(%b)
//! ```
//!
//! This is sound if the whole is only loaded, stored, copied and destroyed, which each field can be by itself, and if no
//! pointer is made that could lead from one field to the next.

mod payloads;

use std::collections::VecDeque;

use resil_ir::opcode::Projection;
use resil_ir::view::Store;
use resil_ir::{AttrKind, Imm, Inst, InstId, LoadQualifier, Opcode, Place, StoreQualifier, Ty, Value};
use rustc_hash::FxHashSet;

use crate::aggregate::{Part, UNKNOWN_LAYOUT};
use crate::debug_info::{is_plain_debug_value, with_fragment};
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "sroa",
    activity: "sroa",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, addresses_part, run),
};

/// How many instructions a split may add for each use of the slot, and in all for each instruction of the function.
const GROWTH: usize = 16;

const TOO_LARGE: Declined = "declined: the code would grow too much";

fn addresses_part(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::StructElementAddr | Opcode::TupleElementAddr | Opcode::InitEnumDataAddr)
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let body = context.body;
    let limit = 1000 + GROWTH * body.inst_count();
    let mut worklist: VecDeque<InstId> = body.insts().filter(|&inst| body[inst].op == Opcode::AllocStack).collect();
    let mut listed: FxHashSet<InstId> = worklist.iter().copied().collect();
    while let Some(alloc) = worklist.pop_front() {
        listed.remove(&alloc);
        let Some(slot) = Slot::new(rewriter, alloc) else { continue };
        let Some(&(projection, _)) = slot.uses.iter().find(|&&(user, _)| addresses_part(&rewriter.editor[user])) else {
            continue;
        };
        let outcome = if rewriter.editor.inst_count() > limit {
            Err(TOO_LARGE)
        } else if rewriter.editor[projection].op == Opcode::InitEnumDataAddr {
            payloads::separate(rewriter, &slot)
        } else {
            split(rewriter, &slot)
        };
        match outcome {
            Ok(candidates) => {
                rewriter.counts.add("slots split");
                for candidate in candidates {
                    if listed.insert(candidate) {
                        worklist.push_back(candidate);
                    }
                }
            }
            Err(reason) => rewriter.counts.add(reason),
        }
    }
}

struct Slot {
    alloc: InstId,
    address: Value,
    ty: Ty,
    /// Those of its address, and of `accesses`.
    uses: Vec<(InstId, usize)>,
    /// The `begin_access`es of the whole that can go.
    accesses: Vec<InstId>,
}

impl Slot {
    fn new(rewriter: &Rewriter<'_, '_>, alloc: InstId) -> Option<Slot> {
        let editor = &rewriter.editor;
        let address = editor.result(alloc).filter(|_| editor.is_attached(alloc))?;
        let (mut uses, mut accesses) = (Vec::new(), Vec::new());
        let mut pending = vec![address];
        while let Some(address) = pending.pop() {
            for (user, index) in editor.uses(address) {
                match editor[user].op {
                    Opcode::BeginAccess if rewriter.is_removable_access(user) => {
                        accesses.push(user);
                        pending.extend(editor.result(user));
                    }
                    Opcode::EndAccess => {}
                    _ => uses.push((user, index)),
                }
            }
        }
        Some(Slot { alloc, address, ty: rewriter.ty(address)?.object(), uses, accesses })
    }

    fn remove_accesses(&self, rewriter: &mut Rewriter<'_, '_>) {
        for &access in &self.accesses {
            let Some(scope) = rewriter.editor.result(access) else { continue };
            for end in rewriter.scope_ends(scope) {
                rewriter.editor.remove(end);
            }
        }
        for &access in &self.accesses {
            rewriter.editor.replace(access, self.address);
        }
    }
}

/// Returns the new slots, and those whose fields are now addressed because they are copied to or from this one.
fn split(rewriter: &mut Rewriter<'_, '_>, slot: &Slot) -> Result<Vec<InstId>, Declined> {
    let mut whole_uses = 0;
    for &(user, index) in &slot.uses {
        check_use(rewriter, user, index)?;
        whole_uses += usize::from(!addresses_part(&rewriter.editor[user]));
    }
    let parts = rewriter.parts(slot.ty).ok_or(UNKNOWN_LAYOUT)?;
    if parts.len() * whole_uses > GROWTH * slot.uses.len() {
        return Err(TOO_LARGE);
    }
    let is_known = |&(_, ty): &(Part, Ty)| rewriter.types.is_trivial(ty).is_some();
    let mut projections = slot.uses.iter().map(|&(user, _)| &rewriter.editor[user]).filter(|it| addresses_part(it));
    if !parts.iter().all(is_known) || projections.any(|it| position(rewriter, slot.ty, it).is_none()) {
        return Err(UNKNOWN_LAYOUT);
    }

    slot.remove_accesses(rewriter);
    let mut fields = Vec::new();
    for (part, ty) in parts {
        let mut alloc = rewriter.editor[slot.alloc].clone();
        alloc.map_imms(|imm| if let Imm::Type(_) = imm { Imm::Type(ty) } else { imm });
        let address = rewriter.editor.insert_value(Place::Before(slot.alloc), with_fragment(alloc, slot.ty, part));
        fields.push(Field { part, address, is_trivial: rewriter.types.is_trivial(ty) == Some(true) });
    }
    let mut next: Vec<InstId> =
        fields.iter().filter_map(|field| rewriter.editor.defining_inst(field.address)).collect();
    for &(user, index) in &slot.uses {
        if let Some(copy) = rewriter.editor[user].as_copy_addr() {
            let other = if index == Store::SOURCE { copy.destination() } else { copy.source() };
            let root = rewriter.editor.defining_inst(rewriter.address_root(other));
            next.extend(root.filter(|&root| rewriter.editor[root].op == Opcode::AllocStack));
        }
        split_use(rewriter, slot, &fields, user, index);
    }
    rewriter.editor.remove(slot.alloc);
    Ok(next)
}

struct Field {
    part: Part,
    address: Value,
    is_trivial: bool,
}

/// Which of the parts of `ty` a projection addresses.
fn position(rewriter: &Rewriter<'_, '_>, ty: Ty, projection: &Inst) -> Option<usize> {
    match Part::addressed_by(projection)? {
        Part::Field(field) => Some(rewriter.types.declaration(ty)?.field(field.name())?.0),
        Part::Element(index) => (index < ty.as_tuple()?.len()).then_some(index),
        Part::Payload(_) => None,
    }
}

fn check_use(rewriter: &Rewriter<'_, '_>, user: InstId, index: usize) -> Result<(), Declined> {
    let inst = &rewriter.editor[user];
    let result = rewriter.editor.result(user);
    let can_split = match inst.op {
        Opcode::StructElementAddr | Opcode::TupleElementAddr => {
            if result.is_none_or(|field| may_leave_field(rewriter, field)) {
                return Err("declined: a pointer into the slot is made");
            }
            true
        }
        Opcode::Load | Opcode::DestroyAddr | Opcode::DeallocStack => true,
        Opcode::Store => index == Store::DESTINATION,
        Opcode::LoadBorrow => result.is_some_and(|borrow| rewriter.is_local_borrow(borrow)),
        Opcode::CopyAddr => inst
            .as_copy_addr()
            .is_some_and(|copy| rewriter.address_root(copy.source()) != rewriter.address_root(copy.destination())),
        _ => is_plain_debug_value(inst),
    };
    if can_split { Ok(()) } else { Err("declined: the slot is used as a whole") }
}

/// Whether an address that is derived from that of a field could lead to another field.
fn may_leave_field(rewriter: &Rewriter<'_, '_>, field: Value) -> bool {
    let editor = &rewriter.editor;
    let mut pending = vec![field];
    while let Some(address) = pending.pop() {
        for (user, _) in editor.uses(address) {
            let inst = &editor[user];
            let is_arithmetic = matches!(inst.op.info().projection, Projection::Offset | Projection::Cast);
            if is_arithmetic || matches!(inst.op, Opcode::AddressToPointer | Opcode::Unknown | Opcode::Br) {
                return true;
            }
            let base = match inst.address_base() {
                None if inst.op.keeps_variable() => inst.operand(0),
                base => base,
            };
            if base == Some(address) {
                pending.extend(editor.result(user).filter(|&result| result != field));
            }
        }
    }
    false
}

/// Replaces `user`, whose operand at `index` is the slot, by the same for each field.
fn split_use(rewriter: &mut Rewriter<'_, '_>, slot: &Slot, fields: &[Field], user: InstId, index: usize) {
    let (inst, place) = (rewriter.editor[user].clone(), Place::Before(user));
    if let Some(position) = position(rewriter, slot.ty, &inst) {
        return rewriter.editor.replace(user, fields[position].address);
    }
    if let Some(loaded) = rewriter.editor.result(user) {
        let values: Vec<Value> = fields.iter().map(|field| load_field(rewriter, user, loaded, field)).collect();
        if inst.op == Opcode::LoadBorrow {
            for end in rewriter.scope_ends(loaded) {
                rewriter.editor.remove(end);
            }
        }
        let whole = rewriter.assemble(place, slot.ty, &values);
        return rewriter.editor.replace(user, whole);
    }
    if let Some(store) = inst.as_store() {
        let parts: Vec<Part> = fields.iter().map(|field| field.part).collect();
        for (field, value) in fields.iter().zip(rewriter.disassemble(place, store.source(), &parts)) {
            let is_trivial = field.is_trivial && rewriter.is_ossa;
            let qualifier = if is_trivial { StoreQualifier::Trivial } else { store.qualifier() };
            rewriter.editor.at(place).store(value, field.address, qualifier);
        }
    } else if inst.op == Opcode::DeallocStack {
        for field in fields.iter().rev() {
            rewriter.editor.at(place).dealloc_stack(field.address);
        }
    } else {
        // A `copy_addr`, a `destroy_addr` or a `debug_value`.
        for field in fields.iter().filter(|field| inst.op != Opcode::DestroyAddr || !field.is_trivial) {
            let mut narrowed = with_fragment(inst.clone(), slot.ty, field.part);
            for (at, operand) in narrowed.operands.iter_mut().enumerate() {
                let address = if at == index {
                    field.address
                } else {
                    rewriter.editor.insert_value(place, field.part.address(operand.value))
                };
                *operand = address.into();
            }
            rewriter.editor.insert(place, narrowed);
        }
    }
    rewriter.editor.remove(user);
}

/// Does to one field what `load`, a `load` or a `load_borrow` whose result is `whole`, does to all.
fn load_field(rewriter: &mut Rewriter<'_, '_>, load: InstId, whole: Value, field: &Field) -> Value {
    let (inst, place) = (&rewriter.editor[load], Place::Before(load));
    if field.is_trivial || !rewriter.is_ossa || inst.has(AttrKind::Take) {
        return rewriter.load_take(place, field.address, field.is_trivial);
    }
    if inst.op == Opcode::Load {
        return rewriter.editor.at(place).load(field.address, LoadQualifier::Copy);
    }
    let borrow = rewriter.editor.at(place).load_borrow(field.address);
    for end in rewriter.scope_ends(whole) {
        rewriter.editor.at(Place::After(end)).end_borrow(borrow);
    }
    borrow
}
