//! The cache entries of one target: for each file its unit, its SIL, and what was found in it.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use resil_ide::{Diagnostic, Lint};
use rustc_hash::FxHashMap;

use super::stored_diagnostic::StoredDiagnostic;
use super::unit::Unit;
use crate::cache::Cache;
use crate::stamp::{Fingerprint, Stamp, fingerprint};

pub(super) struct Store {
    cache: Cache,
    units: Mutex<FxHashMap<PathBuf, Arc<Unit>>>,
    findings: Mutex<FxHashMap<PathBuf, (Fingerprint, Vec<Diagnostic>)>>,
    /// Nothing tells whether a lint is the one that an earlier process had, since it may have captured anything.
    writes_findings: bool,
}

fn entry(file: &Path, kind: &str) -> String {
    format!("{:016x}.{kind}", fingerprint(file))
}

impl Store {
    /// A tool with lints has entries of its own, so that it and resil do not overwrite each other's.
    pub(super) fn new(package: &Cache, key: impl Hash, lints: &[Lint]) -> Store {
        let key = (key, lints.iter().map(Lint::name).collect::<Vec<_>>());
        let cache = package.part("targets").part(&format!("{:016x}", fingerprint(key)));
        Store { cache, units: Mutex::default(), findings: Mutex::default(), writes_findings: lints.is_empty() }
    }

    pub(super) fn command(&self, key: Fingerprint) -> Option<Vec<String>> {
        let (stored_key, command): (Fingerprint, Vec<String>) = self.cache.read("command")?;
        (stored_key == key).then_some(command)
    }

    pub(super) fn set_command(&self, key: Fingerprint, command: &[String]) -> Result<()> {
        self.cache.write("command", &(key, command))
    }

    /// The target's interface and its module's file, as they were after the last build.
    pub(super) fn module(&self) -> Option<(Fingerprint, Stamp)> {
        self.cache.read("module")
    }

    pub(super) fn set_module(&self, interface: Fingerprint, module: &Stamp) -> Result<()> {
        self.cache.write("module", &(interface, module))
    }

    /// From the file's last compile without errors.
    pub(super) fn unit(&self, file: &Path) -> Option<Arc<Unit>> {
        if let Some(unit) = self.units.lock().get(file) {
            return Some(unit.clone());
        }
        let unit: Arc<Unit> = Arc::new(self.cache.read(&entry(file, "unit"))?);
        self.units.lock().insert(file.to_owned(), unit.clone());
        Some(unit)
    }

    pub(super) fn set_unit(&self, file: &Path, unit: Arc<Unit>) -> Result<()> {
        self.cache.write(&entry(file, "unit"), &*unit)?;
        self.units.lock().insert(file.to_owned(), unit);
        Ok(())
    }

    /// So that the file is compiled again.
    pub(super) fn forget_unit(&self, file: &Path) {
        self.units.lock().remove(file);
        let _ = std::fs::remove_file(self.cache.path().join(entry(file, "unit")));
    }

    pub(super) fn sil(&self, file: &Path, expected: Fingerprint) -> Option<String> {
        self.cache.read(&entry(file, "sil")).filter(|sil: &String| fingerprint(sil.as_str()) == expected)
    }

    pub(super) fn set_sil(&self, file: &Path, sil: &str) -> Result<Fingerprint> {
        self.cache.write(&entry(file, "sil"), &sil)?;
        Ok(fingerprint(sil))
    }

    /// `key` stands for all that the check has read.
    pub(super) fn findings(&self, file: &Path, key: Fingerprint) -> Option<Vec<Diagnostic>> {
        let mut findings = self.findings.lock();
        if self.writes_findings && !findings.contains_key(file) {
            let (key, stored): (Fingerprint, Vec<StoredDiagnostic>) = self.cache.read(&entry(file, "findings"))?;
            findings.insert(file.to_owned(), (key, stored.into_iter().map(Diagnostic::from).collect()));
        }
        let (stored_key, found) = findings.get(file)?;
        (*stored_key == key).then(|| found.clone())
    }

    pub(super) fn set_findings(&self, file: &Path, key: Fingerprint, found: &[Diagnostic]) -> Result<()> {
        if self.writes_findings {
            let stored: Vec<StoredDiagnostic> = found.iter().cloned().map(StoredDiagnostic::from).collect();
            self.cache.write(&entry(file, "findings"), &(key, stored))?;
        }
        self.findings.lock().insert(file.to_owned(), (key, found.to_vec()));
        Ok(())
    }
}
