//! Runs a tool's lints, each as one query for each function.

use resil_analysis::{Finding, Site};
use resil_ir::Symbol;

use super::diagnostic::Diagnostic;
use super::sites::Sites;
use crate::callback::{Callback, catch_panic};
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::item::Item;
use crate::source::log::running;

/// The code of the error that stands for a lint's panic.
pub const LINT_FAILED: &str = "lint-failed";

type Run = dyn Fn(File<'_>, Symbol) -> Vec<Finding> + Send + Sync;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Lint {
    pub name: &'static str,
    /// Takes the name of a function of the file that has a body.
    pub run: Callback<Run>,
}

// Never collected: salsa would otherwise validate every use of one again in each revision.
#[salsa::interned(revisions = usize::MAX)]
struct LintKey<'db> {
    #[returns(copy)]
    item: Item,
    lint: Lint,
}

/// The findings hold no position, so a lint runs again for one only if it has asked for it.
#[salsa::tracked(returns(deref))]
fn findings<'db>(db: &'db dyn Db, key: LintKey<'db>) -> Vec<Finding> {
    let (item, lint) = (key.item(db), key.lint(db));
    let _span = running(db, lint.name, || item.label(db));
    let Some(function) = item.label(db).function_name() else { return Vec::new() };
    catch_panic(|| (lint.run)(File::of(db, item), function)).unwrap_or_else(|panic| {
        let message = format!("the lint `{}` panicked on this function: {panic}", lint.name);
        vec![Finding::error(LINT_FAILED, Site::Header, message)]
    })
}

pub(crate) fn lint_diagnostics(db: &dyn Db, item: Item, lint: &Lint) -> Vec<Diagnostic> {
    let place = |finding| {
        let diagnostic = Sites::in_source(db, item)?.through_scopes().diagnostic(finding);
        Some(Diagnostic { is_about_swift: diagnostic.span.source.is_some(), ..diagnostic })
    };
    findings(db, LintKey::new(db, item, lint.clone())).iter().filter_map(place).collect()
}
