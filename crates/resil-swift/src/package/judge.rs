//! Runs the compiler's own checks on the targets that a run has reported on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::compile::Compiled;
use super::frontend;
use crate::cache::Cache;
use crate::judgement::Judgement;
use crate::stamp::{Fingerprint, fingerprint};
use crate::toolchain::Toolchain;

#[derive(Default)]
pub(super) struct Judge {
    /// Those of the last run.
    targets: Vec<Target>,
    known: BTreeMap<Fingerprint, Judgement>,
}

struct Target {
    command: Vec<String>,
    sources: Vec<PathBuf>,
    /// Of all that the verdict depends on.
    inputs: Fingerprint,
}

impl Judge {
    pub(super) fn clear(&mut self) {
        self.targets.clear();
    }

    pub(super) fn add(&mut self, compiled: &Compiled<'_>, all: &BTreeMap<usize, Compiled<'_>>) {
        let texts = |it: &Compiled<'_>| fingerprint(it.sources.iter().map(|it| it.fingerprint).collect::<Vec<_>>());
        let imports: Vec<Fingerprint> = compiled.target.dependencies.iter().map(|index| texts(&all[index])).collect();
        let inputs = fingerprint((&compiled.command, texts(compiled), imports));
        self.targets.push(Target {
            command: compiled.command.clone(),
            sources: compiled.target.sources.clone(),
            inputs,
        });
    }

    pub(super) fn run(&mut self, toolchain: &Toolchain, cache: &Cache) -> Result<Judgement> {
        let due = self.targets.par_iter().filter(|target| !self.known.contains_key(&target.inputs));
        let judged: Vec<_> =
            due.map(|target| Ok((target.inputs, target.judge(toolchain, cache)?))).collect::<Result<_>>()?;
        self.known.extend(judged);
        let mut all = Judgement::default();
        for target in &self.targets {
            all.add(self.known[&target.inputs].clone());
        }
        Ok(all)
    }
}

impl Target {
    fn judge(&self, toolchain: &Toolchain, cache: &Cache) -> Result<Judgement> {
        let folder = cache.work_folder()?;
        let mut arguments = frontend::arguments(&["-emit-sil"], &self.command, &self.sources, cache, folder.path())?;
        arguments.extend([OsString::from("-o"), folder.path().join("out.sil").into()]);
        Ok(Judgement::of(&toolchain.swiftc(arguments)?, &self.sources))
    }
}
