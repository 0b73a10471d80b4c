//! `resil show callees` and `resil show callers`.

use std::collections::BTreeMap;

use resil_ide::ir::{Call, CallKind, Function, Instruction};
use resil_ide::{Cancellable, FileId, FunctionInfo, Snapshot};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::shown::{Shown, source_json};
use crate::swift::source_line;

/// The demangled names of a file's functions, as a command line can give them.
pub(super) struct Names<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Names<'a> {
    pub(super) fn new(functions: &'a [FunctionInfo]) -> Names<'a> {
        Names(functions.iter().filter_map(|it| Some((it.symbol.as_str(), it.demangled.as_deref()?))).collect())
    }

    /// A symbol that is not mangled stands for itself.
    fn of(&self, function: Function<'_>) -> String {
        let (symbol, name) = (function.symbol(), function.name());
        if name == symbol { format!("@{symbol}") } else { self.0.get(symbol).map_or(name, |&it| it.to_owned()) }
    }
}

pub(super) fn callees(snapshot: &Snapshot, file: FileId, symbol: &str, names: &Names<'_>) -> Cancellable<Shown> {
    let calls = snapshot.callees(file, symbol)?.unwrap_or_default();
    snapshot.inspect(file, |module| {
        let mut sites = BTreeMap::new();
        let mut handed_on = Vec::new();
        if let Some(function) = module.function(symbol).filter(|function| !function.is_imported()) {
            for inst in function.instructions().filter(|inst| inst.callees().is_some()) {
                sites.insert(line_of(snapshot, inst)?, inst);
            }
            for call in function.calls().filter(|call| call.kind == CallKind::HandedOn) {
                handed_on.push((line_of(snapshot, call.site)?, call));
            }
        }

        let mut lines = Vec::new();
        for call in &calls {
            let unknown = (!call.is_complete).then(|| "unknown".to_owned());
            let name =
                |symbol: &String| module.function(symbol).map_or_else(|| format!("@{symbol}"), |it| names.of(it));
            let reached: Vec<String> = call.callees.iter().map(name).chain(unknown).collect();
            lines.push((
                call.line,
                format!("{}: {}", place(call.line, sites.get(&call.line).copied()), reached.join(", ")),
            ));
        }
        for &(line, call) in &handed_on {
            lines.push((line, format!("{}: hands on {}", place(line, Some(call.site)), names.of(call.callee))));
        }
        lines.sort_by_key(|&(line, _)| line);

        let objects =
            calls.iter().map(|it| json!({"line": it.line, "callees": it.callees, "complete": it.is_complete}));
        let mut shown = Shown::new(lines.into_iter().map(|(_, line)| line).collect(), "calls", objects.collect());
        if !handed_on.is_empty() {
            let objects = handed_on.iter().map(|(line, call)| json!({"line": line, "function": call.callee.symbol()}));
            shown.fields.push(("handed_on", objects.collect()));
        }
        Ok(shown)
    })?
}

pub(super) fn callers(snapshot: &Snapshot, file: FileId, symbol: &str, names: &Names<'_>) -> Cancellable<Shown> {
    snapshot.inspect(file, |module| {
        let (mut lines, mut objects) = (Vec::new(), Vec::new());
        for Call { site, kind, .. } in module.function(symbol).into_iter().flat_map(|callee| module.callers(callee)) {
            let (kind, verb) = match kind {
                CallKind::Direct => ("direct", ""),
                CallKind::HandedOn => ("handed-on", " hands it on"),
                _ => ("dynamic", " may call it"),
            };
            let (line, caller) = (line_of(snapshot, site)?, site.function());
            lines.push(format!("{}: {}{verb}", place(line, Some(site)), names.of(caller)));
            let source = source_json(site.source_location().as_ref());
            objects.push(json!({"function": caller.symbol(), "line": line, "kind": kind, "source": source}));
        }
        Ok(Shown::new(lines, "callers", Value::Array(objects)))
    })?
}

fn line_of(snapshot: &Snapshot, inst: Instruction<'_>) -> Cancellable<u32> {
    Ok(snapshot.locate(inst)?.map_or(0, |location| location.line))
}

/// `line 58 (App.swift:7)`
fn place(line: u32, site: Option<Instruction<'_>>) -> String {
    match site.and_then(Instruction::source_location) {
        Some(source) => format!("line {line} ({})", source_line(&source)),
        None => format!("line {line}"),
    }
}
