//! Simplifies control flow, in rounds of a few sweeps over the blocks.
//!
//! ```text
//!   %e = enum $Optional<Int>, #some, %x
//!   switch_enum %e, case #some: bb1, case #none: bb2     =>      use %x
//! bb1(%p : $Int):
//!   use %p
//! ```
//!
//! Each rewrite has its own file. All keep, for each path through the function, the effects on it and their order.
//! None makes a critical edge, or a phi of an address or of a guaranteed value.

mod arguments;
mod branches;
mod dominated;
mod selects;
mod threading;

use resil_analysis::{Cfg, Dominators};
use resil_ir::{BlockId, InstId, Opcode, Ownership, Traits};

use crate::fold::Overflow;
use crate::lifetime::Budget;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "simplify-cfg",
    activity: "simplify_cfg",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |inst| inst.first_target().is_some(), run),
};

/// A round takes linear time, and few functions need more than three.
const MAX_ROUNDS: usize = 10;

struct Simplifier<'s, 'r, 'd> {
    rewriter: &'s mut Rewriter<'r, 'd>,
    has_changed: bool,
    /// How many more instructions threading may copy.
    copy_budget: Budget,
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let copy_budget = Budget::new(200 + context.body.inst_count());
    let mut simplifier = Simplifier { rewriter, has_changed: false, copy_budget };
    for _ in 0..MAX_ROUNDS {
        simplifier.has_changed = false;
        simplifier.sweep();
        if simplifier.rewriter.editor.is_changed() {
            let cfg = Cfg::new(&simplifier.rewriter.editor);
            simplifier.use_dominators(&cfg, &Dominators::new(&cfg));
        } else {
            simplifier.use_dominators(context.flow.cfg(), context.flow.dominators());
        }
        // Last, since a switch tells its successors more than a selection does.
        if !simplifier.has_changed {
            simplifier.form_selections();
        }
        if !simplifier.has_changed {
            return;
        }
    }
    simplifier.remove_unreachable_blocks();
    simplifier.rewriter.counts.add("declined: the function needs more rounds");
}

impl Simplifier<'_, '_, '_> {
    /// Counts a change, which calls for another round.
    fn note(&mut self, event: &'static str) {
        self.rewriter.counts.add(event);
        self.has_changed = true;
    }

    /// Forward, so that what is known flows on and each instruction moves once. Then backward, so that empty branches
    /// collapse from the inside out.
    fn sweep(&mut self) {
        self.remove_unreachable_blocks();
        let order = Cfg::new(&self.rewriter.editor).reverse_postorder();
        for &block in &order {
            if !self.rewriter.editor.is_removed(block) {
                self.remove_redundant_arguments(block);
                self.fold_and_merge(block);
            }
        }
        self.remove_unreachable_blocks();
        for &block in order.iter().rev() {
            if !self.rewriter.editor.is_removed(block) {
                self.join_equal_successors(block);
                self.remove_dead_arguments(block);
                self.bypass_if_empty(block);
            }
        }
    }

    fn use_dominators(&mut self, cfg: &Cfg, dominators: &Dominators) {
        // Threading needs to know the loops as they are, so after a change it waits for the next round.
        if !self.fold_dominated_conditions(dominators) {
            self.thread_jumps(cfg, dominators);
        }
    }

    fn form_selections(&mut self) {
        for block in self.rewriter.editor.blocks().collect::<Vec<_>>() {
            self.select_instead_of_switch(block);
        }
    }

    fn fold_and_merge(&mut self, block: BlockId) {
        let mut next = self.rewriter.editor.first_inst(block);
        while let Some(inst) = next {
            if self.rewriter.editor[inst].is(Traits::TERMINATOR) {
                self.fold_terminator(inst);
                next = self.merge_successor(block, inst);
                continue;
            }
            // A `debug_value` may go with the instruction before it.
            let editor = &self.rewriter.editor;
            let mut following = std::iter::successors(editor.next_inst(inst), |&it| editor.next_inst(it));
            next = following.find(|&it| editor[it].op != Opcode::DebugValue);
            if self.rewriter.fold(inst, Overflow::Keep) {
                self.note("instructions folded");
            }
        }
    }

    /// Returns the first instruction that has joined the block.
    fn merge_successor(&mut self, block: BlockId, terminator: InstId) -> Option<InstId> {
        let rewriter = &mut *self.rewriter;
        if !rewriter.editor.is_attached(terminator) {
            return None;
        }
        let successor = rewriter.editor[terminator].as_branch()?.edge().block;
        rewriter.editor.single_incoming_edge(successor)?;
        if rewriter.editor[successor].args.iter().any(|&it| rewriter.ownership(it) == Some(Ownership::Unowned)) {
            return None;
        }
        let editor = &mut rewriter.editor;
        // A `borrowed ... from` goes with its phi.
        let first = editor.block_insts(successor).find(|&it| editor[it].op != Opcode::Borrowed)?;
        if !editor.merge_with_successor(block) {
            return None;
        }
        self.note("blocks merged");
        Some(first)
    }

    fn remove_unreachable_blocks(&mut self) {
        let before = self.rewriter.editor.blocks().len();
        self.rewriter.editor.remove_unreachable_blocks();
        let after = self.rewriter.editor.blocks().len();
        for _ in after..before {
            self.note("unreachable blocks removed");
        }
    }

    /// Removes those of `blocks` that have lost their last predecessor, and so on with their successors.
    fn remove_orphans(&mut self, mut blocks: Vec<BlockId>) {
        while let Some(block) = blocks.pop() {
            let editor = &mut self.rewriter.editor;
            if !editor.is_removed(block) && editor.incoming_edges(block).next().is_none() {
                blocks.extend(editor.successors(block));
                editor.remove_block(block);
                self.note("unreachable blocks removed");
            }
        }
    }
}
