//! Puts a variable that several blocks assign into SSA form.
//!
//! ```text
//! bb1: x = %a; br bb3                 bb1: br bb3(%a)
//! bb2: x = %b; br bb3         =>      bb2: br bb3(%b)
//! bb3: use x                          bb3(%x): use %x
//! ```
//!
//! A phi may be needed in the iterated dominance frontier of the assignments (Cytron et al., 1991). It is made only when
//! a read asks for it. A read finds its definition by a binary search, so the cost of a variable does not grow with the
//! code that it lives across.

use std::collections::BTreeMap;

use resil_analysis::{Dominators, Frontiers};
use resil_ir::{BlockId, Editor, InstId, Opcode, Ownership, Ty, Value};
use rustc_hash::FxHashMap;

/// The variables of one function. Its CFG must stay as it is until [`Ssa::finish`].
pub(crate) struct Ssa<'a> {
    dominators: &'a Dominators,
    frontiers: &'a Frontiers,
    phis: BTreeMap<BlockId, Vec<Value>>,
    /// What a block passes to a phi.
    incoming: FxHashMap<(BlockId, Value), Value>,
    replacements: BTreeMap<Value, Value>,
}

pub(crate) struct SsaVariable {
    ty: Ty,
    ownership: Ownership,
    /// What each block that assigns it leaves in it.
    assigned: FxHashMap<BlockId, Option<Value>>,
    /// The blocks where assignments meet, each with its phi once that is made.
    joins: BTreeMap<BlockId, Option<Value>>,
    /// From each position of the dominator tree's preorder on, the nearest dominator that is assigning or a join.
    nearest: Vec<(usize, Option<BlockId>)>,
}

/// The definition that reaches a point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reaching {
    Nothing,
    Value(Value),
    Join(BlockId),
}

impl SsaVariable {
    /// The value of a definition, unless it is a phi that no read has asked for.
    pub(crate) fn existing(&self, reaching: Reaching) -> Option<Value> {
        match reaching {
            Reaching::Nothing => None,
            Reaching::Value(value) => Some(value),
            Reaching::Join(block) => self.joins[&block],
        }
    }

    /// The joins at which the variable is dead.
    pub(crate) fn dead_joins(&self) -> impl Iterator<Item = BlockId> + '_ {
        self.joins.iter().filter(|(_, phi)| phi.is_none()).map(|(&block, _)| block)
    }
}

impl<'a> Ssa<'a> {
    pub(crate) fn new(dominators: &'a Dominators, frontiers: &'a Frontiers) -> Self {
        let (phis, incoming, replacements) = Default::default();
        Ssa { dominators, frontiers, phis, incoming, replacements }
    }

    /// `assigned` has what each assigning block leaves in the variable, which may be nothing.
    pub(crate) fn variable(
        &self,
        ty: Ty,
        ownership: Ownership,
        assigned: FxHashMap<BlockId, Option<Value>>,
        may_be_live: impl Fn(BlockId) -> bool,
    ) -> SsaVariable {
        let joins = self.frontiers.iterated_within(assigned.keys().copied(), may_be_live);
        let nearest = self.nearest_dominators(assigned.keys().chain(&joins).copied());
        SsaVariable { ty, ownership, assigned, joins: joins.into_iter().map(|block| (block, None)).collect(), nearest }
    }

    /// Cuts the preorder into runs, each with its start and the nearest of `blocks` that dominates all of it.
    fn nearest_dominators(&self, blocks: impl Iterator<Item = BlockId>) -> Vec<(usize, Option<BlockId>)> {
        let mut subtrees: Vec<_> = blocks.filter_map(|block| Some((self.dominators.subtree(block)?, block))).collect();
        subtrees.sort_unstable_by_key(|(subtree, _)| subtree.start);
        subtrees.dedup();
        let mut runs = vec![(0, None)];
        // The subtrees around the current position, each with its end. The innermost is last.
        let mut open: Vec<(usize, BlockId)> = Vec::new();
        let mut subtrees = subtrees.into_iter().peekable();
        loop {
            let is_nested = |start: usize| open.last().is_none_or(|&(end, _)| start < end);
            if let Some((subtree, block)) = subtrees.next_if(|(subtree, _)| is_nested(subtree.start)) {
                open.push((subtree.end, block));
                runs.push((subtree.start, Some(block)));
            } else if let Some((end, _)) = open.pop() {
                runs.push((end, open.last().map(|&(_, outer)| outer)));
            } else {
                return runs;
            }
        }
    }

