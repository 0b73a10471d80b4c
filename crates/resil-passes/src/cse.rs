//! Common subexpression elimination: one walk down the dominator tree.
//!
//! ```text
//! %1 = struct_extract %0, #Point.x      %1 = struct_extract %0, #Point.x
//! %2 = struct_extract %0, #Point.x  =>  %3 = tuple (%1, %1)
//! %3 = tuple (%1, %2)
//! ```
//!
//! An instruction goes if it is dead, simplifies to another value, or repeats one that dominates it and that would
//! give the same result again.

mod archetypes;
mod balance;
mod dead;
mod existential_calls;
mod identity;
mod lazy_getters;
mod simplify;

use std::cell::OnceCell;

use hashbrown::HashTable;
use resil_analysis::{Cfg, Dominators};
use resil_ir::opcode::{Produces, Use};
use resil_ir::{InstId, Member, Opcode, Ownership, Symbol, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::archetypes::ArchetypeUsers;
use self::identity::Repeat;
use crate::lifetime::Lifetimes;
use crate::local::is_kept_unoptimized;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "cse",
    activity: "cse",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| run(context, CseLevel::Plain),
};

pub(crate) static HIGH_LEVEL_PASS: PassInfo = PassInfo {
    flag: "high-level-cse",
    activity: "high_level_cse",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| run(context, CseLevel::High),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum CseLevel {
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
    lifetimes: Lifetimes<'r>,
    archetypes: ArchetypeUsers,
    /// For each block, the case of a `switch_enum` that leads to it.
    cases: OnceCell<Vec<Option<Member>>>,
    parameters: OnceCell<FxHashMap<Ty, Value>>,
    /// An entry whose block does not dominate the current one is out of scope for the rest of the walk.
    available: HashTable<(u64, InstId)>,
    /// The globals that have had no `global_addr` since their `alloc_global`, which may move them.
    reallocated: FxHashSet<Symbol>,
    repeated_getters: Vec<InstId>,
}

fn run(context: &mut PassContext<'_, '_>, level: CseLevel) {
    if is_kept_unoptimized(&context.function.header) {
        return context.count("declined: the function is `[Onone]`");
    }
    let (body, dominators) = (context.body, context.flow.dominators());
    let types = context.types;
    let mut cse = Cse {
        rewriter: Rewriter::new(context.function.header, context.editor(), types),
        cfg: context.flow.cfg(),
        dominators,
        program: context.program,
        level,
        lifetimes: Lifetimes::new(context.flow.cfg(), body.inst_count()),
        archetypes: ArchetypeUsers::new(body),
        cases: OnceCell::new(),
        parameters: OnceCell::new(),
        available: HashTable::with_capacity(body.inst_count() / 2),
        reallocated: FxHashSet::default(),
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
    cse.lifetimes.finish(&mut cse.rewriter);
    cse.reuse_openings();
    cse.inline_repeated_getters();
    context.commit(cse.rewriter.finish());
}

impl Cse<'_, '_> {
    fn visit(&mut self, inst: InstId) {
        if self.remove_if_dead(inst) {
            return self.rewriter.counts.add("dead instructions removed");
        }
        if let Some(simpler) = self.simplified(inst) {
            let outcome = self.lifetimes.replace(&mut self.rewriter, inst, simpler);
            self.rewriter.counts.add(outcome.err().unwrap_or("instructions simplified"));
            if outcome.is_ok() {
                return;
            }
        }
        if self.rewriter.editor[inst].op == Opcode::AllocGlobal {
            self.reallocated.extend(self.rewriter.editor[inst].symbol());
        }
        if let Some(earlier) = self.available_expression(inst) {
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
    fn available_expression(&mut self, inst: InstId) -> Option<InstId> {
        let hash = identity::hash(&self.rewriter, inst)?;
        let is_stale = self.take_reallocation(inst);
        let editor = &self.rewriter.editor;
        let is_identical =
            |&(known, other): &(u64, InstId)| known == hash && identity::is_identical(&self.rewriter, other, inst);
        match self.available.find_mut(hash, is_identical) {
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

    /// Whether `inst` is the first to name its global since an `alloc_global`.
    fn take_reallocation(&mut self, inst: InstId) -> bool {
        if self.reallocated.is_empty() {
            return false;
        }
        match self.rewriter.editor[inst].symbol() {
            Some(global) => self.reallocated.remove(&global),
            None => false,
        }
    }

    /// After a merge was declined, later repeats have a better chance with the nearer instruction.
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
        let (survivor, op) = (&rewriter.editor[earlier], rewriter.editor[inst].op);
        let (Some(old), Some(new)) = (rewriter.editor.result(inst), rewriter.editor.result(earlier)) else {
            rewriter.editor.remove(inst);
            return Ok(());
        };
        let has_same_operands = survivor.values().eq(rewriter.editor[inst].values());
        if let Some(base) = survivor.operand(0).filter(|_| rewriter.is_ossa && op.operand_use(0) == Use::Interior) {
            let is_valid = match rewriter.ownership(base) {
                Some(Ownership::Guaranteed) if has_same_operands => {
                    self.lifetimes.introducers(rewriter, base).is_some()
                }
                Some(Ownership::Guaranteed) => self.lifetimes.outlives_uses_of(rewriter, base, old),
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
        self.lifetimes.replace(rewriter, inst, new)
    }
}
