//! Control flow, dominators and calls as graphs in Graphviz's DOT language.

mod compact;

use std::collections::BTreeMap;

use resil_analysis::{Cfg, Dominators};
use resil_db::{FileId, queries};
use resil_ir::{BlockId, Body, Imm, Inst, InstId, Opcode};
use resil_syntax::code::{code_lines, without_position};
use resil_syntax::{Item, ParsedItem, SourceMap};
use rustc_hash::{FxHashMap, FxHashSet};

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

    /// A function, and all that lead to it.
    fn transitive_callers<'a>(
        &self,
        file: FileId,
        functions: &'a [FunctionInfo],
        symbol: &'a str,
    ) -> FxHashSet<&'a str> {
        let mut callers = FxHashMap::<&str, Vec<&str>>::default();
        for caller in functions {
            let (links, _) = self.links(file, &caller.symbol).unwrap_or_default();
            for callee in links.into_keys() {
                callers.entry(callee).or_default().push(&caller.symbol);
            }
        }
        let (mut reached, mut worklist) = (FxHashSet::default(), vec![symbol]);
        while let Some(next) = worklist.pop() {
            reached.insert(next);
            worklist.extend(callers.remove(next).unwrap_or_default());
        }
        reached
    }

    fn call_statements(
        &self,
        file: FileId,
        functions: &[FunctionInfo],
        roots: &[&FunctionInfo],
        is_shown: impl Fn(&str) -> bool,
    ) -> String {
        let known: FxHashMap<&str, _> = functions.iter().map(|it| (it.symbol.as_str(), it)).collect();
        let mut reached: Vec<&str> = roots.iter().map(|root| root.symbol.as_str()).collect();
        let mut numbers: FxHashMap<&str, usize> = reached.iter().copied().zip(0..).collect();
        let mut out = String::new();
        let mut caller = 0;
        while let Some(&symbol) = reached.get(caller) {
            let function = known.get(symbol);
            let (links, is_complete) = self.links(file, symbol).unwrap_or((BTreeMap::new(), true));
            let mut lines = vec![function.map_or_else(|| format!("@{symbol}"), |function| title(function))];
            lines.extend((!is_complete).then(|| "(also calls unknown functions)".to_owned()));
            let style = if function.is_some_and(|function| function.has_body) { "" } else { FADED };
            out += &format!("  f{caller} [{}{style}];\n", text_box(&lines));
            for (callee, link) in links.into_iter().filter(|(callee, _)| is_shown(callee)) {
                let callee = *numbers.entry(callee).or_insert_with(|| {
                    reached.push(callee);
                    reached.len() - 1
                });
                let style = match link {
                    Link::Refers => " [style=dotted]",
                    Link::MayCall => " [style=dashed]",
                    Link::Calls => "",
                };
                out += &format!("  f{caller} -> f{callee}{style};\n");
            }
            caller += 1;
        }
        out
    }

    /// The strongest link from a body to each function, and whether it can call no others.
    fn links(&self, file: FileId, symbol: &str) -> Option<(BTreeMap<&'static str, Link>, bool)> {
        let piece = self.function_piece(file, symbol)?;
        let body = piece.body()?;
        let mut links = BTreeMap::new();
        for inst in body.insts() {
            body[inst].for_each_symbol(|name| {
                links.extend(self.view.function(file, name).map(|_| (name.as_str(), Link::Refers)))
            });
        }
        let sites = queries::callees(piece.db, piece.version());
        for (_, callees) in sites {
            let link = if callees.is_complete && callees.functions.len() == 1 { Link::Calls } else { Link::MayCall };
            for callee in &callees.functions {
                let strongest = links.entry(callee.as_str()).or_insert(link);
                *strongest = link.max(*strongest);
            }
        }
        Some((links, sites.iter().all(|(_, callees)| callees.is_complete)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Refers,
    MayCall,
    Calls,
}

/// The control-flow graph of the item with this text, if it is a function with a body.
pub(crate) fn cfg_dot(text: &str, parsed: &ParsedItem) -> Option<String> {
    Some(digraph(&Blocks::of(text, parsed, 0)?.cluster(Graph::Cfg, &text[parsed.source_map.name])))
}

/// One function's blocks, shown as its text has them so that the names are the reader's own.
struct Blocks<'a> {
    text: &'a str,
    map: &'a SourceMap,
    body: &'a Body,
    /// Keeps its nodes apart from those of other functions in the graph.
    number: usize,
}

impl<'a> Blocks<'a> {
    fn of(text: &'a str, parsed: &'a ParsedItem, number: usize) -> Option<Blocks<'a>> {
        let Item::Function(function) = &parsed.item else { return None };
        Some(Blocks { text, map: &parsed.source_map, body: function.body.as_ref()?, number })
    }

    fn node(&self, block: BlockId) -> String {
        format!("f{}b{}", self.number, block.index())
    }

    fn cluster(&self, graph: Graph, title: &str) -> String {
        let dominators = Dominators::new(&Cfg::new(self.body));
        let node = |block| self.node(block);
        let mut out = format!("  subgraph cluster{} {{\n    label=\"{}\";\n", self.number, escaped(title));
        for block in self.body.blocks() {
            let style = if dominators.is_reachable(block) { "" } else { FADED };
            out += &format!("    {} [{}{style}];\n", node(block), text_box(&self.lines(block)));
        }
        for block in self.body.blocks() {
            if graph == Graph::Dominators {
                let parent = dominators.immediate_dominator(block);
                out.extend(parent.map(|parent| format!("    {} -> {};\n", node(parent), node(block))));
            } else if let Some(terminator) = self.body.last_inst(block).map(|inst| &self.body[inst]) {
                let mut cases = self.cases(terminator).into_iter();
                for target in terminator.targets() {
                    let label = cases.next().map(|case| format!(" [label=\" {}\"]", escaped(&case)));
                    out += &format!("    {} -> {}{};\n", node(block), node(target.block), label.unwrap_or_default());
                }
            }
        }
        out + "  }\n"
    }

    fn lines(&self, block: BlockId) -> Vec<String> {
        let start = |inst: InstId| self.map.inst(inst).map(|range| usize::from(range.start()));
        let label = self.map.block(block).map(|name| {
            let end = self.body.first_inst(block).and_then(start).unwrap_or(name.end().into());
            code_lines(&self.text[name.start().into()..end]).join(" ")
        });
        let mut lines = vec![label.unwrap_or_else(|| "bb0:".to_owned())];
        for range in self.body.block_insts(block).filter_map(|inst| self.map.inst(inst)) {
            // The compiler puts a callee's Swift name on the line above.
            let above = self.text[..range.start().into()].trim_end().rsplit('\n').next().unwrap_or_default().trim();
            lines.extend(above.starts_with("// function_ref ").then(|| format!("  {above}")));
            lines.push(format!("  {}", without_position(&code_lines(&self.text[range]).join(" "))));
        }
        lines
    }

    /// When each of a terminator's edges is taken.
    fn cases(&self, terminator: &Inst) -> Vec<String> {
        let named = |names: [&str; 2]| names.map(str::to_owned).to_vec();
        let default = ["default".to_owned()];
        match terminator.op {
            Opcode::CondBr => named(["true", "false"]),
            Opcode::TryApply => named(["normal", "error"]),
            Opcode::Yield => named(["resume", "unwind"]),
            Opcode::AwaitAsyncContinuation => named(["resume", "error"]),
            Opcode::CheckedCastBr | Opcode::CheckedCastAddrBr => named(["success", "failure"]),
            Opcode::DynamicMethodBr => named(["found", "missing"]),
            Opcode::SwitchEnum | Opcode::SwitchEnumAddr => {
                terminator.members().map(|case| format!(".{}", case.name())).chain(default).collect()
            }
            Opcode::SwitchValue => {
                let case = |value| match self.body.definition(value).map(|inst| (inst.op, inst.imms.last())) {
                    Some((Opcode::IntegerLiteral, Some(Imm::Int(number)))) => number.to_string(),
                    _ => self.map.value(value).map_or("undef", |name| &self.text[name]).to_owned(),
                };
                terminator.values().skip(1).map(case).chain(default).collect()
            }
            _ => Vec::new(),
        }
    }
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
