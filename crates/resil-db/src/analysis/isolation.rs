//! The queries of region isolation. A function reads a closure's summary, which reads no other, so none recurses.

use resil_analysis::{Finding, Symbols};
use resil_ir::decl::Decl;
use resil_ir::tables::Stage;
use resil_ir::{Body, Function, Header, InstId, Isolation, Symbol};
use resil_isolation::{Input, Neighbours, Regions, Summary};
use resil_syntax::SourceMap;
use resil_syntax::swift_source::FileImport;
use resil_types::{Types, ValueTypes, WithLocalTypes};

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
    if !resil_isolation::may_send(function, &Types::within(&file, function), &file) {
        return Vec::new();
    }
    analyse(db, item, resil_isolation::check).unwrap_or_default()
}

#[salsa::tracked(returns(clone))]
fn captures(db: &dyn Db, item: Item) -> Option<Summary> {
    let _span = running(db, "captures", || item.label(db));
    analyse(db, item, resil_isolation::summarize)
}

/// A function's partition after each instruction. It is as large as their product, so it is not kept.
pub fn regions(db: &dyn Db, item: Item) -> Option<Regions> {
    analyse(db, item, resil_isolation::regions)
}

fn analyse<T>(db: &dyn Db, item: Item, analysis: fn(Input<'_, '_>) -> T) -> Option<T> {
    let (function, version, file) = (body(db, item)?, Version::Source(item), File::of(db, item));
    let FromSource { unsafe_variables, local_types, is_nonisolated, imports } = from_source(db, item);
    let declarations = WithLocalTypes::new(&file, local_types, *is_nonisolated);
    let types = &Types::within(&declarations, function);
    let with_local_types = (!local_types.is_empty()).then(|| ValueTypes::infer(function, types));
    let module = &WithRealActors { file, types };
    let header = module.with_real_actor(function.header);
    let renamed = (header != function.header).then(|| Function { header, ..Function::clone(function) });
    Some(analysis(Input {
        function: renamed.as_ref().unwrap_or(function),
        cfg: queries::cfg(db, version)?,
        values: with_local_types.as_ref().or_else(|| queries::types(db, version))?,
        types,
        module,
        unsafe_variables,
        imports: imports.as_deref(),
    }))
}

/// What the Swift file behind a function says about it.
#[derive(Debug, Default, PartialEq, Eq)]
struct FromSource {
    unsafe_variables: Vec<InstId>,
    local_types: Vec<Decl>,
    /// Whether the module's default isolation does not reach those.
    is_nonisolated: bool,
    /// `None` if the file is not at hand.
    imports: Option<Vec<FileImport>>,
}

/// This follows `loc`s, and shields the analysis from them: its result holds no position.
#[salsa::tracked]
fn from_source(db: &dyn Db, item: Item) -> FromSource {
    let _span = running(db, "from_source", || item.label(db));
    let Some(body) = Version::Source(item).body(db) else { return FromSource::default() };
    let (file, map) = (File::of(db, item), &parse(db, item).source_map);
    let unsafe_variables = body.insts().filter(|&inst| is_declared_unsafe(file, body, map, inst)).collect();
    let mut locs = body.insts().filter_map(|inst| map.debug_info(inst).loc).filter(|loc| loc.line > 0).peekable();
    let Some((path, source)) = locs.peek().and_then(|loc| Some((loc.file, file.swift_source(loc.file)?))) else {
        return FromSource { unsafe_variables, ..FromSource::default() };
    };
    let around = locs.filter(|loc| loc.file == path).find_map(|loc| {
        let index = source.local_types.partition_point(|it| *it.span.end() < (loc.line, loc.column));
        source.local_types.get(index).filter(|it| it.span.contains(&(loc.line, loc.column)))
    });
    FromSource {
        unsafe_variables,
        local_types: around.map(|it| it.decls.clone()).unwrap_or_default(),
        is_nonisolated: around.is_some_and(|it| it.is_nonisolated),
        imports: Some(source.imports.clone()),
    }
}

fn is_declared_unsafe(file: File<'_>, body: &Body, map: &SourceMap, inst: InstId) -> bool {
    let Some(name) = body[inst].variable().and_then(|variable| variable.name) else { return false };
    let declared_at = map.variable_declaration(inst).and_then(|declaration| declaration.loc);
    let Some(loc) = declared_at.or(map.debug_info(inst).loc) else { return false };
    let Some(source) = file.swift_source(loc.file) else { return false };
    let names = &source.unsafe_names;
    let index = names.binary_search_by_key(&(loc.line, loc.column), |it| (it.line, it.column));
    // The `self` of a property's accessors is declared at the property's name.
    index.is_ok_and(|index| *names[index].name == *name)
}

/// A function's comment names its global actor as the source does, which may be by an alias.
struct WithRealActors<'a, 'd> {
    file: File<'a>,
    types: &'a Types<'d>,
}

impl WithRealActors<'_, '_> {
    fn with_real_actor(&self, header: Header) -> Header {
        let Some(Isolation::GlobalActor(written)) = header.isolation else { return header };
        let actor = self.types.as_global_actor(&format!("@{written}")).unwrap_or(written);
        Header { isolation: Some(Isolation::GlobalActor(actor)), ..header }
    }
}

impl Symbols for WithRealActors<'_, '_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        self.file.header(name).map(|header| self.with_real_actor(header))
    }

    fn stage(&self) -> Option<Stage> {
        self.file.stage()
    }
}

impl Neighbours for WithRealActors<'_, '_> {
    fn summary(&self, function: Symbol) -> Option<Summary> {
        captures(self.file.module.db, self.file.function_item(function)?)
    }
}
