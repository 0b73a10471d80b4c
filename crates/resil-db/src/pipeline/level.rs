//! Every function of a file at one point of a pipeline.

use resil_ir::{Header, Symbol};
use resil_passes::{Definition, Origin};
use resil_syntax::split::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::version::Version;
use crate::database::Database;
use crate::program::edit::function_in;
use crate::program::facts::Facts;
use crate::program::index::{Db, apply};
use crate::program::readers::{Changes, Node};
use crate::source::document::Document;
use crate::source::item::{FileId, ItemId, Label};
use crate::source::parse::{body, log_meaning};

/// Something in a file's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Member {
    Item(ItemId),
    /// A function that a pass has added.
    Created(Symbol),
}

/// A level as jobs see it: by name.
pub(super) struct Published {
    /// A table of its own, so that an edit to a body does not reach those who read only the header.
    pub(super) headers: Facts<Symbol, Option<Header>>,
    pub(super) functions: Facts<Symbol, Option<Definition>>,
}

/// One function of a level.
#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub(super) definition: Definition,
    /// `None` in a run that keeps no memos.
    pub(super) version: Option<Version>,
}

/// A level as the executor sees it.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub(super) document: &'a Document,
    /// `None` for the source.
    pub(super) entries: Option<&'a FxHashMap<Member, Entry>>,
    pub(super) memoizes: bool,
}

/// What has changed in the levels that one run of a pipeline has been through.
pub(super) struct Progress<'a> {
    pub(super) db: &'a mut Database,
    pub(super) file: FileId,
    /// Any later stage must look at these again.
    pub(super) dirty: FxHashSet<Member>,
}

impl Member {
    pub(super) fn node(self, file: FileId) -> Node {
        match self {
            Member::Item(id) => Node::Item(file, id),
            Member::Created(name) => Node::Created(file, name),
        }
    }

    pub(crate) fn of(node: Node) -> Option<(FileId, Member)> {
        match node {
            Node::Item(file, id) => Some((file, Member::Item(id))),
            Node::Created(file, name) => Some((file, Member::Created(name))),
            Node::Fact(_) | Node::Shared(_) | Node::Outside => None,
        }
    }

    pub(crate) fn item(self) -> Option<ItemId> {
        match self {
            Member::Item(id) => Some(id),
            Member::Created(_) => None,
        }
    }

    /// `None` for an item that is no function, or is gone.
    pub(super) fn name(self, document: &Document) -> Option<Symbol> {
        match self {
            Member::Item(id) => document.function_name(id),
            Member::Created(name) => Some(name),
        }
    }
}

/// What a report of recomputed work calls a function.
pub(super) fn label(definition: &Definition) -> Label {
    let name = match definition.origin {
        Origin::Specialized(request) => Symbol::new(&request.to_string()),
        Origin::Source | Origin::Imported | Origin::Synthesized => definition.function.header.name,
    };
    Label { kind: Kind::Function, name: Some(name) }
}

impl Published {
    pub(super) fn new(is_tracked: bool) -> Published {
        Published { headers: Facts::new(is_tracked), functions: Facts::new(is_tracked) }
    }
}

impl Level<'_> {
    /// `None` for an item that is no function, and for a function that is not in this level.
    pub(super) fn entry(self, db: &dyn Db, member: Member) -> Option<Entry> {
        if let Some(entries) = self.entries {
            return entries.get(&member).cloned();
        }
        let Member::Item(id) = member else { return None };
        self.document.function_name(id)?;
        let item = self.document.input(id);
        log_meaning(db, item);
        let definition = Definition { function: body(db, item)?.clone(), origin: Origin::Source };
        Some(Entry { definition, version: self.memoizes.then_some(Version::Source(item)) })
    }

    /// Whether an item that is in the file is a function that a pass has removed.
    pub(super) fn has_dropped(self, db: &dyn Db, id: ItemId) -> bool {
        self.entries.is_some_and(|entries| !entries.contains_key(&Member::Item(id)))
            && self.document.function_name(id).is_some()
            && body(db, self.document.input(id)).is_some()
    }

    /// Every item of the file, in order, then the functions that have been added.
    pub(super) fn members(self) -> Vec<Member> {
        let items = self.document.items().iter().map(|&id| Member::Item(id));
        let created = self.entries.into_iter().flat_map(FxHashMap::keys).filter(|it| matches!(it, Member::Created(_)));
        items.chain(created.copied()).collect()
    }

    /// The function that a name stands for. Of several items with one name, that is the first.
    pub(super) fn named(self, db: &dyn Db, name: Symbol) -> Option<Member> {
        let written = function_in(db, self.document, name).map(Member::Item);
        match self.entries {
            Some(entries) => written.into_iter().chain([Member::Created(name)]).find(|it| entries.contains_key(it)),
            None => written,
        }
    }
}

impl Progress<'_> {
    /// Makes changed facts known, and returns the members whose jobs have read them.
    pub(super) fn apply(&mut self, changes: Changes) -> Vec<Member> {
        let affected = apply(self.db, changes).into_iter().filter_map(Member::of);
        let readers: Vec<Member> = affected.filter(|&(file, _)| file == self.file).map(|(_, member)| member).collect();
        self.dirty.extend(&readers);
        readers
    }
}
