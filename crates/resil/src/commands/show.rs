//! `resil show`: print an analysis of one function, or of every function that has a body.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Result;
use resil_ide::{BlockDominator, CallSite, Checks, FunctionEffects, FunctionRegions, Host, RegionStep};
use serde_json::{Value, json};

use crate::imports::ImportFlags;
use crate::outcome::Outcome;
use crate::report::{self, Format};
use crate::{functions, input, open, output, swift};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil show effects app.sil            What each function may do
  resil show regions app.sil deliver    The regions in the function that has this in its name")]
pub(crate) struct Args {
    analysis: Analysis,

    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// A symbol, or part of a demangled name [default: every function with a body]
    function: Option<String>,

    /// How to print it
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    #[command(flatten)]
    imports: ImportFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Analysis {
    /// Each block's immediate dominator
    Dominators,
    /// The functions that each call may reach
    Callees,
    /// What a function may do, through all that it calls
    Effects,
    /// Which non-Sendable values share a region, after each instruction
    Regions,
}

/// One function's analysis, as lines of text and as a JSON field.
struct Shown {
    lines: Vec<String>,
    field: &'static str,
    value: Value,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let Some(text) = open::sil_text(&args.file)? else { return Ok(Outcome::InputHasErrors) };
    // The process is about to end, which frees all of this much faster than dropping it would.
    let mut host = ManuallyDrop::new(Host::batch_with_imports(args.imports.loader()));
    host.set_source_loader(swift::read_source);
    let file = host.set_text(&input::name(&args.file), text);
    let outcome = report::to_stderr(&host.check(file, &Checks::default()));

    let all = host.snapshot().functions(file)?;
    let chosen = match &args.function {
        Some(name) => vec![functions::find(&all, name)?],
        None => all.iter().filter(|function| function.has_body).collect(),
    };
    let mut out = String::new();
    for function in chosen {
        let Shown { lines, field, value } = match args.analysis {
            Analysis::Dominators => {
                dominators(&host.snapshot().dominators(file, &function.symbol)?.unwrap_or_default())
            }
            Analysis::Callees => callees(&host.snapshot().callees(file, &function.symbol)?.unwrap_or_default()),
            Analysis::Effects => effects(&host.effects(file, &function.symbol)),
            Analysis::Regions => regions(&host.snapshot().regions(file, &function.symbol)?.unwrap_or_default()),
        };
        out += &match args.format {
            Format::Human => [functions::title(function)].into_iter().chain(lines).collect::<Vec<_>>().join("\n  "),
            Format::Json => json!({"function": function.symbol, "name": function.demangled, field: value}).to_string(),
        };
        out.push('\n');
    }
    output::print(&out)?;
    Ok(outcome)
}

fn dominators(blocks: &[BlockDominator]) -> Shown {
    let line = |it: &BlockDominator| {
        let root = if it.is_reachable { "entry" } else { "unreachable" };
        let note = if it.is_dead_end { " (dead end)" } else { "" };
        format!("{}: {}{note}", it.block, it.immediate_dominator.as_deref().unwrap_or(root))
    };
    let object = |it: &BlockDominator| {
        let BlockDominator { block, immediate_dominator, is_reachable, is_dead_end, .. } = it;
        json!({"block": block, "dominator": immediate_dominator, "reachable": is_reachable, "dead_end": is_dead_end})
    };
    Shown { lines: blocks.iter().map(line).collect(), field: "blocks", value: blocks.iter().map(object).collect() }
}

fn callees(calls: &[CallSite]) -> Shown {
    let line = |call: &CallSite| {
        let unknown = (!call.is_complete).then(|| "unknown".to_owned());
        let names: Vec<String> = call.callees.iter().map(|name| format!("@{name}")).chain(unknown).collect();
        format!("line {}: {}", call.line, names.join(", "))
    };
    let object = |call: &CallSite| json!({"line": call.line, "callees": call.callees, "complete": call.is_complete});
    Shown { lines: calls.iter().map(line).collect(), field: "calls", value: calls.iter().map(object).collect() }
}

fn effects(FunctionEffects { global, arguments, .. }: &FunctionEffects) -> Shown {
    let subjects = || arguments.iter().map(|(at, names)| (format!("%{at}"), names)).chain([("global".into(), global)]);
    let line = |(subject, names): (String, &Vec<String>)| {
        format!("{subject}: {}", if names.is_empty() { "none".to_owned() } else { names.join(", ") })
    };
    let value = subjects().map(|(subject, names)| (subject, json!(names))).collect();
    Shown { lines: subjects().map(line).collect(), field: "effects", value }
}

fn regions(FunctionRegions { elements, steps, .. }: &FunctionRegions) -> Shown {
    let legend = elements.iter().enumerate().map(|(number, element)| format!("{number}: {element}"));
    let line = |step: &RegionStep| format!("line {}: {}  {}", step.line, step.instruction, step.partition);
    let object = |it: &RegionStep| json!({"line": it.line, "instruction": it.instruction, "partition": it.partition});
    let value = json!({"elements": elements, "steps": steps.iter().map(object).collect::<Value>()});
    let lines = legend.chain(steps.iter().map(line)).map(|line| line.replace(char::is_control, "\u{fffd}"));
    Shown { lines: lines.collect(), field: "regions", value }
}
