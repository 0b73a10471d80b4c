//! How one item finds another by name, and the record of who did.

use std::sync::Arc;

use dashmap::DashMap;
use resil_ir::{Function, Header, Symbol};
use resil_syntax::split::Kind;
use rustc_hash::{FxBuildHasher, FxHashSet};
use salsa::Setter;
use smallvec::SmallVec;

use crate::{Database, Db, FileId, Item, ItemId, Label, Version, queries};

/// Something that items define and other items look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Function(Symbol),
    Stage,
}

/// Every key that an item defines.
pub(crate) fn keys(label: Label) -> impl Iterator<Item = Key> {
    match label.kind {
        Kind::Function => label.name.map(Key::Function),
        Kind::Stage => Some(Key::Stage),
        _ => None,
    }
    .into_iter()
}

/// How much of a definition a reader depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Which items define the key, and a function's header or the whole text of any other item.
    Header,
    /// Also anything computed from the definition, at any stage.
    Body,
}

pub(crate) type Definitions = SmallVec<[Item; 1]>;

/// The items that define a key, in file order. An undefined key has a slot too, so defining it reaches its readers.
#[salsa::input]
struct Slot {
    definitions: Definitions,
}

#[derive(Default)]
struct Record {
    definitions: Definitions,
    slot: Option<Slot>,
    /// Only grows: a memo that is validated rather than run again does not repeat its reads.
    readers: FxHashSet<(ItemId, Aspect)>,
}

/// Who defines and who reads each key.
pub struct Index {
    records: DashMap<(FileId, Key), Record, FxBuildHasher>,
    pub(crate) records_readers: bool,
}

impl Index {
    pub(crate) fn new(records_readers: bool) -> Index {
        Index { records: DashMap::default(), records_readers }
    }

    /// Adds a definition to a file that no query has seen yet.
    pub(crate) fn append(&self, file: FileId, key: Key, item: Item) {
        self.records.entry((file, key)).or_default().definitions.push(item);
    }

    pub(crate) fn definitions(&self, file: FileId, key: Key) -> Definitions {
        self.records.get(&(file, key)).map(|record| record.definitions.clone()).unwrap_or_default()
    }

    pub(crate) fn redefine(db: &mut Database, file: FileId, key: Key, definitions: Definitions) {
        let mut record = db.index().records.entry((file, key)).or_default();
        record.definitions = definitions.clone();
        let slot = record.slot;
        // The setter waits for running queries, which may want this lock.
        drop(record);
        if let Some(slot) = slot {
            slot.set_definitions(db).to(definitions);
        }
    }

    /// The items that a change to this aspect of a key may affect.
    pub(crate) fn readers(&self, file: FileId, key: Key, changed: Aspect) -> Vec<ItemId> {
        let Some(record) = self.records.get(&(file, key)) else { return Vec::new() };
        let affected = record.readers.iter().filter(|(_, read)| changed == Aspect::Header || *read == Aspect::Body);
        affected.map(|&(reader, _)| reader).collect()
    }
}

/// The rest of the file, as one item sees it. A query that reads another item in any other way goes stale.
#[derive(Clone, Copy)]
pub struct Module<'db> {
    db: &'db dyn Db,
    file: FileId,
    reader: ItemId,
}

impl<'db> Module<'db> {
    pub fn seen_from(db: &'db dyn Db, reader: Item) -> Module<'db> {
        let (file, reader) = reader.home(db);
        Module { db, file, reader }
    }

    /// The items that define a key, in file order. The caller may read as much of them as `aspect` says.
    pub fn definitions(self, key: Key, aspect: Aspect) -> &'db [Item] {
        let index = self.db.index();
        let mut record = index.records.entry((self.file, key)).or_default();
        if index.records_readers {
            record.readers.insert((self.reader, aspect));
        }
        let Record { slot, definitions, .. } = &mut *record;
        let slot = *slot.get_or_insert_with(|| Slot::new(self.db, definitions.clone()));
        drop(record);
        slot.definitions(self.db)
    }

    pub fn header(self, name: Symbol) -> Option<Header> {
        queries::header(self.db, self.version(name, Aspect::Header)?)
    }

    /// A function as the source has it.
    pub fn function(self, name: Symbol) -> Option<&'db Arc<Function>> {
        queries::function(self.db, self.version(name, Aspect::Body)?)
    }

    fn version(self, name: Symbol, aspect: Aspect) -> Option<Version<'db>> {
        Some(Version::source(self.db, *self.definitions(Key::Function(name), aspect).first()?))
    }
}
