//! The level that a stage has made, and how it is brought up to date.

use std::collections::BTreeMap;
use std::sync::Arc;

use resil_ir::Symbol;
use resil_passes::{Addition, Definition, Needs, Origin};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use super::accesses::TrackedAccesses;
use super::call_graph::CallGraph;
use super::effects::Effects;
use super::job::{Job, Outcome, Start};
use super::level::{Entry, Level, Member, Progress, label};
use super::stage::{Stage, Work};
use crate::analysis::version::{Rewritten, Version};
use crate::database::Database;
use crate::program::readers::Changes;
use crate::sweep::{Pending, ask};

pub(super) struct StageState {
    pub(super) stage: Arc<Stage>,
    pub(super) pending: Pending<Member>,
    pub(super) entries: FxHashMap<Member, Entry>,
    /// Only those of the jobs that changed or counted anything.
    pub(super) outcomes: FxHashMap<Member, Arc<Outcome>>,
    /// The functions that are in this level and not in the one before.
    added: FxHashMap<Symbol, Addition>,
    /// Salsa never frees an input, so each member keeps its own.
    inputs: FxHashMap<Member, Rewritten>,
    effects: Effects,
    call_graph: CallGraph,
    accesses: TrackedAccesses,
    /// Until it has run, nothing can have read it.
    has_run: bool,
}

/// A member's entry in the level before, if it has one, and what its job did. `None` if it is not to be in this level.
type Done = Option<(Option<Entry>, Arc<Outcome>)>;

impl StageState {
    pub(super) fn new(stage: Arc<Stage>) -> StageState {
        StageState {
            stage,
            pending: Pending::All,
            entries: FxHashMap::default(),
            outcomes: FxHashMap::default(),
            added: FxHashMap::default(),
            inputs: FxHashMap::default(),
            effects: Effects::default(),
            call_graph: CallGraph::default(),
            accesses: TrackedAccesses::default(),
            has_run: false,
        }
    }

    /// Whether it has run, and an edit may have changed its level since.
    pub(super) fn is_stale(&self) -> bool {
        self.has_run && !self.pending.is_empty()
    }

    /// Whether this level differs from the one before.
    pub(super) fn has_changed_anything(&self) -> bool {
        self.outcomes.values().any(|outcome| outcome.rewritten.is_some() || outcome.is_removed)
    }

    /// What a member's job starts from. A function that a pass has made from nothing has no job in that stage.
    pub(super) fn start(&self, db: &Database, input: Level<'_>, member: Member) -> Option<Start> {
        match (input.entry(db, member), member) {
            (Some(entry), _) => Some(Start::Entry(entry)),
            (None, Member::Created(name)) => match self.added.get(&name)? {
                Addition::Specialization(_, request) => Some(Start::Specialization(*request)),
                Addition::Synthesized(_) => None,
            },
            (None, Member::Item(_)) => None,
        }
    }

    pub(super) fn refresh(&mut self, progress: &mut Progress<'_>, input: Level<'_>) {
        self.pending.add(progress.dirty.iter().copied());
        let gone =
            self.entries.keys().copied().filter(|member| input.entries.is_some_and(|it| !it.contains_key(member)));
        let pending = self.pending.take(|| input.members().into_iter().chain(gone).collect());
        if pending.is_empty() && self.has_run {
            return;
        }
        let _span = tracing::debug_span!("stage", work = ?self.stage.work, members = pending.len()).entered();
        if !self.has_run {
            self.entries.reserve(pending.len());
        }
        let changes = self.solve_whole_file(progress.db, input, &pending);
        let readers = progress.apply(changes);
        let pending = self.run_waves(progress, input, pending.into_iter().chain(readers));
        self.run_additions(progress, input, &pending);
        self.has_run = true;
    }

    /// Brings up to date what the jobs need to know of all functions.
    fn solve_whole_file(&mut self, db: &Database, input: Level<'_>, pending: &[Member]) -> Changes {
        let stage = &*self.stage;
        match stage.work.needs() {
            Needs::Effects => {
                let mut changes = Changes::default();
                for name in self.effects.refresh(db, input, pending) {
                    stage.effects.set(name, Some(self.effects.summary(name)), &mut changes);
                }
                changes
            }
            Needs::Users => self.call_graph.publish_users(db, input, pending, stage),
            Needs::Reachability => self.call_graph.publish_reachability(db, input, pending, stage),
            Needs::TrackedAccesses => self.accesses.publish(db, input, pending, stage),
            Needs::Nothing if matches!(stage.work, Work::BottomUp(_)) => {
                self.call_graph.publish_schedule(db, input, pending, stage)
            }
            Needs::Nothing => Changes::default(),
        }
    }

