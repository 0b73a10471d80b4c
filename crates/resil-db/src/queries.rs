//! The tracked queries. Each is a thin wrapper around a plain function, and all but `parse` take a [`Version`].

use std::sync::Arc;

use resil_analysis::{Callees, Cfg, Dominators, Finding, LocalEffects, Symbols, VerifyInput};
use resil_ir::tables::Stage;
use resil_ir::{Body, Function, Header, InstId, Symbol};
use resil_syntax::{self as syntax, ParsedItem};
use resil_types::{Types, ValueTypes};

use crate::created::specialization;
use crate::pass::{Step, step};
use crate::{Aspect, Db, Item, Key, Module, Origin, Pass, Printed, Version, printing};

/// Opens a span that is named after a query, until the end of the block.
macro_rules! span {
    ($query:literal, $db:expr, $item:expr) => {
        let _span = tracing::trace_span!($query, item = $item.label($db).name.map(|name| name.as_str())).entered();
    };
}

pub(crate) use span;

#[salsa::tracked]
pub fn parse(db: &dyn Db, item: Item) -> ParsedItem {
    span!("parse", db, item);
    syntax::parse_item(item.text(db))
}

/// The function at any stage, or `None` for an item that is not one.
pub fn function<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<&'db Arc<Function>> {
    match version.origin(db) {
        Origin::Source(_) => body(db, version),
        Origin::After(pass, previous) => step(db, pass, previous).map(|step| &step.function),
        Origin::Specialized(..) => specialization(db, version).as_ref().ok(),
        Origin::Added(name, maker) => {
            let Origin::After(pass, before) = maker.origin(db) else { return None };
            step(db, pass, before)?.added.iter().find(|added| added.header.name == name)
        }
    }
}

fn blocks<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<&'db Body> {
    function(db, version)?.body.as_ref()
}

/// The parsed function without its source map. An edit that changes only positions stops here.
#[salsa::tracked(returns(as_ref))]
fn body<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<Function>> {
    span!("body", db, version.item(db));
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
    span!("header", db, version.item(db));
    match version.origin(db) {
        Origin::Source(item) => syntax::parse_header(item.text(db)),
        _ => function(db, version).map(|function| function.header),
    }
}

#[salsa::tracked(returns(as_ref))]
pub fn cfg<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Cfg> {
    span!("cfg", db, version.item(db));
    blocks(db, version).map(Cfg::new)
}

#[salsa::tracked(returns(as_ref))]
pub fn dominators<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Dominators> {
    span!("dominators", db, version.item(db));
    cfg(db, version).map(Dominators::new)
}

/// The callees of each call site.
#[salsa::tracked(returns(deref))]
pub fn callees<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<(InstId, Callees)> {
    span!("callees", db, version.item(db));
    let Some(function @ Function { body: Some(body), .. }) = function(db, version).map(|it| &**it) else {
        return Vec::new();
    };
    let module = Module::seen_from(db, version.item(db));
    let types = Types::within(&module, function);
    resil_analysis::call_sites(body).map(|call| (call, Callees::of(body, call, &types, &module))).collect()
}

#[salsa::tracked(returns(as_ref))]
pub(crate) fn local_effects<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Arc<LocalEffects>> {
    span!("local_effects", db, version.item(db));
    let item = version.item(db);
    let module = Module::seen_from(db, item);
    // Another item may take this one's name, and then the summary too.
    module.definitions(Key::Function(item.label(db).name?), Aspect::Header);
    let function = function(db, version)?;
    Some(Arc::new(LocalEffects::of(function, &Types::within(&module, function), &module)))
}

/// The type and ownership of every value.
#[salsa::tracked(returns(as_ref))]
pub fn types<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<ValueTypes> {
    span!("types", db, version.item(db));
    let function = function(db, version).filter(|function| function.body.is_some())?;
    let module = Module::seen_from(db, version.item(db));
    Some(ValueTypes::infer(function, &Types::within(&module, function)))
}

#[salsa::tracked(returns(deref))]
pub fn verify<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Finding> {
    span!("verify", db, version.item(db));
    let findings = || {
        let (function, module) = (function(db, version)?, &Module::seen_from(db, version.item(db)));
        let (cfg, dominators, values) = (cfg(db, version)?, dominators(db, version)?, types(db, version)?);
        let types = &Types::within(module, function);
        let module = &WithAdded { module: *module, version };
        Some(resil_analysis::verify(VerifyInput { function, cfg, dominators, values, types, module }))
    };
    findings().unwrap_or_default()
}

/// The file's functions, and those that passes have added for this one.
struct WithAdded<'db> {
    module: Module<'db>,
    version: Version<'db>,
}

impl Symbols for WithAdded<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        self.module.header_after(name, &self.version.passes(self.module.db)).or_else(|| {
            let added = steps(self.module.db, self.version).into_iter().flat_map(|(_, step)| &step.added);
            added.map(|function| function.header).find(|header| header.name == name)
        })
    }

    fn stage(&self) -> Option<Stage> {
        self.module.stage()
    }
}

fn steps<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<(Pass, &'db Step)> {
    version.history(db).into_iter().filter_map(|(pass, before)| Some((pass, step(db, pass, before)?))).collect()
}

/// Asks for each stage in turn, so that the length of a pipeline is not the depth of a recursion.
pub(crate) fn run_passes<'db>(db: &'db dyn Db, mut version: Version<'db>, passes: &[Pass]) -> Version<'db> {
    for &pass in passes {
        if blocks(db, version).is_none() {
            break;
        }
        version = version.after(db, pass);
    }
    version
}

#[salsa::tracked(returns(clone))]
pub fn printed<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<Printed> {
    span!("printed", db, version.item(db));
    print(db, version, None)
}

#[salsa::tracked(returns(clone))]
pub fn printed_with_types<'db>(db: &'db dyn Db, version: Version<'db>) -> Arc<Printed> {
    span!("printed_with_types", db, version.item(db));
    print(db, version, types(db, version))
}

fn print<'db>(db: &'db dyn Db, version: Version<'db>, types: Option<&ValueTypes>) -> Arc<Printed> {
    let item = version.item(db);
    let steps = steps(db, version);
    Arc::new(match (version.birth(db), function(db, version)) {
        (Origin::Source(_), _) | (_, None) => {
            printing::print(Module::seen_from(db, item), item.text(db), parse(db, item), &steps, types)
        }
        (_, Some(created)) => printing::print_created(created, &parse(db, item).source_map, &steps, types),
    })
}
