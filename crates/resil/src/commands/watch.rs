//! `resil watch`: keep files in a host, and check and optimize them again on every save.

mod inputs;
mod package_folders;
mod revision;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use resil_ide::{Checks, Diagnostic, FileId, Host, Output, Pipeline};
use resil_swift::{Cancelled, SIL_NAME};

use self::inputs::Inputs;
use self::package_folders::PackageFolders;
use self::revision::Revision;
use crate::flags::{IgnoredFlags, PipelineFlags};
use crate::import_watch::ImportWatch;
use crate::imports::{ImportFlags, OpenModules};
use crate::outcome::Outcome;
use crate::packages::{Packages, TargetFlag, Unchecked};
use crate::report::{self, DiagnosticFormat};
use crate::saves::Saves;
use crate::toolchain::{LibraryFlag, Swift, SwiftFlags};
use crate::{advice, extensions, input, output, paths, swift};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil watch .                        Check the package here on every save
  resil watch -O app.sil -o out.sil    Keep out.sil optimized")]
pub(crate) struct Args {
    /// Packages, SIL and Swift files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Keep the optimized input in OUT
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// How to report each revision
    #[arg(long, value_enum, default_value = "human")]
    format: DiagnosticFormat,

    #[command(flatten)]
    pipeline: PipelineFlags,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    library: LibraryFlag,

    #[command(flatten)]
    _ignored: IgnoredFlags,

    #[command(flatten)]
    targets: TargetFlag,

    #[command(flatten)]
    swift: SwiftFlags,
}

pub(crate) fn run(mut args: Args) -> Result<Outcome> {
    check_paths(&args)?;
    let swift = Swift::new(args.swift);
    let pipeline = args.pipeline.pipeline();
    // Passes work on one module's SIL, so for them all Swift files are compiled together.
    let optimizes = args.output.is_some() || !pipeline.steps.is_empty();
    let searched = if optimizes { &[] } else { args.paths.as_slice() };
    let packages = Packages::find(searched, &args.targets.names, &swift, args.format)?;
    // Without a package the flags are those of `opt`, whose `-target` is a triple.
    if packages.is_empty() && args.imports.triple.is_none() {
        args.imports.triple = args.targets.names.pop();
    }
    let mut watch = Watch {
        watched: Watched {
            inputs: Inputs::new(&args.paths, args.output.as_deref()),
            imports: ImportWatch::new(&args.imports),
            packages: PackageFolders::default(),
        },
        saves: Saves::new()?,
        host: Host::with_imports(swift.loader(args.library.add_to(args.imports.loader())?)),
        modules: OpenModules::new(args.imports),
        files: BTreeMap::new(),
        swift_files: BTreeMap::new(),
        parsed: advice::Parsed::default(),
        is_compile_due: false,
        compiled: File::default(),
        swift,
        packages,
        pipeline,
        checks: args.pipeline.checks_at_least(Checks::usual()),
        output: args.output,
        number: 1,
        has_changed: true,
    };
    watch.host.set_source_loader(swift::read_source);
    watch.host.set_lints(extensions::lints());

    let mut saved = Vec::new();
    loop {
        let started = Instant::now();
        match watch.load(&saved) {
            Ok(()) if watch.has_changed => watch.report(started, args.format)?,
            Ok(()) => {}
            // The save that cancelled it is next.
            Err(error) if error.is::<Cancelled>() => {}
            Err(error) => return Err(error),
        }
        saved = watch.saves.wait(|path| watch.watched.is_affected_by(path))?;
    }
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
    watched: Watched,
    saves: Saves,
    host: Host,
    modules: OpenModules,
    files: BTreeMap<PathBuf, File>,
    /// Those that are in no package. The text of each tells whether a save changed it.
    swift_files: BTreeMap<PathBuf, Result<String, Diagnostic>>,
    parsed: advice::Parsed,
    is_compile_due: bool,
    /// The SIL of all those Swift files.
    compiled: File,
    swift: Swift,
    packages: Packages,
    pipeline: Pipeline,
    checks: Checks,
    output: Option<PathBuf>,
    /// Of the next revision.
    number: u64,
    /// Since the last revision.
    has_changed: bool,
}

