//! The control-flow graph: blocks and edges, and nothing that an edit inside a block could change.

use resil_ir::{BlockId, Body, Traits};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cfg {
    entry: BlockId,
    nodes: SmallVec<[Node; 1]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Node {
    successors: SmallVec<[BlockId; 4]>,
    predecessors: SmallVec<[BlockId; 4]>,
    exits: bool,
}

impl Cfg {
    pub fn new(body: &Body) -> Cfg {
        let edges = body.blocks().flat_map(|from| body.successors(from).map(move |to| (from, to)));
        let mut cfg = Cfg::from_edges(body.block_count(), body.entry(), edges);
        for block in body.blocks() {
            cfg.nodes[block.index()].exits = body.last_inst(block).is_some_and(|last| body[last].is(Traits::EXITS));
        }
        cfg
    }

    pub fn from_edges(count: usize, entry: BlockId, edges: impl Iterator<Item = (BlockId, BlockId)>) -> Cfg {
        let mut nodes: SmallVec<[Node; 1]> = (0..count).map(|_| Node::default()).collect();
        for (from, to) in edges {
            nodes[from.index()].successors.push(to);
            nodes[to.index()].predecessors.push(from);
        }
        Cfg { entry, nodes }
    }

    pub fn entry(&self) -> BlockId {
        self.entry
    }

    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.block_count()).map(BlockId::from_index)
    }

    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block.index()].successors
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block.index()].predecessors
    }

    /// The reachable blocks, each before its successors except along a loop's back edge.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen: SmallVec<[bool; 64]> = smallvec![false; self.block_count()];
        seen[self.entry.index()] = true;
        let mut stack: SmallVec<[_; 16]> = smallvec![(self.entry, self.successors(self.entry).iter().rev())];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|next| !seen[next.index()]) {
                Some(&next) => {
                    seen[next.index()] = true;
                    stack.push((next, self.successors(next).iter().rev()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block, whether no path leads from it to a return, throw or unwind. Values may leak there.
    pub fn dead_ends(&self) -> Vec<bool> {
        let mut is_dead_end: Vec<bool> = self.nodes.iter().map(|node| !node.exits).collect();
        let mut pending: Vec<BlockId> = self.blocks().filter(|block| !is_dead_end[block.index()]).collect();
        while let Some(block) = pending.pop() {
            for &before in self.predecessors(block) {
                if is_dead_end[before.index()] {
                    is_dead_end[before.index()] = false;
                    pending.push(before);
                }
            }
        }
        is_dead_end
    }
}
