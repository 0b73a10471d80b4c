//! Searches backward from a load for the value that it will give.

use std::collections::BTreeSet;

use resil_analysis::Cfg;
use resil_analysis::alias::Step;
use resil_ir::{AttrKind, BlockId, InstId, Opcode, Ty, Value};
use rustc_hash::FxHashSet;

use crate::Declined;
use crate::aggregate::{Part, UNKNOWN_LAYOUT};
use crate::clobbers::{Clobbers, Location};
use crate::lifetime::Budget;
use crate::rewriter::Rewriter;

const CHANGED: Declined = "declined: the memory may have changed";
const PARTIAL: Declined = "declined: only a part of the value is known";
const NOT_ACCESSED: Declined = "declined: a path has not accessed the memory";
const NEEDED: Declined = "declined: the memory is needed before its value is taken";

/// How many instructions one search may pass.
const MAX_STEPS: usize = 2000;
/// A load is split into at most so many parts, so many levels deep.
const MAX_PARTS: usize = 16;
const MAX_DEPTH: usize = 4;

/// How to make the value of a load.
pub(super) enum Plan {
    Whole(Ty, Available),
    /// Each field is known by itself.
    Parts(Ty, Vec<Plan>),
}

#[derive(Default)]
pub(super) struct Available {
    pub(super) sources: Vec<Source>,
    /// The blocks that the value must enter.
    pub(super) live_in: BTreeSet<BlockId>,
    /// The edges on which an owned value is no longer needed.
    pub(super) exits: Vec<(BlockId, BlockId)>,
    pub(super) is_owned: bool,
    /// Whether the value must leave the memory.
    pub(super) takes: bool,
    /// Whether the load is in a loop that needs the value again.
    pub(super) outlives_load: bool,
}

/// A load or a store whose `value` has the wanted one at `path`.
pub(super) struct Source {
    pub(super) inst: InstId,
    pub(super) value: Value,
    pub(super) path: Vec<Part>,
}

pub(super) struct Search<'s, 'r, 'd> {
    pub(super) rewriter: &'s Rewriter<'r, 'd>,
    pub(super) clobbers: &'s Clobbers<'s>,
    pub(super) cfg: &'s Cfg,
    pub(super) budget: &'s mut Budget,
    /// The loads that are about to go.
    pub(super) replaced: &'s FxHashSet<InstId>,
    pub(super) load: InstId,
}

