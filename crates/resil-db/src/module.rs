//! How one item finds another by name, and the record of who did.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use parking_lot::Mutex;
use resil_analysis::Symbols;
use resil_ir::tables::Stage;
use resil_ir::{Function, Header, Member, Symbol};
use resil_syntax::split::{Kind, subject_path};
use rustc_hash::{FxBuildHasher, FxHashSet};
use salsa::Setter;
use smallvec::SmallVec;

use crate::declarations::imports;
use crate::imports::Imports;
use crate::methods::table_keys;
use crate::summaries::Inferred;
use crate::swift_sources::SwiftSources;
use crate::{Database, Db, FileId, Item, ItemId, Label, Loader, Text, Version, queries};

/// Something that items define and other items look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Function(Symbol),
    /// The differentiability witnesses of a function.
    Derivatives(Symbol),
    /// The declarations, extensions and witness tables of a top-level name.
    Type(Symbol),
    /// The vtables, witness tables and default witness tables that have an entry for a member.
    Method(Member),
    /// The witness tables for a protocol that are declared without their entries.
    UnlistedConformance(Symbol),
    /// The inferred summary of a function, which no item defines.
    Effects(Symbol),
    /// The items whose text mentions a name, once a pipeline has needed them.
    Users(Symbol),
    Imports,
    Stage,
}

/// The keys that an item's label gives it. A table has more in its text.
pub(crate) fn keys(label: Label) -> impl Iterator<Item = Key> {
    let keys = match (label.kind, label.name) {
        (Kind::Import, _) => [Some(Key::Imports), None],
        (Kind::DifferentiabilityWitness, name) => [name.map(Key::Derivatives), None],
        (Kind::Declaration | Kind::WitnessTable, Some(name)) => {
            // The first name may be a module's, so the second may be the type's.
            let mut path = subject_path(name.as_str()).map(|name| Key::Type(Symbol::new(name)));
            let first = path.next();
            [first, path.next().filter(|&second| Some(second) != first)]
        }
        _ => [unique_key(label), None],
    };
    keys.into_iter().flatten()
}

/// The key that no other item may define.
pub(crate) fn unique_key(label: Label) -> Option<Key> {
    match label.kind {
        Kind::Function => label.name.map(Key::Function),
        Kind::Stage => Some(Key::Stage),
        _ => None,
    }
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
pub(crate) struct Slot {
    #[returns(copy)]
    pub(crate) subject: (FileId, Key),
    pub(crate) definitions: Definitions,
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
    /// Tables whose entries are not in `records` yet. Most runs never ask about a method.
    unread_tables: Mutex<Vec<(FileId, Item, Label, Text)>>,
    pub(crate) inferred: DashMap<(FileId, Symbol), Inferred, FxBuildHasher>,
    files: AtomicUsize,
    pub(crate) imports: Imports,
    pub(crate) swift_sources: SwiftSources,
    pub(crate) records_readers: bool,
}

impl Index {
    pub(crate) fn new(records_readers: bool, loader: Loader) -> Index {
        Index {
            records: DashMap::default(),
            unread_tables: Mutex::default(),
            inferred: DashMap::default(),
            files: AtomicUsize::new(0),
            imports: Imports::new(loader),
            swift_sources: SwiftSources::default(),
            records_readers,
        }
    }

    pub(crate) fn new_file(&self) -> FileId {
        FileId(self.files.fetch_add(1, Ordering::Relaxed))
    }

    /// Without a `reader`, the file must be an imported one, or whoever uses the result must record this key too.
    pub(crate) fn slot(&self, db: &dyn Db, file: FileId, key: Key, reader: Option<(ItemId, Aspect)>) -> Slot {
        self.read_tables_for(key);
        let reader = reader.filter(|_| self.records_readers);
        let is_recorded = |record: &Record| reader.is_none_or(|reader| record.readers.contains(&reader));
        if let Some(slot) =
            self.records.get(&(file, key)).and_then(|record| record.slot.filter(|_| is_recorded(&record)))
        {
            return slot;
        }
        let mut record = self.records.entry((file, key)).or_default();
        let Record { slot, definitions, readers } = &mut *record;
        readers.extend(reader);
        *slot.get_or_insert_with(|| Slot::new(db, (file, key), definitions.clone()))
    }

    /// Adds a definition to a file that no query has seen yet.
    pub(crate) fn append(&self, file: FileId, key: Key, item: Item) {
        self.records.entry((file, key)).or_default().definitions.push(item);
    }

    /// Adds a table to a file that no query has seen yet.
    pub(crate) fn append_table(&self, file: FileId, item: Item, label: Label, text: Text) {
        self.unread_tables.lock().push((file, item, label, text));
    }

    fn read_tables_for(&self, key: Key) {
        if matches!(key, Key::Method(_) | Key::UnlistedConformance(_)) {
            for (file, item, label, text) in self.unread_tables.lock().drain(..) {
                table_keys(label, &text).into_keys().for_each(|key| self.append(file, key, item));
            }
        }
    }

    pub fn definitions(&self, file: FileId, key: Key) -> Definitions {
        self.read_tables_for(key);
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
    pub(crate) db: &'db dyn Db,
    pub(crate) file: FileId,
    reader: ItemId,
}

impl<'db> Module<'db> {
    pub fn seen_from(db: &'db dyn Db, reader: Item) -> Module<'db> {
        let (file, reader) = reader.home(db);
        Module { db, file, reader }
    }

    /// The items that define a key, in file order. The caller may read as much of them as `aspect` says.
    pub fn definitions(self, key: Key, aspect: Aspect) -> &'db [Item] {
        self.slot(key, aspect).definitions(self.db)
    }

    /// The items of imported modules that define a key, nearest module first.
    pub fn imported_definitions(self, key: Key) -> impl Iterator<Item = Item> + use<'db> {
        let modules = imports(self.db, self.slot(Key::Imports, Aspect::Header)).modules.iter();
        modules.flat_map(move |module| self.db.index().definitions(module.file, key))
    }

    pub(crate) fn slot(self, key: Key, aspect: Aspect) -> Slot {
        self.db.index().slot(self.db, self.file, key, Some((self.reader, aspect)))
    }

    /// Notes a read of something that has no slot.
    pub(crate) fn record(self, key: Key, aspect: Aspect) {
        let index = self.db.index();
        if index.records_readers {
            index.records.entry((self.file, key)).or_default().readers.insert((self.reader, aspect));
        }
    }

    pub fn header(self, name: Symbol) -> Option<Header> {
        queries::header(self.db, self.version(name, Aspect::Header)?)
    }

    /// A function as the source has it.
    pub fn function(self, name: Symbol) -> Option<&'db Arc<Function>> {
        queries::function(self.db, self.version(name, Aspect::Body)?)
    }

    pub(crate) fn version(self, name: Symbol, aspect: Aspect) -> Option<Version<'db>> {
        Some(Version::source(self.db, *self.definitions(Key::Function(name), aspect).first()?))
    }
}

impl Symbols for Module<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        Module::header(*self, name)
    }

    fn stage(&self) -> Option<Stage> {
        match self.definitions(Key::Stage, Aspect::Header).first().map(|&item| &queries::parse(self.db, item).item) {
            Some(&resil_syntax::Item::Stage(stage)) => Some(stage),
            _ => None,
        }
    }
}
