//! `resil opt`: read one file, run passes over it, print it.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Result;
use resil_ide::{Checks, Host};

use crate::flags::{IgnoredFlags, PipelineFlags};
use crate::imports::{ImportFlags, OpenModules};
use crate::outcome::Outcome;
use crate::toolchain::LibraryFlag;
use crate::{expectations, extensions, input, open, output, report, swift};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil opt -cse app.sil                         Print the file after one pass
  resil opt -O --stats app.sil -o out.sil        Optimize, and count what each pass did
  resil opt -O --stdlib app.sil -o out.sil       Specialize and inline the standard library too
  swiftc -emit-sil App.swift | resil opt -O -    Read standard input")]
// That is how `sil-opt` spells it, and here no package can be meant.
#[command(mut_arg("triple", |flag| flag.alias("target")))]
pub(crate) struct Args {
    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// Replace OUT with the result [default: standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,

    /// Count what each pass did, and why it declined, on standard error
    #[arg(long)]
    stats: bool,

    /// Match diagnostics against expected-error, expected-warning and expected-note comments
    #[arg(long, overrides_with = "verify")]
    verify: bool,

    /// Verify the input, and run the lints on it
    #[arg(long, hide = extensions::lints().is_empty())]
    lint: bool,

    #[command(flatten)]
    pipeline: PipelineFlags,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    library: LibraryFlag,

    #[command(flatten)]
    _ignored: IgnoredFlags,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let name = input::name(&args.file);
    let Some(text) = open::sil_text(&args.file)? else { return Ok(Outcome::InputHasErrors) };

    // The process is about to end, which frees all of this much faster than dropping it would.
    let mut host = ManuallyDrop::new(Host::batch_with_imports(args.library.add_to(args.imports.loader())?));
    host.set_source_loader(swift::read_source);
    host.set_lints(extensions::lints());
    let spinner = crate::progress::spinner("optimizing", &name, text.len());
    let text_to_verify = args.verify.then(|| text.clone());
    let file = host.set_text(&name, text);
    OpenModules::new(args.imports).open(&mut host, &args.file, file);
    // Optimizing finds the syntax errors on its way, and reuses whatever the verifier has worked out.
    let mut checks = args.pipeline.checks_at_least(Checks::default());
    if args.lint {
        (checks.verify, checks.lints) = (true, true);
    }
    let verified = (checks != Checks::default()).then(|| host.check(file, &checks));
    let optimized = ManuallyDrop::new(host.optimize(file, &args.pipeline.pipeline()));

    let mut diagnostics = verified.unwrap_or_else(|| host.check(file, &checks));
    diagnostics.extend_from_slice(optimized.failures());
    drop(spinner);
    if let Some(text) = text_to_verify {
        diagnostics = expectations::mismatches(&name, &text, diagnostics);
    }
    let outcome = report::to_stderr(&diagnostics);
    if let Outcome::Fine = outcome {
        output::write(&args.output, optimized.chunks())?;
        if args.stats {
            report::statistics(&optimized);
        }
    }
    Ok(outcome)
}
