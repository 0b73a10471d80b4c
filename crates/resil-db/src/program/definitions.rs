//! Which files each module has, and which of their items define each key.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, RwLock};
use resil_syntax::parse_header;
use resil_syntax::split::Kind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::facts::Facts;
use super::key::{Contents, Key, ModuleId};
use super::readers::{Changes, Node, Reader};
use crate::source::document::{Document, Splice};
use crate::source::item::{FileId, Item, ItemData, ItemId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Definition {
    pub(super) file: FileId,
    pub(super) id: ItemId,
    pub(super) item: Item,
}

/// File by file, in the order of the text. Those of a key that is read from [`Contents`] are in no order.
pub(super) type Definitions = SmallVec<[Definition; 1]>;

pub(super) struct DefinitionTable {
    ids: Arc<Ids>,
    definitions: Facts<(ModuleId, Key), Definitions>,
    unread: Mutex<FxHashMap<(ModuleId, Contents), Unread>>,
}

/// The modules and files that have been given a number.
#[derive(Default)]
struct Ids {
    module_count: AtomicUsize,
    /// By file. A file never leaves its module.
    modules: RwLock<Vec<ModuleId>>,
}

/// The items whose contents nobody has asked about.
#[derive(Default)]
struct Unread {
    items: BTreeMap<(FileId, ItemId), ItemData>,
    /// Once somebody has, each edit keeps the keys up to date.
    is_wanted: bool,
}

impl Definition {
    fn new(file: FileId, data: &ItemData) -> Definition {
        Definition { file, id: data.id, item: data.item }
    }

    pub(super) fn node(self) -> Node {
        Node::Item(self.file, self.id)
    }
}

impl DefinitionTable {
    pub(super) fn new() -> DefinitionTable {
        DefinitionTable { ids: Arc::default(), definitions: Facts::new(true), unread: Mutex::default() }
    }

    /// A table with the same modules and files, in which they define nothing yet.
    pub(super) fn emptied(&self) -> DefinitionTable {
        DefinitionTable { ids: self.ids.clone(), ..DefinitionTable::new() }
    }

    pub(super) fn new_module(&self) -> ModuleId {
        ModuleId(self.ids.module_count.fetch_add(1, Ordering::Relaxed))
    }

    pub(super) fn new_file(&self, module: ModuleId) -> FileId {
        let mut modules = self.ids.modules.write();
        modules.push(module);
        FileId(modules.len() - 1)
    }

    pub(super) fn module_of(&self, file: FileId) -> ModuleId {
        self.ids.modules.read()[file.0]
    }

    pub(super) fn get(&self, reader: Reader<'_>, module: ModuleId, key: Key) -> Definitions {
        if let Some(contents) = key.contents() {
            self.read_contents(module, contents);
        }
        self.definitions.get(reader, (module, key))
    }

    /// A file's first definition of a key that labels give.
    pub(super) fn first_in(&self, reader: Reader<'_>, module: ModuleId, key: Key, file: FileId) -> Option<Definition> {
        self.definitions.get_with(reader, (module, key), |all| all[run_of(all, file)].first().copied())
    }

    /// That, or else the module's first.
    pub(super) fn nearest(&self, reader: Reader<'_>, module: ModuleId, key: Key, file: FileId) -> Option<Definition> {
        self.definitions.get_with(reader, (module, key), |all| all[run_of(all, file)].first().or(all.first()).copied())
    }

    /// As [`DefinitionTable::first_in`], but the read is not recorded.
    pub(super) fn peek_first_in(&self, key: Key, file: FileId) -> Option<Definition> {
        self.definitions.peek_with((self.module_of(file), key), |all| all[run_of(all, file)].first().copied())
    }

    pub(super) fn read_contents(&self, module: ModuleId, contents: Contents) {
        let mut all_unread = self.unread.lock();
        let unread = all_unread.entry((module, contents)).or_default();
        unread.is_wanted = true;
        // Nobody can have read these keys yet.
        let changes = &mut Changes::default();
        for ((file, _), data) in std::mem::take(&mut unread.items) {
            for key in contents.keys(&data.text).into_keys() {
                self.definitions.modify((module, key), changes, |all| all.push(Definition::new(file, &data)));
            }
        }
    }

    /// Enters the items of a file that is newer than the others of its module.
    pub(super) fn add(&self, document: &Document, changes: &mut Changes) {
        let file = document.file();
        let module = self.module_of(file);
        for &id in document.items() {
            let data = document.data(id);
            for key in Key::of_label(data.label) {
                self.definitions.modify((module, key), changes, |all| all.push(Definition::new(file, data)));
            }
            self.replace_contents(file, None, Some(data), changes);
        }
    }

    pub(super) fn splice(&self, document: &Document, splice: &Splice, changes: &mut Changes) {
        let file = document.file();
        self.redefine_labels(document, splice, changes);
        let mut old: FxHashMap<ItemId, &ItemData> = splice.old.iter().map(|data| (data.id, data)).collect();
        for new in &splice.new {
            match old.remove(&new.id) {
                Some(old) if *old.text == *new.text => {}
                old => self.replace_item(file, old, Some(new), changes),
            }
        }
        for removed in old.into_values() {
            self.replace_item(file, Some(removed), None, changes);
        }
    }

    /// Updates the keys that the labels of the old and new items give.
    fn redefine_labels(&self, document: &Document, splice: &Splice, changes: &mut Changes) {
        let file = document.file();
        let module = self.module_of(file);
        let mut in_splice = FxHashMap::<Key, Definitions>::default();
        for key in splice.old.iter().flat_map(|data| Key::of_label(data.label)) {
            in_splice.entry(key).or_default();
        }
        for data in &splice.new {
            for key in Key::of_label(data.label) {
                in_splice.entry(key).or_default().push(Definition::new(file, data));
            }
        }
        let positions = splice.start..splice.start + splice.new.len();
        let is_outside = |it: &Definition| document.contains(it.id) && !positions.contains(&document.position(it.id));
        for (key, mut after) in in_splice {
            let before = self.definitions.peek_with((module, key), |all| all[run_of(all, file)].to_vec());
            after.extend(before.iter().copied().filter(is_outside));
            after.sort_by_key(|it| document.position(it.id));
            if *after == *before {
                continue;
            }
            if matches!(key, Key::Function(_)) {
                // Which of them the name stands for may have changed.
                changes.nodes.extend(after.iter().map(|definition| definition.node()));
            }
            self.definitions.modify((module, key), changes, |all| {
                let run = run_of(all, file);
                all.drain(run.clone());
                all.insert_from_slice(run.start, &after);
            });
        }
    }

    /// Reports an input that has come into use, has another text, or has gone out of use.
    fn replace_item(&self, file: FileId, old: Option<&ItemData>, new: Option<&ItemData>, changes: &mut Changes) {
        let module = self.module_of(file);
        let has_same_header = match (old, new) {
            (Some(old), Some(new)) if old.label == new.label && new.label.kind == Kind::Function => {
                parse_header(&old.text) == parse_header(&new.text)
            }
            _ => false,
        };
        for data in old.into_iter().chain(new) {
            changes.nodes.push(Node::Item(file, data.id));
            if !has_same_header {
                Key::of_label(data.label).for_each(|key| self.definitions.touch((module, key), changes));
            }
        }
        self.replace_contents(file, old, new, changes);
    }

    /// Updates the keys that only the inside of an item gives, such as the members of a table.
    fn replace_contents(&self, file: FileId, old: Option<&ItemData>, new: Option<&ItemData>, changes: &mut Changes) {
        let Some(either) = old.or(new) else { return };
        if old.into_iter().chain(new).all(|data| Contents::of(data.label).is_none()) {
            return;
        }
        let (module, definition) = (self.module_of(file), Definition::new(file, either));
        let mut all_unread = self.unread.lock();
        let (mut before, mut after) = (FxHashMap::default(), FxHashMap::default());
        if let Some(old) = old
            && let Some(contents) = Contents::of(old.label)
        {
            let unread = all_unread.entry((module, contents)).or_default();
            if unread.is_wanted {
                before = contents.keys(&old.text);
            } else {
                unread.items.remove(&(file, old.id));
            }
        }
        if let Some(new) = new
            && let Some(contents) = Contents::of(new.label)
        {
            let unread = all_unread.entry((module, contents)).or_default();
            if unread.is_wanted {
                after = contents.keys(&new.text);
            } else {
                unread.items.insert((file, new.id), new.clone());
            }
        }
        for (key, entries) in after {
            match before.remove(&key) {
                None => self.definitions.modify((module, key), changes, |all| all.push(definition)),
                Some(old_entries) if old_entries == entries && matches!(key, Key::Method(_)) => {}
                Some(_) => self.definitions.touch((module, key), changes),
            }
        }
        for key in before.into_keys() {
            self.definitions.modify((module, key), changes, |all| all.retain(|other| *other != definition));
        }
    }
}

/// Where a file's definitions are, among those of a key that labels give.
fn run_of(all: &[Definition], file: FileId) -> Range<usize> {
    all.partition_point(|it| it.file < file)..all.partition_point(|it| it.file <= file)
}
