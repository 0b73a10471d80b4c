//! `resil check`: report what is wrong with files, and with the files in folders.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use resil_ide::{Checks, Diagnostic, FileId, Host};
use resil_swift::SIL_NAME;
use rustc_hash::FxHashSet;

use crate::imports::{ImportFlags, OpenModules};
use crate::input::{self, ReadError};
use crate::outcome::Outcome;
use crate::packages::{Packages, TargetFlag};
use crate::report::{self, DiagnosticFormat, counted};
use crate::toolchain::{Swift, SwiftFlags};
use crate::{advice, comparison, extensions, output, paths, progress, swift};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil check .                         Find data races in the package here
  resil check --format github .         The same, as annotations in GitHub Actions
  resil check App.swift -- -I Modules   Find data races in Swift files
  resil check app.sil                   Verify SIL")]
pub(crate) struct Args {
    /// Packages, SIL and Swift files, folders to search for them, or - for SIL on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to report diagnostics
    #[arg(long, value_enum, default_value = "human")]
    format: DiagnosticFormat,

    /// Run the compiler's own check too, and warn where it and resil differ about a race
    #[arg(long)]
    compare: bool,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    targets: TargetFlag,

    #[command(flatten)]
    swift: SwiftFlags,
}

enum Input {
    Loaded { name: String, bytes: usize, file: FileId },
    Failed(Box<Diagnostic>),
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let swift = Swift::new(args.swift);
    let mut packages = Packages::find(&args.paths, &args.targets.names, &swift, args.format)?;
    let mut files = files(args.paths, &packages)?;
    if packages.is_empty() {
        args.targets.ensure_unused()?;
    }
    packages.check(|error| Err(error.error))?;
    files.retain(|file| !packages.covers(file));

    let mut diagnostics: Vec<Diagnostic> = packages.diagnostics().collect();
    diagnostics.extend(check_files(&files, args.imports, &swift)?);
    let mut does_agree = false;
    if args.compare {
        let disagreements = compare(&diagnostics, &mut packages, &files, &swift)?;
        does_agree = disagreements.is_empty();
        diagnostics.extend(disagreements);
    }
    swift.report_repairs();
    let outcome = report::outcome(&diagnostics);
    let diagnostics = advice::advise(diagnostics, &files);
    let mut text = report::render(&diagnostics, args.format)?;
    if args.format == DiagnosticFormat::Human {
        let mut checked = counted(files.len() + packages.reports().map(|it| it.file_count).sum::<usize>(), "file");
        if !packages.is_empty() {
            checked += &format!(" in {}", counted(packages.reports().map(|it| it.target_count).sum(), "target"));
        }
        let agreement = if does_agree { "; the compiler agrees" } else { "" };
        text += &format!("checked {checked}: {}{agreement}\n", report::tally(&diagnostics));
    }
    output::print(&text)?;
    Ok(outcome)
}

fn compare(ours: &[Diagnostic], packages: &mut Packages, files: &[PathBuf], swift: &Swift) -> Result<Vec<Diagnostic>> {
    let loose: Vec<PathBuf> =
        files.iter().filter(|file| paths::is_swift(file)).map(|file| paths::entry(file)).collect();
    ensure!(!loose.is_empty() || !packages.is_empty(), "--compare needs Swift files or a package, not SIL");
    let mut theirs = packages.judge()?;
    if !loose.is_empty() {
        theirs.add(swift.judge(&loose)?);
    }
    Ok(comparison::disagreements(ours, &theirs, |file| packages.covers(file) || loose.contains(&paths::entry(file))))
}

fn check_files(files: &[PathBuf], imports: ImportFlags, swift: &Swift) -> Result<Vec<Diagnostic>> {
    // The process is about to end, which frees all of this much faster than dropping it would.
    let mut host = ManuallyDrop::new(Host::batch_with_imports(swift.loader(imports.loader())));
    host.set_source_loader(swift::read_source);
    host.set_lints(extensions::lints());
    let mut modules = OpenModules::new(imports);
    // All files are read before any is checked, since one may import another.
    let (mut inputs, mut swift_files) = (Vec::new(), Vec::new());
    for path in files {
        match input::read(path) {
            Ok(_) if paths::is_swift(path) => swift_files.push(path.clone()),
            Ok(text) => {
                let (name, bytes) = (input::name(path), text.len());
                let file = host.set_text(&name, text);
                modules.open(&mut host, path, file);
                inputs.push(Input::Loaded { name, bytes, file });
            }
            Err(ReadError::NotUtf8(diagnostic)) => inputs.push(Input::Failed(diagnostic)),
            Err(ReadError::Unreadable(error)) => return Err(error),
        }
    }
    if !swift_files.is_empty() {
        inputs.push(match swift.compile(&swift_files)? {
            Ok(sil) => {
                let (name, bytes) = (SIL_NAME.to_owned(), sil.len());
                Input::Loaded { file: host.set_text(&name, sil), name, bytes }
            }
            Err(diagnostic) => Input::Failed(diagnostic),
        });
    }
    let mut diagnostics = Vec::new();
    for input in inputs {
        match input {
            Input::Loaded { name, bytes, file } => {
                let _spinner = progress::spinner("checking", &name, bytes);
                if name == SIL_NAME {
                    diagnostics.extend(swift.check_compiled(&mut host, file, &Checks::usual()));
                } else {
                    diagnostics.extend(host.diagnostics(file));
                }
            }
            Input::Failed(diagnostic) => diagnostics.push(*diagnostic),
        }
    }
    Ok(diagnostics)
}

/// Each file once, under the first name given for it.
pub(super) fn files(named: Vec<PathBuf>, packages: &Packages) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in named {
        if !path.is_dir() {
            if paths::is_swift(&path) {
                path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
            }
            files.push(path);
            continue;
        }
        let entries = paths::walk(&path).collect::<Result<Vec<_>, _>>();
        let entries = entries.with_context(|| format!("cannot list {}", path.display()))?.into_iter();
        let before = files.len();
        files.extend(entries.map(walkdir::DirEntry::into_path).filter(|file| paths::is_input(file) && file.is_file()));
        let has_any = files.len() > before || packages.is_root(&path);
        ensure!(has_any, "there is no .sil or .swift file in {}", path.display());
    }
    let mut seen = FxHashSet::default();
    files.retain(|path| seen.insert(paths::resolve(path)));
    Ok(files)
}
