//! The tracked queries. Each is a thin wrapper around a plain function, and all but `parse` take a [`Version`].

use std::sync::Arc;

use resil_analysis::{Cfg, Dominators, Finding, VerifyInput};
use resil_ir::{Body, Function, Header, Symbol};
use resil_syntax::{self as syntax, ParsedItem};
use resil_types::{Types, ValueTypes};

use crate::{Db, Item, Module, Origin, Pass, Version};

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

/// The type and ownership of every value.
#[salsa::tracked(returns(as_ref))]
pub fn types<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<ValueTypes> {
    let function = function(db, version).filter(|function| function.body.is_some())?;
    let module = Module::seen_from(db, version.item(db));
    Some(ValueTypes::infer(function, &Types::within(&module, &function.header)))
}

#[salsa::tracked(returns(deref))]
pub fn verify<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Finding> {
    let findings = || {
        let (function, module) = (function(db, version)?, &Module::seen_from(db, version.item(db)));
        let (cfg, dominators, values) = (cfg(db, version)?, dominators(db, version)?, types(db, version)?);
        let types = &Types::within(module, &function.header);
        Some(resil_analysis::verify(VerifyInput { function, cfg, dominators, values, types, module }))
    };
    findings().unwrap_or_default()
}

/// What CSE makes of this version. An unchanged function is shared, not copied.
#[salsa::tracked(returns(as_ref))]
fn cse<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<Function>> {
    let before = function(db, version)?;
    let module = Module::seen_from(db, version.item(db));
    let after = cfg(db, version).zip(dominators(db, version)).and_then(|(cfg, dominators)| {
        resil_passes::cse(before, cfg, dominators, &module, resil_passes::CseLevel::Plain).function
    });
    Some(after.map_or_else(|| before.clone(), Arc::new))
}

#[salsa::tracked(returns(clone))]
pub fn printed<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<str> {
    print(db, version, None)
}

#[salsa::tracked(returns(clone))]
pub fn printed_with_types<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<str> {
    let types = types(db, version);
    print(db, version, Some(&|value| types?.ty(value)))
}

fn print<'db>(db: &'db dyn Db, version: Version<'db>, type_of: Option<syntax::TypeOf<'_>>) -> Arc<str> {
    let item = version.item(db);
    let text = item.text(db);
    let mut out = String::with_capacity(text.len());
    match function(db, version) {
        Some(function) => {
            syntax::print_leading_comments(&mut out, text);
            syntax::print_function(&mut out, function, &parse(db, item).source_map, type_of);
        }
        None => syntax::print_verbatim(&mut out, text),
    }
    out.into()
}
