//! `resil show costs`: one function's costs by Swift line, or a ranking of all functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use resil_ide::{Cancellable, Cost, CostKind, FunctionInfo, Snapshot};
use resil_swift::SIL_NAME;
use serde_json::json;

use super::shown::{Shown, source_json};
use crate::functions;
use crate::output::printable;
use crate::report::{Format, counted};
use crate::subject::Subject;
use crate::swift::{SwiftFiles, source_line};

/// A loop is taken to run this many times.
const TRIPS: u64 = 10;
const FUNCTIONS_PER_TASK: usize = 64;
const MAX_SIL_LINES: usize = 4;
const MAX_COLUMNS: usize = 100;

pub(super) fn of_one(subject: &Subject, function: &FunctionInfo) -> Result<Shown> {
    let costs = subject.host.snapshot().costs(subject.file, &function.symbol)?;
    let costs =
        costs.with_context(|| format!("this function has no body in the file: {}", functions::title(function)))?;
    Ok(Shown { lines: by_line(&costs, &subject.name), ..as_json(&costs) })
}

pub(super) fn ranking(subject: &Subject, functions: &[&FunctionInfo], format: Format) -> Result<String> {
    let file = subject.file;
    let tasks: Vec<_> = functions.chunks(FUNCTIONS_PER_TASK).map(|chunk| (subject.host.snapshot(), chunk)).collect();
    let costs_of = |(snapshot, chunk): (Snapshot, &[&FunctionInfo])| -> Cancellable<Vec<Vec<Cost>>> {
        chunk.iter().map(|function| Ok(snapshot.costs(file, &function.symbol)?.unwrap_or_default())).collect()
    };
    let costs: Vec<_> = tasks.into_par_iter().map(costs_of).collect::<Cancellable<_>>()?;
    let mut ranked: Vec<(&FunctionInfo, Vec<Cost>)> =
        functions.iter().copied().zip(costs.into_iter().flatten()).collect();
    ranked.sort_by_cached_key(|(_, costs)| Reverse(weight(costs)));
    Ok(match format {
        Format::Json => ranked.par_iter().map(|(function, costs)| as_json(costs).render(function, format)).collect(),
        Format::Human => {
            // Such a body is there to be inlined. Another module has its code.
            subject.host.snapshot().inspect(file, |module| {
                let is_external =
                    |symbol| module.function(symbol).is_some_and(|it| it.linkage().ends_with("_external"));
                ranked.retain(|(function, _)| !is_external(&function.symbol));
            })?;
            table(&ranked)
        }
    })
}

/// Those that a run which does not trap can meet.
fn usual(costs: &[Cost]) -> impl Iterator<Item = &Cost> {
    costs.iter().filter(|cost| !cost.is_before_trap)
}

fn weight(costs: &[Cost]) -> u64 {
    usual(costs).map(|cost| TRIPS.saturating_pow(cost.loop_depth as u32)).fold(0, u64::saturating_add)
}

fn table(ranked: &[(&FunctionInfo, Vec<Cost>)]) -> String {
    let mut out = String::new();
    for (function, costs) in ranked.iter().take_while(|(_, costs)| weight(costs) > 0) {
        let in_loops = usual(costs).filter(|cost| cost.loop_depth > 0).count();
        let depth = usual(costs).map(|cost| cost.loop_depth).max().unwrap_or(0);
        let placed = usual(costs).filter(|cost| cost.source.is_some());
        let deepest = placed.min_by_key(|cost| Reverse(cost.loop_depth)).and_then(|cost| cost.source.as_ref());
        let place = deepest.map(|source| format!("  {}", source_line(source))).unwrap_or_default();
        let name = function.demangled.clone().unwrap_or_else(|| format!("@{}", function.symbol));
        let (weight, all) = (weight(costs), usual(costs).count());
        out += &printable(&format!("{weight:>7} {all:>6} {in_loops:>9} {depth:>6}  {name}{place}"));
        out.push('\n');
    }
    if out.is_empty() {
        return "no function has any costs\n".to_owned();
    }
    format!(" weight  costs  in loops  depth  function\n{out}")
}

fn as_json(costs: &[Cost]) -> Shown {
    let object = |cost: &Cost| {
        json!({
            "kind": cost.kind.name(),
            "what": cost.what,
            "line": cost.line,
            "loop_depth": cost.loop_depth,
            "before_trap": cost.is_before_trap,
            "source": source_json(cost.source.as_ref()),
            "inlined_from": cost.inlined_from,
        })
    };
    Shown::new(Vec::new(), "costs", costs.iter().map(object).collect())
}

fn by_line(costs: &[Cost], sil_file: &str) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<&Cost>>::new();
    for cost in usual(costs) {
        let place = cost.source.as_ref().map(|source| (&source.file, source.line));
        groups.entry((Reverse(cost.loop_depth), place.is_none(), place)).or_default().push(cost);
    }
    let mut lines = vec![summary(costs)];
    let (mut files, mut last_depth) = (SwiftFiles::default(), None);
    for ((Reverse(depth), ..), costs) in groups {
        if last_depth != Some(depth) {
            let heading = if depth == 0 { "outside loops:".to_owned() } else { format!("loop depth {depth}:") };
            lines.extend([String::new(), heading]);
            last_depth = Some(depth);
        }
        lines.push(match &costs[0].source {
            Some(source) => {
                let swift = files.get(sil_file, &source.file);
                let text = swift.index.line(source.line as usize - 1).map_or("", |range| swift.text[range].trim());
                format!("  {}  {}", source_line(source), shortened(&text.replace('\t', " ")))
            }
            None => "  (no Swift line)".to_owned(),
        });
        lines.extend(entries(&costs, sil_file != SIL_NAME));
    }
    lines
}

/// `2 retains, 1 cast; 3 more on the way to a trap`
fn summary(costs: &[Cost]) -> String {
    let mut counts = BTreeMap::<CostKind, usize>::new();
    for cost in usual(costs) {
        *counts.entry(cost.kind).or_default() += 1;
    }
    let count = |(kind, count): (CostKind, usize)| match kind {
        CostKind::Copy if count > 1 => format!("{count} copies"),
        _ => counted(count, &kind.name().replace('-', " ")),
    };
    let mut summary = counts.into_iter().map(count).collect::<Vec<_>>().join(", ");
    if summary.is_empty() {
        summary += "no costs";
    }
    match costs.iter().filter(|cost| cost.is_before_trap).count() {
        0 => summary,
        more => format!("{summary}; {more} more on the way to a trap"),
    }
}

/// One for each kind of cost on a line.
fn entries(costs: &[&Cost], has_sil_file: bool) -> Vec<String> {
    let mut alike = BTreeMap::<_, Vec<u32>>::new();
    for cost in costs {
        alike.entry((&cost.inlined_from, cost.kind, &cost.what)).or_default().push(cost.line);
    }
    let mut entries = Vec::new();
    for ((inlined_from, kind, what), sil_lines) in alike {
        let mut entry = format!("  {:>4} {} {}", sil_lines.len(), kind.name(), shortened(what)).trim_end().to_owned();
        if let Some(callee) = inlined_from {
            entry += &format!(", from {}", shortened(callee));
        }
        if has_sil_file {
            let mut numbers: Vec<String> = sil_lines.iter().take(MAX_SIL_LINES).map(u32::to_string).collect();
            if sil_lines.len() > MAX_SIL_LINES {
                numbers.push("…".to_owned());
            }
            entry += &format!("  (SIL {})", numbers.join(", "));
        }
        entries.push(entry);
    }
    entries
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_COLUMNS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
