//! A diagnostic with item-relative positions.

use std::ops::Range;

use resil_ir::tables::Loc;
use resil_syntax::split::split;

use crate::source::document::Document;
use crate::source::item::ItemId;

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is wrong.
    Error,
    /// The input may be wrong. It fails no check.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    pub notes: Vec<(String, Span)>,
    /// Whether the fault is in the Swift program rather than in its SIL.
    pub is_about_swift: bool,
}

/// A place in an item. Only the document knows where that is in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub item: ItemId,
    pub place: Place,
    /// The Swift source of the instruction there.
    pub source: Option<Loc>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Bytes(Range<usize>),
    /// Wherever the item's name is. This points into another item without depending on its text.
    Name,
}

impl Span {
    pub fn name_of(item: ItemId) -> Span {
        Span { item, place: Place::Name, source: None }
    }

    /// The bytes of its item's text that it covers.
    pub fn resolve(&self, document: &Document) -> Range<usize> {
        match &self.place {
            Place::Bytes(range) => range.clone(),
            Place::Name => match split(document.text(self.item)).next() {
                Some(piece) => piece.name_start..piece.name_start + piece.name.len(),
                None => 0..0,
            },
        }
    }
}