    /// Runs the jobs of the level before, the lowest first. Only a bottom-up stage has more than one wave: there, a
    /// result that differs puts its readers in a later one. Returns every member that was due.
    fn run_waves(
        &mut self,
        progress: &mut Progress<'_>,
        input: Level<'_>,
        pending: impl Iterator<Item = Member>,
    ) -> FxHashSet<Member> {
        let mut due = FxHashSet::default();
        let mut waves = BTreeMap::<usize, Vec<Member>>::new();
        let mut arrivals: Vec<Member> = pending.collect();
        loop {
            for member in arrivals {
                if due.insert(member) && !self.is_addition(input, member) {
                    waves.entry(self.call_graph.height(member)).or_default().push(member);
                }
            }
            let Some((height, wave)) = waves.pop_first() else { return due };
            let done = ask(progress.db, &wave, |db, member| {
                let entry = input.entry(db, member)?;
                let outcome = Job { stage: &self.stage, member, start: &Start::Entry(entry.clone()) }.outcome(db);
                Some((Some(entry), outcome))
            });
            arrivals = self.publish(progress, input, done);
            // The others read this level from a later stage.
            arrivals.retain(|&reader| self.call_graph.height(reader) > height || self.is_addition(input, reader));
        }
    }

    fn is_addition(&self, input: Level<'_>, member: Member) -> bool {
        let is_in_input = input.entries.is_some_and(|entries| entries.contains_key(&member));
        matches!(member, Member::Created(name) if !is_in_input && self.added.contains_key(&name))
    }

    /// Finds the functions that the jobs ask for, and those that they ask for in turn, and drops any others.
    fn run_additions(&mut self, progress: &mut Progress<'_>, input: Level<'_>, due: &FxHashSet<Member>) {
        let mut askers: Vec<Member> = Vec::new();
        for (&member, outcome) in &self.outcomes {
            if !outcome.additions.is_empty() && !self.is_addition(input, member) {
                askers.push(member);
            }
        }
        let mut before = std::mem::take(&mut self.added);
        while !askers.is_empty() {
            let (mut found, mut to_run) = (Vec::new(), Vec::new());
            for addition in askers.iter().filter_map(|asker| self.outcomes.get(asker)).flat_map(|it| &it.additions) {
                let name = addition.name();
                // The input may be an earlier output, which has the function already.
                if self.added.contains_key(&name) || input.named(progress.db, name).is_some() {
                    continue;
                }
                let member = Member::Created(name);
                if before.remove(&name).as_ref() != Some(addition) || due.contains(&member) {
                    to_run.push(member);
                }
                self.added.insert(name, addition.clone());
                found.push(member);
            }
            let done = ask(progress.db, &to_run, |db, member| Some((None, self.add(db, member)?)));
            self.publish(progress, input, done);
            askers = found;
        }
        let unwanted = before.into_keys().map(Member::Created).filter(|&it| input.entry(progress.db, it).is_none());
        let unwanted = unwanted.map(|member| (member, None)).collect();
        self.publish(progress, input, unwanted);
    }

    fn add(&self, db: &Database, member: Member) -> Option<Arc<Outcome>> {
        let Member::Created(name) = member else { return None };
        Some(addition_outcome(db, &self.stage, &self.added[&name]))
    }

    /// Enters the results of jobs. Returns the members that have read what has changed.
    fn publish(&mut self, progress: &mut Progress<'_>, input: Level<'_>, done: Vec<(Member, Done)>) -> Vec<Member> {
        let mut names: Vec<Symbol> = Vec::with_capacity(done.len());
        for (member, done) in done {
            let (given, outcome) = done.unwrap_or_default();
            let new = match &outcome.rewritten {
                _ if outcome.is_removed => None,
                Some(definition) => Some(Entry {
                    definition: definition.clone(),
                    version: self.version(progress.db, member, definition),
                }),
                None => given,
            };
            if *outcome == Outcome::default() {
                self.outcomes.remove(&member);
            } else {
                self.outcomes.insert(member, outcome);
            }
            let old = self.entries.remove(&member);
            if old != new && self.has_run {
                progress.dirty.insert(member);
            }
            let name_of = |entry: &Entry| entry.definition.function.header.name;
            names.extend(old.iter().chain(&new).map(name_of));
            self.entries.extend(new.map(|entry| (member, entry)));
        }
        names.dedup();

        let level = Level { entries: Some(&self.entries), ..input };
        let mut changes = Changes::default();
        for name in names {
            let definition = level.named(progress.db, name).map(|member| self.entries[&member].definition.clone());
            self.stage.output.headers.set(name, definition.as_ref().map(|it| it.function.header), &mut changes);
            self.stage.output.functions.set(name, definition, &mut changes);
        }
        progress.apply(changes)
    }

    /// The member's input, set to a function that this stage has made.
    fn version(&mut self, db: &mut Database, member: Member, definition: &Definition) -> Option<Version> {
        self.stage.key()?;
        let (function, file) = (&definition.function, self.stage.file);
        let create = || Rewritten::new(db, (file, member.node(file)), label(definition), function.clone());
        let input = *self.inputs.entry(member).or_insert_with(create);
        if input.function(db) != function {
            input.set_label(db).to(label(definition));
            input.set_function(db).to(function.clone());
        }
        Some(Version::Rewritten(input))
    }
}

/// An added function as the stage that asked for it leaves it.
pub(super) fn addition_outcome(db: &Database, stage: &Stage, addition: &Addition) -> Arc<Outcome> {
    match addition {
        &Addition::Specialization(name, request) => {
            Job { stage, member: Member::Created(name), start: &Start::Specialization(request) }.outcome(db)
        }
        Addition::Synthesized(function) => {
            let definition = Definition { function: function.clone(), origin: Origin::Synthesized };
            Arc::new(Outcome { rewritten: Some(definition), ..Outcome::default() })
        }
    }
}
