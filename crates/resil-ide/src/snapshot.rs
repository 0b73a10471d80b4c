//! A host's files at one moment, for answering on other threads.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use resil_db::{FileId, View};

use crate::diagnostic::{self, Diagnostic};

/// Answers questions about the files as they were when [`Host::snapshot`](crate::Host::snapshot) was called.
///
/// A change to the host cancels every snapshot and waits until all are dropped, so the thread that makes the change
/// must not hold one. Offsets and ranges count bytes from the start of a file. A method panics if it is given a
/// [`FileId`] that the host did not have then.
///
/// ```
/// let text = "sil @f : $@convention(thin) (Int) -> Int {\nbb0(%x : $Int):\n  return %x\n}";
/// let mut host = resil_ide::Host::new();
/// let file = host.set_text("f.sil", text.to_owned());
///
/// let snapshot = host.snapshot();
/// let hover = std::thread::spawn(move || snapshot.hover(file, text.rfind("%x").unwrap())).join().unwrap();
/// assert_eq!(hover.unwrap().unwrap().markdown, "`%x : $Int`");
/// ```
pub struct Snapshot {
    // Before `view`, so that a change which has waited for that need not copy this.
    pub(crate) paths: Arc<BTreeMap<FileId, String>>,
    pub(crate) view: View,
}

/// The host changed before the answer was ready. Drop the snapshot, and ask a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

/// An answer from a [`Snapshot`].
pub type Cancellable<T> = Result<T, Cancelled>;

impl fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the files changed before the answer was ready")
    }
}

impl std::error::Error for Cancelled {}

impl Snapshot {
    pub(crate) fn answer<T>(&self, read: impl FnOnce() -> T) -> Cancellable<T> {
        self.view.unless_cancelled(read).ok_or(Cancelled)
    }

    /// What [`Host::diagnostics`](crate::Host::diagnostics) gives.
    pub fn diagnostics(&self, file: FileId) -> Cancellable<Vec<Diagnostic>> {
        self.answer(|| match self.paths.get(&file) {
            Some(path) => diagnostic::resolve_all(self.view.diagnostics(file), path, self.view.document(file)),
            None => Vec::new(),
        })
    }

    /// The text in a range, as far as the file has it.
    pub fn text(&self, file: FileId, range: Range<usize>) -> Cancellable<String> {
        self.answer(|| self.pieces_in(file, range.clone()).map(|piece| &piece.text[piece.clip(&range)]).collect())
    }
}
