//! The analyses that work on a function at any stage.

use std::sync::Arc;

use resil_analysis::{AliasAnalysis, Callees, Cfg, Dominators, Frontiers, LocalEffects, Loops, PostDominators};
use resil_ir::InstId;
use resil_types::{Types, ValueTypes};

use super::version::Version;
use crate::program::index::Db;
use crate::source::log::running;

#[salsa::tracked(returns(as_ref))]
pub fn cfg(db: &dyn Db, version: Version) -> Option<Cfg> {
    let _span = running(db, "cfg", || version.label(db));
    version.body(db).map(Cfg::new)
}

#[salsa::tracked(returns(as_ref))]
pub fn dominators(db: &dyn Db, version: Version) -> Option<Dominators> {
    let _span = running(db, "dominators", || version.label(db));
    cfg(db, version).map(Dominators::new)
}

#[salsa::tracked(returns(as_ref))]
pub fn post_dominators(db: &dyn Db, version: Version) -> Option<PostDominators> {
    let _span = running(db, "post_dominators", || version.label(db));
    cfg(db, version).map(PostDominators::new)
}

#[salsa::tracked(returns(as_ref))]
pub fn frontiers(db: &dyn Db, version: Version) -> Option<Frontiers> {
    let _span = running(db, "frontiers", || version.label(db));
    Some(Frontiers::new(cfg(db, version)?, dominators(db, version)?))
}

#[salsa::tracked(returns(as_ref))]
pub fn loops(db: &dyn Db, version: Version) -> Option<Loops> {
    let _span = running(db, "loops", || version.label(db));
    Some(Loops::new(cfg(db, version)?, dominators(db, version)?))
}

#[salsa::tracked(returns(as_ref))]
pub fn aliases(db: &dyn Db, version: Version) -> Option<AliasAnalysis> {
    let _span = running(db, "aliases", || version.label(db));
    Some(AliasAnalysis::new(version.function(db)?, version.body(db)?, cfg(db, version)?))
}

/// The type and ownership of every value.
#[salsa::tracked(returns(as_ref))]
pub fn types(db: &dyn Db, version: Version) -> Option<ValueTypes> {
    let _span = running(db, "types", || version.label(db));
    let function = version.function(db).filter(|function| function.body.is_some())?;
    Some(ValueTypes::infer(function, &Types::within(&version.file(db), function)))
}

/// The callees of each call site.
#[salsa::tracked(returns(deref))]
pub fn callees(db: &dyn Db, version: Version) -> Vec<(InstId, Callees)> {
    let _span = running(db, "callees", || version.label(db));
    let (Some(function), Some(body)) = (version.function(db), version.body(db)) else { return Vec::new() };
    let module = version.file(db).module;
    let types = Types::within(&module, function);
    resil_analysis::call_sites(body).map(|call| (call, Callees::of(body, call, &types, &module))).collect()
}

#[salsa::tracked(returns(clone))]
pub(crate) fn local_effects(db: &dyn Db, version: Version) -> Option<Arc<LocalEffects>> {
    let _span = running(db, "local_effects", || version.label(db));
    let (function, module) = (version.function(db)?, version.file(db).module);
    Some(Arc::new(LocalEffects::of(function, &Types::within(&module, function), &module)))
}
