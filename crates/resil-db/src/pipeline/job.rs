//! One function going through one stage.

use std::sync::Arc;

use resil_analysis::{AliasAnalysis, Cfg, Dominators, Frontiers, Loops, PostDominators};
use resil_ir::{Function, LazyUses};
use resil_passes::{
    Addition, Change, ControlFlow, Counts, Definition, LazyFlow, Needs, Origin, Program, Specialization,
};
use resil_types::Types;

use super::any_pass::{AnyPass, CustomPass, PassInput};
use super::context::Context;
use super::level::{Entry, Member, label};
use super::stage::{Stage, StageKey, Work};
use super::steps::{Step, StepKind};
use crate::analysis::queries;
use crate::analysis::version::Version;
use crate::callback::catch_panic;
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::log::running;

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) stage: &'a Stage,
    pub(super) member: Member,
    pub(super) start: &'a Start,
}

#[derive(Clone)]
pub(super) enum Start {
    /// A function of the level before.
    Entry(Entry),
    /// A copy that a job of this stage has asked for.
    Specialization(Specialization),
}

/// What a stage did to a function.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outcome {
    /// `None` if the function is still the one that the level before has.
    pub(super) rewritten: Option<Definition>,
    pub(super) is_removed: bool,
    pub(super) additions: Vec<Addition>,
    pub(super) counts: Vec<(AnyPass, Counts)>,
    /// What to say of each pass of a tool that panicked.
    pub(super) failures: Vec<String>,
}

// Never collected: salsa would otherwise validate every use of one again in each revision.
#[salsa::interned(revisions = usize::MAX)]
pub(super) struct JobKey<'db> {
    #[returns(copy)]
    stage: StageKey,
    #[returns(copy)]
    member: Member,
    #[returns(copy)]
    start: StartKey,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum StartKey {
    Version(Version, Origin),
    Specialization(Specialization),
}

/// Is shown the function after each pass that changes it.
pub(super) type Observer<'a> = &'a mut dyn FnMut(&AnyPass, &Arc<Function>);

impl Job<'_> {
    pub(super) fn outcome(self, db: &dyn Db) -> Arc<Outcome> {
        if let Start::Entry(entry) = self.start
            && (entry.definition.function.body.is_none() || matches!(self.stage.work, Work::EndOfRepeat(_)))
        {
            return Arc::new(Outcome { is_removed: self.is_unused_declaration(db, entry), ..Outcome::default() });
        }
        match self.key(db) {
            Some(key) => memoized_outcome(db, key),
            None => Arc::new(self.run(db, &mut |_, _| {})),
        }
    }

    /// Whether a pass has declared the function for code that is gone.
    fn is_unused_declaration(self, db: &dyn Db, entry: &Entry) -> bool {
        let Definition { function, origin } = &entry.definition;
        self.stage.work.needs() == Needs::Reachability
            && *origin == Origin::Synthesized
            && !Context::new(db, self.stage, self.member.node(self.stage.file), None).is_reachable(function.header.name)
    }

    /// `None` in a run that keeps no memos.
    pub(super) fn key(self, db: &dyn Db) -> Option<JobKey<'_>> {
        let start = match self.start {
            Start::Entry(entry) => StartKey::Version(entry.version?, entry.definition.origin),
            Start::Specialization(request) => StartKey::Specialization(*request),
        };
        Some(JobKey::new(db, self.stage.key()?, self.member, start))
    }

    /// The one place where passes are run, with memos or without.
    pub(super) fn run(self, db: &dyn Db, observer: Observer<'_>) -> Outcome {
        let reader = self.member.node(self.stage.file);
        let mut outcome = Outcome::default();
        let entry = match self.start {
            Start::Entry(entry) => entry.clone(),
            &Start::Specialization(request) => {
                let Ok(function) = Context::new(db, self.stage, reader, None).specialization(request) else {
                    return Outcome { is_removed: true, ..outcome };
                };
                let definition = Definition { function, origin: Origin::Specialized(request) };
                outcome.rewritten = Some(definition.clone());
                Entry { definition, version: None }
            }
        };
        let given = entry.definition.function.clone();
        let context = Context::new(db, self.stage, reader, Some(&given));
        let file = File::new(db, self.stage.file, reader);
        let types = Types::within(&file, &given);
        let mut runner = Runner {
            context,
            file,
            types: &types,
            idle: Vec::with_capacity(16),
            current: Current::new(db, entry),
            outcome,
            observer,
        };
        match &self.stage.work {
            Work::Pass(pass) => _ = runner.run_pass(pass),
            Work::BottomUp(steps) => _ = runner.run_steps(steps),
            Work::EndOfRepeat(_) => {}
        }
        runner.outcome
    }
}

impl<'db> JobKey<'db> {
    /// Calls `work` with the job that has this key.
    pub(super) fn with_job<T: Default>(self, db: &'db dyn Db, work: impl FnOnce(Job<'_>) -> T) -> T {
        let start = match self.start(db) {
            StartKey::Version(version, origin) => {
                let Some(function) = version.function(db) else { return T::default() };
                let definition = Definition { function: function.clone(), origin };
                Start::Entry(Entry { definition, version: Some(version) })
            }
            StartKey::Specialization(request) => Start::Specialization(request),
        };
        work(Job { stage: self.stage(db).stage(db), member: self.member(db), start: &start })
    }
}

