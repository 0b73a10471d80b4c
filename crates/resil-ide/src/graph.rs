//! Control flow, dominators and calls as graphs in Graphviz's DOT language.

mod blocks;
mod calls;
mod compact;

use resil_db::FileId;
use resil_syntax::ParsedItem;

use self::blocks::Blocks;
use crate::{Cancellable, FunctionInfo, Snapshot};

/// Longer lines are cut, since one function type can be wider than a screen.
const MAX_COLUMNS: usize = 90;
/// Of Courier at 10 points.
const INCHES_PER_COLUMN: f64 = 6.0 / 72.0;
const FADED: &str = ", style=dashed, color=gray50, fontcolor=gray35";

/// What a graph shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Graph {
    /// Blocks and the branches between them.
    Cfg,
    /// Blocks, each below its immediate dominator.
    Dominators,
    /// Functions, and those that they call or refer to.
    Calls,
    /// The same edges, followed backwards from a function.
    Callers,
    /// Blocks with their Swift lines and [costs](crate::Cost) in place of instructions, and a box around each loop.
    CompactCfg,
}

impl Snapshot {
    /// A graph in the DOT language: of one function, or without a symbol of every function that has a body. The
    /// call graph of one function has all that it reaches, and the graph of its callers all that reaches it.
    /// `None` if the file has no body for the symbol.
    pub fn graph(&self, file: FileId, graph: Graph, symbol: Option<&str>) -> Cancellable<Option<String>> {
        let functions = self.functions(file)?;
        self.answer(|| self.dot(file, graph, symbol, &functions))
    }

    fn dot(&self, file: FileId, graph: Graph, symbol: Option<&str>, functions: &[FunctionInfo]) -> Option<String> {
        let is_root = |it: &&FunctionInfo| match symbol {
            Some(symbol) => it.symbol == symbol && (it.has_body || graph == Graph::Callers),
            None => it.has_body,
        };
        let roots: Vec<_> = functions.iter().filter(is_root).collect();
        if roots.is_empty() && symbol.is_some() {
            return None;
        }
        if graph == Graph::Callers
            && let Some(symbol) = symbol
        {
            let reaching = self.transitive_callers(file, functions, symbol);
            let shown: Vec<_> = functions.iter().filter(|it| reaching.contains(it.symbol.as_str())).collect();
            return Some(digraph(&self.call_statements(file, functions, &shown, |callee| reaching.contains(callee))));
        }
        if matches!(graph, Graph::Calls | Graph::Callers) {
            let statements = self.call_statements(file, functions, &roots, |_| true);
            return Some(digraph(&format!("  rankdir=LR;\n{statements}")));
        }
        let cluster = |(number, function): (usize, &&FunctionInfo)| {
            let piece = self.function_piece(file, &function.symbol)?;
            if graph == Graph::CompactCfg {
                return self.compact_cluster(piece, number, &title(function));
            }
            let blocks = Blocks::of(piece.text, piece.parsed(), number)?;
            Some(blocks.cluster(graph, &title(function)))
        };
        Some(digraph(&roots.iter().enumerate().filter_map(cluster).collect::<String>()))
    }
}

/// The control-flow graph of the item with this text, if it is a function with a body.
pub(crate) fn cfg_dot(text: &str, parsed: &ParsedItem) -> Option<String> {
    Some(digraph(&Blocks::of(text, parsed, 0)?.cluster(Graph::Cfg, &text[parsed.source_map.name])))
}

fn title(function: &FunctionInfo) -> String {
    function.demangled.clone().unwrap_or_else(|| format!("@{}", function.symbol))
}

fn digraph(statements: &str) -> String {
    format!(
        "digraph sil {{
  graph [fontname=Courier, fontsize=12, color=gray80];
  node [fontname=Courier, fontsize=10, shape=box];
  edge [fontname=Courier, fontsize=10];
{statements}}}
"
    )
}

/// The attributes of a node that shows lines of text.
fn text_box(lines: &[String]) -> String {
    // Graphviz measures hinted glyphs, which can be narrower than those that a viewer draws.
    let columns = lines.iter().map(|line| line.chars().count().min(MAX_COLUMNS + 1)).max().unwrap_or(0);
    let width = (columns + 3) as f64 * INCHES_PER_COLUMN;
    // It limits the length of a string, but not of a sum of them.
    let strings: Vec<_> = lines.iter().map(|line| format!("\"{}\\l\"", escaped(line))).collect();
    format!("width={width:.2}, label={}", strings.join("\n      + "))
}

/// One line as the inside of a quoted label, in which Graphviz reads both backslash escapes and HTML entities.
fn escaped(line: &str) -> String {
    let mut out = String::new();
    for (column, c) in line.chars().enumerate() {
        match c {
            _ if column == MAX_COLUMNS => return out + "…",
            '"' | '\\' => out.extend(['\\', c]),
            '&' => out.push_str("&amp;"),
            // XML has no way to write these.
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => out.push('\u{fffd}'),
            _ => out.push(c),
        }
    }
    out
}
