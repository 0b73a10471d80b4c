//! Runs pipelines over one file, and keeps their levels from one edit to the next.

use std::collections::{BTreeMap, BTreeSet};

use resil_analysis::Summary;
use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

use super::any_pass::AnyPass;
use super::effects::Effects;
use super::level::{Level, Member, Progress};
use super::output::{Feed, Output, Printout, SyntaxErrors};
use super::stage::{Stage, Work};
use super::stage_state::StageState;
use super::steps::{Pipeline, Step, StepKind, all_steps};
use super::verification::Verification;
use crate::analysis::diagnostic::{Diagnostic, Severity, Span};
use crate::database::Database;
use crate::program::file::File;
use crate::program::readers::Node;
use crate::source::document::Document;
use crate::source::item::ItemId;
use crate::sweep::Pending;

/// The stages form a tree, so pipelines share the stages with which they begin.
pub(crate) struct Executor {
    /// If not, it must be dropped at the first edit.
    memoizes: bool,
    stages: Vec<StageNode>,
    /// Each stage by the one before it, which is `None` for the source.
    children: FxHashMap<(Option<usize>, Work), usize>,
    printout: Printout,
    source_effects: Effects,
    source_effects_pending: Pending<Member>,
}

struct StageNode {
    state: StageState,
    /// The stage whose level it takes. For the end of a repeat, that is the last round's.
    input: Option<usize>,
    verification: Verification,
}

/// One walk down the tree.
struct Run<'a> {
    progress: Progress<'a>,
    document: &'a Document,
    verifies: bool,
    /// The stages that have been brought up to date, in order.
    path: Vec<usize>,
}

impl Executor {
    pub(crate) fn new(memoizes: bool) -> Executor {
        Executor {
            memoizes,
            stages: Vec::new(),
            children: FxHashMap::default(),
            printout: Printout::default(),
            source_effects: Effects::default(),
            source_effects_pending: Pending::All,
        }
    }

    /// Takes the members that an edit may have affected.
    pub(crate) fn invalidate(&mut self, members: &[Member]) {
        for node in &mut self.stages {
            node.state.pending.add(members.iter().copied());
            node.verification.pending.add(members.iter().copied());
        }
        self.printout.pending.add(members.iter().copied());
        self.source_effects_pending.add(members.iter().copied());
    }

    /// Whether a run may have to set inputs, and so wait for every other clone of the database.
    pub(crate) fn may_set_inputs(&self) -> bool {
        self.memoizes && self.stages.iter().any(|node| node.state.is_stale())
    }

    /// With `may_parse`, a run that needs no other stage parses the items itself, and then gives their syntax errors.
    pub(crate) fn optimize(
        &mut self,
        db: &mut Database,
        document: &Document,
        pipeline: &Pipeline,
        may_parse: bool,
    ) -> (Output, Option<SyntaxErrors>) {
        if self.printout.pipeline != *pipeline {
            self.printout = Printout::new(pipeline);
        }
        let mut steps = all_steps(&pipeline.passes, &pipeline.steps);
        let last_pass = match steps.last() {
            Some(&Step(StepKind::Pass(AnyPass::BuiltIn(pass)))) if pass.is_local() && !pass.adds_functions => {
                Some(pass)
            }
            _ => None,
        };
        steps.truncate(steps.len() - usize::from(last_pass.is_some()));

        let reads_ahead = !self.memoizes && rayon::current_num_threads() > 1 && steps.iter().any(Step::copies_imports);
        let ahead = reads_ahead.then(|| db.clone());
        let mut run = Run::new(db, document, false);
        let published = std::thread::scope(|scope| {
            if let Some(db) = ahead {
                let file = document.file();
                scope.spawn(move || File::new(&db, file, Node::Outside).module.read_imports_ahead());
            }
            self.run_steps(&mut run, None, &steps)
        });
        let last_stage = last_pass.map(|pass| self.child(&run, published, Work::Pass(AnyPass::BuiltIn(pass))));
        self.finish(&run);

        let parses =
            may_parse && !self.memoizes && published.is_none() && matches!(self.printout.pending, Pending::All);
        let level = level(&self.stages, published, document, self.memoizes);
        let last_stage = last_stage.map(|index| &*self.stages[index].state.stage);
        let syntax_errors = self.printout.refresh(run.progress.db, Feed { level, last_stage, parses });
        let outcomes = run.path.iter().flat_map(|&index| self.stages[index].state.outcomes.values());
        let outcomes = outcomes.filter(|outcome| !outcome.counts.is_empty()).cloned().collect();
        let output = self.printout.assemble(document, outcomes, self.failures(&run));
        (output, parses.then_some(syntax_errors))
    }

    /// The panics of a tool's passes. A function that has no text is blamed at the top of the file.
    fn failures(&self, run: &Run<'_>) -> Vec<Diagnostic> {
        let mut failures = BTreeSet::new();
        for (member, outcome) in run.path.iter().flat_map(|&index| &self.stages[index].state.outcomes) {
            failures.extend(outcome.failures.iter().map(|message| (member.item(), message)));
        }
        let diagnostic = |(item, message): (Option<ItemId>, &String)| Diagnostic {
            severity: Severity::Error,
            code: "pass-failed",
            message: message.clone(),
            span: Span::name_of(item.unwrap_or(run.document.items()[0])),
            notes: Vec::new(),
            is_about_swift: false,
        };
        failures.into_iter().map(diagnostic).collect()
    }

