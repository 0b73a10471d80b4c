//! `resil build`: the compiler's front half, resil's `-O`, and the compiler's back half.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use resil_ide::{Checks, Host, Pipeline, Step};
use resil_swift::{Halves, Overloads, SIL_NAME};

use crate::imports::ImportFlags;
use crate::outcome::Outcome;
use crate::toolchain::{Swift, SwiftFlags, with_standard_library};
use crate::{output, paths, progress, report};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil build main.swift Shapes.swift -o shapes    Build a program, with resil as its optimizer
  resil build --stats app.swift -o app -- -lm      Count what each pass did, and give the compiler a flag")]
pub(crate) struct Args {
    /// The Swift files of one module
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Replace PROGRAM with the result
    #[arg(short, long, value_name = "PROGRAM")]
    output: PathBuf,

    /// Count what each pass did, and why it declined, on standard error
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    imports: ImportFlags,

    /// Flags for $SWIFTC (default swiftc), for both of its halves
    #[arg(last = true, value_name = "SWIFTC_FLAG")]
    swiftc_flags: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    for file in &args.files {
        ensure!(paths::is_swift(file), "{} is not a Swift file; `resil opt` optimizes SIL", file.display());
        file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(
            paths::resolve(file) != paths::resolve(&args.output),
            "{} is an input, and would be lost",
            file.display()
        );
    }
    let swift = Swift::new(SwiftFlags { swiftc_flags: args.swiftc_flags, ..SwiftFlags::default() });
    let halves = Halves { toolchain: &swift.toolchain, flags: &swift.flags.swiftc_flags };
    let (front, library) = rayon::join(|| halves.front(&args.files), || swift.standard_library());
    let front = front?;
    report::write_stderr(&front.said);
    let Ok(sil) = front.result else { return Ok(Outcome::InputHasErrors) };

    let spinner = progress::spinning("optimizing".to_owned());
    let library = library?;
    let overloads = Overloads::in_tables_of(&library);
    // The process is about to end, which frees all of this much faster than dropping it would.
    let mut host = ManuallyDrop::new(Host::batch_with_imports(with_standard_library(args.imports.loader(), library)));
    let file = host.set_text(SIL_NAME, sil);
    let unoptimized = Pipeline::default().with_readable_types(true);
    let optimized = host.optimize(file, &Step::optimize().into_iter().fold(unoptimized.clone(), Pipeline::then));
    let diagnostics = host.check(file, &Checks::default());
    drop(spinner);
    if let Outcome::InputHasErrors = report::to_stderr(&diagnostics) {
        bail!("resil cannot read the SIL that the compiler prints for this program; build it with `swiftc -O`");
    }
    if args.stats {
        report::statistics(&optimized);
    }
    let optimized = optimized.to_string();
    if let Some(method) = overloads.first_misread(&optimized) {
        let name = method.split('!').next().unwrap_or(method);
        bail!(
            "the program needs overloads of `{name}` that differ only in their labels, which SIL does not print, so the \
             compiler would read back the wrong one\nbuild this program with `swiftc -O`"
        );
    }
    link(&halves, &optimized, || host.optimize(file, &unoptimized).to_string(), &args.output)?;
    swift.report_repairs();
    Ok(Outcome::Fine)
}

/// If the compiler rejects the optimized SIL, its verdict on the original tells whose fault that is.
fn link(halves: &Halves<'_>, optimized: &str, original: impl FnOnce() -> String, destination: &Path) -> Result<()> {
    let _spinner = progress::spinning("generating code".to_owned());
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let error = match halves.back(optimized, folder.path())?.result {
        Ok(program) => return output::install(&program, destination),
        Err(error) => error,
    };
    let unoptimized = halves.back(&original(), folder.path())?;
    match unoptimized.result {
        Ok(_) => bail!(
            "the compiler rejects the SIL that resil has made, which is a fault in resil: {error}\nbuild this program with `swiftc -O`"
        ),
        Err(_) if unoptimized.said.contains("link command failed") => {
            bail!("the program does not link:\n{}", unoptimized.said.trim_end())
        }
        Err(error) => bail!(
            "the compiler cannot read back its own SIL for this program, and resil cannot mend it: {error}\n\
             build this program with `swiftc -O`"
        ),
    }
}
