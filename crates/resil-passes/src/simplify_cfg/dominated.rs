//! Folds a branch or a check on a value that a dominating one has decided.
//!
//! ```text
//!   cond_br %c, bb1, bb2                  cond_br %c, bb1, bb2
//! bb1:                            =>    bb1:
//!   cond_br %c, bb3, bb4                  br bb3
//! ```
//!
//! An edge decides a value for the blocks that its target dominates, if no other edge leads there. Removing edges leaves
//! every such dominance true.

use resil_analysis::Dominators;
use resil_ir::{BlockId, Inst, InstId, Opcode, Value};
use rustc_hash::FxHashMap;

use super::Simplifier;
use super::branches::Known;

const FALSE: Known = Known::Integer(0);
const TRUE: Known = Known::Integer(-1);

impl Simplifier<'_, '_, '_> {
    /// Says whether the CFG has changed.
    pub(super) fn fold_dominated_conditions(&mut self, dominators: &Dominators) -> bool {
        // What the only edge to a block says, until the walk gets there.
        let mut on_entry: FxHashMap<BlockId, (Value, Known)> = FxHashMap::default();
        // An entry whose block does not dominate the current one is out of scope for the rest of the walk.
        let mut decided: FxHashMap<Value, (BlockId, Known)> = FxHashMap::default();
        let mut has_folded = false;
        for &block in dominators.preorder() {
            if self.rewriter.editor.is_removed(block) {
                continue;
            }
            if let Some((value, known)) = on_entry.remove(&block) {
                decided.insert(value, (block, known));
            }
            let editor = &self.rewriter.editor;
            let is_test = |op| matches!(op, Opcode::CondFail | Opcode::CondBr | Opcode::SwitchEnum);
            let tests: Vec<InstId> = editor.block_insts(block).filter(|&inst| is_test(editor[inst].op)).collect();
            for test in tests {
                let inst = self.rewriter.editor[test].clone();
                let Some(subject) = inst.operand(0).filter(|_| self.rewriter.editor.is_attached(test)) else {
                    continue;
                };
                let subject = self.rewriter.evaluator().origin(subject);
                // Each use of `undef` may be another value.
                if self.rewriter.editor.defining_block(subject).is_none() {
                    continue;
                }
                let known = decided.get(&subject).filter(|&&(since, _)| dominators.dominates(since, block));
                match (inst.op, known.map(|&(_, known)| known)) {
                    (Opcode::CondFail, Some(FALSE)) => {
                        self.rewriter.editor.remove(test);
                        self.note("checks removed");
                    }
                    (Opcode::CondFail, Some(_)) => {}
                    (Opcode::CondFail, None) => {
                        decided.insert(subject, (block, FALSE));
                    }
                    (_, Some(known)) => has_folded |= self.take_known_edge(test, known),
                    (_, None) => {
                        let is_only_way = |block| self.rewriter.editor.single_incoming_edge(block).is_some();
                        let outcomes = outcomes(&inst).into_iter().filter(|&(block, _)| is_only_way(block));
                        on_entry.extend(outcomes.map(|(block, known)| (block, (subject, known))));
                    }
                }
            }
        }
        has_folded
    }
}

/// What a branch tells each of its successors.
fn outcomes(branch: &Inst) -> Vec<(BlockId, Known)> {
    match branch.as_switch_enum() {
        Some(switch) => switch.cases().map(|(case, block)| (block, Known::Case(case))).collect(),
        None => branch.targets().map(|target| target.block).zip([TRUE, FALSE]).collect(),
    }
}
