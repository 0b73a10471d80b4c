//! The dominator tree, by the Semi-NCA algorithm (Georgiadis, "Linear-Time Algorithms for Dominators and Related
//! Problems", 2005), with explicit stacks.

use std::ops::Range;

use resil_ir::BlockId;
use smallvec::{SmallVec, smallvec};

use crate::Cfg;

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dominators {
    nodes: SmallVec<[Node; 1]>,
    preorder: SmallVec<[BlockId; 4]>,
}

/// A block's subtree is the range `first..first + size` of the tree's preorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    parent: Option<BlockId>,
    first: u32,
    size: u32,
}

/// A reachable block. The numbers are positions in the depth-first order.
#[derive(Clone, Copy)]
struct Vertex {
    block: BlockId,
    ancestor: u32,
    semi: u32,
    /// The least semidominator on the compressed path to `ancestor`.
    label: u32,
    dominator: u32,
}

type Vertices = SmallVec<[Vertex; 16]>;

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let vertices = immediate_dominators(cfg);
        let mut nodes: SmallVec<[Node; 1]> =
            smallvec![Node { parent: None, first: UNREACHED, size: 1 }; cfg.block_count()];
        for vertex in vertices[1..].iter().rev() {
            let parent = vertices[vertex.dominator as usize].block;
            nodes[vertex.block.index()].parent = Some(parent);
            nodes[parent.index()].size += nodes[vertex.block.index()].size;
        }
        // Children in reverse postorder, so that a walk sees a block's forward predecessors before the block.
        let mut next_free: SmallVec<[u32; 16]> = smallvec![1; cfg.block_count()];
        let mut preorder: SmallVec<[BlockId; 4]> = smallvec![cfg.entry(); vertices.len()];
        nodes[cfg.entry().index()].first = 0;
        // Most functions have one block, and are spared the search.
        let blocks = if vertices.len() > 1 { cfg.reverse_postorder() } else { Vec::new() };
        for block in blocks {
            let node = &mut nodes[block.index()];
            let Some(parent) = node.parent else { continue };
            node.first = next_free[parent.index()];
            next_free[parent.index()] += node.size;
            next_free[block.index()] = node.first + 1;
            preorder[node.first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// `None` for the entry and for an unreachable block.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block.index()].parent
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block.index()].first != UNREACHED
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let (above, below) = (self.nodes[dominator.index()], self.nodes[block.index()]);
        below.first == UNREACHED || below.first >= above.first && below.first - above.first < above.size
    }

    /// Where a reachable block and those that it dominates lie in the [preorder](Self::preorder).
    pub fn subtree(&self, block: BlockId) -> Option<Range<usize>> {
        let Node { first, size, .. } = self.nodes[block.index()];
        (first != UNREACHED).then(|| first as usize..(first + size) as usize)
    }

    /// The reachable blocks, each followed by those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }
}

fn immediate_dominators(cfg: &Cfg) -> Vertices {
    let mut numbers: SmallVec<[u32; 16]> = smallvec![UNREACHED; cfg.block_count()];
    let mut vertices = Vertices::new();
    let mut pending: SmallVec<[(BlockId, u32); 16]> = smallvec![(cfg.entry(), 0)];
    while let Some((block, parent)) = pending.pop() {
        if numbers[block.index()] == UNREACHED {
            let number = vertices.len() as u32;
            numbers[block.index()] = number;
            vertices.push(Vertex { block, ancestor: parent, semi: number, label: number, dominator: parent });
            pending.extend(cfg.successors(block).iter().map(|&next| (next, number)));
        }
    }
    for current in (1..vertices.len()).rev() {
        let predecessors = cfg.predecessors(vertices[current].block).iter().map(|before| numbers[before.index()]);
        let mut semi = vertices[current].dominator;
        for predecessor in predecessors.filter(|&number| number != UNREACHED) {
            semi = semi.min(least_label(&mut vertices, predecessor as usize, current as u32));
        }
        (vertices[current].semi, vertices[current].label) = (semi, semi);
    }
    find_common_ancestors(&mut vertices);
    vertices
}

/// Moves each dominator up from the depth-first parent until it is not below the semidominator. Skew-binary jump
/// pointers (Myers, "An Applicative Random-Access Stack", 1983) keep that logarithmic in a deep tree.
fn find_common_ancestors(vertices: &mut [Vertex]) {
    let mut depths: SmallVec<[u32; 16]> = smallvec![0; vertices.len()];
    let mut jumps: SmallVec<[u32; 16]> = smallvec![0; vertices.len()];
    for current in 1..vertices.len() {
        let Vertex { mut dominator, semi, .. } = vertices[current];
        while dominator > semi {
            let jump = jumps[dominator as usize];
            dominator = if jump > semi { jump } else { vertices[dominator as usize].dominator };
        }
        vertices[current].dominator = dominator;
        let (parent, jump) = (dominator as usize, jumps[dominator as usize] as usize);
        let is_even = depths[parent] - depths[jump] == depths[jump] - depths[jumps[jump] as usize];
        jumps[current] = if is_even { jumps[jump] } else { dominator };
        depths[current] = depths[parent] + 1;
    }
}

/// The least label on the path up from `start` through the vertices numbered above `current`, which it compresses.
fn least_label(vertices: &mut [Vertex], start: usize, current: u32) -> u32 {
    let mut path = SmallVec::<[usize; 16]>::new();
    let mut top = start;
    while top as u32 > current && vertices[top].ancestor > current {
        path.push(top);
        top = vertices[top].ancestor as usize;
    }
    for &below in path.iter().rev() {
        vertices[below].label = vertices[below].label.min(vertices[top].label);
        vertices[below].ancestor = vertices[top].ancestor;
        top = below;
    }
    vertices[start].label
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_graphs::{random_graphs, reached};

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        for cfg in random_graphs() {
            let tree = Dominators::new(&cfg);
            for above in cfg.blocks() {
                let reachable = reached(&cfg, cfg.entry(), Some(above));
                for below in cfg.blocks() {
                    assert_eq!(
                        tree.dominates(above, below),
                        !reachable.contains(&below),
                        "{above:?} {below:?} {cfg:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let block = BlockId::from_index;
        let edges = (1..200_000).map(|index| (block(index - 1), block(index))).chain([(block(199_999), block(1))]);
        let tree = Dominators::new(&Cfg::from_edges(200_000, block(0), edges));
        assert_eq!(tree.immediate_dominator(block(199_999)), Some(block(199_998)));
    }
}