#[salsa::tracked(returns(clone))]
fn memoized_outcome<'db>(db: &'db dyn Db, key: JobKey<'db>) -> Arc<Outcome> {
    Arc::new(key.with_job(db, |job| job.run(db, &mut |_, _| {})))
}

struct Runner<'a, 't, 'd> {
    context: Context<'a>,
    file: File<'a>,
    types: &'t Types<'d>,
    /// The passes that have found nothing to do in the function as it is.
    idle: Vec<AnyPass>,
    current: Current<'a>,
    outcome: Outcome,
    observer: Observer<'a>,
}

impl Runner<'_, '_, '_> {
    /// Says whether the function has changed.
    fn run_steps(&mut self, steps: &[Step]) -> bool {
        let mut has_changed = false;
        for step in steps {
            match &step.0 {
                StepKind::Pass(pass) => has_changed |= self.run_pass(pass),
                StepKind::BottomUp(steps) => has_changed |= self.run_steps(steps),
                StepKind::IfChanged(steps) => {
                    if self.run_steps(&steps[..1]) {
                        self.run_steps(&steps[1..]);
                        has_changed = true;
                    }
                }
                StepKind::Repeat { at_most, steps } => {
                    for _ in 0..*at_most {
                        if !self.run_steps(steps) {
                            break;
                        }
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    /// Says whether the function has changed.
    fn run_pass(&mut self, pass: &AnyPass) -> bool {
        if self.outcome.is_removed || self.idle.contains(pass) {
            return false;
        }
        let (db, definition) = (self.current.db, &self.current.entry.definition);
        let _span = running(db, pass.activity(), || label(definition));
        let done = match pass {
            AnyPass::BuiltIn(pass) => pass.apply(definition, &self.current, &self.context, self.types),
            AnyPass::Custom(pass) => match self.apply_custom(pass) {
                Ok(done) => done,
                Err(failure) => {
                    self.outcome.failures.push(failure);
                    return false;
                }
            },
        };
        self.outcome.additions.extend(done.additions);
        if done.counts != Counts::default() {
            self.outcome.counts.push((pass.clone(), done.counts));
        }
        match done.change {
            Change::None => {
                self.idle.push(pass.clone());
                return false;
            }
            Change::Removed => self.outcome.is_removed = true,
            Change::Replaced(function) => {
                let definition = Definition { function, origin: definition.origin };
                (self.observer)(pass, &definition.function);
                self.idle.clear();
                self.outcome.rewritten = Some(definition.clone());
                self.current.replace(definition);
            }
        }
        true
    }

    fn apply_custom(&self, pass: &CustomPass) -> Result<resil_passes::Outcome, String> {
        let Entry { definition: Definition { function, .. }, version } = &self.current.entry;
        if function.has_errors || function.body.is_none() {
            return Ok(resil_passes::Outcome::default());
        }
        let input = PassInput { function, version: *version, program: &self.context, file: self.file };
        catch_panic(|| (pass.run)(input))
            .map_err(|panic| format!("the pass -{} panicked on @{}: {panic}", pass.flag, function.header.name))
    }
}

/// The function between two passes. Its control flow comes from queries while it is still a published version.
struct Current<'a> {
    db: &'a dyn Db,
    entry: Entry,
    unpublished: LazyFlow,
}

const HAS_BODY: &str = "a pass is given only a function with a body";

impl<'a> Current<'a> {
    fn new(db: &'a dyn Db, entry: Entry) -> Current<'a> {
        Current { db, unpublished: LazyFlow::new(entry.definition.function.clone()), entry }
    }

    fn replace(&mut self, definition: Definition) {
        self.unpublished.replace(definition.function.clone());
        self.entry = Entry { definition, version: None };
    }
}

impl ControlFlow for Current<'_> {
    fn cfg(&self) -> &Cfg {
        match self.entry.version {
            Some(version) => queries::cfg(self.db, version).expect(HAS_BODY),
            None => self.unpublished.cfg(),
        }
    }

    fn dominators(&self) -> &Dominators {
        match self.entry.version {
            Some(version) => queries::dominators(self.db, version).expect(HAS_BODY),
            None => self.unpublished.dominators(),
        }
    }

    fn post_dominators(&self) -> &PostDominators {
        match self.entry.version {
            Some(version) => queries::post_dominators(self.db, version).expect(HAS_BODY),
            None => self.unpublished.post_dominators(),
        }
    }

    fn frontiers(&self) -> &Frontiers {
        match self.entry.version {
            Some(version) => queries::frontiers(self.db, version).expect(HAS_BODY),
            None => self.unpublished.frontiers(),
        }
    }

    fn loops(&self) -> &Loops {
        match self.entry.version {
            Some(version) => queries::loops(self.db, version).expect(HAS_BODY),
            None => self.unpublished.loops(),
        }
    }

    fn aliases(&self) -> &AliasAnalysis {
        match self.entry.version {
            Some(version) => queries::aliases(self.db, version).expect(HAS_BODY),
            None => self.unpublished.aliases(),
        }
    }

    fn uses(&self) -> &LazyUses {
        self.unpublished.uses()
    }

    fn is_known(&self) -> bool {
        self.unpublished.is_known()
    }
}