    /// For each function, the errors of the first stage that makes any, since the later ones would only repeat them.
    pub(crate) fn verify(&mut self, db: &mut Database, document: &Document, steps: &[Step]) -> Vec<Diagnostic> {
        let mut run = Run::new(db, document, true);
        self.run_steps(&mut run, None, steps);
        self.finish(&run);
        let mut first_faults = BTreeMap::new();
        for &index in &run.path {
            for (&member, fault) in &self.stages[index].verification.faults {
                first_faults.entry(member).or_insert(fault);
            }
        }
        let db = &*run.progress.db;
        first_faults.into_iter().flat_map(|(member, fault)| fault.diagnostics(db, document, member)).collect()
    }

    /// What a function may do as the source has it, from the solution for the whole file.
    pub(crate) fn source_effects(&mut self, db: &Database, document: &Document, name: Symbol) -> Summary {
        let level = level(&[], None, document, self.memoizes);
        let pending = self.source_effects_pending.take(|| level.members());
        self.source_effects.refresh(db, level, &pending);
        self.source_effects.summary(name)
    }

    /// Returns the last stage.
    fn run_steps(&mut self, run: &mut Run<'_>, mut previous: Option<usize>, steps: &[Step]) -> Option<usize> {
        for step in steps {
            previous = match &step.0 {
                StepKind::Pass(pass) => self.run_stage(run, previous, Work::Pass(pass.clone())),
                StepKind::IfChanged(_) if step.is_local() => {
                    self.run_bottom_up(run, previous, std::slice::from_ref(step))
                }
                StepKind::BottomUp(steps) | StepKind::IfChanged(steps) => self.run_bottom_up(run, previous, steps),
                StepKind::Repeat { at_most, steps } => {
                    let last_round = self.run_rounds(run, previous, *at_most, steps);
                    let end = self.child(run, previous, Work::EndOfRepeat(step.clone()));
                    if self.stages[end].input != last_round {
                        self.stages[end].input = last_round;
                        self.stages[end].state.pending = Pending::All;
                    }
                    self.refresh(run, end);
                    Some(end)
                }
            };
        }
        previous
    }

    fn run_rounds(
        &mut self,
        run: &mut Run<'_>,
        mut previous: Option<usize>,
        at_most: u32,
        steps: &[Step],
    ) -> Option<usize> {
        for _ in 0..at_most {
            let round_start = run.path.len();
            previous = self.run_steps(run, previous, steps);
            if !run.path[round_start..].iter().any(|&index| self.stages[index].state.has_changed_anything()) {
                break;
            }
        }
        previous
    }

    fn run_bottom_up(&mut self, run: &mut Run<'_>, mut previous: Option<usize>, steps: &[Step]) -> Option<usize> {
        for group in steps.chunk_by(|first, second| first.is_local() && second.is_local()) {
            previous = match &group[0].0 {
                _ if group[0].is_local() => self.run_stage(run, previous, Work::BottomUp(group.to_vec())),
                StepKind::Repeat { at_most, steps } => {
                    self.run_steps(run, previous, &[Step::repeat(*at_most, [Step::bottom_up(steps.clone())])])
                }
                StepKind::Pass(_) | StepKind::BottomUp(_) | StepKind::IfChanged(_) => {
                    self.run_steps(run, previous, group)
                }
            };
        }
        previous
    }

    fn run_stage(&mut self, run: &mut Run<'_>, previous: Option<usize>, work: Work) -> Option<usize> {
        let index = self.child(run, previous, work);
        self.refresh(run, index);
        Some(index)
    }

    /// The stage that does `work` after `parent`.
    fn child(&mut self, run: &Run<'_>, parent: Option<usize>, work: Work) -> usize {
        *self.children.entry((parent, work.clone())).or_insert_with(|| {
            let input = parent.map(|index| self.stages[index].state.stage.output.clone());
            let stage = Stage::new(run.progress.db, run.document.file(), work, input, self.memoizes);
            let state = StageState::new(stage);
            self.stages.push(StageNode { state, input: parent, verification: Verification::default() });
            self.stages.len() - 1
        })
    }

    fn refresh(&mut self, run: &mut Run<'_>, index: usize) {
        let (node, entries) = match self.stages[index].input {
            Some(input) => {
                let [node, before] = self.stages.get_disjoint_mut([index, input]).expect("no stage follows itself");
                (node, Some(&before.state.entries))
            }
            None => (&mut self.stages[index], None),
        };
        let input = Level { document: run.document, entries, memoizes: self.memoizes };
        node.state.refresh(&mut run.progress, input);
        node.verification.pending.add(run.progress.dirty.iter().copied());
        if run.verifies {
            node.verification.refresh(run.progress.db, &node.state, input);
        }
        run.path.push(index);
    }

    /// Tells the stages of other pipelines, and the output, what has changed in levels that they may read.
    fn finish(&mut self, run: &Run<'_>) {
        let visited: FxHashSet<usize> = run.path.iter().copied().collect();
        let dirty = run.progress.dirty.iter().copied();
        for (index, node) in self.stages.iter_mut().enumerate() {
            if !visited.contains(&index) {
                node.state.pending.add(dirty.clone());
                node.verification.pending.add(dirty.clone());
            }
        }
        self.printout.pending.add(dirty);
    }
}

impl<'a> Run<'a> {
    fn new(db: &'a mut Database, document: &'a Document, verifies: bool) -> Run<'a> {
        let progress = Progress { db, file: document.file(), dirty: FxHashSet::default() };
        Run { progress, document, verifies, path: Vec::new() }
    }
}

/// The level that a stage has made, or the source.
fn level<'a>(stages: &'a [StageNode], stage: Option<usize>, document: &'a Document, memoizes: bool) -> Level<'a> {
    Level { document, entries: stage.map(|index| &stages[index].state.entries), memoizes }
}
