//! Jump threading: a predecessor that decides a block's branch gets its own copy of the block, without the branch.
//!
//! ```text
//! bb1:                                                   bb1:
//!   br bb3(%some)                                          dealloc_stack %s
//! bb2:                                                     br bb4(%payload)
//!   br bb3(%unknown)                               =>    bb2:
//! bb3(%e : $Optional<Int>):                                dealloc_stack %s
//!   dealloc_stack %s                                       switch_enum %unknown, ...
//!   switch_enum %e, case #some: bb4, ...
//! ```
//!
//! Each value of the block then has several definitions, and phis join them. So the block must not leave an address, a
//! borrow or a token to later ones. A loop's header is not copied, which would give the loop a second entry.

use std::collections::BTreeMap;

use resil_analysis::{Cfg, Dominators, Frontiers};
use resil_ir::opcode::Derivation;
use resil_ir::ty::Contents;
use resil_ir::{BlockId, Edge, Inst, InstId, Opcode, Ownership, Place, Traits, Ty, Value, ValueDef};
use rustc_hash::FxHashMap;

use super::Simplifier;
use super::arguments::is_constant;
use super::branches::{Choices, Known};
use crate::Declined;
use crate::ssa::Ssa;

const MAX_INSTS: usize = 24;
/// How many blocks that only jump on may lie before the branch.
const MAX_JUMPS: usize = 3;

/// Each value that has been copied, with the blocks that define its copies.
type Copies = BTreeMap<Value, Vec<(BlockId, Value)>>;

