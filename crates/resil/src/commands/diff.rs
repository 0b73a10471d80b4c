//! `resil diff`: compare two files function by function.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Result, bail};
use resil_ide::{Change, Difference, Host};
use rustc_hash::FxHashMap;

use crate::outcome::Outcome;
use crate::{functions, open, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil diff -q old.sil new.sil                    List the items that differ
  resil opt -cse app.sil | resil diff app.sil -    Show what a pass does

The exit status is 0 if the files are the same, 1 if they differ, and 2 on any error.")]
pub(crate) struct Args {
    /// The SIL before, or - for standard input
    old: PathBuf,

    /// The SIL after, or - for standard input
    new: PathBuf,

    /// Only list the items that differ
    #[arg(short = 'q', long)]
    brief: bool,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let mut host = ManuallyDrop::new(Host::batch());
    let (Some(old), Some(new)) = (open::well_formed(&mut host, &args.old)?, open::well_formed(&mut host, &args.new)?)
    else {
        bail!("files with syntax errors cannot be compared");
    };
    let snapshot = host.snapshot();
    let differences = snapshot.diff(old, new)?;
    let all = snapshot.functions(old)?.into_iter().chain(snapshot.functions(new)?);
    let titles: FxHashMap<_, _> = all.map(|it| (format!("@{}", it.symbol), functions::title(&it))).collect();
    let mut out = String::new();
    for Difference { change, title, hunks } in &differences {
        let verb = match change {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
        };
        out += &format!("{verb} {}\n", titles.get(title).unwrap_or(title));
        if !args.brief {
            out.extend([hunks, "\n"]);
        }
    }
    output::print(&out.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}"))?;
    Ok(if differences.is_empty() { Outcome::Fine } else { Outcome::FilesDiffer })
}
