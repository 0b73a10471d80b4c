//! Brings the units of one target up to date, compiling as few of its files as it can.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use super::flags;
use super::frontend::{Bodies, Emitted, Frontend};
use super::inputs::{Exports, Scope};
use super::plan::Target;
use super::store::Store;
use super::unit::{Outline, Source, Unit};
use crate::cache::Cache;
use crate::checking::Checking;
use crate::failure::Failure;
use crate::stamp::{Fingerprint, Stamp, fingerprint};
use crate::toolchain::Toolchain;

/// A process pays once for loading the imports, but keeps all that it has compiled in memory.
const MAX_BATCH: usize = 25;

/// Why a run must start again, after SwiftPM has emitted the modules anew.
#[derive(Debug)]
pub(super) enum Restart {
    /// A file must be compiled against declarations that its dependencies' modules do not have yet.
    StaleModules,
    /// This file was written while it was being read.
    Changed(PathBuf),
}

impl std::fmt::Display for Restart {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Restart::StaleModules => formatter.write_str("the package's modules are out of date"),
            Restart::Changed(path) => write!(formatter, "{} keeps changing while it is checked", path.display()),
        }
    }
}

impl std::error::Error for Restart {}

/// What all targets of one run share.
pub(super) struct Run<'a> {
    pub(super) toolchain: &'a Toolchain,
    pub(super) cache: &'a Cache,
    pub(super) scratch: &'a Path,
    pub(super) started: SystemTime,
    /// Whether SwiftPM has just run.
    pub(super) is_built_now: bool,
    pub(super) migrate: bool,
    pub(super) progress: &'a (dyn Fn(&str) + Sync),
}

/// A target as its sources are now.
pub(super) struct Compiled<'a> {
    pub(super) target: &'a Target,
    pub(super) checking: Checking,
    pub(super) command: Vec<String>,
    pub(super) sources: Vec<Source>,
    /// One for each source, unless a declaration has an error.
    pub(super) units: Option<Vec<Arc<Unit>>>,
    pub(super) failure: Option<Failure>,
    /// The files for which the compiler ran.
    pub(super) ran_for: Vec<PathBuf>,
    /// Changes whenever its module must be emitted again.
    pub(super) interface: Fingerprint,
    pub(super) exports: Exports,
}

/// A file, in the course of one run.
enum State {
    Due,
    /// Its own text is as it was. What it uses may not be.
    Kept(Arc<Unit>),
    /// Without SIL if its batch had an error in a body.
    New(Box<Unit>),
    /// Its batch had an error in a declaration.
    Failed,
}

impl State {
    fn unit(&self) -> Option<&Unit> {
        match self {
            State::Kept(unit) => Some(unit),
            State::New(unit) => Some(unit),
            State::Due | State::Failed => None,
        }
    }
}

pub(super) struct Job<'a, 'p> {
    pub(super) run: &'a Run<'a>,
    pub(super) target: &'p Target,
    pub(super) store: &'a Store,
    pub(super) dependencies: Vec<&'a Compiled<'p>>,
    /// Whether the dependencies' modules have their present declarations.
    pub(super) has_modules: bool,
    pub(super) has_dependents: bool,
}

