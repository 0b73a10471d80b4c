//! Checks a SwiftPM package: each target as a module of its own, with its own flags, and each file only when it must be.

mod compile;
mod flags;
mod frontend;
mod inputs;
mod judge;
mod plan;
mod races;
mod references;
mod selection;
mod store;
mod stored_diagnostic;
mod swiftpm;
mod unit;
mod whole_target;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;
use resil_ide::{Activity, Diagnostic, Severity};

use self::compile::{Compiled, Job, Restart, Run};
use self::judge::Judge;
pub use self::plan::package_around;
use self::plan::{Plan, Target};
use self::races::{Check, Loaded};
pub use self::selection::Options;
use self::selection::Selection;
use self::store::Store;
use self::swiftpm::{Build, Goal, SwiftPm};
pub use self::whole_target::Form;
use crate::cache::Cache;
use crate::checking::Checking;
use crate::failure::{self, Failure};
use crate::interfaces::Interfaces;
use crate::judgement::Judgement;
use crate::stamp::Fingerprint;
use crate::toolchain::Toolchain;

/// A run starts again if a file changes under it or a module is behind, but not for ever.
const MAX_ATTEMPTS: usize = 16;
/// SwiftPM takes one target at a time, and starts anew for each.
const MAX_NAMED_BUILDS: usize = 3;

pub struct Package {
    root: PathBuf,
    /// The files and folders to report on, as absolute paths.
    focus: Vec<PathBuf>,
    options: Options,
    toolchain: Toolchain,
    cache: Cache,
    swiftpm: SwiftPm,
    build: Option<Arc<Build>>,
    due: Due,
    /// Whether there has been a run before, so that more are to be expected.
    is_live: bool,
    /// By module.
    stores: BTreeMap<String, Store>,
    hosts: BTreeMap<String, Option<Loaded>>,
    /// The interface that each target had when SwiftPM last emitted its module.
    emitted: BTreeMap<String, Fingerprint>,
    /// The files that were compiled since the last report.
    ran_for: BTreeSet<PathBuf>,
    /// The module and the SIL of each file that the last run has reported on, if its target compiles.
    sils: BTreeMap<PathBuf, (String, Fingerprint)>,
    judge: Judge,
}

/// What SwiftPM must do before the next run, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Nothing,
    /// Emit modules again, since declarations have changed.
    Modules,
    /// Plan the package anew, and emit its modules.
    Plan,
}

#[derive(Clone, Default)]
pub struct Report {
    /// Their Swift positions have absolute paths.
    pub diagnostics: Vec<Diagnostic>,
    /// What the compiler said about the targets that failed.
    pub said: String,
    pub target_count: usize,
    pub file_count: usize,
    pub compiled: Vec<PathBuf>,
    pub activity: Vec<Activity>,
    /// The paths of the focus that hold no source of any target.
    pub outside: Vec<PathBuf>,
    /// The paths of the focus that are sources of a target that was not checked, each with the diagnostic that says so.
    pub unchecked: BTreeMap<PathBuf, Diagnostic>,
}

