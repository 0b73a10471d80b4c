//! `resil fix`: mend races with those edits that the compiler confirms.

mod scratch;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use resil_advice::{Advised, Fix, is_race};
use resil_ide::Diagnostic;
use rustc_hash::FxHashSet;
use similar::TextDiff;

use self::scratch::Rewritten;
use self::trial::Trial;
use crate::outcome::Outcome;
use crate::packages::Packages;
use crate::report::{self, DiagnosticFormat, counted};
use crate::toolchain::{Swift, SwiftFlags};
use crate::{output, paths, progress};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil fix .                        Mend the races in the package here
  resil fix --dry-run .              Only show the changes, as a patch
  resil fix App.swift -- -I Modules  Mend Swift files that are in no package")]
pub(crate) struct Args {
    /// Packages, Swift files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    swift: SwiftFlags,
}

#[derive(Default)]
struct Tally {
    mended: usize,
    left: usize,
    is_unchecked: bool,
    rewritten: Vec<Rewritten>,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let swift = Swift::new(args.swift).without_lints();
    let mut packages = Packages::find(&args.paths, &[], &swift, DiagnosticFormat::Human)?;
    let mut loose = super::check::files(args.paths.clone(), &packages)?;
    if let Some(sil) = loose.iter().find(|file| !paths::is_swift(file) && args.paths.contains(file)) {
        bail!("{} is not a Swift file, and this command changes Swift", sil.display());
    }
    // This run is quick, since it uses the cache. Without a race there is no need for a copy.
    packages.check(|error| Err(error.error))?;
    loose.retain(|file| paths::is_swift(file) && !packages.covers(file));

    let mut tally = Tally::default();
    tally.note_unchecked(&Vec::from_iter(packages.diagnostics()));
    for (package, focus, report) in packages.each() {
        if report.diagnostics.iter().any(is_race) {
            mend(Trial::of_package(package, &swift)?, focus, &mut tally)?;
        }
    }
    if !loose.is_empty() {
        let loose: Vec<PathBuf> = loose.iter().map(|file| paths::entry(file)).collect();
        let mut trial = Trial::of_files(&loose, &swift)?;
        tally.note_unchecked(&trial.unchecked()?);
        mend(trial, &loose, &mut tally)?;
    }

    output::print(&tally.rewritten.iter().map(patch).collect::<String>())?;
    if !args.dry_run {
        write_all(&tally.rewritten)?;
    }
    report::write_stderr(&tally.summary(args.dry_run));
    Ok(if tally.left == 0 && !tally.is_unchecked { Outcome::Fine } else { Outcome::InputHasErrors })
}

/// Tries each fix of each race, best first, and starts over after one is kept, since that moves the others.
fn mend(mut trial: Trial<'_>, focus: &[PathBuf], tally: &mut Tally) -> Result<()> {
    let mut races = trial.races(focus)?;
    let at_first = races.len();
    let has_edits = |races: &[Advised]| races.iter().flat_map(|race| &race.fixes).any(|fix| !fix.edits.is_empty());
    if has_edits(&races) {
        let mut judgement = trial.judge()?;
        for gap in &judgement.gaps {
            report::warning(&format!("the compiler can confirm no edit to one module: {}", gap.reason));
        }
        let mut rejected = FxHashSet::<Fix>::default();
        while let Some(fix) = untried(&races, &rejected) {
            let spinner = progress::spinning(format!("trying: {}", fix.message));
            let better = trial.keep_if_better(&fix, &judgement)?;
            drop(spinner);
            match better {
                Some(better) => {
                    report::write_stderr(&format!("{}: {}\n", trial.place(&fix), fix.message));
                    (judgement, races) = (better, trial.races(focus)?);
                }
                None => _ = rejected.insert(fix),
            }
        }
    }
    tally.mended += at_first.saturating_sub(races.len());
    tally.left += races.len();
    tally.rewritten.extend(trial.into_rewritten());
    Ok(())
}

fn untried(races: &[Advised], rejected: &FxHashSet<Fix>) -> Option<Fix> {
    races.iter().flat_map(|race| &race.fixes).find(|fix| !fix.edits.is_empty() && !rejected.contains(fix)).cloned()
}

fn patch(Rewritten { path, old, new }: &Rewritten) -> String {
    let name = paths::shown(path);
    TextDiff::from_lines(old, new).unified_diff().header(&name, &name).to_string()
}

/// The edits were confirmed together, so none is written if any file has changed.
fn write_all(rewritten: &[Rewritten]) -> Result<()> {
    let is_as_it_was = |path: &Path, old: &str| std::fs::read(path).is_ok_and(|now| now == old.as_bytes());
    for Rewritten { path, old, .. } in rewritten {
        ensure!(
            is_as_it_was(path, old),
            "{} has changed in the meantime, so nothing was written; run this again",
            paths::shown(path)
        );
        let metadata = path.metadata().with_context(|| format!("cannot read {}", paths::shown(path)))?;
        ensure!(!metadata.permissions().readonly(), "{} is read-only, so nothing was written", paths::shown(path));
    }
    rewritten.iter().try_for_each(|file| output::write(&file.path, [file.new.as_str()]))
}

impl Tally {
    /// Shows what kept code from being checked, since its races are then neither mended nor counted.
    fn note_unchecked(&mut self, diagnostics: &[Diagnostic]) {
        let others: Vec<Diagnostic> = diagnostics.iter().filter(|it| !is_race(it)).cloned().collect();
        self.is_unchecked |= matches!(report::to_stderr(&others), Outcome::InputHasErrors);
    }

    fn summary(&self, is_dry: bool) -> String {
        let verb = if is_dry { "would mend" } else { "mended" };
        let done = format!("{verb} {} in {}", counted(self.mended, "race"), counted(self.rewritten.len(), "file"));
        match self.left {
            0 => format!("{done}\n"),
            left => format!("{done}; {left} left, for which `resil check` has advice\n"),
        }
    }
}