impl<'p> Job<'_, 'p> {
    #[tracing::instrument(level = "info", skip_all, fields(target = self.target.name))]
    pub(super) fn compile(&self) -> Result<Compiled<'p>> {
        let target = self.target;
        let mut compiled = Compiled {
            target,
            checking: Checking::of(&target.flags),
            command: Vec::new(),
            sources: Vec::new(),
            units: None,
            failure: None,
            ran_for: Vec::new(),
            interface: 0,
            exports: Exports::default(),
        };
        let mut flags: Vec<OsString> = target.flags.iter().map(OsString::from).collect();
        if self.run.migrate && compiled.checking == Checking::Off {
            flags.push("-strict-concurrency=complete".into());
            compiled.checking = Checking::Warnings;
        }
        match self.frontend_command(&flags)? {
            Ok(command) => compiled.command = command,
            Err(failure) => compiled.failure = Some(failure),
        }
        self.read_sources(&mut compiled);
        if compiled.failure.is_none() {
            self.update_units(&mut compiled)?;
        }

        if let Some(units) = &compiled.units {
            let units: Vec<&Unit> = units.iter().map(Arc::as_ref).collect();
            compiled.interface = fingerprint(units.iter().map(|unit| unit.interface()).collect::<Vec<_>>());
            if self.has_dependents {
                compiled.exports = Exports::of(&units, &self.imported());
            }
        } else {
            let texts: Vec<Fingerprint> = compiled.sources.iter().map(|source| source.fingerprint).collect();
            let imported: Vec<Fingerprint> = self.dependencies.iter().map(|it| it.interface).collect();
            compiled.interface = fingerprint((texts, imported));
            compiled.exports = Exports::opaque(compiled.interface);
        }
        if self.run.is_built_now {
            self.ensure_module_follows(compiled.interface)?;
        }
        Ok(compiled)
    }

    /// A build that fails, or that goes by a file's date, can leave a module with old declarations. What was compiled
    /// against that would be kept as if it had seen the new ones.
    fn ensure_module_follows(&self, interface: Fingerprint) -> Result<()> {
        let module = Stamp::of(&self.target.module_file);
        let (has_same_interface, has_same_module) = match self.store.module() {
            Some((old_interface, old_module)) => (old_interface == interface, old_module == module),
            None => (false, false),
        };
        if has_same_interface && has_same_module {
            return Ok(());
        }
        // With the file gone, SwiftPM must emit it again.
        let was_behind = has_same_module && fs::remove_file(&module.path).is_ok();
        self.store.set_module(interface, &if was_behind { Stamp::of(&module.path) } else { module })?;
        if was_behind && self.has_dependents {
            return Err(Restart::StaleModules.into());
        }
        Ok(())
    }

    fn imported(&self) -> Vec<&Exports> {
        self.dependencies.iter().map(|dependency| &dependency.exports).collect()
    }

    fn frontend_command(&self, flags: &[OsString]) -> Result<Result<Vec<String>, Failure>> {
        let key = fingerprint((flags, &self.target.compiler_version));
        if let Some(command) = self.store.command(key) {
            return Ok(Ok(command));
        }
        let command = self.run.toolchain.frontend_command(flags)?;
        if let Ok(command) = &command {
            self.store.set_command(key, command)?;
        }
        Ok(command)
    }

    fn read_sources(&self, compiled: &mut Compiled<'_>) {
        let macros: Vec<Stamp> = flags::macro_programs(&self.target.flags).map(Stamp::of).collect();
        // A lone file may hold top-level code, whatever it is called.
        let is_alone = self.target.sources.len() == 1;
        let setting = fingerprint((&compiled.command, &self.target.compiler_version, macros, is_alone));
        for path in &self.target.sources {
            // The compiler reports a file that cannot be read.
            let bytes = fs::read(path).ok();
            let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).into_owned();
            compiled.sources.push(Source { path: path.clone(), text, fingerprint: fingerprint((setting, bytes)) });
        }
    }

    fn update_units(&self, compiled: &mut Compiled<'_>) -> Result<()> {
        let mut states = self.kept_states(&compiled.sources);
        self.compile_due(compiled, &mut states)?;

        // Now all declarations are known, and so is which of the other files they reach.
        let imported = self.imported();
        let known: Option<Vec<&Unit>> = states.iter().map(State::unit).collect();
        let scope = known.map(|units| Scope::new(&units, &imported));
        for state in &mut states {
            if let State::Kept(unit) = state
                && scope.as_ref().is_none_or(|scope| scope.inputs(unit) != unit.inputs)
            {
                *state = State::Due;
            }
        }
        self.compile_due(compiled, &mut states)?;
        self.ensure_unchanged(&states)?;

        let Some(scope) = scope else { return Ok(()) };
        let mut units = Vec::new();
        for (source, state) in compiled.sources.iter().zip(states) {
            match state {
                State::Kept(unit) => units.push(unit),
                State::New(mut unit) => {
                    unit.inputs = scope.inputs(&unit);
                    let unit: Arc<Unit> = unit.into();
                    if unit.sil.is_some() {
                        self.store.set_unit(&source.path, unit.clone())?;
                    }
                    units.push(unit);
                }
                State::Due | State::Failed => {}
            }
        }
        if units.len() == compiled.sources.len() {
            compiled.units = Some(units);
        }
        Ok(())
    }

    fn kept_states(&self, sources: &[Source]) -> Vec<State> {
        let units: Vec<Option<Arc<Unit>>> = sources.par_iter().map(|source| self.store.unit(&source.path)).collect();
        // Nearly all files read the same modules.
        let mut stamps = BTreeMap::<PathBuf, Stamp>::new();
        let mut is_current =
            |old: &Stamp| stamps.entry(old.path.clone()).or_insert_with(|| Stamp::of(&old.path)) == old;
        let mut states = Vec::new();
        for (source, unit) in sources.iter().zip(units) {
            states.push(match unit {
                Some(unit) if unit.source == source.fingerprint && unit.externals.iter().all(&mut is_current) => {
                    State::Kept(unit)
                }
                _ => State::Due,
            });
        }
        states
    }

    fn compile_due(&self, compiled: &mut Compiled<'_>, states: &mut [State]) -> Result<()> {
        let due: Vec<usize> = (0..states.len()).filter(|&index| matches!(states[index], State::Due)).collect();
        if due.is_empty() {
            return Ok(());
        }
        if !self.has_modules {
            return Err(Restart::StaleModules.into());
        }
        let batch_count = due.len().div_ceil(MAX_BATCH).next_multiple_of(rayon::current_num_threads());
        let batches = due.par_chunks(due.len().div_ceil(batch_count));
        let results: Vec<_> = batches.map(|batch| self.compile_batch(compiled, batch)).collect::<Result<_>>()?;
        let mut indexes = due.iter();
        for (batch_states, failure) in results {
            for (state, &index) in batch_states.into_iter().zip(&mut indexes) {
                states[index] = state;
                compiled.ran_for.push(compiled.sources[index].path.clone());
            }
            compiled.failure = compiled.failure.take().into_iter().chain(failure).min();
        }
        Ok(())
    }

    fn compile_batch(&self, compiled: &Compiled<'_>, batch: &[usize]) -> Result<(Vec<State>, Option<Failure>)> {
        let Run { toolchain, cache, progress, .. } = *self.run;
        progress(&format!("compiling {}", self.target.name));
        let sources: Vec<&Source> = batch.iter().map(|&index| &compiled.sources[index]).collect();
        let files: Vec<&Path> = sources.iter().map(|source| source.path.as_path()).collect();
        let frontend = Frontend { toolchain, cache, command: &compiled.command, sources: &self.target.sources };
        let (emitted, failure) = match frontend.emit(&files, Bodies::Compiled)? {
            Ok(emitted) => (emitted, None),
            Err(failure) => match frontend.emit(&files, Bodies::Skipped)? {
                Ok(emitted) => (emitted, Some(failure)),
                Err(_) => return Ok((batch.iter().map(|_| State::Failed).collect(), Some(failure))),
            },
        };
        let tracked: BTreeSet<&Path> = self.dependencies.iter().map(|it| it.target.module_file.as_path()).collect();
        let mut states = Vec::new();
        for (source, Emitted { sil, references }) in sources.into_iter().zip(emitted) {
            let externals = references.externals.iter().map(|path| toolchain.absolute(path));
            states.push(State::New(Box::new(Unit {
                source: source.fingerprint,
                externals: externals.filter(|path| !tracked.contains(path.as_path())).map(Stamp::of).collect(),
                inputs: 0,
                sil: if failure.is_none() { Some(self.store.set_sil(&source.path, &sil)?) } else { None },
                outline: Outline::of(&sil),
                references,
            })));
        }
        Ok((states, failure))
    }

    /// Otherwise a unit could be kept under the fingerprint of one text, though the compiler saw another.
    fn ensure_unchanged(&self, states: &[State]) -> Result<(), Restart> {
        let targets = self.dependencies.iter().map(|dependency| dependency.target).chain([self.target]);
        let sources = targets.flat_map(|target| &target.sources).map(Stamp::of);
        let externals = states.iter().filter_map(State::unit).flat_map(|unit| unit.externals.iter().cloned());
        let mut written = sources.chain(externals).filter(|stamp| stamp.was_written_since(self.run.started));
        match written.find(|stamp| !stamp.path.starts_with(self.run.scratch)) {
            Some(stamp) => Err(Restart::Changed(stamp.path)),
            None => Ok(()),
        }
    }
}
