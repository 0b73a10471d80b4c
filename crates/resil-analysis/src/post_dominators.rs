//! The post-dominator tree: the dominator tree of the reversed graph.
//!
//! A path ends at a block without successors. A cycle that nothing leaves counts as ending at its block with the least
//! id, so every block has an answer, whether or not the entry reaches it.

use resil_ir::BlockId;

use crate::{Cfg, Dominators, Frontiers, strongly_connected_components};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostDominators {
    /// Its entry is one more block, at which all paths end.
    reversed: Cfg,
    tree: Dominators,
}

impl PostDominators {
    pub fn new(cfg: &Cfg) -> PostDominators {
        let end = BlockId::from_index(cfg.block_count());
        let edges = cfg.blocks().flat_map(|from| cfg.successors(from).iter().map(move |&to| (to, from)));
        let exits = last_blocks(cfg).into_iter().map(|block| (end, block));
        let reversed = Cfg::from_edges(cfg.block_count() + 1, end, edges.chain(exits));
        PostDominators { tree: Dominators::new(&reversed), reversed }
    }

    /// `None` if the paths from the block end without meeting again.
    pub fn immediate_post_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.tree.immediate_dominator(block).filter(|&parent| parent != self.reversed.entry())
    }

    /// Whether every path from `block` to an end goes through `post_dominator`. A block post-dominates itself.
    pub fn post_dominates(&self, post_dominator: BlockId, block: BlockId) -> bool {
        self.tree.dominates(post_dominator, block)
    }

    /// The post-dominance frontiers. That of a block holds the branches which decide whether it runs.
    pub fn control_dependences(&self) -> Frontiers {
        Frontiers::new(&self.reversed, &self.tree)
    }
}

/// One block of each strongly connected component that no edge leaves.
fn last_blocks(cfg: &Cfg) -> Vec<BlockId> {
    let successors: Vec<Vec<usize>> =
        cfg.blocks().map(|block| cfg.successors(block).iter().map(|next| next.index()).collect()).collect();
    let mut is_in_earlier_component = vec![false; cfg.block_count()];
    let mut last = Vec::new();
    for component in strongly_connected_components(&successors) {
        let is_left = component.iter().flat_map(|&node| &successors[node]).any(|&next| is_in_earlier_component[next]);
        if !is_left {
            last.extend(component.iter().copied().min().map(BlockId::from_index));
        }
        for node in component {
            is_in_earlier_component[node] = true;
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_graphs::{random_graphs, reached};

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        for cfg in random_graphs() {
            let is_end = |block: BlockId| {
                let onward = reached(&cfg, block, None);
                onward.iter().all(|&other| other >= block && reached(&cfg, other, None).contains(&block))
            };
            let ends: Vec<BlockId> = cfg.blocks().filter(|&block| is_end(block)).collect();
            let tree = PostDominators::new(&cfg);
            for block in cfg.blocks() {
                let is_unavoidable = |other| !reached(&cfg, block, Some(other)).iter().any(|it| ends.contains(it));
                let strict: Vec<BlockId> = cfg.blocks().filter(|&it| it != block && is_unavoidable(it)).collect();
                for other in cfg.blocks() {
                    assert_eq!(tree.post_dominates(other, block), is_unavoidable(other), "{other:?} {block:?} {cfg:?}");
                }
                let nearest = strict.iter().find(|&&near| strict.iter().all(|&far| tree.post_dominates(far, near)));
                assert_eq!(tree.immediate_post_dominator(block), nearest.copied(), "{block:?} {cfg:?}");
            }
        }
    }
}
