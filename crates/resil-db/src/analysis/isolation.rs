//! The queries of region isolation. A function reads a closure's summary, which reads no other, so none recurses.

use resil_analysis::Finding;
use resil_ir::{Body, InstId, Symbol};
use resil_isolation::{Input, Neighbours, Regions, Summary};
use resil_syntax::SourceMap;
use resil_types::Types;

use super::queries;
use super::version::Version;
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::item::Item;
use crate::source::log::running;
use crate::source::parse::{body, parse};

#[salsa::tracked(returns(deref))]
pub(super) fn isolation(db: &dyn Db, item: Item) -> Vec<Finding> {
    let _span = running(db, "isolation", || item.label(db));
    let Some(function) = body(db, item) else { return Vec::new() };
    let file = File::of(db, item);
    // Most functions send nothing, and for those neither types nor Swift source are needed.
    if !resil_isolation::may_send(function, &Types::within(&file.module, function), &file) {
        return Vec::new();
    }
    analyse(db, item, unsafe_variables(db, item), resil_isolation::check).unwrap_or_default()
}

#[salsa::tracked(returns(clone))]
fn captures(db: &dyn Db, item: Item) -> Option<Summary> {
    let _span = running(db, "captures", || item.label(db));
    analyse(db, item, &[], resil_isolation::summarize)
}

/// A function's partition after each instruction. It is as large as their product, so it is not kept.
pub fn regions(db: &dyn Db, item: Item) -> Option<Regions> {
    analyse(db, item, unsafe_variables(db, item), resil_isolation::regions)
}

fn analyse<T>(db: &dyn Db, item: Item, unsafe_variables: &[InstId], analysis: fn(Input<'_, '_>) -> T) -> Option<T> {
    let (function, version, file) = (body(db, item)?, Version::Source(item), File::of(db, item));
    Some(analysis(Input {
        function,
        cfg: queries::cfg(db, version)?,
        values: queries::types(db, version)?,
        types: &Types::within(&file.module, function),
        module: &file,
        unsafe_variables,
    }))
}

/// This follows `loc`s, and shields the analysis from them: its result changes only if a variable does.
#[salsa::tracked(returns(deref))]
fn unsafe_variables(db: &dyn Db, item: Item) -> Vec<InstId> {
    let _span = running(db, "unsafe_variables", || item.label(db));
    let Some(body) = Version::Source(item).body(db) else { return Vec::new() };
    let (file, map) = (File::of(db, item), &parse(db, item).source_map);
    body.insts().filter(|&inst| is_declared_unsafe(file, body, map, inst)).collect()
}

fn is_declared_unsafe(file: File<'_>, body: &Body, map: &SourceMap, inst: InstId) -> bool {
    let Some(name) = body[inst].variable().and_then(|variable| variable.name) else { return false };
    let declared_at = map.variable_declaration(inst).and_then(|declaration| declaration.loc);
    let Some(loc) = declared_at.or(map.debug_info(inst).loc) else { return false };
    let names = file.unsafe_names(loc.file);
    let index = names.binary_search_by_key(&(loc.line, loc.column), |it| (it.line, it.column));
    // The `self` of a property's accessors is declared at the property's name.
    index.is_ok_and(|index| *names[index].name == *name)
}

impl Neighbours for File<'_> {
    fn summary(&self, function: Symbol) -> Option<Summary> {
        captures(self.module.db, self.function_item(function)?)
    }
}
