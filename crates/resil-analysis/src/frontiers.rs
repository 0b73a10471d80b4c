//! Dominance frontiers: where what a block dominates ends.
//!
//! Written out, the frontiers of nested loops have quadratic size. So only the edges are kept, in the order in which the
//! dominator tree lists their sources. An edge puts its target in the frontier of each dominator of its source that is
//! at least as deep as the target (Sreedhar and Gao, "A Linear Time Algorithm for Placing φ-Nodes", 1995). A tree of
//! minima finds those edges in logarithmic time each.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use resil_ir::BlockId;
use rustc_hash::FxHashSet;

use crate::{Cfg, Dominators};

/// An unreachable block has an empty frontier, and is in none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frontiers {
    subtrees: Vec<Subtree>,
    targets: Vec<BlockId>,
    /// A binary heap whose leaves are the edges, each with the least depth of a block in whose frontier it counts.
    least_depths: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Subtree {
    depth: usize,
    edges: Range<usize>,
}

impl Frontiers {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Frontiers {
        let mut subtrees = vec![Subtree::default(); cfg.block_count()];
        for &block in dominators.preorder() {
            let parent = dominators.immediate_dominator(block);
            subtrees[block.index()].depth = parent.map_or(0, |parent| subtrees[parent.index()].depth + 1);
        }
        let (mut targets, mut leaves) = (Vec::new(), Vec::new());
        let mut latest_source: Vec<Option<BlockId>> = vec![None; cfg.block_count()];
        let mut ancestors: Vec<BlockId> = Vec::new();
        for &block in dominators.preorder() {
            for finished in ancestors.drain(subtrees[block.index()].depth..) {
                subtrees[finished.index()].edges.end = targets.len();
            }
            ancestors.push(block);
            subtrees[block.index()].edges.start = targets.len();
            for &target in cfg.successors(block) {
                // A block that dominates the source of an earlier edge to this target has it from that edge.
                let served = match latest_source[target.index()].replace(block) {
                    Some(earlier) => ancestors.partition_point(|&ancestor| dominators.dominates(ancestor, earlier)),
                    None => 0,
                };
                let least_depth = served.max(subtrees[target.index()].depth);
                if least_depth < ancestors.len() {
                    targets.push(target);
                    leaves.push(least_depth);
                }
            }
        }
        for finished in ancestors {
            subtrees[finished.index()].edges.end = targets.len();
        }
        let mut least_depths = [vec![usize::MAX; leaves.len()], leaves].concat();
        for node in (1..targets.len()).rev() {
            least_depths[node] = least_depths[2 * node].min(least_depths[2 * node + 1]);
        }
        Frontiers { subtrees, targets, least_depths }
    }

    /// The blocks that `block` does not strictly dominate, though it dominates a predecessor. Sorted by id.
    pub fn of(&self, block: BlockId) -> Vec<BlockId> {
        let Subtree { depth, edges } = self.subtrees[block.index()].clone();
        let mut frontier = Vec::new();
        self.search(edges, depth, |edge| frontier.push(self.targets[edge]));
        frontier.sort_unstable();
        frontier
    }

    /// The frontier of `block`, but for some of what has been taken before. Taking all frontiers is about linear.
    pub fn take(&mut self, block: BlockId) -> Vec<BlockId> {
        let Subtree { depth, edges } = self.subtrees[block.index()].clone();
        let mut taken = Vec::new();
        self.search(edges, depth, |edge| taken.push(edge));
        for &edge in &taken {
            let mut node = self.targets.len() + edge;
            self.least_depths[node] = usize::MAX;
            while node > 1 {
                node /= 2;
                self.least_depths[node] = self.least_depths[2 * node].min(self.least_depths[2 * node + 1]);
            }
        }
        taken.into_iter().map(|edge| self.targets[edge]).collect()
    }

    /// The iterated frontier: where a variable that `blocks` assign needs a phi. Sorted by id.
    pub fn iterated(&self, blocks: impl IntoIterator<Item = BlockId>) -> Vec<BlockId> {
        self.iterated_within(blocks, |_| true)
    }

