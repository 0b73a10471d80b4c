//! Common subexpression elimination: one walk down the dominator tree.

mod archetypes;
mod dead;
mod existential_calls;
mod identity;
mod lazy_getters;
mod simplify;

use hashbrown::HashTable;
use resil_analysis::{Cfg, Dominators};
use resil_ir::opcode::{Produces, Use};
use resil_ir::{Editor, Function, InstId, Opcode, Ownership, Symbol};
use resil_types::Types;
use rustc_hash::FxHashMap;

use self::archetypes::ArchetypeUsers;
use self::identity::Repeat;
use crate::rewriter::Rewriter;
use crate::{Declined, Program, Rewrite};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CseLevel {
    Plain,
    /// Also merges the array operations that have `[_semantics]`.
    High,
}

struct Cse<'r, 'd> {
    rewriter: Rewriter<'r, 'd>,
    cfg: &'r Cfg,
    dominators: &'r Dominators,
    program: &'r dyn Program,
    level: CseLevel,
    archetypes: ArchetypeUsers,
    /// An entry whose block does not dominate the current one is out of scope for the rest of the walk.
    available: HashTable<(u64, InstId)>,
    /// The latest `global_addr` of each global since its `alloc_global`, which may move it.
    reallocated: FxHashMap<Symbol, Option<InstId>>,
    repeated_getters: Vec<InstId>,
}

/// Removes the instructions of a function that are dead, simplify to another value, or repeat a dominating one.
pub fn cse(function: &Function, cfg: &Cfg, dominators: &Dominators, program: &dyn Program, level: CseLevel) -> Rewrite {
    let Some(body) = function.body.as_ref().filter(|_| !function.has_errors) else { return Rewrite::default() };
    let types = Types::within(program.declarations(), function);
    let mut cse = Cse {
        rewriter: Rewriter::new(function.header, Editor::new(body), &types),
        cfg,
        dominators,
        program,
        level,
        archetypes: ArchetypeUsers::new(body),
        available: HashTable::with_capacity(body.inst_count() / 2),
        reallocated: FxHashMap::default(),
        repeated_getters: Vec::new(),
    };
    for &block in dominators.preorder() {
        // The original list, so that instructions which the walk adds are not visited.
        for inst in body.block_insts(block) {
            if cse.rewriter.editor.is_attached(inst) {
                cse.visit(inst);
            }
        }
    }
    cse.reuse_openings();
    cse.inline_repeated_getters();
    cse.rewriter.finish()
}

impl Cse<'_, '_> {
    fn visit(&mut self, inst: InstId) {
        if self.remove_if_dead(inst) {
            return self.rewriter.counts.add("dead instructions removed");
        }
        if let Some(simpler) = self.simplified(inst) {
            let outcome = self.rewriter.replace_with_lifetime(self.cfg, inst, simpler);
            self.rewriter.counts.add(outcome.err().unwrap_or("instructions simplified"));
            if outcome.is_ok() {
                return;
            }
        }
        if self.rewriter.editor[inst].op == Opcode::AllocGlobal {
            self.reallocated.extend(self.rewriter.editor[inst].symbol().map(|global| (global, None)));
        }
        if let Some(earlier) = self.earlier_twin(inst) {
            let outcome = match self.repeat(inst) {
                Repeat::Differs => return,
                Repeat::LazyGetter => return self.repeated_getters.push(inst),
                Repeat::Same => self.merge(inst, earlier),
            };
            self.rewriter.counts.add(outcome.err().unwrap_or("instructions merged"));
            if outcome.is_err() {
                self.prefer(inst, earlier);
            }
        }
    }

    /// A dominating instruction that is identical to `inst`. If there is none, `inst` becomes available.
    fn earlier_twin(&mut self, inst: InstId) -> Option<InstId> {
        let editor = &self.rewriter.editor;
        let hash = identity::hash(&self.rewriter, inst)?;
        let is_twin =
            |&(known, other): &(u64, InstId)| known == hash && identity::is_identical(&self.rewriter, other, inst);
        let since_allocation =
            editor[inst].symbol().filter(|_| !self.reallocated.is_empty()).and_then(|it| self.reallocated.get_mut(&it));
        let is_stale = since_allocation.is_some_and(|latest| latest.replace(inst).is_none());
        match self.available.find_mut(hash, is_twin) {
            Some(&mut (_, other))
                if !is_stale
                    && editor.is_attached(other)
                    && self.dominators.dominates(editor.block_of(other), editor.block_of(inst)) =>
            {
                return Some(other);
            }
            Some(entry) => entry.1 = inst,
            None => drop(self.available.insert_unique(hash, (hash, inst), |&(hash, _)| hash)),
        }
        None
    }

    /// After a merge was declined, later twins have a better chance with the nearer instruction.
    fn prefer(&mut self, inst: InstId, earlier: InstId) {
        let editor = &self.rewriter.editor;
        if editor.block_of(inst) == editor.block_of(earlier)
            && let Some(hash) = identity::hash(&self.rewriter, inst)
            && let Some(entry) = self.available.find_mut(hash, |entry| entry.1 == earlier)
        {
            entry.1 = inst;
        }
    }

    fn merge(&mut self, inst: InstId, earlier: InstId) -> Result<(), Declined> {
        let rewriter = &mut self.rewriter;
        let (twin, op) = (&rewriter.editor[earlier], rewriter.editor[inst].op);
        let (Some(old), Some(new)) = (rewriter.editor.result(inst), rewriter.editor.result(earlier)) else {
            rewriter.editor.remove(inst);
            return Ok(());
        };
        let has_same_operands = twin.values().eq(rewriter.editor[inst].values());
        if let Some(base) = twin.operand(0).filter(|_| rewriter.is_ossa && op.operand_use(0) == Use::Interior) {
            let is_valid = match rewriter.ownership(base) {
                Some(Ownership::Guaranteed) if has_same_operands => rewriter.introducers(base).is_some(),
                Some(Ownership::Guaranteed) => rewriter.outlives_uses_of(self.cfg, base, old),
                _ => has_same_operands,
            };
            if !is_valid {
                return Err("declined: an address would outlive its borrow");
            }
        }
        if op == Opcode::OpenExistentialRef {
            self.archetypes.merge(rewriter, inst, earlier)?;
        }
        // A part of the same value lives as long as the other part does, and a trivial one needs nothing.
        let needs_no_types = op.info().produces == Produces::Trivial
            || has_same_operands
                && (op.operand_use(0) == Use::Project
                    || op == Opcode::Tuple && rewriter.editor[inst].operands.is_empty());
        if needs_no_types {
            rewriter.editor.replace(inst, new);
            return Ok(());
        }
        rewriter.replace_with_lifetime(self.cfg, inst, new)
    }
}
