//! `resil show`: print an analysis of one function, or of every function that has a body.

mod calls;
mod costs;
mod shown;

use anyhow::Result;
use resil_ide::{BlockDominator, FunctionEffects, FunctionRegions, RegionStep};
use resil_swift::Form;
use serde_json::{Value, json};

use self::shown::Shown;
use crate::outcome::Outcome;
use crate::report::Format;
use crate::subject::SubjectArgs;
use crate::{functions, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil show costs App.swift            Rank functions by what -O has left in them
  resil show costs . Store.swift:40     The costs of one function in a package, by line
  resil show effects app.sil            What each function may do
  resil show regions app.sil deliver    The regions in the function that has this in its name")]
pub(crate) struct Args {
    analysis: Analysis,

    #[command(flatten)]
    subject: SubjectArgs,

    /// How to print it
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Analysis {
    /// Retains, releases, allocations and calls that are not direct, by Swift line
    Costs,
    /// Each block's immediate dominator
    Dominators,
    /// The functions that each call may reach
    Callees,
    /// The places that may call a function, or that hand it on
    Callers,
    /// What a function may do, through all that it calls
    Effects,
    /// Which non-Sendable values share a region, after each instruction
    Regions,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let form = if matches!(args.analysis, Analysis::Regions) { Form::Raw } else { Form::Optimized };
    let Some(mut subject) = args.subject.open(form)? else { return Ok(Outcome::InputHasErrors) };
    let file = subject.file;
    let all = subject.host.snapshot().functions(file)?;
    let chosen = match &args.subject.function {
        Some(name) => vec![functions::find(&subject.host.snapshot(), file, &all, name)?],
        None => all.iter().filter(|function| function.has_body).collect(),
    };
    if matches!(args.analysis, Analysis::Costs) && args.subject.function.is_none() {
        output::print(&costs::ranking(&subject, &chosen, args.format)?)?;
        return Ok(subject.outcome);
    }
    let names = calls::Names::new(&all);
    let mut out = String::new();
    for function in chosen {
        let symbol = &function.symbol;
        let shown = match args.analysis {
            Analysis::Costs => costs::of_one(&subject, function)?,
            Analysis::Dominators => dominators(&subject.host.snapshot().dominators(file, symbol)?.unwrap_or_default()),
            Analysis::Callees => calls::callees(&subject.host.snapshot(), file, symbol, &names)?,
            Analysis::Callers => calls::callers(&subject.host.snapshot(), file, symbol, &names)?,
            Analysis::Effects => effects(&subject.host.effects(file, symbol)),
            Analysis::Regions => regions(&subject.host.snapshot().regions(file, symbol)?.unwrap_or_default()),
        };
        out += &shown.render(function, args.format);
    }
    output::print(&out)?;
    Ok(subject.outcome)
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
    Shown::new(blocks.iter().map(line).collect(), "blocks", blocks.iter().map(object).collect())
}

fn effects(FunctionEffects { global, arguments, .. }: &FunctionEffects) -> Shown {
    let subjects = || arguments.iter().map(|(at, names)| (format!("%{at}"), names)).chain([("global".into(), global)]);
    let line = |(subject, names): (String, &Vec<String>)| {
        format!("{subject}: {}", if names.is_empty() { "none".to_owned() } else { names.join(", ") })
    };
    let value = subjects().map(|(subject, names)| (subject, json!(names))).collect();
    Shown::new(subjects().map(line).collect(), "effects", value)
}

fn regions(FunctionRegions { elements, steps, .. }: &FunctionRegions) -> Shown {
    let legend = elements.iter().enumerate().map(|(number, element)| format!("{number}: {element}"));
    let line = |step: &RegionStep| format!("line {}: {}  {}", step.line, step.instruction, step.partition);
    let object = |it: &RegionStep| json!({"line": it.line, "instruction": it.instruction, "partition": it.partition});
    let value = json!({"elements": elements, "steps": steps.iter().map(object).collect::<Value>()});
    Shown::new(legend.chain(steps.iter().map(line)).collect(), "regions", value)
}
