//! The tracked queries. Each is a thin wrapper around a plain function, and all but `parse` take a [`Version`].

use std::ops::Range;
use std::sync::Arc;

use resil_analysis::{Cfg, Dominators};
use resil_ir::{Body, Function, Header, Symbol};
use resil_syntax::{self as syntax, ParsedItem};

use crate::module::keys;
use crate::{Aspect, Db, Item, ItemId, Key, Module, Origin, Pass, Version};

#[salsa::tracked]
pub fn parse(db: &dyn Db, item: Item) -> ParsedItem {
    syntax::parse_item(item.text(db))
}

/// The function at any stage, or `None` for an item that is not one.
pub fn function<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<&'db Arc<Function>> {
    match version.origin(db) {
        Origin::Source(_) => body(db, version),
        Origin::After(Pass::Cse, previous) => cse(db, previous),
    }
}

fn blocks<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<&'db Body> {
    function(db, version)?.body.as_ref()
}

/// The parsed function without its source map. An edit that changes only positions stops here.
#[salsa::tracked(returns(as_ref))]
fn body<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<Function>> {
    match &parse(db, version.item(db)).item {
        syntax::Item::Function(function) => Some(function.clone()),
        _ => None,
    }
}

/// Runs exactly when a function's meaning has changed. Salsa has no event for a result that differs.
#[salsa::tracked(returns(copy))]
pub(crate) fn meaning<'db>(db: &'db dyn Db, version: Version<'db>) {
    function(db, version);
}

/// In the source, this reads the header alone, so a caller never has its callees' bodies parsed.
#[salsa::tracked(returns(copy))]
pub fn header<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Header> {
    match version.origin(db) {
        Origin::Source(item) => syntax::parse_header(item.text(db)),
        Origin::After(..) => function(db, version).map(|function| function.header),
    }
}

#[salsa::tracked(returns(as_ref))]
pub fn cfg<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Cfg> {
    blocks(db, version).map(Cfg::new)
}

#[salsa::tracked(returns(as_ref))]
pub fn dominators<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Dominators> {
    cfg(db, version).map(Dominators::new)
}

#[salsa::tracked(returns(deref))]
pub fn callees<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Symbol> {
    blocks(db, version).map(resil_analysis::direct_callees).unwrap_or_default()
}

/// What CSE makes of this version. An unchanged function is shared, not copied.
#[salsa::tracked(returns(as_ref))]
fn cse<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<Function>> {
    let before = function(db, version)?;
    let dominators = if before.has_errors { None } else { dominators(db, version) };
    let after = dominators.and_then(|dominators| resil_passes::cse(before, dominators));
    Some(after.map_or_else(|| before.clone(), Arc::new))
}

#[salsa::tracked(returns(clone))]
pub fn printed<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<str> {
    let item = version.item(db);
    let text = item.text(db);
    let mut out = String::with_capacity(text.len());
    match function(db, version) {
        Some(function) => {
            syntax::print_leading_comments(&mut out, text);
            syntax::print_function(&mut out, function, &parse(db, item).source_map, None);
        }
        None => syntax::print_verbatim(&mut out, text),
    }
    out.into()
}

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is wrong.
    Error,
    /// Something that resil cannot judge.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    pub notes: Vec<(String, Span)>,
}

/// A place in an item. Only the document knows where that is in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub item: ItemId,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Bytes(Range<usize>),
    /// Wherever the item's name is. This points into another item without depending on its text.
    Name,
}

#[salsa::tracked(returns(deref))]
pub fn diagnostics<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Diagnostic> {
    let item = version.item(db);
    let redefinitions = keys(item.label(db)).filter_map(|key| redefinition(db, item, key));
    let syntax_errors = parse(db, item).errors.iter().map(|error| Diagnostic {
        severity: if error.is_warning { Severity::Warning } else { Severity::Error },
        code: error.code,
        message: error.message.clone(),
        span: Span { item: item.home(db).1, place: Place::Bytes(error.range.into()) },
        notes: Vec::new(),
    });
    redefinitions.chain(syntax_errors).collect()
}

/// The compiler takes one `sil` item for a name, whether or not it has a body.
fn redefinition(db: &dyn Db, item: Item, key: Key) -> Option<Diagnostic> {
    let first = *Module::seen_from(db, item).definitions(key, Aspect::Header).first()?;
    let name_of = |item: Item| Span { item: item.home(db).1, place: Place::Name };
    (first != item).then(|| Diagnostic {
        severity: Severity::Error,
        code: "redefinition",
        message: match key {
            Key::Function(name) => format!("`@{}` is declared more than once", name.as_str()),
            Key::Stage => "`sil_stage` is stated more than once".to_owned(),
        },
        span: name_of(item),
        notes: vec![("the first one is here".to_owned(), name_of(first))],
    })
}
