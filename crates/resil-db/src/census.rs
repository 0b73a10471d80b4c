//! Which files are present and which removed, and when the removed ones hold enough memory to be worth collecting.
//!
//! Salsa frees an input or a memo only with its whole database. A collection therefore starts a new one, and the work
//! on the files that stay is done again. It waits until the removed files outweigh those, so that they pay for it.

use std::collections::BTreeSet;

use crate::source::document::Document;
use crate::source::item::FileId;

/// What a file or an import weighs besides the bytes of its text.
const FILE_WEIGHT: usize = 1 << 10;
/// Less than this holds only a few megabytes, which are not worth any work.
const LEAST_GARBAGE: usize = 256 << 10;
/// An import weighs this much less than its text, since most of it is split and never parsed.
const IMPORT_DISCOUNT: usize = 16;

#[derive(Default)]
pub(crate) struct Census {
    present: BTreeSet<FileId>,
    /// The total of the present files.
    size: Size,
    /// The files that are gone and still have inputs.
    removed: BTreeSet<FileId>,
    garbage_weight: usize,
    /// That of the imports which the last collection had to copy.
    import_weight: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    bytes: usize,
    functions: usize,
}

impl Size {
    pub(crate) fn of(document: &Document) -> Size {
        Size { bytes: document.len(), functions: document.function_count() }
    }
}

impl Census {
    pub(crate) fn present(&self) -> &BTreeSet<FileId> {
        &self.present
    }

    pub(crate) fn function_count(&self) -> usize {
        self.size.functions
    }

    /// Counts a file that has been added, edited or brought back.
    pub(crate) fn update(&mut self, before: Size, document: &Document) {
        self.present.insert(document.file());
        self.removed.remove(&document.file());
        self.size.bytes = self.size.bytes - before.bytes + document.len();
        self.size.functions = self.size.functions - before.functions + document.function_count();
    }

    /// The file must have been emptied.
    pub(crate) fn remove(&mut self, document: &Document) {
        self.present.remove(&document.file());
        self.removed.insert(document.file());
        self.garbage_weight += document.held_bytes() + FILE_WEIGHT;
    }

    pub(crate) fn is_collection_due(&self) -> bool {
        let live_weight = self.size.bytes + self.present.len() * FILE_WEIGHT + self.import_weight;
        self.garbage_weight > live_weight.max(LEAST_GARBAGE)
    }

    /// Notes a collection that has copied imports of these lengths. Returns the files whose inputs it drops.
    pub(crate) fn collect(&mut self, import_lengths: &[usize]) -> BTreeSet<FileId> {
        self.garbage_weight = 0;
        self.import_weight = import_lengths.iter().map(|length| length / IMPORT_DISCOUNT + FILE_WEIGHT).sum();
        std::mem::take(&mut self.removed)
    }
}
