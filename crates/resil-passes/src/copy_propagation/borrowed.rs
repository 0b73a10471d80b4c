//! Removes a copy that is only read, while its source is certain to be alive.
//!
//! ```text
//! %c = copy_value %guaranteed
//! %u = upcast %c                    =>      %u = upcast %guaranteed
//! apply %use(%u)                            apply %use(%u)
//! destroy_value %u
//!
//! %v = load [copy] %a                       %v = load_borrow %a
//! apply %use(%v)                    =>      apply %use(%v)
//! destroy_value %v                          end_borrow %v
//! ```
//!
//! For a load, nothing may write to the memory until the borrow ends, and the object that has the memory must be alive.

use std::cell::LazyCell;

use resil_analysis::Cfg;
use resil_analysis::alias::Base;
use resil_analysis::ownership::{UseKind, transitive_uses};
use resil_ir::opcode::Projection;
use resil_ir::{AttrKind, Inst, InstId, Opcode, Ownership, Place, TypeAttrKind, Value, ValueDef};
use rustc_hash::FxHashSet;

use crate::PassContext;
use crate::clobbers::Clobbers;
use crate::lifetime::{Budget, Lifetimes};
use crate::memory::is_checked_access;
use crate::rewriter::Rewriter;

const MAX_FORWARDED: usize = 32;
const MAX_PROJECTIONS: usize = 32;
/// How many instructions may lie between a load and its uses.
const MAX_STEPS: usize = 1000;

pub(super) fn remove_copies(
    rewriter: &mut Rewriter<'_, '_>,
    context: &PassContext<'_, '_>,
    cfg: &Cfg,
    candidates: &[InstId],
    budget: &mut Budget,
) {
    let mut lifetimes = Lifetimes::new(cfg, context.body.inst_count());
    let clobbers = LazyCell::new(|| Clobbers::new(context));
    for &id in candidates {
        if !rewriter.editor.is_attached(id) {
            continue;
        }
        let inst = &rewriter.editor[id];
        let (Some(source), Some(copy)) = (inst.only_operand(), rewriter.editor.result(id)) else { continue };
        if inst.op == Opcode::CopyValue {
            remove_copy(rewriter, &mut lifetimes, id, source, copy);
        } else if inst.op == Opcode::Load
            && inst.has(AttrKind::Copy)
            && let Some(reads) = Reads::of(rewriter, copy, false)
            && is_addressable_at(rewriter, &mut lifetimes, source, &reads.all())
            && is_unchanged(rewriter, &clobbers, cfg, budget, id, &reads)
        {
            rewriter.change_operation(id, Inst::load_borrow(source));
            rewriter.facts.forget(copy);
            for destroy in reads.destroys {
                rewriter.change_operation(destroy, Inst::end_borrow(copy));
            }
            rewriter.counts.add("loads turned into borrows");
        }
    }
}

/// The uses of an owned value that could as well be guaranteed.
#[derive(Default)]
struct Reads {
    users: Vec<InstId>,
    destroys: Vec<InstId>,
    /// The owned values that it is forwarded to.
    forwarded: Vec<Value>,
    escapes: bool,
}

impl Reads {
    /// `None` if anything consumes the value, other than a destroy or, with `may_forward`, what can pass on a borrowed one.
    fn of(rewriter: &Rewriter<'_, '_>, value: Value, may_forward: bool) -> Option<Reads> {
        let editor = &rewriter.editor;
        let mut reads = Reads::default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let mut destroys = FxHashSet::default();
            for (user, index) in editor.uses(value) {
                let inst = &editor[user];
                match (inst.op, rewriter.use_kind(user, index)) {
                    (Opcode::DestroyValue, _) => {
                        destroys.insert(user);
                        reads.destroys.push(user);
                    }
                    (Opcode::Borrowed | Opcode::ExtendLifetime, _) | (_, UseKind::Unknown) => return None,
                    (_, UseKind::Consume) if may_forward && can_forward_borrowed(rewriter, inst, index) => {
                        let made = inst.targets().flat_map(|target| editor[target.block].args.iter().copied());
                        for result in editor.results(user).chain(made) {
                            if rewriter.ownership(result)? != Ownership::None {
                                if !rewriter.types.is_copyable(rewriter.ty(result)?)? {
                                    return None;
                                }
                                reads.forwarded.push(result);
                                pending.push(result);
                            }
                        }
                    }
                    (_, UseKind::Consume) => return None,
                    _ => {}
                }
            }
            let uses = transitive_uses(editor, editor.use_lists(), &rewriter.facts, value);
            if uses.is_partial || reads.forwarded.len() > MAX_FORWARDED {
                return None;
            }
            reads.escapes |= uses.escapes;
            reads.users.extend(uses.users.into_iter().filter(|user| !destroys.contains(user)));
        }
        Some(reads)
    }

    fn all(&self) -> Vec<InstId> {
        [self.users.as_slice(), &self.destroys].concat()
    }
}

/// Whether the instruction does the same with a guaranteed operand at `index`.
fn can_forward_borrowed(rewriter: &Rewriter<'_, '_>, inst: &Inst, index: usize) -> bool {
    use Opcode::*;
    let is_alone = || {
        let mut others = inst.values().enumerate().filter(|&(other, _)| other != index);
        others.all(|(_, value)| rewriter.ownership(value) == Some(Ownership::None))
    };
    let is_neutral = match inst.op {
        Struct | Tuple => is_alone(),
        Enum | DestructureStruct | DestructureTuple | UncheckedEnumData | SwitchEnum => true,
        Upcast | UncheckedRefCast | BridgeObjectToRef | InitExistentialRef | OpenExistentialRef => true,
        _ => false,
    };
    is_neutral && inst.forwarding().is_none()
}

