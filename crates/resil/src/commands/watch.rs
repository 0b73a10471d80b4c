//! `resil watch`: keep files in a host, and check and optimize them again on every save.

mod inputs;
mod revision;
mod saves;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use resil_ide::{Checks, Diagnostic, FileId, Host, Pipeline};

use self::inputs::Inputs;
use self::revision::Revision;
use self::saves::Saves;
use super::Outcome;
use crate::flags::{IgnoredFlags, PipelineFlags};
use crate::imports::ImportFlags;
use crate::input::{self, ReadError};
use crate::report::{self, Format};
use crate::{output, paths};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// SIL files, and folders to search for *.sil
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Keep the optimized input in OUT
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// How to report each revision
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    #[command(flatten)]
    pipeline: PipelineFlags,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    _ignored: IgnoredFlags,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    check_paths(&args)?;
    let mut watch = Watch {
        inputs: Inputs::new(&args.paths, args.output.as_deref()),
        saves: Saves::new()?,
        host: Host::with_imports(args.imports.loader()),
        files: BTreeMap::new(),
        pipeline: args.pipeline.pipeline(),
        checks: Checks { verify: true, ..args.pipeline.checks() },
        output: args.output,
    };

    let mut started = Instant::now();
    watch.load(&[])?;
    for number in 1.. {
        let (diagnostics, written) = watch.evaluate();
        match written {
            Err(error) if number == 1 => return Err(error),
            Err(error) => report::failure(&error),
            Ok(()) => {}
        }
        let activity = watch.host.take_activity();
        Revision { number, elapsed: started.elapsed(), activity, diagnostics }.print(args.format)?;
        started = watch.load_next_change()?;
    }
    Ok(Outcome::Fine)
}

fn check_paths(args: &Args) -> Result<()> {
    ensure!(args.paths.iter().chain(&args.output).all(|path| path != "-"), "watch needs files, not -");
    let output = args.output.as_deref().map(paths::resolve);
    for path in &args.paths {
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(metadata.is_file() || metadata.is_dir(), "{} is neither a file nor a folder", path.display());
        ensure!(output != Some(paths::resolve(path)), "{} cannot be both input and output", path.display());
    }
    Ok(())
}

struct Watch {
    inputs: Inputs,
    saves: Saves,
    host: Host,
    files: BTreeMap<PathBuf, File>,
    pipeline: Pipeline,
    checks: Checks,
    output: Option<PathBuf>,
}

#[derive(Default)]
struct File {
    /// The last text that could be read. It stays while the file is unreadable, so that its return costs little.
    id: Option<FileId>,
    read_error: Option<Diagnostic>,
}

impl Watch {
    /// Waits for a save that changes something, and returns when work on it began.
    fn load_next_change(&mut self) -> Result<Instant> {
        loop {
            let saved = self.saves.wait(|path| self.inputs.is_affected_by(path))?;
            let started = Instant::now();
            if self.load(&saved)? {
                return Ok(started);
            }
        }
    }

    /// Reads the files that are new or at or under a `saved` path, and says whether anything changed.
    fn load(&mut self, saved: &[PathBuf]) -> Result<bool> {
        // What appeared in a folder before its watch began sends no event, so a new watch calls for another look.
        while self.saves.watch_only(self.inputs.scan())? {}

        let mut changed = false;
        for (_, file) in self.files.extract_if(.., |path, _| !self.inputs.files().contains_key(path)) {
            changed = true;
            if let Some(id) = file.id {
                self.host.remove(id);
            }
        }
        for (path, links) in self.inputs.files() {
            let was_saved = links.iter().any(|link| saved.iter().any(|saved| link.starts_with(saved)));
            if self.files.contains_key(path) && !was_saved {
                continue;
            }
            let text = input::read(path);
            // If another save has begun, this may be half of it. The end of that save brings the file back here.
            if !self.saves.is_under_way(links, |path| self.inputs.is_affected_by(path)) {
                changed |= self.files.entry(path.clone()).or_default().update(&mut self.host, path, text);
            }
        }
        Ok(changed)
    }

    /// The diagnostics of all files, and how writing the output went. Errors leave the output alone.
    fn evaluate(&mut self) -> (Vec<Diagnostic>, Result<()>) {
        let optimizes = self.output.is_some() || !self.pipeline.passes.is_empty();
        let (mut diagnostics, mut optimized) = (Vec::new(), None);
        for file in self.files.values() {
            if let Some(error) = &file.read_error {
                diagnostics.push(error.clone());
            } else if let Some(id) = file.id {
                optimized = optimizes.then(|| self.host.optimize(id, &self.pipeline));
                diagnostics.extend(self.host.check(id, &self.checks));
            }
        }
        let written = self.single_output().and_then(|path| match (path, optimized) {
            (Some(path), Some(sil)) if report::count_errors(&diagnostics) == 0 => output::write(path, sil.chunks()),
            _ => Ok(()),
        });
        (diagnostics, written)
    }

    fn single_output(&self) -> Result<Option<&Path>> {
        match &self.output {
            Some(path) if self.files.len() > 1 => {
                bail!("cannot write {}: -o takes one input file, and there are {}", path.display(), self.files.len())
            }
            path => Ok(path.as_deref()),
        }
    }
}

impl File {
    /// Says whether `text` differs from what was read last.
    fn update(&mut self, host: &mut Host, path: &Path, text: Result<String, ReadError>) -> bool {
        let old_error = self.read_error.take();
        match text {
            Ok(text) if self.id.is_some_and(|id| host.has_text(id, &text)) => {}
            Ok(text) => {
                self.id = Some(host.set_text(&input::name(path), text));
                return true;
            }
            Err(error) => self.read_error = Some(error.into_diagnostic(path)),
        }
        self.read_error != old_error
    }
}