    /// The same for a variable that is dead wherever `may_be_live` is false.
    pub fn iterated_within(
        &self,
        blocks: impl IntoIterator<Item = BlockId>,
        may_be_live: impl Fn(BlockId) -> bool,
    ) -> Vec<BlockId> {
        let with_depth = |block: BlockId| (self.subtrees[block.index()].depth, block);
        let mut deepest_first: BinaryHeap<(usize, BlockId)> = blocks.into_iter().map(with_depth).collect();
        let mut frontier = FxHashSet::default();
        // The ranges of edges that have been searched, for a greater depth, and so have nothing more to give.
        let mut searched: BTreeMap<usize, usize> = BTreeMap::new();
        let mut found = Vec::new();
        while let Some((depth, block)) = deepest_first.pop() {
            let edges = self.subtrees[block.index()].edges.clone();
            if edges.is_empty() {
                continue;
            }
            let mut gap_start = edges.start;
            while let Some((&start, &end)) = searched.range(edges.clone()).next() {
                searched.remove(&start);
                self.search(gap_start..start, depth, |edge| found.push(self.targets[edge]));
                gap_start = end;
            }
            self.search(gap_start..edges.end, depth, |edge| found.push(self.targets[edge]));
            searched.insert(edges.start, edges.end);
            for join in found.drain(..) {
                if may_be_live(join) && frontier.insert(join) {
                    deepest_first.push(with_depth(join));
                }
            }
        }
        let mut frontier: Vec<BlockId> = frontier.into_iter().collect();
        frontier.sort_unstable();
        frontier
    }

    /// Visits those of `edges` that count for a block at `depth`.
    fn search(&self, edges: Range<usize>, depth: usize, mut visit: impl FnMut(usize)) {
        let first_leaf = self.targets.len();
        let mut nodes = smallvec::SmallVec::<[usize; 32]>::new();
        let (mut left, mut right) = (edges.start + first_leaf, edges.end + first_leaf);
        while left < right {
            if left % 2 == 1 {
                nodes.push(left);
            }
            if right % 2 == 1 {
                nodes.push(right - 1);
            }
            (left, right) = (left.div_ceil(2), right / 2);
        }
        while let Some(node) = nodes.pop() {
            if self.least_depths[node] > depth {
                continue;
            }
            match node.checked_sub(first_leaf) {
                Some(edge) => visit(edge),
                None => nodes.extend([2 * node, 2 * node + 1]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::random_graphs::random_graphs;

    fn naive_frontier(cfg: &Cfg, tree: &Dominators, block: BlockId) -> Vec<BlockId> {
        let dominates = |other| tree.is_reachable(other) && tree.dominates(block, other);
        let is_in_frontier = |&join: &BlockId| {
            cfg.predecessors(join).iter().any(|&before| dominates(before)) && (join == block || !dominates(join))
        };
        cfg.blocks().filter(is_in_frontier).collect()
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(2);
        for cfg in random_graphs() {
            let tree = Dominators::new(&cfg);
            let frontiers = Frontiers::new(&cfg, &tree);
            for block in cfg.blocks() {
                assert_eq!(frontiers.of(block), naive_frontier(&cfg, &tree, block), "{block:?} {cfg:?}");
            }
            let start: Vec<BlockId> = cfg.blocks().filter(|_| random.usize(..4) == 0).collect();
            let mut remaining = frontiers.clone();
            let taken: BTreeSet<BlockId> = start.iter().flat_map(|&block| remaining.take(block)).collect();
            assert_eq!(taken, start.iter().flat_map(|&block| frontiers.of(block)).collect(), "{start:?} {cfg:?}");
            assert!(start.iter().all(|&block| remaining.take(block).is_empty()));
            let mut closure = BTreeSet::new();
            for _ in cfg.blocks() {
                closure = start.iter().chain(&closure).flat_map(|&block| naive_frontier(&cfg, &tree, block)).collect();
            }
            assert_eq!(frontiers.iterated(start.clone()), Vec::from_iter(closure), "{start:?} {cfg:?}");
        }
    }

    #[test]
    fn a_deep_nest_of_loops_needs_no_quadratic_space() {
        let (block, depth) = (BlockId::from_index, 50_000);
        let forward = (0..=2 * depth).map(|index| (block(index), block(index + 1)));
        let back = (1..=depth).map(|index| (block(2 * depth + 1 - index), block(index)));
        let cfg = Cfg::from_edges(2 * depth + 2, block(0), forward.chain(back));
        assert_eq!(Frontiers::new(&cfg, &Dominators::new(&cfg)).iterated([block(depth)]).len(), depth);
    }
}
