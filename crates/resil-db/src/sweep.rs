//! Work that is done for each of many things, and after an edit only for those that it affects.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::database::Database;

/// No more things than this are not worth waking a thread for.
const FEW: usize = 8;
/// How many things a worker takes at a time, at most. Neighbours have much in common, which stays in its caches.
const MAX_BATCH: usize = 128;
/// With so many batches for each, the workers finish at about the same time.
const BATCHES_PER_WORKER: usize = 16;

/// What a sweep has still to look at.
#[derive(Clone, Default)]
pub(crate) enum Pending<T> {
    #[default]
    All,
    Only(FxHashSet<T>),
}

impl<T: Copy + Eq + Hash> Pending<T> {
    pub(crate) fn nothing() -> Pending<T> {
        Pending::Only(FxHashSet::default())
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Pending::Only(some) if some.is_empty())
    }

    pub(crate) fn add(&mut self, more: impl IntoIterator<Item = T>) {
        if let Pending::Only(some) = self {
            some.extend(more);
        }
    }

    /// Empties it. `all` lists everything.
    pub(crate) fn take(&mut self, all: impl FnOnce() -> Vec<T>) -> Vec<T> {
        match std::mem::replace(self, Pending::nothing()) {
            Pending::All => all(),
            Pending::Only(some) => some.into_iter().collect(),
        }
    }
}

/// Puts a question about each thing, on every thread of the current rayon pool. The answers come in any order.
pub(crate) fn ask<K: Copy + Send + Sync, V: Send>(
    db: &Database,
    things: &[K],
    question: impl Fn(&Database, K) -> V + Sync,
) -> Vec<(K, V)> {
    let (taken, workers) = (AtomicUsize::new(0), rayon::current_num_threads());
    let batch_size = (things.len() / (workers * BATCHES_PER_WORKER)).clamp(1, MAX_BATCH);
    let work = |db: &Database| {
        let mut answers = Vec::with_capacity(things.len() / workers + batch_size);
        while let Some(batch) = things.chunks(batch_size).nth(taken.fetch_add(1, Ordering::Relaxed)) {
            answers.extend(batch.iter().map(|&thing| (thing, question(db, thing))));
        }
        answers
    };
    if things.len() <= FEW {
        return work(db);
    }
    vec![db.clone(); workers].into_par_iter().flat_map_iter(|db| work(&db)).collect()
}
