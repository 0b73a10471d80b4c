//! The queries that read an item's text.

use std::sync::Arc;

use resil_ir::{Function, Header};
use resil_syntax::{self as syntax, ParsedItem};

use super::item::Item;
use super::log::{SourceDb, running};

#[salsa::tracked]
pub fn parse(db: &dyn SourceDb, item: Item) -> ParsedItem {
    let _span = running(db, "parse", || item.label(db));
    syntax::parse_item(item.text(db))
}

/// The parsed function without its source map. An edit that changes only positions stops here.
#[salsa::tracked(returns(as_ref))]
pub(crate) fn body(db: &dyn SourceDb, item: Item) -> Option<Arc<Function>> {
    let _span = running(db, "body", || item.label(db));
    match &parse(db, item).item {
        syntax::Item::Function(function) => Some(function.clone()),
        _ => None,
    }
}

/// This reads the header alone, so a caller never has its callees' bodies parsed.
#[salsa::tracked(returns(copy))]
pub fn header(db: &dyn SourceDb, item: Item) -> Option<Header> {
    let _span = running(db, "header", || item.label(db));
    syntax::parse_header(item.text(db))
}

/// Puts a function in the log if its meaning has changed since it was last asked about.
pub(crate) fn log_meaning(db: &dyn SourceDb, item: Item) {
    if db.log().is_some() && item.label(db).function_name().is_some() {
        meaning(db, item);
    }
}

/// Runs exactly when `body` gives another result.
#[salsa::tracked(returns(copy))]
fn meaning(db: &dyn SourceDb, item: Item) {
    let _span = running(db, "meaning", || item.label(db));
    body(db, item);
}
