//! Verifies what a stage has made, against the headers of the level that it has made.

use std::sync::Arc;

use resil_analysis::{Cfg, Dominators, Finding, Symbols, VerifyInput};
use resil_ir::tables;
use resil_ir::{Function, Header, Symbol};
use resil_passes::{Definition, Origin};
use resil_types::{Types, ValueTypes};
use rustc_hash::FxHashMap;

use super::job::{Job, JobKey, Outcome, Start};
use super::level::{Level, Member, label};
use super::stage::{Stage, Work};
use super::stage_state::StageState;
use crate::analysis::diagnostic::{Diagnostic, Severity, Span};
use crate::analysis::sites::{Sites, unnamed};
use crate::database::Database;
use crate::program::edit::function_in;
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::document::Document;
use crate::source::log::running;
use crate::sweep::{Pending, ask};

#[derive(Default)]
pub(super) struct Verification {
    pub(super) pending: Pending<Member>,
    pub(super) faults: FxHashMap<Member, Arc<Fault>>,
}

/// A function that is not valid, although it was before.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Fault {
    /// Its flag. `None` if the stage has added the function.
    pass: Option<&'static str>,
    definition: Definition,
    errors: Vec<Finding>,
}

impl Verification {
    /// `state` must be up to date.
    pub(super) fn refresh(&mut self, db: &Database, state: &StageState, input: Level<'_>) {
        let pending = self.pending.take(|| state.outcomes.keys().copied().collect());
        let _span = tracing::debug_span!("verify", members = pending.len()).entered();
        let verify_member = |db: &Database, member: Member| {
            let outcome = state.outcomes.get(&member)?;
            let Some(start) = state.start(db, input, member) else {
                return verify(db, &state.stage, member, None, outcome.rewritten.clone()?);
            };
            let job = Job { stage: &state.stage, member, start: &start };
            match job.key(db) {
                Some(key) => memoized_fault(db, key),
                None => fault(db, job, outcome),
            }
        };
        for (member, fault) in ask(db, &pending, verify_member) {
            match fault {
                Some(fault) => self.faults.insert(member, fault),
                None => self.faults.remove(&member),
            };
        }
    }
}

#[salsa::tracked(returns(clone))]
fn memoized_fault<'db>(db: &'db dyn Db, key: JobKey<'db>) -> Option<Arc<Fault>> {
    key.with_job(db, |job| fault(db, job, &job.outcome(db)))
}

fn fault(db: &dyn Db, job: Job<'_>, outcome: &Outcome) -> Option<Arc<Fault>> {
    let last = outcome.rewritten.clone()?;
    let mut fault = None;
    match (&job.stage.work, job.start) {
        (Work::Pass(pass), Start::Entry(_)) => return verify(db, job.stage, job.member, Some(pass.flag()), last),
        // What lies between the passes of a group is not kept, so they run again.
        (Work::BottomUp(_), _) => {
            job.run(db, &mut |pass, function| {
                if fault.is_none() {
                    let definition = Definition { function: function.clone(), origin: last.origin };
                    fault = verify(db, job.stage, job.member, Some(pass.flag()), definition);
                }
            });
        }
        _ => {}
    }
    match job.start {
        Start::Specialization(_) if fault.is_none() => verify(db, job.stage, job.member, None, last),
        _ => fault,
    }
}

fn verify(
    db: &dyn Db,
    stage: &Stage,
    member: Member,
    pass: Option<&'static str>,
    definition: Definition,
) -> Option<Arc<Fault>> {
    let function: &Function = &definition.function;
    let cfg = &Cfg::new(function.body.as_ref()?);
    let _span = running(db, "verify", || label(&definition));
    let file = File::new(db, stage.file, member.node(stage.file));
    let types = &Types::within(&file, function);
    let (dominators, values) = (&Dominators::new(cfg), &ValueTypes::infer(function, types));
    let module = &AfterStage { stage, file };
    let mut errors = resil_analysis::verify(VerifyInput { function, cfg, dominators, values, types, module });
    errors.retain(|finding| !finding.is_warning);
    if errors.is_empty() { None } else { Some(Arc::new(Fault { pass, definition, errors })) }
}

struct AfterStage<'a> {
    stage: &'a Stage,
    file: File<'a>,
}

impl Symbols for AfterStage<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        self.stage.output.headers.get(self.file.module.reader(), name)
    }

    fn stage(&self) -> Option<tables::Stage> {
        self.file.stage()
    }
}

impl Fault {
    /// A copy is blamed where its original is written, and a function that has no text at the top of the file.
    pub(super) fn diagnostics(&self, db: &Database, document: &Document, member: Member) -> Vec<Diagnostic> {
        let Definition { function, origin } = &self.definition;
        let Some(body) = &function.body else { return Vec::new() };
        let written = match member {
            Member::Item(id) => Some(id),
            Member::Created(_) => body.lineage.copy_of.and_then(|original| function_in(db, document, original)),
        };
        let mut context = self.pass.map_or(String::new(), |flag| format!("after -{flag}: "));
        match origin {
            Origin::Specialized(request) => context += &format!("in the specialization {request}: "),
            Origin::Synthesized => context += &format!("in the new function @{}: ", function.header.name),
            Origin::Source | Origin::Imported => {}
        }
        let place = |error: &Finding| match written {
            Some(id) => Sites::new(db, document.input(id), body).diagnostic(error),
            None => Diagnostic {
                severity: Severity::Error,
                code: error.code,
                message: error.message.render(&unnamed),
                span: Span::name_of(document.items()[0]),
                notes: Vec::new(),
                is_about_swift: false,
            },
        };
        self.errors
            .iter()
            .map(place)
            .map(|it| Diagnostic { message: format!("{context}{}", it.message), ..it })
            .collect()
    }
}
