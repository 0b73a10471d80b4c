//! Functions that passes create. Each is a version of its own, so it is memoized and goes through the later passes.

use std::sync::Arc;

use resil_ir::{Function, Header, Symbol};
use resil_passes::{Declined, Generics, Specialization};
use resil_types::Declarations;
use rustc_hash::FxHashSet;

use crate::pass::step;
use crate::program::Context;
use crate::queries::run_passes;
use crate::{Db, Module, Origin, Pass, Version};

/// One copy of a generic function, shared by all its callers.
#[salsa::tracked]
pub(crate) fn specialization<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Arc<Function>, Declined> {
    let _span = tracing::trace_span!("specialization").entered();
    let request = version.specialization(db).ok_or("declined: the callee has no body")?;
    let context = Context { module: Module::seen_from(db, version.item(db)), earlier: &version.passes(db) };
    resil_passes::specialize(request, &context).map(Arc::new)
}

/// All that a caller needs, so that an edit to the generic body does not reach it.
#[salsa::tracked(returns(copy))]
fn specialized_header<'db>(db: &'db dyn Db, version: Version<'db>) -> Result<Header, Declined> {
    specialization(db, version).as_ref().map(|function| function.header).map_err(|&reason| reason)
}

impl<'db> Context<'db, '_> {
    fn specialized_version(&self, request: Specialization) -> Option<Version<'db>> {
        Some(Version::new(self.module.db, Origin::Specialized(request, self.version(request.generic)?)))
    }
}

impl Generics for Context<'_, '_> {
    fn declarations(&self) -> &dyn Declarations {
        &self.module
    }

    fn function(&self, name: Symbol) -> Option<&Function> {
        resil_passes::Program::function(self, name)
    }

    fn specialized(&self, request: Specialization) -> Result<Header, Declined> {
        specialized_header(self.module.db, self.specialized_version(request).ok_or("declined: the callee has no body")?)
    }
}

/// The functions that `function` needs after a pipeline, and those that they need, each at the pipeline's end.
pub(crate) fn created_for<'db>(db: &'db dyn Db, function: Version<'db>, pipeline: &[Pass]) -> Vec<Version<'db>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![function];
    while let Some(version) = pending.pop() {
        let module = Module::seen_from(db, version.item(db));
        for (pass, before) in version.history(db) {
            let Some(step) = step(db, pass, before).filter(|it| !it.added.is_empty() || !it.called.is_empty()) else {
                continue;
            };
            let (earlier, rest) = pipeline.split_at(before.passes(db).len());
            let context = Context { module, earlier };
            // A specialization has its own calls redirected, so it goes through the specializer too.
            let called = step.called.iter().filter_map(|&request| Some((context.specialized_version(request)?, rest)));
            let maker = before.after(db, pass);
            let added =
                step.added.iter().map(|it| (Version::new(db, Origin::Added(it.header.name, maker)), &rest[1..]));
            for (start, passes) in called.chain(added).filter(|&(start, _)| seen.insert(start)) {
                let end = run_passes(db, start, passes);
                found.push(end);
                pending.push(end);
            }
        }
    }
    found
}
