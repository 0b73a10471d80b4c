//! Salsa's storage, and the log of what it did.

use std::sync::Arc;

use parking_lot::Mutex;
use resil_ir::Symbol;
use rustc_hash::FxHashSet;
use salsa::plumbing::FromId;
use salsa::{Database as _, DatabaseKeyIndex, Event, EventKind};

use crate::module::Slot;
use crate::{Index, Item, Key, Kind, Label, Loader, Version};

#[salsa::db]
pub trait Db: salsa::Database {
    fn index(&self) -> &Index;
}

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Database>,
    index: Arc<Index>,
    events: Arc<Mutex<Events>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn index(&self) -> &Index {
        &self.index
    }
}

#[derive(Default)]
struct Events {
    executed: Vec<DatabaseKeyIndex>,
    validated: usize,
}

/// What salsa did.
#[derive(Debug, Default)]
pub struct Activity {
    /// Each query that ran, with the item that it ran for.
    pub executed: FxHashSet<(&'static str, Label)>,
    /// How many memos were checked and found still good.
    pub validated: usize,
}

impl Database {
    /// With `is_tracking`, it logs events and records who reads what.
    pub(crate) fn new(is_tracking: bool, loader: Loader) -> Database {
        let events = Arc::new(Mutex::new(Events::default()));
        let log = events.clone();
        let hook = move |event: Event| match event.kind {
            EventKind::WillExecute { database_key } => log.lock().executed.push(database_key),
            EventKind::DidValidateMemoizedValue { .. } => log.lock().validated += 1,
            _ => {}
        };
        let storage = salsa::Storage::new(if is_tracking { Some(Box::new(hook)) } else { None });
        Database { storage, index: Arc::new(Index::new(is_tracking, loader)), events }
    }

    /// Names the events so far. This must precede an edit, which may give an input to another function.
    pub(crate) fn drain_events(&self, activity: &mut Activity) {
        let events = std::mem::take(&mut *self.events.lock());
        activity.validated += events.validated;
        activity.executed.extend(events.executed.into_iter().map(|key| {
            let query = Symbol::new(&self.ingredient_debug_name(key.ingredient_index())).as_str();
            let label = match query {
                "parse" => Item::from_id(key.key_index()).label(self),
                "family" | "imports" => match Slot::from_id(key.key_index()).subject(self) {
                    (_, Key::Type(name)) => Label { kind: Kind::Declaration, name: Some(name) },
                    _ => Label { kind: Kind::Import, name: None },
                },
                "implementations" => match Slot::from_id(key.key_index()).subject(self) {
                    (_, Key::Method(member)) => Label { kind: Kind::Other, name: Some(Symbol::new(member.text())) },
                    _ => Label { kind: Kind::Other, name: None },
                },
                _ => Version::from_id(key.key_index()).label(self),
            };
            (query, label)
        }));
    }
}
