//! The SwiftPM packages among the paths that a command is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use resil_ide::{Activity, Diagnostic, Location};
use resil_swift::{Cache, Cancelled, Judgement, Package, Report, package_around};

use crate::report::DiagnosticFormat;
use crate::toolchain::Swift;
use crate::{paths, progress, report};

const MANIFEST: &str = "Package.swift";

#[derive(clap::Args)]
pub(crate) struct TargetFlag {
    /// In a package, take only the target of this name; may be repeated
    #[arg(long = "target", value_name = "NAME")]
    pub(crate) names: Vec<String>,
}

impl TargetFlag {
    /// For input that is no package, where the flag would have no effect.
    pub(crate) fn ensure_unused(&self) -> Result<()> {
        if let Some(name) = self.names.first() {
            bail!(
                "`--target {name}` names a target of a package, and no package is being read\n\
                 to choose among a module's interfaces, give --triple"
            );
        }
        Ok(())
    }
}

pub(crate) struct Packages {
    list: Vec<Checked>,
    /// Paths under this folder are shown without it.
    base: Option<PathBuf>,
}

struct Checked {
    package: Package,
    focus: Vec<PathBuf>,
    report: Report,
    is_due: bool,
}

/// Why nothing in a package could be checked.
pub(crate) struct Unchecked {
    pub(crate) manifest: PathBuf,
    pub(crate) error: anyhow::Error,
}

impl Packages {
    /// The packages that the paths are in, or that are in them. Flags for the compiler rule out all.
    pub(crate) fn find(
        named: &[PathBuf],
        targets: &[String],
        swift: &Swift,
        format: DiagnosticFormat,
    ) -> Result<Packages> {
        // Xcode follows only absolute paths.
        let base = if format == DiagnosticFormat::Short { None } else { Path::new(".").canonicalize().ok() };
        let mut focuses = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
        if swift.flags.swiftc_flags.is_empty() {
            for (root, focus) in named.iter().flat_map(|path| packages_at(path)) {
                focuses.entry(root).or_default().push(focus);
            }
        }
        if focuses.is_empty() {
            return Ok(Packages { list: Vec::new(), base });
        }
        let (options, cache) = (swift.package_options(targets), writable_cache(&swift.cache)?);
        let mut list = Vec::new();
        for (root, focus) in focuses {
            let package = Package::new(root, focus.clone(), options.clone(), &swift.toolchain, &cache)?;
            list.push(Checked { package, focus, report: Report::default(), is_due: true });
        }
        Ok(Packages { list, base })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(crate) fn is_root(&self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|folder| self.list.iter().any(|it| it.package.root() == folder))
    }

    /// Whether a file is left to a package. A path that turned out to be in none of its targets is not.
    pub(crate) fn covers(&self, file: &Path) -> bool {
        if self.list.is_empty() || !paths::is_swift(file) {
            return false;
        }
        let file = paths::entry(file);
        let has_file = |it: &Checked| it.focus.iter().any(|at| file.starts_with(at) && !it.report.outside.contains(at));
        self.list.iter().any(has_file)
    }

    pub(crate) fn is_due(&self) -> bool {
        self.list.iter().any(|it| it.is_due)
    }

