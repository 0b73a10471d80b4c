//! Graphs in DOT.

use resil_syntax::{Item, ParsedItem};

pub(crate) fn cfg_dot(text: &str, parsed: &ParsedItem) -> Option<String> {
    let Item::Function(function) = &parsed.item else { return None };
    let body = function.body.as_ref()?;
    let name = |block| parsed.source_map.block(block).map_or("bb0", |range| &text[range]);
    let edges = body.layout.iter().flat_map(|&from| body.successors(from).map(move |to| (from, to)));
    let lines: String = edges.map(|(from, to)| format!("  \"{}\" -> \"{}\";\n", name(from), name(to))).collect();
    Some(format!("digraph {{\n  \"{}\";\n{lines}}}\n", name(body.entry())))
}
