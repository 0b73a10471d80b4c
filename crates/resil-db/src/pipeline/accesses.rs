//! Which accesses the runtime tracks, anywhere in one level.

use resil_passes::{Access, tracked_accesses};
use rustc_hash::FxHashMap;

use super::level::{Level, Member};
use super::stage::Stage;
use crate::database::Database;
use crate::program::readers::Changes;
use crate::sweep::ask;

#[derive(Default)]
pub(super) struct TrackedAccesses {
    by_member: FxHashMap<Member, Vec<Access>>,
    /// How many members have each.
    counts: FxHashMap<Access, usize>,
}

impl TrackedAccesses {
    pub(super) fn publish(&mut self, db: &Database, level: Level<'_>, pending: &[Member], stage: &Stage) -> Changes {
        let scan = |db: &Database, member| level.entry(db, member).map(|it| tracked_accesses(&it.definition.function));
        let mut touched = Vec::new();
        for (member, new) in ask(db, pending, scan) {
            let new = new.unwrap_or_default();
            for &access in &new {
                *self.counts.entry(access).or_default() += 1;
            }
            touched.extend(&new);
            for access in self.by_member.insert(member, new).unwrap_or_default() {
                *self.counts.entry(access).or_default() -= 1;
                touched.push(access);
            }
        }
        let mut changes = Changes::default();
        for access in touched {
            stage.is_tracked.set(access, self.counts[&access] > 0, &mut changes);
        }
        changes
    }
}