struct Watched {
    inputs: Inputs,
    imports: ImportWatch,
    packages: PackageFolders,
}

impl Watched {
    fn is_affected_by(&self, path: &Path) -> bool {
        self.inputs.is_affected_by(path) || self.imports.is_affected_by(path) || self.packages.is_affected_by(path)
    }
}

#[derive(Default)]
struct File {
    /// The last text that could be read. It stays while the file is unreadable, so that its return costs little.
    id: Option<FileId>,
    read_error: Option<Diagnostic>,
}

impl Watch {
    /// Takes in what is new, or at or under a `saved` path.
    fn load(&mut self, saved: &[PathBuf]) -> Result<()> {
        self.watch_folders()?;
        for path in saved.iter().filter(|path| self.watched.packages.is_affected_by(path)) {
            self.packages.note_change(path);
        }
        // Which Swift files are in no target is known only once the packages are checked.
        let checked = self.check_packages();
        self.load_files(&saved.iter().map(PathBuf::as_path).collect());
        self.watched.imports.reload(&mut self.host, &self.modules, saved);
        checked?;
        if self.is_compile_due {
            self.compile()?;
        }
        self.has_changed |= !self.host.take_affected_files().is_empty();
        Ok(())
    }

    fn watch_folders(&mut self) -> Result<()> {
        let Watched { inputs, imports, packages } = &mut self.watched;
        // What appeared in a folder before its watch began sends no event, so a new watch calls for another look.
        while self.saves.watch_only(&(&inputs.scan() | &imports.scan()) | &packages.scan(&self.packages))? {}
        Ok(())
    }

    fn check_packages(&mut self) -> Result<()> {
        if !self.packages.is_due() {
            return Ok(());
        }
        let is_first = self.number == 1;
        let recover = |Unchecked { manifest, error }| {
            if is_first { Err(error) } else { Ok(input::error_in(&manifest, "package-failed", &error)) }
        };
        let Watch { packages, watched, swift, .. } = self;
        let checked = self.saves.during(
            || packages.check(recover),
            |path| watched.is_affected_by(path),
            |path| watched.packages.is_affected_by(path),
            || swift.runner.cancel(),
        );
        self.swift.runner.resume();
        self.has_changed |= checked?;
        // The plan tells of local dependencies and plugins, whose files must be watched too.
        self.watch_folders()
    }

    fn load_files(&mut self, saved: &BTreeSet<&Path>) {
        let inputs = self.watched.inputs.files();
        for (path, file) in self.files.extract_if(.., |path, _| !inputs.contains_key(path)) {
            self.has_changed = true;
            if let Some(id) = file.id {
                self.modules.close(&mut self.host, &path, id);
                self.host.remove(id);
            }
        }
        let is_gone = |path: &PathBuf, _: &mut _| !inputs.contains_key(path) || self.packages.covers(path);
        self.is_compile_due |= self.swift_files.extract_if(.., is_gone).count() > 0;
        for (path, links) in inputs {
            let was_saved = links.iter().flat_map(|link| link.ancestors()).any(|above| saved.contains(above));
            let is_loaded = self.files.contains_key(path) || self.swift_files.contains_key(path);
            if is_loaded && !was_saved || self.packages.covers(path) {
                continue;
            }
            let text = input::read_regular_file(path).map_err(|error| error.into_diagnostic(path));
            // If another save has begun, this may be half of it. The end of that save brings the file back here.
            if self.saves.is_under_way(links, |path| self.watched.is_affected_by(path)) {
                continue;
            }
            if paths::is_swift(path) {
                self.is_compile_due |= self.swift_files.insert(path.clone(), text.clone()) != Some(text);
            } else {
                let file = self.files.entry(path.clone()).or_default();
                self.has_changed |= file.update(&mut self.host, &input::name(path), text);
                match (file.id, &file.read_error) {
                    (Some(id), None) => self.modules.open(&mut self.host, path, id),
                    (Some(id), Some(_)) => self.modules.close(&mut self.host, path, id),
                    (None, _) => {}
                }
            }
        }
    }

