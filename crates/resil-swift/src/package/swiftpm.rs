//! Has SwiftPM plan a package and emit its modules, in a folder of resil's cache.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::plan::{self, Plan};
use crate::cache::Cache;
use crate::failure::Failure;
use crate::stamp::fingerprint;
use crate::toolchain::Toolchain;

/// Holds the path of the package that a folder of the cache is for.
const OWNER: &str = "package-path";

const DEBUG: &str = "debug";
const RELEASE: &str = "release";

/// Which targets need their modules.
pub(super) enum Goal<'a> {
    Default,
    WithTests,
    Named(&'a [String]),
}

pub(super) struct Build {
    pub(super) plan: Plan,
    /// Why the build failed, unless the fault is in a target's source, where checking that target finds it.
    pub(super) failure: Option<Failure>,
}

pub(super) struct SwiftPm {
    toolchain: Toolchain,
    root: PathBuf,
    pub(super) cache: Cache,
    folder: PathBuf,
}

impl SwiftPm {
    pub(super) fn new(toolchain: Toolchain, cache: &Cache, root: &Path) -> Result<SwiftPm> {
        let packages = cache.part("packages");
        let cache = packages.part(&format!("{:016x}", fingerprint((root, toolchain.name()))));
        if !cache.path().exists() {
            remove_orphans(packages.path());
        }
        let folder = cache.create()?;
        fs::write(folder.join(OWNER), root.as_os_str().as_encoded_bytes()).with_context(|| cache.unwritable())?;
        Ok(SwiftPm { toolchain, root: root.to_owned(), cache, folder })
    }

    /// Where SwiftPM builds, and keeps the dependencies that it fetches.
    pub(super) fn scratch(&self) -> PathBuf {
        self.folder.join("build")
    }

    #[tracing::instrument(level = "info", skip_all)]
    pub(super) fn build(&self, goal: &Goal<'_>) -> Result<Build> {
        let _lock = self.lock()?;
        let (scratch, kept) = (self.scratch(), self.folder.join("build-before"));
        let was_used = scratch.join("debug.yaml").exists();
        let first = self.plan_and_emit(goal)?;
        let cause = match &first {
            Ok(build) => {
                let reason = build.failure.as_ref().filter(|it| it.position.is_none()).map(|it| it.reason.clone());
                reason.filter(|reason| reason.contains(&*scratch.to_string_lossy()))
            }
            Err(cause) => Some(cause.clone()),
        };
        let Some(cause) = cause.filter(|_| was_used) else { return first.map_err(|cause| self.unloadable(cause)) };

        // The fault may be in what earlier builds left. If a clean build fails too it was not, and that is worth keeping.
        let _ = fs::remove_dir_all(&kept);
        fs::rename(&scratch, &kept).with_context(|| self.cache.unwritable())?;
        match self.plan_and_emit(goal) {
            Ok(Ok(clean)) if clean.failure.is_none() || first.is_err() => {
                self.cache.note_repair(format!("SwiftPM could not use {}: {cause}", scratch.display()));
                let _ = fs::remove_dir_all(&kept);
                Ok(clean)
            }
            clean => {
                let _ = fs::remove_dir_all(&scratch);
                fs::rename(&kept, &scratch).with_context(|| self.cache.unwritable())?;
                match clean? {
                    Err(cause) if first.is_err() => Err(self.unloadable(cause)),
                    _ => first.map_err(|cause| self.unloadable(cause)),
                }
            }
        }
    }

    /// Builds a target in earnest, so that the modules which it imports have the bodies that it can inline.
    pub(super) fn build_for_release(&self, target: &str) -> Result<Result<Plan, Failure>> {
        let _lock = self.lock()?;
        let scratch = self.folder.join(RELEASE);
        forget_stale_plan(&scratch, RELEASE);
        match self.swift_build(&["--configuration", RELEASE], &scratch, &["--target", target])? {
            Some(failure) => Ok(Err(failure)),
            None => Plan::read(&self.root, &scratch, RELEASE).map(Ok).map_err(|it| self.unloadable(format!("{it:#}"))),
        }
    }

    fn lock(&self) -> Result<File> {
        let lock = File::create(self.folder.join("lock")).with_context(|| self.cache.unwritable())?;
        lock.lock().with_context(|| self.cache.unwritable())?;
        Ok(lock)
    }

    fn unloadable(&self, cause: String) -> anyhow::Error {
        anyhow!("SwiftPM cannot load the package in {}: {cause}", self.root.display())
    }

    /// The inner error is why there is no plan.
    fn plan_and_emit(&self, goal: &Goal<'_>) -> Result<Result<Build, String>> {
        let scratch = self.scratch();
        let is_planned_now = forget_stale_plan(&scratch, DEBUG);
        let mut failure = self.run(goal)?;
        let mut plan = Plan::read(&self.root, &scratch, DEBUG);
        let is_in_target = |failure: &mut Failure, plan: &Result<Plan>| match (&failure.position, plan) {
            (Some((file, ..)), Ok(plan)) => plan.has_source(Path::new(file)),
            _ => false,
        };
        failure.take_if(|failure| is_in_target(failure, &plan));
        // A plan that is left from before must not pass for the present one. SwiftPM writes it again if it can.
        if failure.is_some() && !is_planned_now && forget_plan(&scratch, DEBUG) {
            failure = self.run(goal)?;
            plan = Plan::read(&self.root, &scratch, DEBUG);
        }
        Ok(match (plan, failure) {
            (Ok(plan), failure) => Ok(Build { plan, failure }),
            (Err(_), Some(failure)) => Err(explanation(&failure)),
            (Err(error), None) => Err(format!("{error:#}")),
        })
    }

