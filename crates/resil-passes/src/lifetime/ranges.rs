//! Whether an owned value or a borrow scope is still alive at an instruction. Each range is worked out once.

use resil_analysis::liveness::Liveness;
use resil_analysis::{Cfg, InstOrder};
use resil_ir::{BlockId, Body, InstId, Value};
use rustc_hash::FxHashMap;

use super::Budget;
use crate::rewriter::Rewriter;

/// A range stays true under edits that keep the CFG and end no lifetime earlier.
#[derive(Default)]
pub(super) struct LiveRanges {
    order: Option<InstOrder>,
    ranges: FxHashMap<Value, LiveRange>,
}

struct LiveRange {
    liveness: Liveness,
    /// Where it ends in each block that it ends in.
    ends: FxHashMap<BlockId, usize>,
}

impl LiveRanges {
    /// Whether `value` is known to end only after each of `insts`, which its definition dominates.
    pub(super) fn is_alive_at(
        &mut self,
        rewriter: &Rewriter<'_, '_>,
        cfg: &Cfg,
        budget: &mut Budget,
        value: Value,
        insts: &[InstId],
    ) -> bool {
        let body = &*rewriter.editor;
        let order = self.order.get_or_insert_with(|| InstOrder::new(body));
        if !self.ranges.contains_key(&value) && !budget.is_spent() {
            let mut range = LiveRange { liveness: Liveness::new(body, cfg, value, []), ends: FxHashMap::default() };
            for (user, index) in rewriter.editor.uses(value) {
                if rewriter.use_kind(user, index).ends_lifetime() {
                    budget.spend(range.liveness.add_user(body, cfg, user));
                    range.ends.insert(body.block_of(user), position(body, order, user, budget));
                }
            }
            self.ranges.insert(value, range);
        }
        let Some(range) = self.ranges.get(&value) else { return false };
        for &inst in insts {
            let (block, at) = (body.block_of(inst), position(body, order, inst, budget));
            if !range.liveness.is_live_out(block) && range.ends.get(&block).is_none_or(|&end| end <= at) {
                return false;
            }
        }
        true
    }
}

/// A newer instruction shares the position of the next older one, so neither is taken to come before the other.
fn position(body: &Body, order: &InstOrder, inst: InstId, budget: &mut Budget) -> usize {
    for next in std::iter::successors(Some(inst), |&inst| body.next_inst(inst)) {
        match order.position(next) {
            Some(position) => return position,
            None => budget.spend(1),
        }
    }
    usize::MAX
}