    /// Checks those that are due, and says whether that was of any consequence. `recover` may make a diagnostic of a failure.
    pub(crate) fn check(&mut self, recover: impl Fn(Unchecked) -> Result<Diagnostic>) -> Result<bool> {
        let mut has_news = false;
        for checked in self.list.iter_mut().filter(|it| it.is_due) {
            let spinner = progress::spinning(String::new());
            let result = checked.package.check(&|step| spinner.set_message(step.to_owned()));
            drop(spinner);
            let new = match result {
                Ok(new) => new,
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    let diagnostic = recover(Unchecked { manifest: checked.package.root().join(MANIFEST), error })?;
                    Report {
                        diagnostics: vec![diagnostic],
                        outside: checked.report.outside.clone(),
                        ..Report::default()
                    }
                }
            };
            let old = &checked.report;
            if !new.compiled.is_empty() || (&new.diagnostics, new.file_count) != (&old.diagnostics, old.file_count) {
                report::write_stderr(&new.said);
                has_news = true;
            }
            (checked.report, checked.is_due) = (new, false);
        }
        Ok(has_news)
    }

    pub(crate) fn reports(&self) -> impl Iterator<Item = &Report> {
        self.list.iter().map(|it| &it.report)
    }

    /// Each package, with the paths that are meant and the last report on them.
    pub(crate) fn each(&self) -> impl Iterator<Item = (&Package, &[PathBuf], &Report)> {
        self.list.iter().map(|it| (&it.package, it.focus.as_slice(), &it.report))
    }

    /// What the compiler says of the targets that were checked.
    pub(crate) fn judge(&mut self) -> Result<Judgement> {
        let _spinner = progress::spinning("running the compiler's own check".to_owned());
        let mut all = Judgement::default();
        for checked in &mut self.list {
            all.add(checked.package.judge()?);
        }
        Ok(all)
    }

    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.reports().flat_map(|report| report.diagnostics.iter().cloned()).map(|mut diagnostic| {
            self.shorten(&mut diagnostic.location);
            for note in &mut diagnostic.notes {
                self.shorten(&mut note.location);
            }
            diagnostic
        })
    }

    /// The files that were compiled, and what was recomputed, since the last call.
    pub(crate) fn take_work(&mut self) -> (Vec<String>, Vec<Activity>) {
        let (mut compiled, mut activity) = (Vec::new(), Vec::new());
        for checked in &mut self.list {
            compiled.append(&mut checked.report.compiled);
            activity.append(&mut checked.report.activity);
        }
        (compiled.iter().map(|path| self.shortened(&path.display().to_string())).collect(), activity)
    }

    fn shorten(&self, location: &mut Location) {
        location.file = self.shortened(&location.file);
        if let Some(source) = &mut location.source {
            source.file = self.shortened(&source.file);
        }
    }

    fn shortened(&self, path: &str) -> String {
        self.base.as_ref().map_or_else(|| path.to_owned(), |base| paths::relative_to(base, path))
    }

    /// The top folders of the packages, and of their local dependencies.
    pub(crate) fn folders(&self) -> BTreeSet<PathBuf> {
        self.list.iter().flat_map(|it| it.package.folders()).collect()
    }

    pub(crate) fn reads_any_file(&self) -> bool {
        self.list.iter().any(|it| it.package.reads_any_file())
    }

    pub(crate) fn note_change(&mut self, path: &Path) {
        let is_in = |it: &Checked| it.package.folders().iter().any(|folder| path.starts_with(folder));
        let is_in_any = self.list.iter().any(is_in);
        for checked in &mut self.list {
            // A path that is in none of them is where a link leads, or a folder above.
            if !is_in_any || is_in(checked) {
                checked.package.note_change(path);
                checked.is_due = true;
            }
        }
    }
}

/// The cache, or with a warning a temporary one.
pub(crate) fn writable_cache(cache: &Cache) -> Result<Cache> {
    let Err(error) = cache.ensure_writable() else { return Ok(cache.clone()) };
    report::warning(&format!("{error:#}; this run starts from nothing, and keeps nothing"));
    cache.temporary()
}

/// The root of each package that a path is about, with the part of it that is meant.
fn packages_at(named: &Path) -> Vec<(PathBuf, PathBuf)> {
    if !named.is_dir() {
        if !paths::is_swift(named) {
            return Vec::new();
        }
        let file = paths::entry(named);
        let Some(root) = package_around(&file) else { return Vec::new() };
        let focus = if file == root.join(MANIFEST) { root.clone() } else { file };
        return vec![(root, focus)];
    }
    let Ok(folder) = named.canonicalize() else { return Vec::new() };
    if let Some(root) = package_around(&folder) {
        let is_meant = root == folder || paths::walk(&folder).flatten().any(|entry| paths::is_swift(entry.path()));
        return if is_meant { vec![(root, folder)] } else { Vec::new() };
    }
    let manifests = paths::walk(&folder).flatten().filter(|entry| entry.file_name() == MANIFEST);
    let roots: BTreeSet<PathBuf> = manifests.filter_map(|entry| Some(entry.path().parent()?.to_owned())).collect();
    let outermost = roots.iter().filter(|root| !root.ancestors().skip(1).any(|above| roots.contains(above)));
    outermost.map(|root| (root.clone(), root.clone())).collect()
}
