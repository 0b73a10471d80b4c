//! The queries of region isolation. A function reads a closure's summary, which reads no other, so none recurses.

use resil_analysis::Finding;
use resil_ir::{Body, InstId, Symbol};
use resil_isolation::{Input, Neighbours, Regions, Summary};
use resil_syntax::SourceMap;
use resil_types::Types;

use crate::queries::{self, span};
use crate::{Aspect, Db, FileId, Module, Version};

#[salsa::tracked(returns(deref))]
pub(crate) fn isolation<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Finding> {
    span!("isolation", db, version.item(db));
    let module = Module::seen_from(db, version.item(db));
    // Most functions send nothing, and for those neither types nor Swift source are needed.
    let may_send = queries::function(db, version).is_some_and(|function| {
        resil_isolation::may_send(function, &Types::within(&module, function), &module)
    });
    let check = || analyse(db, version, unsafe_variables(db, version), resil_isolation::check);
    may_send.then(check).flatten().unwrap_or_default()
}

#[salsa::tracked(returns(clone))]
fn captures<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Summary> {
    span!("captures", db, version.item(db));
    analyse(db, version, &[], resil_isolation::summarize)
}

/// A function's partition after each instruction. It is as large as their product, so it is not kept.
pub fn regions<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Regions> {
    analyse(db, version, unsafe_variables(db, version), resil_isolation::regions)
}

fn analyse<'db, T>(
    db: &'db dyn Db,
    version: Version<'db>,
    unsafe_variables: &[InstId],
    analysis: fn(Input<'_, '_>) -> T,
) -> Option<T> {
    let (function, module) = (queries::function(db, version)?, &Module::seen_from(db, version.item(db)));
    let (cfg, values) = (queries::cfg(db, version)?, queries::types(db, version)?);
    let types = &Types::within(module, function);
    Some(analysis(Input { function, cfg, values, types, module, unsafe_variables }))
}

/// This follows `loc`s, and shields the analysis from them: its result changes only if a variable does.
#[salsa::tracked(returns(deref))]
fn unsafe_variables<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<InstId> {
    let item = version.item(db);
    let Some(body) = queries::function(db, version).and_then(|function| function.body.as_ref()) else {
        return Vec::new();
    };
    let (file, map) = (item.home(db).0, &queries::parse(db, item).source_map);
    body.insts().filter(|&inst| is_declared_unsafe(db, file, body, map, inst).unwrap_or(false)).collect()
}

fn is_declared_unsafe(db: &dyn Db, file: FileId, body: &Body, map: &SourceMap, inst: InstId) -> Option<bool> {
    let name = body[inst].variable()?.name?;
    let loc = map.variable_declaration(inst).and_then(|it| it.loc).or(map.debug_info(inst).loc)?;
    let names = db.index().swift_sources.get(db, file, loc.file).unsafe_names(db);
    let index = names.binary_search_by_key(&(loc.line, loc.column), |it| (it.line, it.column)).ok()?;
    // The `self` of a property's accessors is declared at the property's name.
    Some(*names[index].name == *name)
}

impl Neighbours for Module<'_> {
    fn summary(&self, function: Symbol) -> Option<Summary> {
        captures(self.db, self.version(function, Aspect::Body)?)
    }
}
