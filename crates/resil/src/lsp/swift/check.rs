//! Checks Swift files on disk: those of a package as part of their targets, and any other on its own.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use resil_advice::Advised;
use resil_ide::{Checks, Diagnostic, Host};
use resil_swift::{Options, Package, SIL_NAME};

use super::listing::Listing;
use super::outcome::{Findings, Outcome, Place};
use super::text::Text;
use crate::imports::ImportFlags;
use crate::toolchain::Swift;
use crate::{advice, extensions, input, packages, paths, swift};

/// What is checked as one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Project {
    Package { root: PathBuf },
    Loose { file: PathBuf },
}

pub(super) struct Job {
    pub(super) project: Project,
    /// Those of its files that are open.
    pub(super) files: Vec<PathBuf>,
}

pub(super) struct Checker {
    swift: Swift,
    imports: ImportFlags,
    /// By root, each with its files as they were before its last check.
    packages: BTreeMap<PathBuf, (Package, Listing)>,
}

impl Checker {
    pub(super) fn new(swift: Swift, imports: ImportFlags) -> Checker {
        Checker { swift, imports, packages: BTreeMap::new() }
    }

    pub(super) fn keep_only(&mut self, projects: &BTreeSet<Project>) {
        self.packages.retain(|root, _| projects.contains(&Project::Package { root: root.clone() }));
    }

    /// `None` if a file was written meanwhile, so that the positions might not be those of the texts.
    pub(super) fn check(&mut self, job: &Job, progress: &(dyn Fn(&str) + Sync)) -> Result<Option<Outcome>> {
        let mut outcome = Outcome::default();
        let before = Listing::new(&job.files, &[]);
        let mut files = Vec::new();
        for file in &job.files {
            let findings = outcome.files.entry(file.clone()).or_default();
            match input::read_regular_file(file) {
                Ok(_) => files.push(file.clone()),
                Err(error) => findings.gaps.push(error.into_diagnostic(file)),
            }
        }
        let (loose, listing) = match &job.project {
            Project::Package { root } if !files.is_empty() => {
                self.check_package(root, files, &mut outcome, progress)?
            }
            _ => (files, Listing::default()),
        };
        for file in &loose {
            progress("compiling");
            outcome.files.insert(file.clone(), self.check_loose(file)?);
        }
        self.swift.report_repairs();
        read_texts(&mut outcome);
        let is_outdated = outcome.texts.keys().any(|it| before.is_outdated_for(it) || listing.is_outdated_for(it));
        Ok((!is_outdated).then_some(outcome))
    }

    /// Returns the files that are in no target, and the package's files as they were at the start.
    fn check_package(
        &mut self,
        root: &Path,
        files: Vec<PathBuf>,
        outcome: &mut Outcome,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<(Vec<PathBuf>, Listing)> {
        let (package, listing) = match self.packages.entry(root.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((new_package(root, &self.swift)?, Listing::default())),
        };
        let now = Listing::new(&[], &package.folders());
        now.changes_since(listing).for_each(|path| package.note_change(path));
        *listing = now.clone();
        package.set_focus(files.clone());
        let report = package.check(progress)?;

        let advised = advice::advise(report.diagnostics, &[]);
        outcome.folders = package.folders();
        for file in files.iter().filter(|file| !report.outside.contains(file)) {
            let unchecked = report.unchecked.get(file);
            let is_about_another = |found: &Diagnostic| match &found.location.source {
                Some(source) => Path::new(&source.file) != file && files.iter().any(|it| it == Path::new(&source.file)),
                None => Some(found) != unchecked && report.unchecked.values().any(|it| it == found),
            };
            let own = advised.iter().filter(|found| !is_about_another(&found.diagnostic)).cloned().collect();
            outcome.files.insert(file.clone(), findings(file, own, package.sil(file)));
        }
        Ok((report.outside, now))
    }

    fn check_loose(&self, file: &Path) -> Result<Findings> {
        let sil = match self.swift.compile(&[file.to_owned()])? {
            Ok(sil) => sil,
            Err(failure) => return Ok(findings(file, vec![Advised::from(*failure)], None)),
        };
        let mut host = Host::batch_with_imports(self.swift.loader(self.imports.loader()));
        host.set_source_loader(swift::read_source);
        host.set_lints(extensions::lints());
        let compiled = host.set_text(SIL_NAME, sil.clone());
        let races = self.swift.check_compiled(&mut host, compiled, &Checks::usual());
        Ok(findings(file, advice::advise(races, &[file.to_owned()]), Some(sil)))
    }
}

fn new_package(root: &Path, swift: &Swift) -> Result<Package> {
    let cache = packages::writable_cache(&swift.cache)?;
    let options = Options { build_tests: false, ..swift.package_options(&[]) };
    Package::new(root.to_owned(), Vec::new(), options, &swift.toolchain, &cache)
}

fn findings(file: &Path, all: Vec<Advised>, sil: Option<String>) -> Findings {
    let mut findings = Findings { sil, ..Findings::default() };
    for found in all {
        if found.diagnostic.location.source.as_ref().is_some_and(|source| Path::new(&source.file) == file) {
            findings.placed.push(found);
        } else {
            findings.gaps.push(found.diagnostic);
        }
    }
    findings
}

fn read_texts(outcome: &mut Outcome) {
    let mut files: BTreeSet<&Path> = outcome.files.keys().map(PathBuf::as_path).collect();
    for Findings { placed, gaps, .. } in outcome.files.values() {
        for found in placed.iter().map(|found| &found.diagnostic).chain(gaps) {
            let locations = found.notes.iter().map(|note| &note.location).chain([&found.location]);
            files.extend(locations.map(|location| Place::of(location).file));
        }
        let edits = placed.iter().flat_map(|found| &found.fixes).flat_map(|fix| &fix.edits);
        files.extend(edits.map(|edit| Path::new(&edit.file)));
    }
    for file in files.into_iter().filter(|file| file.is_absolute() && paths::is_swift(file)) {
        if let Ok(text) = input::read_regular_file(file) {
            outcome.texts.insert(file.to_owned(), Text::new(text));
        }
    }
}

/// The outcome of a check that could not be run.
pub(super) fn failed(job: &Job, code: &'static str, error: &anyhow::Error) -> Outcome {
    let with_gap =
        |file: &PathBuf| (file.clone(), findings(file, vec![input::error_in(file, code, error).into()], None));
    Outcome { files: job.files.iter().map(with_gap).collect(), ..Outcome::default() }
}