    fn run(&self, goal: &Goal<'_>) -> Result<Option<Failure>> {
        let choices: Vec<Vec<&str>> = match goal {
            Goal::Default => vec![Vec::new()],
            Goal::WithTests => vec![vec!["--build-tests"]],
            Goal::Named(names) => names.iter().map(|name| vec!["--target", name]).collect(),
        };
        // This emits modules without compiling bodies. With lazy type checking they would lack inferred isolation.
        let action = ["--experimental-prepare-for-indexing", "--experimental-prepare-for-indexing-no-lazy"];
        for choice in choices {
            if let Some(failure) = self.swift_build(&action, &self.scratch(), &choice)? {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn swift_build(&self, action: &[&str], scratch: &Path, choice: &[&str]) -> Result<Option<Failure>> {
        let workspace = self.write_workspace().with_context(|| self.cache.unwritable())?;
        let mut arguments: Vec<OsString> = ["build"].iter().chain(action).map(OsString::from).collect();
        arguments.extend(["--scratch-path".into(), scratch.into(), "--multiroot-data-file".into(), workspace.into()]);
        arguments.extend(choice.iter().map(OsString::from));
        let output = self.toolchain.swift(arguments)?;
        if output.status.success() {
            return Ok(None);
        }
        let printed = [output.stdout, output.stderr].concat();
        let is_news = |line: &&str| !line.starts_with('[') && !line.starts_with("warning: --multiroot-data-file");
        let said = String::from_utf8_lossy(&printed).split_inclusive('\n').filter(is_news).collect();
        Ok(Some(Failure::in_text(said, format!("`swift build` ended with {}", output.status))))
    }

    /// SwiftPM writes `Package.resolved` beside the manifest, unless the package is part of a workspace. So it gets one,
    /// with copies of the package's pins and mirrors.
    fn write_workspace(&self) -> io::Result<PathBuf> {
        let workspace = self.folder.join("Check.xcworkspace");
        let shared = workspace.join("xcshareddata/swiftpm");
        fs::create_dir_all(shared.join("configuration"))?;
        let root = self.root.display().to_string().replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let contents = format!("<Workspace version=\"1.0\"><FileRef location=\"absolute:{root}\"/></Workspace>\n");
        fs::write(workspace.join("contents.xcworkspacedata"), contents)?;
        for name in ["configuration/mirrors.json", "configuration/registries.json"] {
            mirror(&self.root.join(".swiftpm").join(name), &shared.join(name))?;
        }
        // SwiftPM may update its copy. That stands until the package's own changes.
        if mirror(&self.root.join("Package.resolved"), &self.folder.join("Package.resolved"))? {
            mirror(&self.root.join("Package.resolved"), &shared.join("Package.resolved"))?;
        }
        Ok(workspace)
    }
}

/// Says whether there was one.
fn forget_plan(scratch: &Path, configuration: &str) -> bool {
    plan::description_file(scratch, configuration).is_some_and(|file| fs::remove_file(file).is_ok())
}

/// SwiftPM keeps its plan though a local dependency has a new file, or another manifest.
fn forget_stale_plan(scratch: &Path, configuration: &str) -> bool {
    let dependencies = fs::read_to_string(scratch.join("workspace-state.json")).unwrap_or_default();
    dependencies.contains("\"fileSystem\"") && forget_plan(scratch, configuration)
}

/// Makes `copy` equal to `original`, or absent with it, and says whether that changed it.
fn mirror(original: &Path, copy: &Path) -> io::Result<bool> {
    let wanted = fs::read(original).ok();
    if wanted == fs::read(copy).ok() {
        return Ok(false);
    }
    match wanted {
        Some(bytes) => fs::write(copy, bytes)?,
        None => fs::remove_file(copy)?,
    }
    Ok(true)
}

/// SwiftPM's errors without its progress, and without the command line that it quotes for a manifest that fails.
fn explanation(failure: &Failure) -> String {
    let is_error = |line: &str| line.starts_with("error: ") || line.contains(": error: ");
    let mut lines = Vec::new();
    for line in failure.said.lines().skip_while(|line| !is_error(line)) {
        let line = line.split(" (compiled with: ").next().unwrap_or(line);
        let line = line.strip_prefix("error: ").unwrap_or(line);
        if !line.trim().is_empty() && !line.starts_with("warning: ") && !lines.contains(&line) {
            lines.push(line);
        }
    }
    if lines.is_empty() { format!("{}\n{}", failure.reason, failure.said.trim_end()) } else { lines.join("\n") }
}

/// Removes what is kept for packages that are gone.
fn remove_orphans(packages: &Path) {
    for entry in packages.read_dir().into_iter().flatten().flatten() {
        if fs::read_to_string(entry.path().join(OWNER)).is_ok_and(|root| !root.is_empty() && !Path::new(&root).exists())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