impl Search<'_, '_, '_> {
    pub(super) fn plan(&mut self) -> Result<Plan, Declined> {
        let rewriter = self.rewriter;
        let address = rewriter.editor[self.load].only_operand().ok_or(UNKNOWN_LAYOUT)?;
        let ty = rewriter.ty(address).ok_or(UNKNOWN_LAYOUT)?.object();
        if rewriter.types.is_copyable(ty) == Some(false) {
            return Err("declined: the value cannot be copied");
        }
        let is_trivial = !rewriter.is_ossa || rewriter.editor[self.load].has(AttrKind::Trivial);
        self.plan_part(&self.clobbers.location(rewriter, address), ty, !is_trivial, 0)
    }

    fn plan_part(&mut self, location: &Location, ty: Ty, is_owned: bool, depth: usize) -> Result<Plan, Declined> {
        let mut has_seen_part = false;
        let reason = match self.find(location, ty, is_owned, &mut has_seen_part) {
            Ok(available) => return Ok(Plan::Whole(ty, available)),
            Err(reason) => reason,
        };
        if !has_seen_part || depth == MAX_DEPTH {
            return Err(reason);
        }
        let mut plans = Vec::new();
        for (part, part_type) in self.rewriter.parts(ty).filter(|parts| parts.len() <= MAX_PARTS).ok_or(PARTIAL)? {
            let path = location.path.then(step(part));
            let is_owned = is_owned && !self.rewriter.types.is_trivial(part_type).ok_or(UNKNOWN_LAYOUT)?;
            let plan = self.plan_part(&Location { path, ..*location }, part_type, is_owned, depth + 1);
            plans.push(plan.map_err(|_| PARTIAL)?);
        }
        Ok(Plan::Parts(ty, plans))
    }

    /// Walks back along every path to a source. Sets `has_seen_part` if it meets an access to a part of `location`.
    fn find(
        &mut self,
        location: &Location,
        ty: Ty,
        is_owned: bool,
        has_seen_part: &mut bool,
    ) -> Result<Available, Declined> {
        let (rewriter, editor) = (self.rewriter, &self.rewriter.editor);
        let takes = is_owned && editor[self.load].has(AttrKind::Take);
        let mut available = Available { is_owned, takes, ..Available::default() };
        let mut live_out = BTreeSet::new();
        let mut pending = vec![(editor.block_of(self.load), editor.previous_inst(self.load))];
        let mut steps = 0;
        'blocks: while let Some((block, last)) = pending.pop() {
            for inst in std::iter::successors(last, |&inst| editor.previous_inst(inst)) {
                steps += 1;
                self.budget.spend(1);
                if steps > MAX_STEPS || self.budget.is_spent() {
                    return Err("declined: the search would take too long");
                }
                if inst == self.load && !editor[inst].has(AttrKind::Take) {
                    available.outlives_load = true;
                    continue 'blocks;
                }
                // What this pass adds leaves every value in memory as it is.
                if rewriter.is_new(inst) && editor[inst].op != Opcode::DestroyAddr {
                    continue;
                }
                if takes && self.replaced.contains(&inst) && !editor[inst].has(AttrKind::Take) {
                    continue;
                }
                if let Some(source) = self.as_source(inst, location, ty, takes, has_seen_part) {
                    available.sources.push(source);
                    continue 'blocks;
                }
                if self.clobbers.may_write(rewriter, inst, location) {
                    return Err(CHANGED);
                }
                if takes && self.clobbers.may_need(rewriter, &editor[inst], location) {
                    return Err(NEEDED);
                }
            }
            available.live_in.insert(block);
            let predecessors = self.cfg.predecessors(block);
            if predecessors.is_empty() {
                return Err(NOT_ACCESSED);
            }
            self.budget.spend(predecessors.len());
            for &before in predecessors {
                if live_out.insert(before) {
                    pending.push((before, editor.last_inst(before)));
                }
            }
        }
        if is_owned {
            self.find_exits(&mut available, live_out)?;
        }
        Ok(available)
    }

    /// Finds where an owned value must be destroyed. `live_out` has the blocks that it must leave.
    fn find_exits(&mut self, available: &mut Available, live_out: BTreeSet<BlockId>) -> Result<(), Declined> {
        let mut exits = Vec::new();
        for from in live_out {
            self.budget.spend(self.cfg.successors(from).len());
            let leaving = self.cfg.successors(from).iter().filter(|to| !available.live_in.contains(to));
            exits.extend(leaving.map(|&to| (from, to)));
        }
        // The memory is empty on those edges, which only a trap cannot tell. There the value may leak.
        if available.takes {
            return if exits.iter().all(|&(_, to)| self.only_traps(to)) { Ok(()) } else { Err(NEEDED) };
        }
        if exits.iter().any(|&(_, to)| self.cfg.predecessors(to).len() > 1) {
            return Err("declined: a lifetime might end on a critical edge");
        }
        available.exits = exits;
        Ok(())
    }

    fn only_traps(&self, block: BlockId) -> bool {
        let editor = &self.rewriter.editor;
        let is_idle = |op| matches!(op, Opcode::IntegerLiteral | Opcode::CondFail | Opcode::Unreachable);
        editor.block_insts(block).all(|inst| is_idle(editor[inst].op))
    }

    fn as_source(
        &self,
        id: InstId,
        location: &Location,
        ty: Ty,
        takes: bool,
        has_seen_part: &mut bool,
    ) -> Option<Source> {
        let (rewriter, inst) = (self.rewriter, &self.rewriter.editor[id]);
        let (value, address) = match inst.op {
            Opcode::Store => (inst.as_store()?.source(), inst.as_store()?.destination()),
            Opcode::LoadBorrow if takes => return None,
            Opcode::Load | Opcode::LoadBorrow if !inst.has(AttrKind::Take) => {
                (rewriter.editor.result(id)?, inst.only_operand()?)
            }
            _ => return None,
        };
        let accessed = self.clobbers.aliases.path(address);
        let Some(steps) = accessed.steps_to(&location.path) else {
            *has_seen_part |= location.path.steps_to(&accessed).is_some();
            return None;
        };
        // The old value's `deinit` runs after the store, and only an open access keeps it from the memory.
        let is_exposed = !location.is_stable && rewriter.defined_by(address, Opcode::BeginAccess).is_none();
        let is_taken_from_larger_value = takes && !steps.is_empty();
        if (inst.has(AttrKind::Assign) && is_exposed) || is_taken_from_larger_value {
            return None;
        }
        let mut current = rewriter.ty(address)?.object();
        let mut path = Vec::new();
        for &wanted in steps {
            let (part, part_type) = rewriter.part(current, wanted)?;
            path.push(part);
            current = part_type;
        }
        (current == ty).then_some(Source { inst: id, value, path })
    }
}

fn step(part: Part) -> Step {
    match part {
        Part::Field(field) => Step::Field(field.name()),
        Part::Element(index) => Step::Element(index),
        Part::Payload(case) => Step::Payload(case.name()),
    }
}
