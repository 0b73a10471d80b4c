//! What passes would do to one function.

use std::ops::Range;

use resil_db::{FileId, Kind, Pass, queries};

use crate::{Cancellable, Snapshot};

/// A function before and after a pass, both as resil prints them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassResult {
    /// The function in the file, without the comments above it. `after` can take its place.
    pub range: Range<usize>,
    /// Renumbered and without comments, so that it differs from `after` only by the pass.
    pub before: String,
    /// Followed by any new functions that it needs.
    pub after: String,
}

impl Snapshot {
    /// What a pass makes of the function at an offset. `None` if it changes nothing, or is not [`Pass::is_local`].
    pub fn apply_pass(&self, file: FileId, offset: usize, pass: Pass) -> Cancellable<Option<PassResult>> {
        self.answer(|| {
            let piece = self.piece_at(file, offset).filter(|it| it.label.kind == Kind::Function && pass.is_local())?;
            let printed = |passes: &[Pass]| {
                let text: String = self.view.printed(piece.item, passes).iter().map(|part| &*part.text).collect();
                text[text.find("\nsil ").map_or(0, |at| at + 1)..].trim_end().to_owned()
            };
            let (before, after) = (printed(&[]), printed(&[pass]));
            (before != after).then(|| PassResult { range: piece.absolute(piece.code_range()), before, after })
        })
    }

    /// The control-flow graph of the function at an offset, in DOT.
    pub fn cfg_dot(&self, file: FileId, offset: usize) -> Cancellable<Option<String>> {
        self.answer(|| self.piece_at(file, offset).and_then(|piece| crate::graph::cfg_dot(piece.text, piece.parsed())))
    }

    /// The instructions that CSE would remove from the function at an offset, in order.
    pub fn removable(&self, file: FileId, offset: usize) -> Cancellable<Vec<Range<usize>>> {
        self.answer(|| {
            let removed = || {
                let piece = self.piece_at(file, offset).filter(|piece| piece.label.kind == Kind::Function)?;
                let before = piece.body()?;
                let after = queries::function(piece.db, piece.version().after(piece.db, Pass::Cse))?.body.as_ref()?;
                let gone = before.insts().filter(|&inst| !after.is_attached(inst));
                Some(gone.filter_map(|inst| piece.map().inst(inst)).map(|range| piece.absolute(range)).collect())
            };
            removed().unwrap_or_default()
        })
    }
}