    fn compile(&mut self) -> Result<()> {
        if self.swift_files.is_empty() {
            if let Some(id) = std::mem::take(&mut self.compiled).id {
                self.host.remove(id);
            }
        } else {
            let sil = match self.swift_files.values().find_map(|text| text.as_ref().err()) {
                Some(unreadable) => Err(unreadable.clone()),
                None => self.run_compiler()?,
            };
            self.compiled.update(&mut self.host, SIL_NAME, sil);
        }
        // The source has changed even if its SIL has not, and so may the binary modules that it imports.
        if let Some(id) = self.compiled.id.filter(|_| self.compiled.read_error.is_none()) {
            self.host.reload_sources(id);
            self.modules.reload(&mut self.host, None);
        }
        (self.is_compile_due, self.has_changed) = (false, true);
        Ok(())
    }

    fn run_compiler(&mut self) -> Result<Result<String, Diagnostic>> {
        let files: Vec<PathBuf> = self.swift_files.keys().cloned().collect();
        let compiled = self.saves.during(
            || self.swift.compile(&files),
            |path| self.watched.is_affected_by(path),
            paths::is_swift,
            || self.swift.runner.cancel(),
        );
        self.swift.runner.resume();
        match compiled {
            Ok(sil) => Ok(sil.map_err(|failure| *failure)),
            Err(error) if error.is::<Cancelled>() || self.number == 1 => Err(error),
            Err(error) => Ok(Err(input::error_in(&files[0], "swiftc-failed", &error))),
        }
    }

    fn report(&mut self, started: Instant, format: DiagnosticFormat) -> Result<()> {
        let (mut diagnostics, written) = self.evaluate();
        if let (Err(error), Some(output)) = (written, &self.output) {
            if self.number == 1 {
                return Err(error);
            }
            report::failure(&error);
            diagnostics.push(input::error_in(output, "unwritable-output", &error));
        }
        let loose = Vec::from_iter(self.swift_files.keys().cloned());
        let diagnostics = advice::advise_again(diagnostics, &loose, &mut self.parsed);
        let (compiled, more_activity) = self.packages.take_work();
        let activity = self.host.take_activity();
        let mut revision =
            Revision { number: self.number, elapsed: started.elapsed(), activity, compiled, diagnostics };
        for activity in more_activity {
            revision.add_activity(activity);
        }
        self.swift.report_repairs();
        (self.number, self.has_changed) = (self.number + 1, false);
        revision.print(format)
    }

    /// The diagnostics of all files, and how writing the output went. Errors leave the output alone.
    fn evaluate(&mut self) -> (Vec<Diagnostic>, Result<()>) {
        let optimizes = self.output.is_some() || !self.pipeline.steps.is_empty();
        let (mut diagnostics, mut optimized) = (Vec::from_iter(self.packages.diagnostics()), None);
        for file in self.files.values().chain([&self.compiled]) {
            if let Some(error) = &file.read_error {
                diagnostics.push(error.clone());
            } else if let Some(id) = file.id {
                optimized = optimizes.then(|| self.host.optimize(id, &self.pipeline));
                diagnostics.extend(optimized.iter().flat_map(Output::failures).cloned());
                if file.id == self.compiled.id {
                    diagnostics.extend(self.swift.check_compiled(&mut self.host, id, &self.checks));
                } else {
                    diagnostics.extend(self.host.check(id, &self.checks));
                }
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
