//! Which checks to run, and a file's diagnostics as they are kept between edits.

use parking_lot::Mutex;
use resil_analysis::Symbols;
use resil_ir::tables::Stage;

use crate::created::created_for;
use crate::diagnostics::{diagnostics as syntax_diagnostics, isolation_diagnostics, verifier_diagnostics};
use crate::workspace::{Results, ask, source};
use crate::{Database, Diagnostic, Document, Item, Module, Origin, Pass, Severity, Version, queries};

/// Which problems to look for besides syntax errors. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// Whether to verify the input.
    pub verify: bool,
    /// Passes to run over each function that has no errors, verifying it after each.
    pub verify_after: Vec<Pass>,
    /// When to check the region isolation of each function that has no other errors.
    pub isolation: IsolationCheck,
}

/// Which files to check for data races.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IsolationCheck {
    /// None.
    #[default]
    Never,
    /// Those that state `sil_stage raw`. Later stages have been checked by the compiler, and changed since.
    IfRaw,
    /// All.
    Always,
}

impl Checks {
    /// Everything that can be said of the input itself.
    pub fn usual() -> Checks {
        Checks { verify: true, verify_after: Vec::new(), isolation: IsolationCheck::IfRaw }
    }

    /// The verifier alone.
    pub fn verifier() -> Checks {
        Checks { verify: true, ..Checks::default() }
    }

    /// Sets [`Checks::verify_after`].
    #[must_use]
    pub fn with_verify_after(self, passes: &[Pass]) -> Checks {
        Checks { verify_after: passes.to_vec(), ..self }
    }
}

pub(crate) struct Diagnosed {
    pub(crate) checks: Checks,
    /// Only the items that have any.
    pub(crate) results: Results<Vec<Diagnostic>>,
}

impl Diagnosed {
    pub(crate) fn new(checks: Checks) -> Diagnosed {
        Diagnosed { checks, results: Results::new() }
    }

    /// Every diagnostic of the file, item by item in the order of the text. The lock is not held while queries run.
    pub(crate) fn refresh(
        kept: &Mutex<Diagnosed>,
        db: &Database,
        document: &Document,
        checks: &Checks,
    ) -> Vec<Diagnostic> {
        let mut results = Some(kept.lock())
            .filter(|kept| kept.checks == *checks)
            .map_or_else(Results::new, |kept| kept.results.clone());
        let pending = results.pending(document);
        let _span = tracing::debug_span!("diagnostics", items = pending.len()).entered();
        results.complete(ask(db, document, &pending, |db, item| {
            Some(check(db, item, checks)).filter(|found| !found.is_empty())
        }));
        let mut items: Vec<_> = results.values.iter().collect();
        items.sort_by_key(|&(&id, _)| document.position(id));
        let all = items.into_iter().flat_map(|(_, found)| found).cloned().collect();
        *kept.lock() = Diagnosed { checks: checks.clone(), results };
        all
    }
}

fn check(db: &Database, item: Item, checks: &Checks) -> Vec<Diagnostic> {
    let version = source(db, item);
    let mut found = syntax_diagnostics(db, version).to_vec();
    if *checks == Checks::default() || queries::function(db, version).is_none_or(|function| function.body.is_none()) {
        return found;
    }
    if checks.verify {
        found.extend_from_slice(verifier_diagnostics(db, version));
    }
    if found.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
        let checks_isolation = match checks.isolation {
            IsolationCheck::Never => false,
            IsolationCheck::IfRaw => Module::seen_from(db, item).stage() == Some(Stage::Raw),
            IsolationCheck::Always => true,
        };
        if checks_isolation {
            found.extend_from_slice(isolation_diagnostics(db, version));
        }
        let last = queries::run_passes(db, version, &checks.verify_after);
        let versions = [last].into_iter().chain(created_for(db, last, &checks.verify_after));
        found.extend(versions.flat_map(|version| errors_after_passes(db, version)).cloned());
    }
    found
}

/// The errors of the first stage that has any, since the later ones would only repeat them.
fn errors_after_passes<'db>(db: &'db Database, last: Version<'db>) -> Vec<&'db Diagnostic> {
    let history = last.history(db);
    let first = history.first().map_or(last, |&(_, first)| first);
    let created = Some(first).filter(|it| !matches!(it.origin(db), Origin::Source(_)));
    let changed = history.into_iter().filter_map(|(pass, before)| {
        Some(before.after(db, pass)).filter(|&after| queries::function(db, after) != queries::function(db, before))
    });
    let errors =
        |version| verifier_diagnostics(db, version).iter().filter(|it| it.severity == Severity::Error).collect();
    created.into_iter().chain(changed).map(errors).find(|errors: &Vec<_>| !errors.is_empty()).unwrap_or_default()
}