impl Package {
    /// `root` and `focus` are real, absolute paths.
    pub fn new(
        root: PathBuf,
        focus: Vec<PathBuf>,
        options: Options,
        toolchain: &Toolchain,
        cache: &Cache,
    ) -> Result<Package> {
        let toolchain = toolchain.in_folder(&root);
        Ok(Package {
            swiftpm: SwiftPm::new(toolchain.clone(), cache, &root)?,
            root,
            focus,
            options,
            toolchain,
            cache: cache.clone(),
            build: None,
            due: Due::Plan,
            is_live: false,
            stores: BTreeMap::new(),
            hosts: BTreeMap::new(),
            emitted: BTreeMap::new(),
            ran_for: BTreeSet::new(),
            sils: BTreeMap::new(),
            judge: Judge::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Its own folder, and those of the local packages that it depends on.
    pub fn folders(&self) -> Vec<PathBuf> {
        let neighbours = self.build.iter().flat_map(|build| build.plan.neighbours.iter().cloned());
        [self.root.clone()].into_iter().chain(neighbours).collect()
    }

    /// Whether a file of any kind may matter to it, as the input of a plugin.
    pub fn reads_any_file(&self) -> bool {
        self.build.as_ref().is_some_and(|build| build.plan.has_generated_sources)
    }

    /// Takes note of a change at an absolute path. Only an edit to a known source can do without SwiftPM.
    pub fn note_change(&mut self, path: &Path) {
        let Some(Build { plan, failure }) = self.build.as_deref() else { return };
        let makes_code = plan.has_generated_sources || plan.tool_sources.contains(path);
        if !plan.has_source(path) || !path.is_file() || makes_code || failure.is_some() {
            self.due = Due::Plan;
        }
    }

    /// Changes what the next check reports on. The modules that a further target needs may not have been built.
    pub fn set_focus(&mut self, focus: Vec<PathBuf>) {
        if let Some(build) = &self.build {
            let reported = |focus| Selection::new(&build.plan, &self.root, focus, &self.options).map(|it| it.reported);
            let has_no_more =
                matches!((reported(&focus), reported(&self.focus)), (Ok(new), Ok(old)) if new.is_subset(&old));
            if !has_no_more {
                self.due = Due::Plan;
            }
        }
        self.focus = focus;
    }

    /// The raw SIL of a file that the last check has reported on, unless its target does not compile.
    pub fn sil(&self, file: &Path) -> Option<String> {
        let (module, sil) = self.sils.get(file)?;
        self.stores.get(module)?.sil(file, *sil)
    }

    /// What the compiler's own check says of the targets that the last check has reported on.
    pub fn judge(&mut self) -> Result<Judgement> {
        self.judge.run(&self.toolchain, &self.swiftpm.cache)
    }

    /// `progress` is told of each step as it begins.
    pub fn check(&mut self, progress: &(dyn Fn(&str) + Sync)) -> Result<Report> {
        let mut attempts = 1;
        loop {
            match self.attempt(progress) {
                Err(error) if error.is::<Restart>() && attempts < MAX_ATTEMPTS => {
                    tracing::info!("starting again: {error}");
                    let due = match error.downcast_ref() {
                        Some(Restart::StaleModules) => Due::Modules,
                        _ => Due::Plan,
                    };
                    self.due = self.due.max(due);
                    attempts += 1;
                }
                result => {
                    self.is_live |= result.is_ok();
                    return result;
                }
            }
        }
    }

    fn attempt(&mut self, progress: &(dyn Fn(&str) + Sync)) -> Result<Report> {
        let started = SystemTime::now();
        self.sils.clear();
        self.judge.clear();
        let is_built_now = self.due != Due::Nothing;
        let build = self.build_if_due(progress)?;
        let plan = &build.plan;
        let selection = Selection::new(plan, &self.root, &self.focus, &self.options)?;
        for &index in &selection.needed {
            let module = &plan.targets[index].module;
            let store = || Store::new(&self.swiftpm.cache, (module, self.options.migrate), &self.options.lints);
            self.stores.entry(module.clone()).or_insert_with(store);
        }

        let compiled = self.compile(plan, &selection, started, is_built_now, progress)?;
        let mut report = Report { outside: selection.outside.clone(), ..Report::default() };
        let is_repeated = |failure: &Failure| {
            selection
                .reported
                .iter()
                .filter_map(|it| compiled[it].failure.as_ref())
                .any(|it| it.reason == failure.reason)
        };
        if let Some(failure) = build.failure.as_ref().filter(|it| !selection.reported.is_empty() && !is_repeated(it)) {
            let manifest = self.root.join("Package.swift").display().to_string();
            report.diagnostics.push(failure.diagnostic("the package does not build", &manifest));
            report.said += &failure.said;
        }
        for index in &selection.reported {
            progress(&format!("checking {}", plan.targets[*index].name));
            self.toolchain.runner().check()?;
            self.check_target(&compiled, &compiled[index], &mut report)?;
        }
        report.compiled = std::mem::take(&mut self.ran_for).into_iter().collect();
        Ok(report)
    }

    fn build_if_due(&mut self, progress: &(dyn Fn(&str) + Sync)) -> Result<Arc<Build>> {
        let known = self.build.clone().filter(|_| self.due != Due::Plan);
        if self.due == Due::Nothing
            && let Some(build) = known
        {
            return Ok(build);
        }
        progress("preparing modules");
        self.emitted.clear();
        // This stays if the build fails or is cancelled.
        self.due = Due::Plan;
        let build = Arc::new(match known {
            Some(known) => self.rebuild_modules(&known.plan)?,
            None => self.build_modules()?,
        });
        (self.build, self.due) = (Some(build.clone()), Due::Nothing);
        Ok(build)
    }

    fn build_modules(&self) -> Result<Build> {
        if !self.options.targets.is_empty() {
            return self.swiftpm.build(&Goal::Named(&self.options.targets));
        }
        if self.options.build_tests {
            return self.swiftpm.build(&Goal::WithTests);
        }
        let build = self.swiftpm.build(&Goal::Default)?;
        let selection = Selection::new(&build.plan, &self.root, &self.focus, &self.options)?;
        if selection.reported.iter().all(|&index| build.plan.targets[index].is_default) {
            Ok(build)
        } else {
            self.swiftpm.build(&Goal::WithTests)
        }
    }

    /// When only declarations have changed. Naming the targets that others import spares building plugins' tools again.
    fn rebuild_modules(&self, plan: &Plan) -> Result<Build> {
        let needed = Selection::new(plan, &self.root, &self.focus, &self.options)?.needed;
        let imported_by = |targets: &BTreeSet<usize>| -> BTreeSet<usize> {
            targets.iter().flat_map(|&index| plan.targets[index].dependencies.iter().copied()).collect()
        };
        let imported = imported_by(&needed);
        let topmost = &imported - &imported_by(&imported);
        if topmost.len() > MAX_NAMED_BUILDS {
            return self.build_modules();
        }
        let names: Vec<String> = topmost.iter().map(|&index| plan.targets[index].name.clone()).collect();
        self.swiftpm.build(&Goal::Named(&names))
    }

    /// In waves: each has the targets whose dependencies are done.
    fn compile<'p>(
        &mut self,
        plan: &'p Plan,
        selection: &Selection,
        started: SystemTime,
        is_built_now: bool,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<BTreeMap<usize, Compiled<'p>>> {
        let (toolchain, cache, scratch) = (&self.toolchain, &self.swiftpm.cache, &self.swiftpm.scratch());
        let mut done: BTreeMap<usize, Compiled<'p>> = BTreeMap::new();
        while done.len() < selection.needed.len() {
            let counted = |step: &str| progress(&format!("[{}/{}] {step}", done.len(), selection.needed.len()));
            let run = Run {
                toolchain,
                cache,
                scratch,
                started,
                is_built_now,
                migrate: self.options.migrate,
                progress: &counted,
            };
            let mut jobs = Vec::new();
            for &index in selection.needed.iter().filter(|index| !done.contains_key(index)) {
                let target = &plan.targets[index];
                let dependencies: Option<Vec<&Compiled<'p>>> =
                    target.dependencies.iter().map(|it| done.get(it)).collect();
                let Some(dependencies) = dependencies else { continue };
                let is_emitted = |it: &&Compiled<'_>| self.emitted.get(&it.target.module) == Some(&it.interface);
                let has_modules = dependencies.iter().all(is_emitted);
                let has_dependents = selection.needed.iter().any(|&it| plan.targets[it].dependencies.contains(&index));
                let store = &self.stores[&target.module];
                jobs.push((index, Job { run: &run, target, store, dependencies, has_modules, has_dependents }));
            }
            let results: Vec<(usize, Result<Compiled<'p>>)> =
                jobs.par_iter().map(|(at, job)| (*at, job.compile())).collect();
            for compiled in results.iter().filter_map(|(_, result)| result.as_ref().ok()) {
                self.ran_for.extend(compiled.ran_for.iter().cloned());
                if is_built_now {
                    self.emitted.insert(compiled.target.module.clone(), compiled.interface);
                }
            }
            for (index, result) in results {
                done.insert(index, result?);
            }
        }
        Ok(done)
    }

    fn check_target(
        &mut self,
        all: &BTreeMap<usize, Compiled<'_>>,
        compiled: &Compiled<'_>,
        report: &mut Report,
    ) -> Result<()> {
        let target = compiled.target;
        let (focus, scratch) = (&self.focus, self.swiftpm.scratch());
        let is_whole = target.sources.iter().all(|it| it.starts_with(&scratch) || selection::covers(focus, it));
        let is_wanted = |source: &Path| is_whole || selection::covers(focus, source);
        self.judge.add(compiled, all);
        report.target_count += 1;
        report.file_count += target.sources.iter().filter(|source| is_wanted(source)).count();
        let why_unchecked = if let Some(failure) = &compiled.failure {
            let subject = format!("the target `{}` was not checked", target.name);
            report.said += &failure.said;
            Some(failure.diagnostic(&subject, &manifest_of(target, &self.root)))
        } else {
            let units = target.sources.iter().zip(compiled.units.iter().flatten());
            for (source, unit) in units.filter(|(source, _)| is_wanted(source)) {
                if let Some(sil) = unit.sil {
                    self.sils.insert(source.clone(), (target.module.clone(), sil));
                }
            }
            (compiled.checking == Checking::Off).then(|| unchecked(target, &self.root))
        };
        if let Some(diagnostic) = why_unchecked {
            let named = focus.iter().filter(|path| target.sources.contains(path));
            report.unchecked.extend(named.map(|path| (path.clone(), diagnostic.clone())));
            report.diagnostics.push(diagnostic);
        }
        let has_checks = compiled.checking != Checking::Off || !self.options.lints.is_empty();
        if let Some(units) = compiled.units.as_ref().filter(|_| has_checks && compiled.failure.is_none()) {
            let check = Check {
                compiled,
                units,
                dependencies: target.dependencies.iter().map(|index| &all[index]).collect(),
                store: &self.stores[&target.module],
                interfaces: Arc::new(Interfaces::for_frontend(self.toolchain.clone(), &self.cache, &compiled.command)),
                lints: &self.options.lints,
                is_live: self.is_live,
            };
            let mut for_one_run = None;
            let loaded =
                if self.is_live { self.hosts.entry(target.module.clone()).or_default() } else { &mut for_one_run };
            report.diagnostics.extend(check.run(loaded, is_wanted)?);
            report.activity.extend(loaded.as_mut().map(Loaded::take_activity));
        }
        Ok(())
    }
}

fn manifest_of(target: &Target, root: &Path) -> String {
    let own_source = target.sources.iter().find(|source| source.starts_with(root));
    let package = own_source.and_then(|source| package_around(source)).unwrap_or_else(|| root.to_owned());
    package.join("Package.swift").display().to_string()
}

fn unchecked(target: &Target, root: &Path) -> Diagnostic {
    let message = format!(
        "the target `{}` was not checked for data races, since it is in Swift 5 mode without strict concurrency; \
         `--migrate` checks it",
        target.name
    );
    failure::diagnostic(Severity::Warning, "unchecked-target", message, failure::at(manifest_of(target, root), 1, 1))
}
