//! Who has read what, so that after an edit the workspace knows whom to ask again.
//!
//! Salsa only pulls. Without this index, finding what an edit reaches would take a look at every memo.

use dashmap::DashMap;
use resil_ir::Symbol;
use rustc_hash::{FxBuildHasher, FxHashSet};
use salsa::Setter;

use crate::source::item::{FileId, ItemId};

/// Something that is read, or that reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Fact(Signal),
    /// An item's whole text, and every query about it.
    Item(FileId, ItemId),
    /// Every query about a function of a file that has no item.
    Created(FileId, Symbol),
    /// The queries with this key, whose results many items use.
    Shared(salsa::Id),
    /// A reader that is no query, and so is never asked again.
    Outside,
}

/// Stands in salsa for one entry of a [`Facts`](super::facts::Facts) table.
#[salsa::input(debug)]
pub struct Signal {
    #[returns(copy)]
    changed: (),
}

pub(crate) struct Readers {
    is_recording: bool,
    /// Only grows: a memo that is validated rather than run again does not repeat its reads.
    of: DashMap<Node, FxHashSet<Node>, FxBuildHasher>,
}

/// The right to read, on behalf of one node.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'db> {
    pub(super) db: &'db dyn salsa::Database,
    pub(super) readers: &'db Readers,
    pub(super) node: Node,
}

/// What an edit has changed, before salsa and the readers are told.
#[derive(Default)]
pub(crate) struct Changes {
    /// Facts that have a new value.
    pub(super) signals: Vec<Signal>,
    /// What salsa knows about already.
    pub(super) nodes: Vec<Node>,
}

impl Changes {
    /// Tells salsa of the changes. Returns what has changed.
    pub(crate) fn commit(self, db: &mut dyn salsa::Database) -> Vec<Node> {
        let mut changed = self.nodes;
        for signal in self.signals {
            signal.set_changed(db).to(());
            changed.push(Node::Fact(signal));
        }
        changed
    }
}

impl Readers {
    pub(super) fn new(is_recording: bool) -> Readers {
        Readers { is_recording, of: DashMap::default() }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.is_recording
    }

    /// These nodes and all that has read them, directly or not.
    pub(super) fn closure(&self, mut worklist: Vec<Node>) -> FxHashSet<Node> {
        let mut affected = FxHashSet::default();
        while let Some(node) = worklist.pop() {
            if affected.insert(node)
                && let Some(readers) = self.of.get(&node)
            {
                worklist.extend(readers.iter());
            }
        }
        affected
    }
}

impl Reader<'_> {
    pub(crate) fn record(self, read: Node) {
        let Readers { is_recording: true, of } = self.readers else { return };
        if self.node == Node::Outside {
            return;
        }
        // Most reads are repeats, which need only a shared lock.
        let is_known = of.get(&read).is_some_and(|readers| readers.contains(&self.node));
        if !is_known {
            of.entry(read).or_default().insert(self.node);
        }
    }

    pub(super) fn read_signal(self, signal: Signal) {
        signal.changed(self.db);
        self.record(Node::Fact(signal));
    }
}
