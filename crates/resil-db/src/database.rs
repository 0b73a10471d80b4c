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
        let log = Arc::new(Mutex::new(Activity::default()));
        let counter = log.clone();
        let count_validations = move |event: Event| {
            if let EventKind::DidValidateMemoizedValue { .. } = event.kind {
                counter.lock().validated += 1;
            }
        };
        let storage = salsa::Storage::new(Some(Box::new(count_validations)));
        Database { storage, index: Arc::new(Index::new(true, loader)), log: Some(log) }
    }

    pub(crate) fn batch(loader: Loader) -> Database {
        Database { storage: salsa::Storage::new(None), index: Arc::new(Index::new(false, loader)), log: None }
    }

    /// Whether a clone is alive, which setting an input would have to wait for.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.index) > 1
    }
}