    pub(crate) fn at_end(&self, variable: &SsaVariable, block: BlockId) -> Reaching {
        let Some(subtree) = self.dominators.subtree(block) else { return Reaching::Nothing };
        let run = variable.nearest.partition_point(|&(start, _)| start <= subtree.start) - 1;
        let (_, Some(defining)) = variable.nearest[run] else { return Reaching::Nothing };
        match variable.assigned.get(&defining) {
            Some(&Some(value)) => Reaching::Value(value),
            Some(None) => Reaching::Nothing,
            None => Reaching::Join(defining),
        }
    }

    pub(crate) fn at_start(&self, variable: &SsaVariable, block: BlockId) -> Reaching {
        if variable.joins.contains_key(&block) {
            return Reaching::Join(block);
        }
        match self.dominators.immediate_dominator(block) {
            Some(dominator) => self.at_end(variable, dominator),
            None => Reaching::Nothing,
        }
    }

    /// The value of a definition, with all the phis that this takes.
    pub(crate) fn read(&mut self, editor: &mut Editor<'_>, variable: &mut SsaVariable, reaching: Reaching) -> Value {
        let mut unfilled = Vec::new();
        let value = self.value_of(editor, variable, reaching, &mut unfilled);
        while let Some((join, phi)) = unfilled.pop() {
            for predecessor in editor.predecessors(join).collect::<Vec<_>>() {
                let reaching = self.at_end(variable, predecessor);
                let passed = self.value_of(editor, variable, reaching, &mut unfilled);
                self.incoming.insert((predecessor, phi), passed);
            }
        }
        value
    }

    /// A new phi is added to `unfilled`, since its incoming values have yet to be read.
    fn value_of(
        &mut self,
        editor: &mut Editor<'_>,
        variable: &mut SsaVariable,
        reaching: Reaching,
        unfilled: &mut Vec<(BlockId, Value)>,
    ) -> Value {
        if let Some(value) = variable.existing(reaching) {
            return value;
        }
        let Reaching::Join(block) = reaching else { return editor.undef(variable.ty) };
        let phi = editor.new_phi(block, variable.ty, variable.ownership.attrs());
        variable.joins.insert(block, Some(phi));
        self.phis.entry(block).or_default().push(phi);
        unfilled.push((block, phi));
        phi
    }

    /// Until the end, `old` may still be assigned to variables and be given new uses.
    pub(crate) fn replace_at_finish(&mut self, old: Value, new: Value) {
        self.replacements.insert(old, new);
    }

    /// Gives the blocks their phis, and the jumps their arguments.
    pub(crate) fn finish(mut self, editor: &mut Editor<'_>) {
        let sources = self.split_edges_to_phis(editor);
        for (&block, phis) in &self.phis {
            editor.add_phis(block, phis, |editor, edge| {
                let predecessor = editor.block_of(edge.terminator);
                let source = sources.get(&predecessor).copied().unwrap_or(predecessor);
                phis.iter().map(|&phi| self.incoming[&(source, phi)]).collect()
            });
        }
        self.apply_replacements(editor);
    }

    /// Each chain of replacements is followed once, so that no use is moved twice.
    fn apply_replacements(&mut self, editor: &mut Editor<'_>) {
        let mut finished: FxHashMap<Value, Value> = FxHashMap::default();
        while let Some((first, mut last)) = self.replacements.pop_first() {
            let mut chain = vec![first];
            while let Some(next) = self.replacements.remove(&last) {
                chain.push(last);
                last = next;
            }
            let last = finished.get(&last).copied().unwrap_or(last);
            for old in chain {
                editor.replace_uses(old, last);
                finished.insert(old, last);
            }
        }
    }

    /// Makes each edge to a new phi a `br`. Returns the source of the edge that each new block is on.
    fn split_edges_to_phis(&self, editor: &mut Editor<'_>) -> FxHashMap<BlockId, BlockId> {
        let mut to_split: BTreeMap<InstId, Vec<usize>> = BTreeMap::new();
        for edge in self.phis.keys().flat_map(|&block| editor.incoming_edges(block)) {
            if editor[edge.terminator].op != Opcode::Br {
                to_split.entry(edge.terminator).or_default().push(edge.index);
            }
        }
        let mut sources = FxHashMap::default();
        for (terminator, indices) in to_split {
            let source = editor.block_of(terminator);
            sources.extend(editor.split_edges(terminator, &indices).into_iter().map(|middle| (middle, source)));
        }
        sources
    }
}
