//! `resil watch`: keep files in a host, and check and optimize them again on every save.

mod inputs;
mod revision;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use resil_ide::{Checks, Diagnostic, FileId, Host, Pipeline};

use self::inputs::Inputs;
use self::revision::Revision;
use crate::flags::{IgnoredFlags, PipelineFlags};
use crate::import_watch::ImportWatch;
use crate::imports::{ImportFlags, OpenModules};
use crate::outcome::Outcome;
use crate::report::{self, Format};
use crate::saves::Saves;
use crate::swift::{self, Compiler};
use crate::{input, output, paths};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil watch Sources/                 Check Swift files on every save
  resil watch -O app.sil -o out.sil    Keep out.sil optimized")]
pub(crate) struct Args {
    /// SIL and Swift files, and folders to search for them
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

    #[command(flatten)]
    compiler: Compiler,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    check_paths(&args)?;
    let mut watch = Watch {
        inputs: Inputs::new(&args.paths, args.output.as_deref()),
        saves: Saves::new()?,
        host: Host::with_imports(args.imports.loader()),
        import_watch: ImportWatch::new(&args.imports),
        modules: OpenModules::new(args.imports),
        files: BTreeMap::new(),
        swift_files: BTreeMap::new(),
        compiled: File::default(),
        compiler: args.compiler,
        pipeline: args.pipeline.pipeline(),
        checks: args.pipeline.checks_at_least(Checks::usual()),
        output: args.output,
    };
    watch.host.set_source_loader(swift::read_source);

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
    import_watch: ImportWatch,
    modules: OpenModules,
    files: BTreeMap<PathBuf, File>,
    /// The text of each, to tell whether a save changed it.
    swift_files: BTreeMap<PathBuf, Result<String, Diagnostic>>,
    /// The SIL of all the Swift files.
    compiled: File,
    compiler: Compiler,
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
            let saved =
                self.saves.wait(|path| self.inputs.is_affected_by(path) || self.import_watch.is_affected_by(path))?;
            let started = Instant::now();
            if self.load(&saved)? {
                return Ok(started);
            }
        }
    }

    /// Reads the files that are new or at or under a `saved` path, and says whether anything changed.
    fn load(&mut self, saved: &[PathBuf]) -> Result<bool> {
        // What appeared in a folder before its watch began sends no event, so a new watch calls for another look.
        while self.saves.watch_only(&self.inputs.scan() | &self.import_watch.scan())? {}

        let mut changed = false;
        for (path, file) in self.files.extract_if(.., |path, _| !self.inputs.files().contains_key(path)) {
            changed = true;
            if let Some(id) = file.id {
                self.modules.close(&mut self.host, &path, id);
                self.host.remove(id);
            }
        }
        let is_gone = |path: &PathBuf, _: &mut _| !self.inputs.files().contains_key(path);
        let mut swift_changed = self.swift_files.extract_if(.., is_gone).count() > 0;
        for (path, links) in self.inputs.files() {
            let was_saved = links.iter().any(|link| saved.iter().any(|saved| link.starts_with(saved)));
            if (self.files.contains_key(path) || self.swift_files.contains_key(path)) && !was_saved {
                continue;
            }
            let text = input::read_regular_file(path).map_err(|error| error.into_diagnostic(path));
            // If another save has begun, this may be half of it. The end of that save brings the file back here.
            if self
                .saves
                .is_under_way(links, |path| self.inputs.is_affected_by(path) || self.import_watch.is_affected_by(path))
            {
                continue;
            }
            if paths::is_swift(path) {
                swift_changed |= self.swift_files.insert(path.clone(), text.clone()) != Some(text);
            } else {
                let file = self.files.entry(path.clone()).or_default();
                changed |= file.update(&mut self.host, &input::name(path), text);
                match (file.id, &file.read_error) {
                    (Some(id), None) => self.modules.open(&mut self.host, path, id),
                    (Some(id), Some(_)) => self.modules.close(&mut self.host, path, id),
                    (None, _) => {}
                }
            }
        }
        if swift_changed {
            self.compile()?;
        }
        self.import_watch.reload(&mut self.host, &self.modules, saved);
        let has_reached_a_reader = !self.host.take_affected_files().is_empty();
        Ok(changed || swift_changed || has_reached_a_reader)
    }

    fn compile(&mut self) -> Result<()> {
        if self.swift_files.is_empty() {
            if let Some(id) = std::mem::take(&mut self.compiled).id {
                self.host.remove(id);
            }
            return Ok(());
        }
        let sil = match self.swift_files.values().find_map(|text| text.as_ref().err()) {
            Some(unreadable) => Err(unreadable.clone()),
            None => self.compiler.compile(&self.swift_files.keys().collect::<Vec<_>>())?.map_err(|failure| *failure),
        };
        self.compiled.update(&mut self.host, swift::SIL_NAME, sil);
        // The source has changed even if its SIL has not.
        if let Some(id) = self.compiled.id.filter(|_| self.compiled.read_error.is_none()) {
            self.host.reload_sources(id);
        }
        Ok(())
    }

    /// The diagnostics of all files, and how writing the output went. Errors leave the output alone.
    fn evaluate(&mut self) -> (Vec<Diagnostic>, Result<()>) {
        let optimizes = self.output.is_some() || !self.pipeline.steps.is_empty();
        let (mut diagnostics, mut optimized) = (Vec::new(), None);
        for file in self.files.values().chain([&self.compiled]) {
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
        let modules = self.files.len() + usize::from(!self.swift_files.is_empty());
        match &self.output {
            Some(path) if modules > 1 => {
                bail!("cannot write {}: -o takes one input file, and there are {modules}", path.display())
            }
            path => Ok(path.as_deref()),
        }
    }
}

impl File {
    /// Says whether `text` differs from what was read last.
    fn update(&mut self, host: &mut Host, name: &str, text: Result<String, Diagnostic>) -> bool {
        let old_error = self.read_error.take();
        match text {
            Ok(text) if self.id.is_some_and(|id| host.has_text(id, &text)) => {}
            Ok(text) => {
                self.id = Some(host.set_text(name, text));
                return true;
            }
            Err(error) => self.read_error = Some(error),
        }
        self.read_error != old_error
    }
}