impl Simplifier<'_, '_, '_> {
    pub(super) fn thread_jumps(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let mut is_join = vec![false; cfg.block_count()];
        for &block in dominators.preorder() {
            let predecessors = cfg.predecessors(block);
            let is_header = predecessors.iter().any(|&before| dominators.dominates(block, before));
            is_join[block.index()] = predecessors.len() > 1 && !is_header;
        }
        // All are chosen first, since until the end the uses of a copied value still name the original.
        let candidates = dominators.preorder().iter().filter(|block| is_join[block.index()]);
        let decided: Vec<_> =
            candidates.filter_map(|&block| Some((block, self.deciding_edges(block, &is_join)?))).collect();
        let mut copies = Copies::new();
        for (block, edges) in decided {
            match self.check_copyable(block, edges.len()) {
                Ok(()) => self.thread(block, &edges, &mut copies),
                Err(reason) => self.rewriter.counts.add(reason),
            }
        }
        self.join_copies(copies);
    }

    /// The jumps to `block` that decide its branch, or one that it soon jumps on to.
    fn deciding_edges(&self, block: BlockId, is_join: &[bool]) -> Option<Vec<(Edge, Known)>> {
        let editor = &self.rewriter.editor;
        let is_small = |block: BlockId| {
            (1..=MAX_INSTS).contains(&editor[block].args.len()) && editor.block_insts(block).nth(MAX_INSTS).is_none()
        };
        if !is_small(block) {
            return None;
        }
        // Each phi on the way to the branch, with what it is passed.
        let mut bindings = Vec::new();
        let mut last = &editor[editor.last_inst(block)?];
        for _ in 0..MAX_JUMPS {
            let Some(onward) = last.as_branch().map(|branch| branch.edge()) else { break };
            if !is_join[onward.block.index()] || !is_small(onward.block) {
                return None;
            }
            bindings.extend(editor[onward.block].args.iter().copied().zip(onward.arguments.iter()));
            last = &editor[editor.last_inst(onward.block)?];
        }
        let shared = bindings.len();
        let mut edges = Vec::new();
        for edge in editor.incoming_edges(block).filter(|edge| editor[edge.terminator].op == Opcode::Br) {
            bindings.truncate(shared);
            bindings.extend(editor[block].args.iter().copied().zip(editor[edge.terminator].values()));
            edges.extend(Known::of(&self.rewriter.supposing(&bindings), last).map(|known| (edge, known)));
        }
        (!edges.is_empty()).then_some(edges)
    }

    /// Charges `times` copies of the block to the budget, if it can be copied at all.
    fn check_copyable(&mut self, block: BlockId, times: usize) -> Result<(), Declined> {
        const LEAVES: Declined = "declined: a block to thread leaves a value that no phi can hold";
        let (rewriter, editor) = (&*self.rewriter, &self.rewriter.editor);
        let fits_phi = |value: Value| {
            rewriter.ty(value).is_some_and(|ty| !ty.is_address() && ty != Ty::builtin("SILToken"))
                && matches!(rewriter.ownership(value), Some(Ownership::None | Ownership::Owned))
        };
        let mut size = 0;
        for id in editor.block_insts(block) {
            let inst = &editor[id];
            if !can_be_copied(inst) {
                return Err("declined: a block to thread cannot be copied");
            }
            // A builtin with effects may begin something, as `stackAlloc` does, whose end must name it.
            let begins_scope = inst.allocates_stack()
                || inst.is_stack_closure()
                || inst.op == Opcode::BuiltinCall && !rewriter.only_computes(inst);
            for result in editor.results(id).filter(|&result| self.is_used_outside(block, result)) {
                if !fits_phi(result) || begins_scope {
                    return Err(LEAVES);
                }
            }
            if inst.op == Opcode::SwitchEnum {
                let mut results = inst.targets().flat_map(|target| &editor[target.block].args);
                let is_sole_edge =
                    |to: BlockId| editor[to].args.is_empty() || editor.single_incoming_edge(to).is_some();
                if !rewriter.can_take_apart(inst)
                    || !results.all(|&result| fits_phi(result))
                    || !inst.targets().all(|target| is_sole_edge(target.block))
                {
                    return Err(LEAVES);
                }
            }
            size += 1;
        }
        let is_plain = |&phi: &Value| fits_phi(phi) || !rewriter.is_ossa && !self.is_used_outside(block, phi);
        if !editor[block].args.iter().all(is_plain) {
            return Err(LEAVES);
        }
        if self.copy_budget.is_spent() {
            return Err("declined: the code would grow too much");
        }
        self.copy_budget.spend(size * times);
        Ok(())
    }

    fn is_used_outside(&self, block: BlockId, value: Value) -> bool {
        let editor = &self.rewriter.editor;
        editor.uses(value).any(|(user, _)| editor.block_of(user) != block)
    }

    /// Gives each of `edges` its own copy of `block`, which ends in a jump.
    fn thread(&mut self, block: BlockId, edges: &[(Edge, Known)], copies: &mut Copies) {
        let Some(terminator) = self.rewriter.editor.last_inst(block) else { return };
        let is_jump = self.rewriter.editor[terminator].op == Opcode::Br;
        // Each edge, with the index of the edge by which its copy leaves.
        let edges: Vec<(Edge, Known, usize)> = if is_jump {
            edges.iter().map(|&(edge, known)| (edge, known, 0)).collect()
        } else {
            let Some(choices) = Choices::of(self.rewriter, &self.rewriter.editor[terminator]) else { return };
            edges.iter().filter_map(|&(edge, known)| Some((edge, known, choices.edge(known)?))).collect()
        };
        self.hoist_constants(block);

        // Each way out ends in a `br` of its own, whose target the copies can jump to as well.
        let mut exits: Vec<usize> = edges.iter().map(|&(_, _, exit)| exit).collect();
        exits.sort_unstable();
        exits.dedup();
        let editor = &mut self.rewriter.editor;
        let landings = if is_jump { vec![block] } else { editor.split_edges(terminator, &exits) };
        let subject = editor[terminator].operand(0);
        for (edge, known, exit) in edges {
            let landing = landings[exits.partition_point(|&other| other < exit)];
            let Some(onward) = self.rewriter.editor.last_inst(landing) else { continue };
            let (copy, mut values) = self.copy_block(block, edge);
            let editor = &mut self.rewriter.editor;
            let jump = with_operands_mapped(&editor[onward], &values);
            let jump = editor.insert(Place::End(copy), jump);
            self.rewriter.take_position(jump, terminator);
            if !is_jump
                && let Known::Case(case) = known
                && let Some(subject) = subject
            {
                let subject = *values.get(&subject).unwrap_or(&subject);
                let argument = self.rewriter.editor[landing].args.first().copied();
                let payload = self.rewriter.switch_result(Place::Before(jump), subject, case, argument);
                values.extend(argument.zip(payload));
            }
            for (original, value) in values {
                copies.entry(original).or_default().push((copy, value));
            }
            self.note("jumps threaded");
        }
    }

    /// A phi would hide a literal or a function from its later users.
    fn hoist_constants(&mut self, block: BlockId) {
        let editor = &self.rewriter.editor;
        let is_hoisted = |&inst: &InstId| {
            is_constant(&editor[inst])
                && !editor[inst].types().any(|ty| ty.contains(Contents::LOCAL_ARCHETYPE))
                && editor.results(inst).all(|result| {
                    self.is_used_outside(block, result) && self.rewriter.ownership(result) == Some(Ownership::None)
                })
        };
        let constants: Vec<InstId> = editor.block_insts(block).filter(is_hoisted).collect();
        let Some(entry_terminator) = editor.last_inst(editor.entry()) else { return };
        for constant in constants {
            self.rewriter.editor.move_inst(constant, Place::Before(entry_terminator));
        }
    }

    /// Makes `edge` lead to a copy of `block` that has no terminator. Gives that, and the copy of each value.
    fn copy_block(&mut self, block: BlockId, edge: Edge) -> (BlockId, FxHashMap<Value, Value>) {
        let editor = &mut self.rewriter.editor;
        let copy = editor.insert_block_after(editor.block_of(edge.terminator));
        let mut values = FxHashMap::default();
        for argument in editor[block].args.clone() {
            if let ValueDef::Argument { ty, attrs, .. } = editor[argument] {
                values.insert(argument, editor.add_argument(copy, ty, attrs));
            }
        }
        let passed: Vec<Value> = editor[edge.terminator].values().collect();
        editor.redirect_edge(edge, copy, &passed);
        let originals: Vec<InstId> =
            editor.block_insts(block).filter(|&it| !editor[it].is(Traits::TERMINATOR)).collect();
        for original in originals {
            let editor = &mut self.rewriter.editor;
            let inst = with_operands_mapped(&editor[original], &values);
            let new = editor.insert_with_results(Place::End(copy), inst, editor.results(original).len());
            values.extend(editor.results(original).zip(editor.results(new)));
            self.rewriter.take_position(new, original);
        }
        (copy, values)
    }

    /// Gives each use of a copied value the definition that reaches it.
    fn join_copies(&mut self, copies: Copies) {
        if copies.is_empty() {
            return;
        }
        let cfg = Cfg::new(&self.rewriter.editor);
        let dominators = Dominators::new(&cfg);
        let frontiers = Frontiers::new(&cfg, &dominators);
        let mut ssa = Ssa::new(&dominators, &frontiers);
        for (original, definitions) in copies {
            let rewriter = &mut *self.rewriter;
            let (Some(home), Some(ty), Some(ownership)) =
                (rewriter.editor.defining_block(original), rewriter.ty(original), rewriter.ownership(original))
            else {
                continue;
            };
            let editor = &mut rewriter.editor;
            let uses: Vec<_> = editor.uses(original).filter(|&(user, _)| editor.block_of(user) != home).collect();
            if uses.is_empty() {
                continue;
            }
            let definitions = definitions.into_iter().chain([(home, original)]);
            let assigned: FxHashMap<_, _> = definitions.map(|(block, value)| (block, Some(value))).collect();
            // The value is dead outside what the nearest common dominator of its definitions dominates.
            let scope = common_dominator(&dominators, assigned.keys().copied());
            let is_in_scope = |join| scope.is_none_or(|scope| join != scope && dominators.dominates(scope, join));
            let mut variable = ssa.variable(ty, ownership, assigned, is_in_scope);
            for (user, index) in uses {
                let reaching = ssa.at_start(&variable, editor.block_of(user));
                let value = ssa.read(editor, &mut variable, reaching);
                editor.set_operand(user, index, value);
            }
        }
        ssa.finish(&mut self.rewriter.editor);
    }
}

