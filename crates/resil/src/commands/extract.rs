//! `resil extract`: print one function with what it needs, as a file of its own.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, Result};
use resil_ide::Host;

use crate::outcome::Outcome;
use crate::{functions, open, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil extract app.sil deliver -o small.sil    Cut out the function that has this in its name
  resil extract --import App app.sil deliver    The same, for sil-opt -I with the folder of App.swiftmodule")]
pub(crate) struct Args {
    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// A symbol, part of a demangled name, or File.swift:LINE
    function: String,

    /// Import MODULE, which FILE was compiled from, in place of its declarations
    #[arg(long, value_name = "MODULE", value_parser = module_name)]
    import: Option<String>,

    /// Replace OUT with the result [default: standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

fn module_name(name: &str) -> Result<String, &'static str> {
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_') && name.starts_with(|c: char| !c.is_numeric());
    if is_name { Ok(name.to_owned()) } else { Err("that is not the name of a module") }
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let mut host = ManuallyDrop::new(Host::batch());
    let Some(file) = open::well_formed(&mut host, &args.file)? else { return Ok(Outcome::InputHasErrors) };
    let snapshot = host.snapshot();
    let all = snapshot.functions(file)?;
    let function = functions::find(&snapshot, file, &all, &args.function)?;
    let text = match &args.import {
        Some(module) => snapshot.extract_with_import(file, &function.symbol, module)?,
        None => snapshot.extract(file, &function.symbol)?,
    };
    let text = text.context("the function is not in the file")?;
    output::write(&args.output, [text.as_str()])?;
    Ok(Outcome::Fine)
}
