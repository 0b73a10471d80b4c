//! Moves the contents of a box that does not escape to the stack.
//!
//! ```text
//!                                        %s = alloc_stack $C       // on entry
//! %b = alloc_box ${ var C }
//! %a = project_box %b, 0
//! store %c to [init] %a            =>    store %c to [init] %s
//! %again = copy_value %b
//! destroy_value %b
//! destroy_value %again                   destroy_addr %s
//!                                        dealloc_stack %s          // at each exit
//! ```
//!
//! This is sound if the box is only projected, copied and released, so that its reference count is known at each point,
//! and is zero before the box is allocated again. A slot that spans the function nests with every other.

use resil_analysis::InstOrder;
use resil_analysis::ownership::parameter;
use resil_ir::tables::Stage;
use resil_ir::ty::Contents;
use resil_ir::{AttrKind, BlockId, Convention, Imm, Inst, InstId, Opcode, Place, Traits, Ty, TyKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aggregate::UNKNOWN_LAYOUT;
use crate::lifetime::Budget;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "allocbox-to-stack",
    activity: "allocbox_to_stack",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |inst| inst.op == Opcode::AllocBox, run),
};

const ESCAPES: Declined = "declined: the box escapes";
const UNKNOWN_COUNT: Declined = "declined: the box's last release is not known";

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let body = context.body;
    let (order, exits) = (InstOrder::new(body), rewriter.exits());
    let mut budget = Budget::for_function(body.inst_count());
    for alloc in body.insts().filter(|&inst| body[inst].op == Opcode::AllocBox) {
        match Promotion::plan(rewriter, alloc, context.program.stage(), &order, &mut budget) {
            Ok(promotion) => {
                budget.spend(exits.len());
                promotion.apply(rewriter, &exits);
                rewriter.counts.add("boxes moved to the stack");
            }
            Err(reason) => rewriter.counts.add(reason),
        }
    }
}

/// A box that can be a slot.
struct Promotion {
    alloc: InstId,
    /// Of what it holds.
    ty: Ty,
    users: Vec<InstId>,
    /// The users at which its reference count becomes zero.
    releases: FxHashSet<InstId>,
}

impl Promotion {
    fn plan(
        rewriter: &Rewriter<'_, '_>,
        alloc: InstId,
        stage: Option<Stage>,
        order: &InstOrder,
        budget: &mut Budget,
    ) -> Result<Promotion, Declined> {
        let users = users(rewriter, alloc)?;
        let ty = contents(rewriter, alloc, stage)?;
        let releases = final_releases(rewriter, alloc, &users, order, budget)?;
        let is_destroyed = releases.iter().any(|&it| rewriter.editor[it].op != Opcode::DeallocBox);
        if rewriter.is_ossa && is_destroyed && !may_be_initialized(rewriter, &users) {
            return Err("declined: the box is never seen to be initialized");
        }
        Ok(Promotion { alloc, ty, users, releases })
    }

    fn apply(self, rewriter: &mut Rewriter<'_, '_>, exits: &[InstId]) {
        let Promotion { alloc, ty, users, releases } = self;
        let editor = &mut rewriter.editor;
        let is_marked = |kind: &AttrKind| editor[alloc].has(*kind) || users.iter().any(|&user| editor[user].has(*kind));
        let attrs = [AttrKind::DynamicLifetime, AttrKind::Lexical, AttrKind::VarDecl].into_iter().filter(is_marked);
        let mut imms: Vec<Imm> = attrs.map(|kind| Imm::Attr(kind.into())).collect();
        imms.push(Imm::Type(ty));
        imms.extend(editor[alloc].variable().map(Imm::Variable));
        let slot = editor.insert_value(Place::Start(editor.entry()), Inst::new(Opcode::AllocStack, &[], &imms));
        // Each new slot is allocated first and freed last, which keeps the stack in order.
        for &exit in exits {
            editor.at(Place::Before(exit)).dealloc_stack(slot);
        }
        let address = match users.iter().find(|&&user| editor[user].op == Opcode::MarkUninitialized) {
            Some(&mark) => {
                let marked = Inst::new(Opcode::MarkUninitialized, &[slot], &editor[mark].imms);
                editor.insert_value(Place::Before(mark), marked)
            }
            None => slot,
        };
        for user in users {
            if releases.contains(&user) && editor[user].op != Opcode::DeallocBox {
                editor.at(Place::Before(user)).destroy_addr(address);
            }
            match editor[user].op {
                Opcode::ProjectBox => editor.replace(user, address),
                _ => editor.remove(user),
            }
        }
        editor.remove(alloc);
        if let Some(new) = editor.defining_inst(slot) {
            rewriter.take_position(new, alloc);
        }
    }
}

