//! A function's blocks as nodes, joined by branches or by dominance.

use resil_analysis::{Cfg, Dominators};
use resil_ir::{BlockId, Body, Imm, Inst, InstId, Opcode};
use resil_syntax::code::{code_lines, without_position};
use resil_syntax::{Item, ParsedItem, SourceMap};

use super::{FADED, Graph, escaped, text_box};

/// One function's blocks, shown as its text has them so that the names are the reader's own.
pub(super) struct Blocks<'a> {
    text: &'a str,
    map: &'a SourceMap,
    pub(super) body: &'a Body,
    /// Keeps its nodes apart from those of other functions in the graph.
    number: usize,
}

impl<'a> Blocks<'a> {
    pub(super) fn of(text: &'a str, parsed: &'a ParsedItem, number: usize) -> Option<Blocks<'a>> {
        let Item::Function(function) = &parsed.item else { return None };
        Some(Blocks { text, map: &parsed.source_map, body: function.body.as_ref()?, number })
    }

    pub(super) fn node(&self, block: BlockId) -> String {
        format!("f{}b{}", self.number, block.index())
    }

    pub(super) fn cluster(&self, graph: Graph, title: &str) -> String {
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
            if above.starts_with("// function_ref ") {
                lines.push(format!("  {above}"));
            }
            lines.push(format!("  {}", without_position(&code_lines(&self.text[range]).join(" "))));
        }
        lines
    }

    /// When each of a terminator's edges is taken.
    pub(super) fn cases(&self, terminator: &Inst) -> Vec<String> {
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
