//! Gives an owned value and its copies one lifetime, with a copy only for each consumer that is not the last use.
//!
//! ```text
//! %c = copy_value %x
//! cond_br %flag, bb1, bb2                 cond_br %flag, bb1, bb2
//! bb1: apply %consume(%c)          =>     bb1: apply %consume(%x)
//! bb2: destroy_value %c                   bb2: destroy_value %x
//! bb3: destroy_value %x
//! ```
//!
//! The value lives as long as it or any copy did, unless ending earlier lets a consumer have it. Even then no destroy
//! moves into a checked access, where a `deinit` could conflict, and that of a lexical value crosses no deinit barrier.

use std::cell::LazyCell;

use resil_analysis::liveness::{Boundary, Liveness};
use resil_analysis::ownership::transitive_uses;
use resil_analysis::{Cfg, InstOrder};
use resil_ir::{AttrKind, BlockId, InstId, Opcode, Ownership, Place, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Declined;
use crate::lifetime::Budget;
use crate::memory::is_checked_access;
use crate::rewriter::Rewriter;

const TOO_LONG: Declined = "declined: too many values would live across too many blocks";

pub(super) fn join_copies(rewriter: &mut Rewriter<'_, '_>, cfg: &Cfg, budget: &mut Budget) {
    let editor = &rewriter.editor;
    let insts = cfg.reverse_postorder().into_iter().flat_map(|block| editor.block_insts(block));
    let copies: Vec<InstId> = insts.filter(|&inst| editor[inst].op == Opcode::CopyValue).collect();
    if copies.is_empty() {
        return;
    }
    let order = InstOrder::new(editor);
    let dead_ends = LazyCell::new(|| cfg.dead_ends());
    let mut visited = FxHashSet::default();
    for copy in copies {
        if !rewriter.editor.is_attached(copy) {
            continue;
        }
        let source = rewriter.editor[copy].only_operand();
        let Some(value) = source.filter(|&it| rewriter.ownership(it) == Some(Ownership::Owned)) else { continue };
        if !visited.insert(value) {
            continue;
        }
        let family = match Family::of(rewriter, value) {
            Ok(family) => family,
            Err(reason) => {
                rewriter.counts.add(reason);
                continue;
            }
        };
        visited.extend(family.copies.iter().flat_map(|&copy| rewriter.editor.results(copy)));
        let planner = Planner { rewriter, cfg, order: &order, dead_ends: &dead_ends, budget, family: &family };
        match planner.plan() {
            Ok(Some(plan)) => rewrite(rewriter, &family, &plan),
            Ok(None) => {}
            Err(reason) => rewriter.counts.add(reason),
        }
    }
}

/// An owned value, its copies, and theirs. A copy on which something may depend is only a user.
struct Family {
    value: Value,
    copies: Vec<InstId>,
    destroys: Vec<InstId>,
    /// The other uses that end a lifetime.
    consumes: Vec<(InstId, usize)>,
    /// The instructions that need the value without consuming it.
    readers: FxHashSet<InstId>,
}

impl Family {
    fn of(rewriter: &Rewriter<'_, '_>, value: Value) -> Result<Family, Declined> {
        let editor = &rewriter.editor;
        rewriter.require_copyable(value)?;
        let (copies, destroys, consumes, readers) = Default::default();
        let mut family = Family { value, copies, destroys, consumes, readers };
        let users = tracked_users(rewriter, value).ok_or("declined: something may depend on the value")?;
        let mut pending = vec![(value, users)];
        while let Some((member, users)) = pending.pop() {
            // An instruction may both consume and read the value. It is a reader if it has more uses than these.
            let mut copying_or_ending_uses: FxHashMap<InstId, usize> = FxHashMap::default();
            for (user, index) in editor.uses(member) {
                if editor[user].op == Opcode::CopyValue
                    && let Some(copy) = editor.result(user).filter(|&copy| copy != value)
                    && let Some(users) = tracked_users(rewriter, copy)
                {
                    family.copies.push(user);
                    pending.push((copy, users));
                } else if editor[user].op == Opcode::DestroyValue {
                    family.destroys.push(user);
                } else if rewriter.may_consume(user, index) {
                    family.consumes.push((user, index));
                } else {
                    continue;
                }
                *copying_or_ending_uses.entry(user).or_default() += 1;
            }
            for user in users {
                match copying_or_ending_uses.get_mut(&user) {
                    Some(count @ 1..) => *count -= 1,
                    _ => {
                        family.readers.insert(user);
                    }
                }
            }
        }
        Ok(family)
    }
}

/// Every instruction that needs `value`, once for each use, unless ownership does not track them all.
fn tracked_users(rewriter: &Rewriter<'_, '_>, value: Value) -> Option<Vec<InstId>> {
    let editor = &rewriter.editor;
    let uses = transitive_uses(editor, editor.use_lists(), &rewriter.facts, value);
    let is_untracked = |&inst: &InstId| {
        matches!(editor[inst].op, Opcode::Borrowed | Opcode::ExtendLifetime)
            || editor[inst].has(AttrKind::PointerEscape)
    };
    let is_marked = editor.defining_inst(value).is_some_and(|inst| is_untracked(&inst));
    (!uses.escapes && !is_marked && !uses.users.iter().any(is_untracked)).then_some(uses.users)
}

struct Plan {
    /// The consumers that get the value itself.
    final_consumes: FxHashSet<(InstId, usize)>,
    kept_destroys: FxHashSet<InstId>,
    new_destroys: Vec<Place>,
}

struct Planner<'p, 'r, 'd> {
    rewriter: &'p Rewriter<'r, 'd>,
    cfg: &'p Cfg,
    order: &'p InstOrder,
    dead_ends: &'p [bool],
    budget: &'p mut Budget,
    family: &'p Family,
}

