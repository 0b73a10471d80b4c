//! `resil check`: report what is wrong with files, and with the files in folders.

use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use resil_ide::{Diagnostic, FileId, Host};
use rustc_hash::FxHashSet;

use crate::imports::{ImportFlags, OpenModules};
use crate::input::{self, ReadError};
use crate::outcome::Outcome;
use crate::report::{self, Format, counted, human, json};
use crate::swift::{self, Compiler};
use crate::{output, paths, progress};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil check app.sil                   Verify SIL
  resil check Sources/ -- -I Modules    Find data races in Swift files
  resil check --format json app.sil     Print one JSON object a diagnostic")]
pub(crate) struct Args {
    /// SIL and Swift files, folders to search for them, or - for SIL on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to report diagnostics
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    compiler: Compiler,
}

enum Input {
    Loaded { name: String, bytes: usize, file: FileId },
    Failed(Box<Diagnostic>),
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let files = files(args.paths)?;
    // The process is about to end, which frees all of this much faster than dropping it would.
    let mut host = ManuallyDrop::new(Host::batch_with_imports(args.imports.loader()));
    host.set_source_loader(swift::read_source);
    let mut modules = OpenModules::new(args.imports);
    // All files are read before any is checked, since one may import another.
    let (mut inputs, mut swift_files) = (Vec::new(), Vec::new());
    for path in &files {
        match input::read(path) {
            Ok(_) if paths::is_swift(path) => swift_files.push(path),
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
        inputs.push(match args.compiler.compile(&swift_files)? {
            Ok(sil) => {
                let (name, bytes) = (swift::SIL_NAME.to_owned(), sil.len());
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
                diagnostics.extend(host.diagnostics(file));
            }
            Input::Failed(diagnostic) => diagnostics.push(*diagnostic),
        }
    }
    output::print(&render(&diagnostics, files.len(), args.format)?)?;
    Ok(report::outcome(&diagnostics))
}

/// Each file once, under the first name given for it.
fn files(named: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in named {
        if !path.is_dir() {
            files.push(path);
            continue;
        }
        let entries = paths::walk(&path).collect::<Result<Vec<_>, _>>();
        let entries = entries.with_context(|| format!("cannot list {}", path.display()))?.into_iter();
        let before = files.len();
        files.extend(entries.map(walkdir::DirEntry::into_path).filter(|file| paths::is_input(file) && file.is_file()));
        ensure!(files.len() > before, "there is no .sil or .swift file in {}", path.display());
    }
    let mut seen = FxHashSet::default();
    files.retain(|path| seen.insert(paths::resolve(path)));
    Ok(files)
}

fn render(diagnostics: &[Diagnostic], files: usize, format: Format) -> Result<String> {
    match format {
        Format::Human => {
            let shown = human::render(diagnostics, human::renderer(&io::stdout()));
            Ok(format!("{shown}checked {}: {}\n", counted(files, "file"), report::tally(diagnostics)))
        }
        Format::Json => {
            diagnostics.iter().map(|found| Ok(serde_json::to_string(&json::Diagnostic::from(found))? + "\n")).collect()
        }
    }
}
