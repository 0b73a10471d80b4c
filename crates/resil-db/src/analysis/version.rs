//! A function at one stage of a pipeline, as the key of a query.

use std::sync::Arc;

use resil_ir::{Body, Function};

use crate::program::file::File;
use crate::program::index::Db;
use crate::program::readers::Node;
use crate::source::item::{FileId, Item, Label};
use crate::source::parse::body;

/// A function that no pass changes keeps its version, and so its memos.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::Supertype)]
pub enum Version {
    Source(Item),
    Rewritten(Rewritten),
}

/// What a stage made of a function. It is an input, so that no chain of queries runs from callers to callees.
#[salsa::input(debug)]
pub struct Rewritten {
    #[returns(copy)]
    pub(crate) home: (FileId, Node),
    #[returns(copy)]
    pub(crate) label: Label,
    pub(crate) function: Arc<Function>,
}

impl Version {
    /// `None` for an item that is not a function.
    pub fn function(self, db: &dyn Db) -> Option<&Arc<Function>> {
        match self {
            Version::Source(item) => body(db, item),
            Version::Rewritten(rewritten) => Some(rewritten.function(db)),
        }
    }

    pub(crate) fn body(self, db: &dyn Db) -> Option<&Body> {
        self.function(db)?.body.as_ref()
    }

    /// The file, for a query about this function.
    pub(crate) fn file(self, db: &dyn Db) -> File<'_> {
        match self {
            Version::Source(item) => File::of(db, item),
            Version::Rewritten(rewritten) => {
                let (file, reader) = rewritten.home(db);
                File::new(db, file, reader)
            }
        }
    }

    pub(crate) fn label(self, db: &dyn Db) -> Label {
        match self {
            Version::Source(item) => item.label(db),
            Version::Rewritten(rewritten) => rewritten.label(db),
        }
    }
}
