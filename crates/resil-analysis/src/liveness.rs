//! Pruned liveness: where a value is live if only some of its uses count. It costs the size of the live range.

use resil_ir::{BlockId, Body, InstId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Cfg;

#[derive(Clone, Debug)]
pub struct Liveness {
    definition: Option<InstId>,
    users: FxHashSet<InstId>,
    /// The blocks in which the value is defined or live, each with whether it is live at the end.
    blocks: FxHashMap<BlockId, bool>,
    home: BlockId,
}

/// Where a live range ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Boundary {
    /// The users after which the value is dead.
    pub last_users: Vec<InstId>,
    /// The edges from a block that the value outlives to one that does not need it.
    pub edges: Vec<(BlockId, BlockId)>,
    /// Whether there is no user, so that the value dies where it is defined.
    pub is_dead: bool,
}

impl Liveness {
    /// The definition of `value` must dominate `users`.
    pub fn new(body: &Body, cfg: &Cfg, value: Value, users: impl IntoIterator<Item = InstId>) -> Liveness {
        let home = body.defining_block(value).unwrap_or(cfg.entry());
        let users: FxHashSet<InstId> = users.into_iter().collect();
        let mut blocks = FxHashMap::from_iter([(home, false)]);
        let used = users.iter().map(|&user| body.block_of(user));
        let mut pending: Vec<BlockId> = used.filter(|&block| blocks.insert(block, false).is_none()).collect();
        while let Some(block) = pending.pop() {
            pending.extend(cfg.predecessors(block).iter().filter(|&&before| blocks.insert(before, true).is_none()));
        }
        Liveness { definition: body.defining_inst(value), users, blocks, home }
    }

    pub fn is_live_in(&self, block: BlockId) -> bool {
        block != self.home && self.blocks.contains_key(&block)
    }

    pub fn is_live_out(&self, block: BlockId) -> bool {
        self.blocks.get(&block) == Some(&true)
    }

    /// Whether the value is live just before `inst` runs.
    pub fn is_live_at(&self, body: &Body, inst: InstId) -> bool {
        let block = body.block_of(inst);
        let Some(&is_live_out) = self.blocks.get(&block) else { return false };
        if is_live_out && block != self.home {
            return true;
        }
        let mut rest = std::iter::successors(Some(inst), |&inst| body.next_inst(inst));
        match rest.find(|next| Some(*next) == self.definition || self.users.contains(next)) {
            Some(next) => Some(next) != self.definition,
            None => is_live_out,
        }
    }

    /// In the order of the blocks' ids.
    pub fn boundary(&self, body: &Body, cfg: &Cfg) -> Boundary {
        let mut boundary = Boundary { is_dead: self.users.is_empty(), ..Boundary::default() };
        let mut blocks: Vec<BlockId> = self.blocks.keys().copied().collect();
        blocks.sort_unstable();
        for block in blocks {
            if self.is_live_out(block) {
                let dead = cfg.successors(block).iter().filter(|&&next| !self.is_live_in(next));
                boundary.edges.extend(dead.map(|&next| (block, next)));
            } else {
                boundary.last_users.extend(body.block_insts_reversed(block).find(|inst| self.users.contains(inst)));
            }
        }
        boundary
    }
}
