//! `resil log`: read a log of the compiler's passes.

mod changes;
mod listing;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use resil_ide::Host;
use resil_inspect::log::{self, Snapshot, State};
use rustc_hash::FxHashSet;

use crate::functions::{self, Named};
use crate::outcome::Outcome;
use crate::report::{Format, counted};
use crate::{input, open, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  swiftc -O -emit-sil App.swift -Xllvm -sil-print-functions=deliver -o /dev/null 2> app.log
  resil log app.log                                  List the snapshots
  resil log app.log deliver                          Show what each pass did to one function
  resil log app.log deliver --blame strong_retain    Find the passes that added or removed retains
  resil log app.log --print 12 > before.sil          Save one snapshot as a SIL file")]
pub(crate) struct Args {
    /// What the compiler printed for -sil-print-all or its kin, or - for standard input
    log: PathBuf,

    /// A symbol, part of a demangled name, or File.swift:LINE [default: list the snapshots]
    function: Option<String>,

    /// Show only the passes that changed the number of instructions with TEXT in them; may be repeated
    #[arg(long, value_name = "TEXT")]
    blame: Vec<String>,

    /// Print the snapshot that is listed as N, as a SIL file
    #[arg(long, value_name = "N", conflicts_with_all = ["function", "blame", "brief", "format"])]
    print: Option<NonZeroUsize>,

    /// Name the passes, without their diffs or instructions
    #[arg(short = 'q', long)]
    brief: bool,

    /// How to print it
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let Some(text) = open::text(&args.log)? else { return Ok(Outcome::InputHasErrors) };
    let snapshots = log::read(&text);
    ensure!(
        !snapshots.is_empty(),
        "{} has no snapshots of SIL\nthe compiler prints them on standard error: swiftc -O -Xllvm -sil-print-all ... 2> LOG",
        input::name(&args.log)
    );
    let out = if let Some(number) = args.print {
        let missing = || format!("the log has only {}", counted(snapshots.len(), "snapshot"));
        snapshots.get(number.get() - 1).with_context(missing)?.standalone()
    } else if args.function.is_some() || !args.blame.is_empty() {
        let function = args.function.map(|name| find(&snapshots, &name)).transpose()?;
        changes::Query { function, blame: &args.blame, is_brief: args.brief }.render(&snapshots, args.format)
    } else {
        listing::render(&snapshots, args.format)
    };
    output::print(&out)?;
    Ok(Outcome::Fine)
}

fn find<'a>(snapshots: &[Snapshot<'a>], name: &str) -> Result<State<'a>> {
    // The first state with a body has had the least inlined into it.
    let all = || snapshots.iter().flat_map(|snapshot| &snapshot.functions).map(|function| function.state);
    let with_body = all().filter(|state| state.text.contains("\nbb0"));
    let mut seen = FxHashSet::default();
    let mut states: Vec<State<'a>> = with_body.chain(all()).collect();
    states.retain(|state| seen.insert(state.symbol));

    let names: Vec<Option<String>> = states.iter().map(State::name).collect();
    let mut named = Vec::new();
    for (state, name) in states.iter().zip(&names) {
        named.push(Named { symbol: state.symbol, demangled: name.as_deref() });
    }
    let from_source = |path: &str, line| {
        let mut host = Host::batch();
        let file = host.set_text("log", states.iter().flat_map(|state| [state.scopes, state.text, "\n"]).collect());
        Ok(host.snapshot().functions_from_source(file, path, line)?)
    };
    Ok(states[functions::position(&named, name, from_source)?])
}
