//! Pruned liveness: where a value is live if only some of its uses count. It costs the size of the live range, however
//! many users are added one by one.

use std::collections::hash_map::Entry;

use resil_ir::{BlockId, Body, InstId, Value};
use rustc_hash::FxHashMap;

use crate::{Cfg, InstOrder};

#[derive(Clone, Debug)]
pub struct Liveness {
    users: Vec<InstId>,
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
}

impl Liveness {
    /// The definition of `value` must dominate `users`.
    pub fn new(body: &Body, cfg: &Cfg, value: Value, users: impl IntoIterator<Item = InstId>) -> Liveness {
        let home = body.defining_block(value).unwrap_or(cfg.entry());
        let mut liveness = Liveness { users: Vec::new(), blocks: FxHashMap::from_iter([(home, false)]), home };
        for user in users {
            liveness.add_user(body, cfg, user);
        }
        liveness
    }

    /// Returns how many more edges begin or end in the live range, which is what the work grows with.
    pub fn add_user(&mut self, body: &Body, cfg: &Cfg, user: InstId) -> usize {
        self.users.push(user);
        let Entry::Vacant(entry) = self.blocks.entry(body.block_of(user)) else { return 0 };
        entry.insert(false);
        let mut edge_count = 0;
        let mut worklist = vec![body.block_of(user)];
        while let Some(block) = worklist.pop() {
            for &before in cfg.predecessors(block) {
                let was_live_out = self.blocks.insert(before, true);
                if was_live_out.is_none() {
                    worklist.push(before);
                }
                if was_live_out != Some(true) {
                    edge_count += cfg.successors(before).len();
                }
            }
        }
        edge_count
    }

    pub fn is_live_in(&self, block: BlockId) -> bool {
        block != self.home && self.blocks.contains_key(&block)
    }

    pub fn is_live_out(&self, block: BlockId) -> bool {
        self.blocks.get(&block) == Some(&true)
    }

    /// In the order of the blocks' ids. `order` must know all the users.
    pub fn boundary(&self, body: &Body, cfg: &Cfg, order: &InstOrder) -> Boundary {
        let mut last_users: Vec<InstId> =
            self.users.iter().copied().filter(|&user| !self.is_live_out(body.block_of(user))).collect();
        last_users.sort_unstable_by_key(|&user| (body.block_of(user), std::cmp::Reverse(order.position(user))));
        last_users.dedup_by_key(|user| body.block_of(*user));

        let mut outlived: Vec<BlockId> = self.blocks.keys().copied().filter(|&block| self.is_live_out(block)).collect();
        outlived.sort_unstable();
        let mut edges = Vec::new();
        for block in outlived {
            let dead = cfg.successors(block).iter().filter(|&&next| !self.is_live_in(next));
            edges.extend(dead.map(|&next| (block, next)));
        }
        Boundary { last_users, edges }
    }
}
