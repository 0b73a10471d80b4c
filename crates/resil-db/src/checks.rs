//! Which checks to run, and a file's diagnostics as they are kept between edits.

use std::sync::Arc;

use parking_lot::Mutex;
use resil_analysis::Symbols;
use resil_ir::tables::Stage;
use resil_passes::Pass;
use rustc_hash::FxHashMap;

use crate::analysis::diagnostic::{Diagnostic, Severity};
use crate::analysis::diagnostics::{isolation_diagnostics, syntax_diagnostics, verifier_diagnostics};
use crate::analysis::lints::{Lint, lint_diagnostics};
use crate::analysis::version::Version;
use crate::database::Database;
use crate::pipeline::steps::{Pipeline, Step};
use crate::program::file::File;
use crate::source::document::Document;
use crate::source::item::{FileId, Item, ItemId};
use crate::source::parse::log_meaning;
use crate::sweep::{Pending, ask};

/// Which problems to look for besides syntax errors. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// Whether to verify the input.
    pub verify: bool,
    /// Passes to run over each function that has no errors, verifying it after each.
    pub verify_after: Vec<Pass>,
    /// Steps to run and verify in the same way, after those passes.
    pub verify_after_steps: Vec<Step>,
    /// When to check the region isolation of each function that has no other errors.
    pub isolation: IsolationCheck,
    /// Whether to run the host's lints on each function that has no errors but data races.
    pub lints: bool,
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
        Checks { verify: true, isolation: IsolationCheck::IfRaw, lints: true, ..Checks::default() }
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

    /// Verifies after each pass of a whole pipeline.
    #[must_use]
    pub fn with_verify_pipeline(self, pipeline: &Pipeline) -> Checks {
        Checks { verify_after: pipeline.passes.clone(), verify_after_steps: pipeline.steps.clone(), ..self }
    }

    /// Those that are about the file as it is written.
    fn of_source(&self) -> Checks {
        Checks { verify: self.verify, isolation: self.isolation, lints: self.lints, ..Checks::default() }
    }
}

/// The files that have been checked. Views share it, so that work done through one is not lost.
pub(crate) type DiagnosedFiles = Mutex<FxHashMap<FileId, Diagnosed>>;

/// What is wrong with a file as it is written.
#[derive(Clone, Default)]
pub(crate) struct Diagnosed {
    checks: Checks,
    lints: Arc<[Lint]>,
    pub(crate) pending: Pending<ItemId>,
    /// Only the items that have any.
    found: FxHashMap<ItemId, Vec<Diagnostic>>,
}

impl Diagnosed {
    /// The result of the default checks.
    pub(crate) fn of_syntax(found: FxHashMap<ItemId, Vec<Diagnostic>>) -> Diagnosed {
        Diagnosed { pending: Pending::nothing(), found, ..Diagnosed::default() }
    }

    /// Every diagnostic of the file, item by item in the order of the text.
    ///
    /// It works on a copy, so the lock is not held while queries run, and a run that is cancelled loses no work to do.
    pub(crate) fn refresh(
        kept: &DiagnosedFiles,
        db: &Database,
        document: &Document,
        checks: &Checks,
        lints: &Arc<[Lint]>,
    ) -> Vec<Diagnostic> {
        let checks = checks.of_source();
        let lints = if checks.lints { lints.clone() } else { Arc::default() };
        let mut diagnosed = kept.lock().get(&document.file()).cloned().unwrap_or_default();
        if diagnosed.checks != checks || diagnosed.lints != lints {
            diagnosed = Diagnosed { checks, lints, ..Diagnosed::default() };
        }
        let mut pending = diagnosed.pending.take(|| document.items().to_vec());
        let _span = tracing::debug_span!("diagnostics", items = pending.len()).entered();
        for id in &pending {
            diagnosed.found.remove(id);
        }
        pending.retain(|&id| document.contains(id));
        let found = ask(db, &pending, |db, id| check(db, document.input(id), &diagnosed.checks, &diagnosed.lints));
        diagnosed.found.extend(found.into_iter().filter(|(_, found)| !found.is_empty()));

        let mut items: Vec<_> = diagnosed.found.iter().collect();
        items.sort_by_key(|&(&id, _)| document.position(id));
        let all = items.into_iter().flat_map(|(_, found)| found).cloned().collect();
        kept.lock().insert(document.file(), diagnosed);
        all
    }
}

fn check(db: &Database, item: Item, checks: &Checks, lints: &[Lint]) -> Vec<Diagnostic> {
    log_meaning(db, item);
    let mut found = syntax_diagnostics(db, item).to_vec();
    if *checks == Checks::default() || Version::Source(item).body(db).is_none() {
        return found;
    }
    // A snapshot has neither its stage nor its declarations, and passes break rules that later ones restore.
    if File::of(db, item).is_pass_log() {
        return found;
    }
    if checks.verify {
        found.extend_from_slice(verifier_diagnostics(db, item));
    }
    if found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        return found;
    }
    let checks_isolation = match checks.isolation {
        IsolationCheck::Never => false,
        IsolationCheck::IfRaw => File::of(db, item).stage() == Some(Stage::Raw),
        IsolationCheck::Always => true,
    };
    if checks_isolation {
        found.extend_from_slice(isolation_diagnostics(db, item));
    }
    found.extend(lints.iter().flat_map(|lint| lint_diagnostics(db, item, lint)));
    found
}
