//! Spells the other accesses to a loadable value as loads and stores.
//!
//! ```text
//!   switch_enum_addr %s, case #some: bb1, ...        %e = load [take] %s
//!                                                    switch_enum %e, case #some: bb1, ...
//! bb1:                                        =>   bb1(%p : @owned $C):
//!                                                    %again = enum $Optional<C>, #some, %p
//!                                                    store %again to [init] %s
//! ```
//!
//! Memory holds the same afterwards. Putting an owned enum together again needs no borrow across the branch, and lets
//! a later read of the payload fold.

use resil_analysis::{DefaultCases, default_cases};
use resil_ir::{BlockId, Inst, InstId, LoadQualifier, Member, Opcode, Ownership, Place, StoreQualifier, Ty, Value};

use crate::rewriter::Rewriter;

/// Whether a slot with such an access can be promoted only after [`into_loads_and_stores`].
pub(super) fn is_needed(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, DestroyAddr | CopyAddr | InjectEnumAddr | SelectEnumAddr | SwitchEnumAddr)
}

/// Does nothing if the type is unknown.
pub(crate) fn into_loads_and_stores(rewriter: &mut Rewriter<'_, '_>, id: InstId) {
    let (inst, place) = (rewriter.editor[id].clone(), Place::Before(id));
    let Some((address, ty)) = inst.operand(0).and_then(|address| Some((address, rewriter.ty(address)?.object())))
    else {
        return;
    };
    let is_trivial = rewriter.types.is_trivial(ty) == Some(true);
    match inst.op {
        Opcode::DestroyAddr => {
            if !is_trivial {
                let value = rewriter.load_take(place, address, false);
                rewriter.destroy(place, value);
            }
        }
        Opcode::CopyAddr => expand_copy(rewriter, id, is_trivial),
        Opcode::InjectEnumAddr => {
            let Some(case) = inst.member() else { return };
            let value = rewriter.editor.at(place).enum_(ty, case, None);
            rewriter.store_init(place, value, address, is_trivial);
        }
        Opcode::SelectEnumAddr => {
            let subject = if rewriter.is_ossa && !is_trivial {
                let copy = rewriter.editor.at(place).load(address, LoadQualifier::Copy);
                rewriter.destroy(Place::After(id), copy);
                copy
            } else {
                rewriter.load_take(place, address, is_trivial)
            };
            return change_subject(rewriter, id, Opcode::SelectEnum, subject);
        }
        Opcode::SwitchEnumAddr => return expand_switch(rewriter, id, address, ty, is_trivial),
        _ => return,
    }
    rewriter.editor.remove(id);
}

fn expand_copy(rewriter: &mut Rewriter<'_, '_>, id: InstId, is_trivial: bool) {
    let Some(copy) = rewriter.editor[id].as_copy_addr() else { return };
    let (source, destination, place) = (copy.source(), copy.destination(), Place::Before(id));
    let assigns = !is_trivial && !copy.initializes();
    let value = if is_trivial || copy.takes_source() {
        rewriter.load_take(place, source, is_trivial)
    } else {
        rewriter.load_copy(place, source)
    };
    if !assigns {
        rewriter.store_init(place, value, destination, is_trivial);
    } else if rewriter.is_ossa {
        rewriter.editor.at(place).store(value, destination, StoreQualifier::Assign);
    } else {
        let old = rewriter.load_take(place, destination, false);
        rewriter.store_init(place, value, destination, false);
        rewriter.destroy(place, old);
    }
}

/// Makes an instruction on an enum in memory the one, `op`, on the value `subject`.
fn change_subject(rewriter: &mut Rewriter<'_, '_>, id: InstId, op: Opcode, subject: Value) {
    let mut inst = Inst { op, ..rewriter.editor[id].clone() };
    inst.operands[0] = subject.into();
    rewriter.editor.rewrite(id, inst);
}

/// A successor of a switch.
pub(super) struct Arm {
    block: BlockId,
    /// If only one leads there.
    case: Option<Member>,
    /// That of the argument that it must take, if any.
    argument_type: Option<Ty>,
}

/// What a `switch_enum` in place of this `switch_enum_addr` must pass. Without OSSA, it need pass nothing.
pub(super) fn switch_arms(rewriter: &Rewriter<'_, '_>, id: InstId) -> Option<Vec<Arm>> {
    let switch = rewriter.editor[id].as_switch_enum()?;
    let mut arms = Vec::new();
    if !rewriter.is_ossa {
        return Some(arms);
    }
    let ty = rewriter.ty(switch.subject())?.object();
    let arm_for = |case, block| Some(Arm { block, case: Some(case), argument_type: rewriter.payload_of(ty, case)? });
    for (case, block) in switch.cases() {
        arms.push(arm_for(case, block)?);
    }
    if let Some(block) = switch.default() {
        arms.push(match default_cases(rewriter.types, ty, switch)? {
            DefaultCases::One { case, .. } => arm_for(case, block)?,
            DefaultCases::Other => Arm { block, case: None, argument_type: Some(ty) },
        });
    }
    let can_take_argument = |arm: &Arm| {
        rewriter.editor.single_incoming_edge(arm.block).is_some()
            && arm.argument_type.is_none_or(|ty| rewriter.types.is_trivial(ty).is_some())
    };
    arms.iter().all(can_take_argument).then_some(arms)
}

fn expand_switch(rewriter: &mut Rewriter<'_, '_>, id: InstId, address: Value, ty: Ty, is_trivial: bool) {
    let Some(arms) = switch_arms(rewriter, id) else { return };
    let subject = rewriter.load_take(Place::Before(id), address, is_trivial);
    change_subject(rewriter, id, Opcode::SwitchEnum, subject);
    for Arm { block, case, argument_type } in arms {
        let argument = argument_type.map(|ty| {
            let is_owned = rewriter.types.is_trivial(ty) == Some(false);
            rewriter.editor.add_argument(block, ty, if is_owned { Ownership::Owned } else { Ownership::None }.attrs())
        });
        // Loading a trivial value has left it in memory.
        if is_trivial {
            continue;
        }
        let Some(first) = rewriter.editor.first_inst(block) else { continue };
        let place = Place::Before(first);
        let rebuilt = case.map(|case| rewriter.editor.at(place).enum_(ty, case, argument));
        if let Some(value) = rebuilt.or(argument) {
            rewriter.store_init(place, value, address, false);
        }
    }
}

impl Rewriter<'_, '_> {
    /// The type of a case's payload, if it has one. `None` if that is unknown.
    pub(crate) fn payload_of(&self, ty: Ty, case: Member) -> Option<Option<Ty>> {
        let has_payload = match ty.optional_payload() {
            Some(_) => case.name() == "some",
            None => self.types.declaration(ty)?.case(case.name())?.payload.is_some(),
        };
        if has_payload { self.types.payload(ty, case).map(Some) } else { Some(None) }
    }
}