fn remove_copy(rewriter: &mut Rewriter<'_, '_>, lifetimes: &mut Lifetimes<'_>, id: InstId, source: Value, copy: Value) {
    let Some(ownership) = rewriter.ownership(source).filter(|&it| it != Ownership::Unowned) else { return };
    let Some(reads) = Reads::of(rewriter, copy, ownership == Ownership::Guaranteed) else {
        if ownership == Ownership::Guaranteed {
            sink_to_consumer(rewriter, lifetimes, id, source, copy);
        }
        return;
    };
    // What depends on the copy in an unknown way may be used until the copy ends.
    let needed_at = if reads.escapes { reads.all() } else { reads.users };
    if ownership != Ownership::None && !lifetimes.is_usable_at(rewriter, source, &needed_at) {
        return;
    }
    for destroy in reads.destroys {
        rewriter.editor.remove(destroy);
    }
    rewriter.editor.replace(id, source);
    for value in reads.forwarded {
        if let ValueDef::Argument { ty, attrs, .. } = rewriter.editor[value] {
            let attrs = attrs.without(|kind| kind == TypeAttrKind::Owned).with(TypeAttrKind::Guaranteed);
            rewriter.editor.retype_argument(value, ty, attrs);
        }
        rewriter.facts.forget(value);
    }
    rewriter.counts.add("copies removed");
}

/// If one path consumes a copy and the others destroy it, makes it only on that path.
fn sink_to_consumer(
    rewriter: &mut Rewriter<'_, '_>,
    lifetimes: &mut Lifetimes<'_>,
    id: InstId,
    source: Value,
    copy: Value,
) {
    let editor = &rewriter.editor;
    let uses = transitive_uses(editor, editor.use_lists(), &rewriter.facts, copy);
    let ends = editor.uses(copy).filter(|&(user, index)| rewriter.may_consume(user, index));
    let (destroys, consumers): (Vec<_>, Vec<_>) = ends.partition(|&(user, _)| editor[user].op == Opcode::DestroyValue);
    let &[(consumer, index)] = consumers.as_slice() else { return };
    let is_named = uses.users.iter().any(|&it| matches!(editor[it].op, Opcode::Borrowed | Opcode::ExtendLifetime));
    let needed_at: Vec<InstId> = uses
        .users
        .into_iter()
        .filter(|&it| editor[it].op != Opcode::DestroyValue || editor[it].operand(0) != Some(copy))
        .collect();
    if destroys.is_empty() || uses.escapes || is_named || !lifetimes.is_usable_at(rewriter, source, &needed_at) {
        return;
    }
    for (destroy, _) in destroys {
        rewriter.editor.remove(destroy);
    }
    rewriter.editor.replace(id, source);
    let sunk = rewriter.editor.at(Place::Before(consumer)).copy_value(source);
    rewriter.editor.set_operand(consumer, index, sunk);
    rewriter.counts.add("copies moved to their consumers");
}

/// Whether `address` is known to be valid at `users`, but for a slot's deallocation.
fn is_addressable_at(
    rewriter: &Rewriter<'_, '_>,
    lifetimes: &mut Lifetimes<'_>,
    mut address: Value,
    users: &[InstId],
) -> bool {
    for _ in 0..MAX_PROJECTIONS {
        let Some(inst) = rewriter.editor.definition(address) else { return rewriter.is_parameter(address) };
        match (inst.op.info().projection, inst.address_base()) {
            (Projection::Heap, Some(object)) => return lifetimes.is_usable_at(rewriter, object, users),
            (Projection::Access | Projection::Subobject | Projection::Offset, Some(base))
                if !is_checked_access(inst) =>
            {
                address = base;
            }
            _ => return matches!(inst.op, Opcode::AllocStack | Opcode::GlobalAddr),
        }
    }
    false
}

/// Whether nothing may write to the memory while the loaded value is in use. Walks back from each use to the load.
fn is_unchanged(
    rewriter: &Rewriter<'_, '_>,
    clobbers: &Clobbers<'_>,
    cfg: &Cfg,
    budget: &mut Budget,
    load: InstId,
    reads: &Reads,
) -> bool {
    let editor = &rewriter.editor;
    let Some(address) = editor[load].only_operand() else { return false };
    let location = clobbers.location(rewriter, address);
    if matches!(location.path.base, Base::Pointer(_) | Base::Unknown(_)) {
        return false;
    }
    let push_preceding = |pending: &mut Vec<InstId>, inst| match editor.previous_inst(inst) {
        Some(previous) => pending.push(previous),
        None => pending.extend(cfg.predecessors(editor.block_of(inst)).iter().filter_map(|&it| editor.last_inst(it))),
    };
    let mut pending = reads.users.clone();
    // The destroys themselves will only end the borrow.
    for &destroy in &reads.destroys {
        push_preceding(&mut pending, destroy);
    }
    let mut seen = FxHashSet::from_iter([load]);
    while let Some(inst) = pending.pop() {
        budget.spend(1);
        if !seen.insert(inst) {
            continue;
        }
        if seen.len() > MAX_STEPS || budget.is_spent() || clobbers.may_write(rewriter, inst, &location) {
            return false;
        }
        push_preceding(&mut pending, inst);
    }
    true
}
