//! The record of which queries ran, and for what.

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::item::Label;

#[salsa::db]
pub trait SourceDb: salsa::Database {
    /// `None` if nobody will ask what ran.
    fn log(&self) -> Option<&Mutex<Activity>>;
}

/// What salsa did.
#[derive(Debug, Default)]
pub struct Activity {
    /// Each query that ran, with what it ran for.
    pub executed: FxHashSet<(&'static str, Label)>,
    /// How many memos were checked and found still good.
    pub validated: usize,
}

/// Notes that a query is running, and gives a span that lasts until it is dropped.
pub(crate) fn running(db: &dyn SourceDb, query: &'static str, label: impl Fn() -> Label) -> tracing::span::EnteredSpan {
    if let Some(log) = db.log() {
        let entry = (query, label());
        log.lock().executed.insert(entry);
    }
    tracing::trace_span!("query", name = query, item = label().name.map(|name| name.as_str())).entered()
}
