//! Text: documents, the items that they are cut into, and each item's parse. Nothing here knows what a name means.

pub(crate) mod document;
mod fenwick;
pub(crate) mod item;
mod item_table;
pub(crate) mod line_index;
pub(crate) mod log;
pub(crate) mod parse;
mod pieces;
