//! Graphs on which tests compare the control-flow analyses with their definitions.

use resil_ir::BlockId;

use crate::Cfg;

/// Many have irreducible loops, unreachable blocks or parallel edges.
pub(crate) fn random_graphs() -> impl Iterator<Item = Cfg> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..2000).map(move |_| {
        let count = random.usize(1..14);
        let edge_count = random.usize(0..count * 3);
        let mut block = || BlockId::from_index(random.usize(..count));
        Cfg::from_edges(count, block(), (0..edge_count).map(|_| (block(), block())))
    })
}

/// The blocks to which a path leads from `start` that does not touch `avoided`.
pub(crate) fn reached(cfg: &Cfg, start: BlockId, avoided: Option<BlockId>) -> Vec<BlockId> {
    let mut seen = Vec::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !seen.contains(&block) {
            seen.push(block);
            pending.extend(cfg.successors(block));
        }
    }
    seen
}
