//! Salsa's storage, with the program's tables and the log.

use std::sync::Arc;

use parking_lot::Mutex;
use salsa::{Event, EventKind};

use crate::program::imports::Loader;
use crate::program::index::{Db, Index};
use crate::source::log::{Activity, SourceDb};

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Database>,
    index: Arc<Index>,
    log: Option<Arc<Mutex<Activity>>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl SourceDb for Database {
    fn log(&self) -> Option<&Mutex<Activity>> {
        self.log.as_deref()
    }
}

#[salsa::db]
impl Db for Database {
    fn index(&self) -> &Arc<Index> {
        &self.index
    }
}

impl Database {
    /// It logs what runs, and records who reads what.
    pub(crate) fn tracking(loader: Loader) -> Database {
        Database::new(Index::new(true, loader), Some(Arc::default()))
    }

    pub(crate) fn batch(loader: Loader) -> Database {
        Database::new(Index::new(false, loader), None)
    }

    /// A database of the same kind, with the same log, loader and ids, that has no inputs and no memos.
    pub(crate) fn emptied(&self) -> Database {
        Database::new(self.index.emptied(), self.log.clone())
    }

    fn new(index: Index, log: Option<Arc<Mutex<Activity>>>) -> Database {
        let storage = match log.clone() {
            Some(log) => salsa::Storage::new(Some(Box::new(move |event: Event| {
                if let EventKind::DidValidateMemoizedValue { .. } = event.kind {
                    log.lock().validated += 1;
                }
            }))),
            None => salsa::Storage::new(None),
        };
        Database { storage, index: Arc::new(index), log }
    }

    pub(crate) fn stop_logging(&mut self) {
        self.log = None;
    }

    /// Whether a clone is alive, which setting an input would have to wait for.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.index) > 1
    }
}