impl Planner<'_, '_, '_> {
    /// `None` if it would take no fewer copies.
    fn plan(mut self) -> Result<Option<Plan>, Declined> {
        let (editor, family) = (&self.rewriter.editor, self.family);
        let consumers = family.consumes.iter().map(|&(user, _)| user);
        let users: Vec<InstId> = family.readers.iter().copied().chain(consumers).collect();
        let mut boundary = self.boundary(users.iter().chain(&family.destroys).copied())?;
        let mut final_consumes = self.final_consumes(&boundary);
        // Try the shortest lifetime that is allowed, and take it if more consumers then need no copy.
        if final_consumes.len() < family.consumes.len() {
            let in_dead_end = family.destroys.iter().copied().filter(|&it| self.is_dead_end(editor.block_of(it)));
            let mut needed: Vec<InstId> = users.iter().copied().chain(in_dead_end).collect();
            needed.extend(self.barriers(&users.iter().copied().collect())?);
            let shorter = self.boundary(needed.into_iter())?;
            let more = self.final_consumes(&shorter);
            if more.len() > final_consumes.len() {
                (boundary, final_consumes) = (shorter, more);
            }
        }
        if family.consumes.len() - final_consumes.len() >= family.copies.len() {
            return Ok(None);
        }
        self.place_destroys(&boundary, final_consumes).map(Some)
    }

    fn is_dead_end(&self, block: BlockId) -> bool {
        self.dead_ends[block.index()]
    }

    /// Where the value stops being live, if these are its users.
    fn boundary(&mut self, users: impl Iterator<Item = InstId>) -> Result<Boundary, Declined> {
        let editor = &self.rewriter.editor;
        let mut liveness = Liveness::new(editor, self.cfg, self.family.value, []);
        for user in users {
            self.budget.spend(liveness.add_user(editor, self.cfg, user));
            if self.budget.is_spent() {
                return Err(TOO_LONG);
            }
        }
        Ok(liveness.boundary(editor, self.cfg, self.order))
    }

    /// The consuming uses that are last uses, and so need no copy.
    fn final_consumes(&self, boundary: &Boundary) -> FxHashSet<(InstId, usize)> {
        let operands: FxHashMap<InstId, usize> = self.family.consumes.iter().copied().collect();
        let last = boundary.last_users.iter().filter(|user| !self.family.readers.contains(user));
        last.filter_map(|&user| Some((user, *operands.get(&user)?))).collect()
    }

    /// The nearest instructions above the destroys that those must not cross.
    fn barriers(&mut self, users: &FxHashSet<InstId>) -> Result<Vec<InstId>, Declined> {
        let (rewriter, editor, value) = (self.rewriter, &self.rewriter.editor, self.family.value);
        let is_lexical = rewriter.may_be_lexical(value);
        let mut barriers = Vec::new();
        // Each instruction, and whether the walk to it began at the end of a lexical lifetime.
        let mut pending: Vec<(InstId, bool)> = Vec::new();
        for &destroy in &self.family.destroys {
            pending.push((destroy, is_lexical && editor[destroy].operand(0) == Some(value)));
        }
        let mut seen = FxHashSet::default();
        while let Some((inst, is_lexical)) = pending.pop() {
            self.budget.spend(1);
            if self.budget.is_spent() {
                return Err(TOO_LONG);
            }
            if users.contains(&inst) || Some(inst) == editor.defining_inst(value) || !seen.insert((inst, is_lexical)) {
                continue;
            }
            if self.ends_checked_access(inst, users) || is_lexical && rewriter.is_deinit_barrier(&editor[inst]) {
                barriers.push(inst);
            } else if let Some(previous) = editor.previous_inst(inst) {
                pending.push((previous, is_lexical));
            } else if editor.defining_block(value) != Some(editor.block_of(inst)) {
                let ends = self.cfg.predecessors(editor.block_of(inst)).iter().filter_map(|&it| editor.last_inst(it));
                pending.extend(ends.map(|end| (end, is_lexical)));
            }
        }
        Ok(barriers)
    }

    /// A value that is stored just before the end is not destroyed within the access.
    fn ends_checked_access(&self, id: InstId, users: &FxHashSet<InstId>) -> bool {
        let editor = &self.rewriter.editor;
        match editor[id].op {
            Opcode::EndUnpairedAccess => true,
            Opcode::EndAccess => {
                let begin = editor[id].only_operand().and_then(|access| editor.definition(access));
                let is_stored = |previous: InstId| editor[previous].op == Opcode::Store && users.contains(&previous);
                begin.is_none_or(is_checked_access) && !editor.previous_inst(id).is_some_and(is_stored)
            }
            _ => false,
        }
    }

    fn place_destroys(
        &self,
        boundary: &Boundary,
        final_consumes: FxHashSet<(InstId, usize)>,
    ) -> Result<Plan, Declined> {
        let (editor, family) = (&self.rewriter.editor, self.family);
        let destroys: FxHashSet<InstId> = family.destroys.iter().copied().collect();
        let consumers: FxHashSet<InstId> = final_consumes.iter().map(|&(user, _)| user).collect();
        let mut plan = Plan { final_consumes, kept_destroys: FxHashSet::default(), new_destroys: Vec::new() };
        let mut dead_blocks: Vec<BlockId> = boundary.edges.iter().map(|&(_, to)| to).collect();
        for &user in boundary.last_users.iter().filter(|user| !consumers.contains(user)) {
            if destroys.contains(&user) {
                plan.kept_destroys.insert(user);
            } else if editor[user].is(Traits::EXITS) {
                return Err("declined: the function exits with the value in use");
            } else if editor[user].is(Traits::TERMINATOR) {
                dead_blocks.extend(editor[user].targets().map(|target| target.block));
            } else if !self.is_dead_end(editor.block_of(user)) {
                plan.new_destroys.push(Place::After(user));
            }
        }
        // In a dead end every destroy has counted as a use, so the value was left alive here.
        for block in dead_blocks.into_iter().filter(|&block| !self.is_dead_end(block)) {
            if self.cfg.predecessors(block).len() > 1 {
                return Err("declined: a lifetime might end on a critical edge");
            }
            plan.new_destroys.push(Place::Start(block));
        }
        let ends_copy_in_dead_end = |(user, index): (InstId, usize)| {
            self.is_dead_end(editor.block_of(user)) && editor[user].operand(index) != Some(family.value)
        };
        let mut ends =
            plan.kept_destroys.iter().map(|&destroy| (destroy, 0)).chain(plan.final_consumes.iter().copied());
        if ends.any(ends_copy_in_dead_end) && self.rewriter.may_be_lexical(family.value) {
            return Err("declined: a lexical value may outlive its copy in a dead end");
        }
        Ok(plan)
    }
}

fn rewrite(rewriter: &mut Rewriter<'_, '_>, family: &Family, plan: &Plan) {
    let editor = &mut rewriter.editor;
    for &place in &plan.new_destroys {
        editor.at(place).destroy_value(family.value);
    }
    for &destroy in family.destroys.iter().filter(|destroy| !plan.kept_destroys.contains(destroy)) {
        editor.remove(destroy);
    }
    for &copy in &family.copies {
        editor.replace(copy, family.value);
    }
    for &(user, index) in family.consumes.iter().filter(|consume| !plan.final_consumes.contains(consume)) {
        let copy = editor.at(Place::Before(user)).copy_value(family.value);
        editor.set_operand(user, index, copy);
    }
    for _ in family.consumes.len() - plan.final_consumes.len()..family.copies.len() {
        rewriter.counts.add("copies removed");
    }
}
