//! Natural loops, and how they nest.
//!
//! A back edge leads to a block that dominates its source. That block is the header of one loop, which has every block
//! that reaches one of its back edges without passing it. A cycle that can be entered at two blocks has no header, and
//! is no loop of its own. An unreachable block is in no loop.

use resil_ir::BlockId;

use crate::{Cfg, Dominators};

/// A loop is named by its header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loops {
    nodes: Vec<Node>,
    /// The blocks of each loop lie side by side, with the header first.
    nested: Vec<BlockId>,
    is_reducible: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    is_header: bool,
    /// The innermost loop that has the block, other than its own.
    parent: Option<BlockId>,
    depth: usize,
    /// Where a block of a loop is in `nested`, and how many blocks are nested in it, with itself.
    position: usize,
    size: usize,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut nodes = find_parents(cfg, dominators);
        for &block in dominators.preorder().iter().rev() {
            if let Some(parent) = nodes[block.index()].parent {
                nodes[parent.index()].size += nodes[block.index()].size;
            }
        }
        let mut nested = Vec::new();
        let mut next_free = vec![0; cfg.block_count()];
        for &block in dominators.preorder() {
            let Node { is_header, parent, size, .. } = nodes[block.index()];
            let position = match parent {
                Some(parent) => {
                    next_free[parent.index()] += size;
                    next_free[parent.index()] - size
                }
                None if is_header => {
                    nested.resize(nested.len() + size, block);
                    nested.len() - size
                }
                None => continue,
            };
            nested[position] = block;
            next_free[block.index()] = position + 1;
            let depth = parent.map_or(0, |parent| nodes[parent.index()].depth) + usize::from(is_header);
            nodes[block.index()] = Node { depth, position, ..nodes[block.index()] };
        }
        Loops { nodes, nested, is_reducible: is_reducible(cfg, dominators) }
    }

    /// Each loop comes before those inside it.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.nested.iter().copied().filter(|&block| self.is_header(block))
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.nodes[block.index()].is_header
    }

    /// The header of the innermost loop that has the block.
    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        if self.is_header(block) { Some(block) } else { self.nodes[block.index()].parent }
    }

    /// The header of the next loop out.
    pub fn parent(&self, header: BlockId) -> Option<BlockId> {
        self.nodes[header.index()].parent
    }

    /// How many loops have the block.
    pub fn depth(&self, block: BlockId) -> usize {
        self.nodes[block.index()].depth
    }

    /// The blocks of a loop and of those inside it, the header first. Empty for a block that is no header.
    pub fn blocks(&self, header: BlockId) -> &[BlockId] {
        let Node { is_header, position, size, .. } = self.nodes[header.index()];
        if is_header { &self.nested[position..position + size] } else { &[] }
    }

    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        let (outer, inner) = (self.nodes[header.index()], self.nodes[block.index()]);
        outer.is_header && inner.depth > 0 && (outer.position..outer.position + outer.size).contains(&inner.position)
    }

    /// Whether every reachable cycle has a back edge.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }
}

/// Finds inner loops first. A search that meets one goes on from its header.
fn find_parents(cfg: &Cfg, dominators: &Dominators) -> Vec<Node> {
    let mut nodes = vec![Node { size: 1, ..Node::default() }; cfg.block_count()];
    // A union-find forest, in which each block leads to the outermost header that has been found for it.
    let mut outer: Vec<BlockId> = cfg.blocks().collect();
    let predecessors = |block| cfg.predecessors(block).iter().copied().filter(|&it| dominators.is_reachable(it));
    for &header in dominators.preorder().iter().rev() {
        let mut pending: Vec<BlockId> = predecessors(header).filter(|&it| dominators.dominates(header, it)).collect();
        nodes[header.index()].is_header = !pending.is_empty();
        while let Some(mut block) = pending.pop() {
            while outer[block.index()] != block {
                outer[block.index()] = outer[outer[block.index()].index()];
                block = outer[block.index()];
            }
            if block != header {
                outer[block.index()] = header;
                nodes[block.index()].parent = Some(header);
                pending.extend(predecessors(block));
            }
        }
    }
    nodes
}

fn is_reducible(cfg: &Cfg, dominators: &Dominators) -> bool {
    let mut is_visited = vec![false; cfg.block_count()];
    for block in cfg.reverse_postorder() {
        is_visited[block.index()] = true;
        if cfg.successors(block).iter().any(|&next| is_visited[next.index()] && !dominators.dominates(next, block)) {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_graphs::{random_graphs, reached};

    fn naive_loop(cfg: &Cfg, tree: &Dominators, header: BlockId) -> Vec<BlockId> {
        let is_latch =
            |it: BlockId| tree.is_reachable(it) && tree.dominates(header, it) && cfg.successors(it).contains(&header);
        let is_member = |&block: &BlockId| {
            let avoided = (block != header).then_some(header);
            tree.is_reachable(block) && reached(cfg, block, avoided).into_iter().any(is_latch)
        };
        cfg.blocks().filter(is_member).collect()
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        for cfg in random_graphs() {
            let tree = Dominators::new(&cfg);
            let loops = Loops::new(&cfg, &tree);
            let naive: Vec<Vec<BlockId>> = cfg.blocks().map(|header| naive_loop(&cfg, &tree, header)).collect();
            for block in cfg.blocks() {
                let mut members = loops.blocks(block).to_vec();
                assert_eq!(members.first(), loops.headers().find(|&it| it == block).as_ref());
                members.sort();
                assert_eq!(members, naive[block.index()], "{block:?} {cfg:?}");

                let mut around: Vec<BlockId> = cfg.blocks().filter(|it| naive[it.index()].contains(&block)).collect();
                assert!(cfg.blocks().all(|header| loops.contains(header, block) == around.contains(&header)));
                around.sort_by_key(|header| naive[header.index()].len());
                let outward = std::iter::successors(loops.innermost(block), |&header| loops.parent(header));
                assert_eq!(outward.collect::<Vec<_>>(), around, "{block:?} {cfg:?}");
                assert_eq!(loops.depth(block), around.len());
            }

            let edges = cfg.blocks().flat_map(|from| cfg.successors(from).iter().map(move |&to| (from, to)));
            let forward: Vec<_> = edges.filter(|&(from, to)| !tree.dominates(to, from)).collect();
            let rest = Cfg::from_edges(cfg.block_count(), cfg.entry(), forward.iter().copied());
            let has_cycle = forward.iter().any(|&(from, to)| reached(&rest, to, None).contains(&from));
            assert_eq!(loops.is_reducible(), !has_cycle, "{cfg:?}");
        }
    }
}