/// The type of what the box holds.
fn contents(rewriter: &Rewriter<'_, '_>, alloc: InstId, stage: Option<Stage>) -> Result<Ty, Declined> {
    let boxed = rewriter.editor.result(alloc).and_then(|boxed| rewriter.ty(boxed)).ok_or(UNKNOWN_LAYOUT)?;
    if !matches!(boxed.kind(), TyKind::Box { fields, .. } if fields.len() == 1) {
        return Err("declined: the box does not have one field");
    }
    let ty = rewriter.types.box_field(boxed, 0).ok_or(UNKNOWN_LAYOUT)?;
    if ty.contains(Contents::LOCAL_ARCHETYPE) {
        return Err("declined: the type has an opened archetype");
    }
    // The move checker has other rules for a slot, and needs other marks.
    if stage != Some(Stage::Canonical) && rewriter.types.is_copyable(ty) == Some(false) {
        return Err("declined: moves have yet to be checked");
    }
    Ok(ty)
}

/// Every instruction that is given the box, or a copy of it.
fn users(rewriter: &Rewriter<'_, '_>, alloc: InstId) -> Result<Vec<InstId>, Declined> {
    use Opcode::*;
    let editor = &rewriter.editor;
    let mut users = Vec::new();
    let mut pending: Vec<Value> = editor.results(alloc).collect();
    while let Some(boxed) = pending.pop() {
        for (user, _) in editor.uses(boxed) {
            if editor[user].operands.len() != 1 {
                return Err(ESCAPES);
            }
            match editor[user].op {
                CopyValue | BeginBorrow | MoveValue => pending.extend(editor.result(user)),
                MarkUninitialized if editor.has_one_use(boxed) && editor.defining_inst(boxed) == Some(alloc) => {
                    pending.extend(editor.result(user));
                }
                ProjectBox | EndBorrow | DebugValue | ExtendLifetime => {}
                op if count_change(op) != 0 => {}
                _ => return Err(ESCAPES),
            }
            users.push(user);
        }
    }
    Ok(users)
}

/// The compiler checks that a slot is initialized before it is used, and takes a box on trust.
fn may_be_initialized(rewriter: &Rewriter<'_, '_>, users: &[InstId]) -> bool {
    use Opcode::*;
    let editor = &rewriter.editor;
    let projections = users.iter().filter(|&&user| editor[user].op == ProjectBox);
    let mut addresses: Vec<Value> = projections.filter_map(|&user| editor.result(user)).collect();
    while let Some(address) = addresses.pop() {
        for (user, index) in editor.uses(address) {
            match editor[user].op {
                BeginAccess | StructElementAddr | TupleElementAddr => addresses.extend(editor.result(user)),
                Load | LoadBorrow | EndAccess | DebugValue | AddressToPointer => {}
                _ if parameter(editor, user, index).is_some_and(|it| it.convention() != Convention::Out) => {}
                _ => return true,
            }
        }
    }
    users.iter().any(|&user| editor[user].op == MarkUninitialized)
}

fn count_change(op: Opcode) -> isize {
    match op {
        Opcode::CopyValue | Opcode::StrongRetain | Opcode::RetainValue => 1,
        Opcode::DestroyValue | Opcode::StrongRelease | Opcode::ReleaseValue | Opcode::DeallocBox => -1,
        _ => 0,
    }
}

/// Follows the reference count along every path, to where it becomes zero.
fn final_releases(
    rewriter: &Rewriter<'_, '_>,
    alloc: InstId,
    users: &[InstId],
    order: &InstOrder,
    budget: &mut Budget,
) -> Result<FxHashSet<InstId>, Declined> {
    let editor = &rewriter.editor;
    let mut changes: FxHashMap<BlockId, Vec<InstId>> = FxHashMap::default();
    let mut counting: Vec<InstId> = users.iter().copied().filter(|&user| count_change(editor[user].op) != 0).collect();
    counting.sort_by_key(|&user| order.position(user));
    for user in counting {
        changes.entry(editor.block_of(user)).or_default().push(user);
    }
    let home = editor.block_of(alloc);
    let mut counts_on_entry = FxHashMap::from_iter([(home, 0)]);
    let mut releases = FxHashSet::default();
    let mut pending = vec![(home, 1)];
    'paths: while let Some((block, mut count)) = pending.pop() {
        for &user in changes.get(&block).into_iter().flatten() {
            count += count_change(editor[user].op);
            if count == 0 {
                releases.insert(user);
                continue 'paths;
            }
        }
        if editor.last_inst(block).is_none_or(|last| editor[last].is(Traits::EXITS)) {
            return Err(UNKNOWN_COUNT);
        }
        for successor in editor.successors(block) {
            budget.spend(1);
            if budget.is_spent() {
                return Err("declined: too many values would live across too many blocks");
            }
            // Paths may meet with different counts in a block that leads nowhere and leaves the box alone.
            let is_idle_trap = !changes.contains_key(&successor) && editor.successors(successor).next().is_none();
            match counts_on_entry.insert(successor, count) {
                None => pending.push((successor, count)),
                Some(known) if known == count || is_idle_trap => {}
                Some(_) => return Err(UNKNOWN_COUNT),
            }
        }
    }
    Ok(releases)
}
