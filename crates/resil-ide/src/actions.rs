//! What passes would do to one function.

use std::ops::Range;

use resil_db::{AnyPass, FileId, Kind, Pass};

use crate::{Cancellable, CustomPass, Snapshot};

/// A function before and after a pass, both as resil prints them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassResult {
    /// The function in the file, without the comments above it unless new scopes must go above those. `after` can
    /// take its place.
    pub range: Range<usize>,
    /// Renumbered and without comments, so that it differs from `after` only by the pass.
    pub before: String,
    /// Followed by any new functions that it needs.
    pub after: String,
}

impl Snapshot {
    /// What a pass makes of the function at an offset. `None` if it changes nothing, or is not [`Pass::is_local`].
    pub fn apply_pass(&self, file: FileId, offset: usize, pass: Pass) -> Cancellable<Option<PassResult>> {
        self.preview(file, offset, AnyPass::BuiltIn(resil_passes::info(pass)))
    }

    /// As [`Snapshot::apply_pass`], for a tool's own.
    pub fn apply_custom_pass(&self, file: FileId, offset: usize, pass: &CustomPass) -> Cancellable<Option<PassResult>> {
        self.preview(file, offset, pass.as_any())
    }

    fn preview(&self, file: FileId, offset: usize, pass: AnyPass) -> Cancellable<Option<PassResult>> {
        self.answer(|| {
            let piece = self.piece_at(file, offset).filter(|it| it.label.kind == Kind::Function && pass.is_local())?;
            let [before, after] = self.view.before_and_after(piece.item, pass)?.map(|text| text.trim().to_owned());
            let code = piece.code_range();
            if after.starts_with("sil_scope") {
                // New scopes go above the comments, one of which may state the function's isolation.
                let comments = piece.text[..code.start].trim_start();
                return Some(PassResult {
                    range: piece.absolute(code.start - comments.len()..code.end),
                    before: format!("{comments}{before}"),
                    after: after.replacen("\nsil ", &format!("\n{comments}sil "), 1),
                });
            }
            (before != after).then(|| PassResult { range: piece.absolute(code), before, after })
        })
    }

    /// The control-flow graph of the function at an offset, in DOT.
    pub fn cfg_dot(&self, file: FileId, offset: usize) -> Cancellable<Option<String>> {
        self.answer(|| self.piece_at(file, offset).and_then(|piece| crate::graph::cfg_dot(piece.text, piece.parsed())))
    }

    /// The instructions that CSE would remove from the function at an offset, in order.
    pub fn removable(&self, file: FileId, offset: usize) -> Cancellable<Vec<Range<usize>>> {
        self.answer(|| self.removed_by_cse(file, offset).unwrap_or_default())
    }

    fn removed_by_cse(&self, file: FileId, offset: usize) -> Option<Vec<Range<usize>>> {
        let piece = self.piece_at(file, offset).filter(|piece| piece.label.kind == Kind::Function)?;
        let before = piece.body()?;
        let function = self.view.after_pass(piece.item, Pass::Cse)?;
        let after = function.body.as_ref()?;
        let gone = before.insts().filter(|&inst| !after.is_attached(inst));
        Some(gone.filter_map(|inst| piece.map().inst(inst)).map(|range| piece.absolute(range)).collect())
    }
}