fn with_operands_mapped(inst: &Inst, values: &FxHashMap<Value, Value>) -> Inst {
    let mut inst = inst.clone();
    for operand in &mut inst.operands {
        operand.value = *values.get(&operand.value).unwrap_or(&operand.value);
    }
    inst
}

/// The nearest block that dominates all the reachable ones. `None` if that is far above the first.
fn common_dominator(dominators: &Dominators, blocks: impl Iterator<Item = BlockId>) -> Option<BlockId> {
    let mut reachable = blocks.filter(|&block| dominators.is_reachable(block));
    let mut ancestors = std::iter::successors(reachable.next(), |&it| dominators.immediate_dominator(it)).take(64);
    let mut common = ancestors.next()?;
    for block in reachable {
        while !dominators.dominates(common, block) {
            common = ancestors.next()?;
        }
    }
    Some(common)
}

fn can_be_copied(inst: &Inst) -> bool {
    use Opcode::*;
    let is_checked_later = inst.is(Traits::RAW_ONLY)
        || inst.op.info().derivation == Derivation::Marker && inst.is(Traits::PINNED) && inst.op != BeginAccess;
    !is_checked_later
        && !inst.is(Traits::OPENS)
        && !matches!(
            inst.op,
            Unknown | BeginApply | GetAsyncContinuation | GetAsyncContinuationAddr | AllocPackMetadata
        )
        && !inst.as_builtin().is_some_and(|call| call.builtin().op().starts_async_let())
}
