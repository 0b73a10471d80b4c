//! What has been worked out for each file as a whole, and which parts of it the changes since have reached.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::DiagnosedFiles;
use crate::database::Database;
use crate::pipeline::executor::Executor;
use crate::pipeline::level::Member;
use crate::program::index::{Db, affected_by};
use crate::program::readers::Node;
use crate::source::item::FileId;
use crate::sweep::Pending;

/// By default it knows nothing, and every file is affected.
#[derive(Default)]
pub(crate) struct Results {
    /// What has changed and whose readers are not marked yet. A run of changes often reaches the same ones.
    changed: FxHashSet<Node>,
    /// The files that changes have reached since somebody last asked.
    affected: Pending<FileId>,
    diagnosed: Arc<DiagnosedFiles>,
    executors: FxHashMap<FileId, Executor>,
}

impl Results {
    pub(crate) fn note_changes(&mut self, db: &Database, changed: Vec<Node>) {
        if db.index().records_readers() {
            self.changed.extend(changed);
        } else if !changed.is_empty() {
            *self = Results::default();
        }
    }

    pub(crate) fn note_affected(&mut self, file: FileId) {
        self.affected.add([file]);
    }

    /// `all` lists every file.
    pub(crate) fn take_affected(&mut self, db: &Database, all: impl FnOnce() -> Vec<FileId>) -> Vec<FileId> {
        self.mark_readers(db);
        self.affected.take(all)
    }

    pub(crate) fn diagnosed(&mut self, db: &Database) -> &Arc<DiagnosedFiles> {
        self.mark_readers(db);
        &self.diagnosed
    }

    pub(crate) fn executor(&mut self, db: &Database, file: FileId) -> &mut Executor {
        self.mark_readers(db);
        self.executors.entry(file).or_insert_with(|| Executor::new(db.index().records_readers()))
    }

    fn mark_readers(&mut self, db: &Database) {
        let changed = std::mem::take(&mut self.changed).into_iter().collect();
        let mut members = FxHashMap::<FileId, Vec<Member>>::default();
        for (file, member) in affected_by(db, changed).into_iter().filter_map(Member::of) {
            members.entry(file).or_default().push(member);
        }
        for (file, members) in members {
            if let Some(diagnosed) = self.diagnosed.lock().get_mut(&file) {
                diagnosed.pending.add(members.iter().filter_map(|member| member.item()));
            }
            if let Some(executor) = self.executors.get_mut(&file) {
                executor.invalidate(&members);
            }
            self.affected.add([file]);
        }
    }
}
