//! `resil extract`: print one function with what it needs, as a file of its own.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, Result};
use resil_ide::Host;

use crate::outcome::Outcome;
use crate::{functions, open, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil extract app.sil deliver -o small.sil    Cut out the function that has this in its name")]
pub(crate) struct Args {
    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// A symbol, or part of a demangled name
    function: String,

    /// Replace OUT with the result [default: standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let mut host = ManuallyDrop::new(Host::batch());
    let Some(file) = open::well_formed(&mut host, &args.file)? else { return Ok(Outcome::InputHasErrors) };
    let snapshot = host.snapshot();
    let all = snapshot.functions(file)?;
    let function = functions::find(&all, &args.function)?;
    let text = snapshot.extract(file, &function.symbol)?.context("the function is not in the file")?;
    output::write(&args.output, [text.as_str()])?;
    Ok(Outcome::Fine)
}
