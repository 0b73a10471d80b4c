//! A control-flow graph for large functions: each block's Swift lines and costs, and a box around each loop.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use resil_analysis::Loops;
use resil_db::queries;
use resil_ir::{BlockId, Opcode};

use super::{Blocks, FADED, escaped, text_box};
use crate::costs::trap_blocks;
use crate::piece::Piece;
use crate::scopes::Scopes;
use crate::{Cost, Snapshot};

/// A block lists no more kinds of cost, and no more Swift lines.
const MAX_ENTRIES: usize = 6;
const MAX_COST_COLUMNS: usize = 44;
const COSTLY: &str = ", style=filled, fillcolor=\"#ffe2c2\"";
const FREE: &str = ", style=filled, fillcolor=white";
/// By the depth of a loop, in turn.
const LOOP_COLOURS: [&str; 3] = ["#eef4fb", "#dbe8f6", "#c8dcf1"];

struct Compact<'s> {
    piece: Piece<'s>,
    blocks: Blocks<'s>,
    scopes: Scopes<'s>,
    loops: &'s Loops,
    costs: BTreeMap<usize, Vec<Cost>>,
}

impl Snapshot {
    pub(super) fn compact_cluster(&self, piece: Piece<'_>, number: usize, title: &str) -> Option<String> {
        let (body, cfg) = (piece.body()?, queries::cfg(piece.db, piece.version())?);
        let dominators = queries::dominators(piece.db, piece.version())?;
        let mut compact = Compact {
            piece,
            blocks: Blocks::of(piece.text, piece.parsed(), number)?,
            scopes: self.scopes(piece)?,
            loops: queries::loops(piece.db, piece.version())?,
            costs: BTreeMap::new(),
        };
        for (block, cost) in self.costs_by_block(piece)? {
            compact.costs.entry(block.index()).or_default().push(cost);
        }

        let traps = trap_blocks(piece)?;
        // Such a block has one predecessor and is reachable, so a chain of them has an end.
        let only_branches = |block: BlockId| {
            let is_empty = body.block_insts(block).all(|inst| matches!(body[inst].op, Opcode::Br | Opcode::DebugValue));
            let is_on_edge = cfg.predecessors(block).len() == 1 && cfg.successors(block).len() == 1;
            is_empty && is_on_edge && block != body.entry() && dominators.is_reachable(block)
        };
        let shown: Vec<BlockId> = body.blocks().filter(|&it| !traps[it.index()] && !only_branches(it)).collect();

        let mut label = escaped(title);
        if shown.len() < body.blocks().len() {
            label += &format!("\\n{} of {} blocks; the rest only branch or trap", shown.len(), body.blocks().len());
        }
        let mut out = format!("  ranksep=0.2;\n  subgraph cluster{number} {{\n    label=\"{label}\";\n");
        out += &compact.nodes(&shown, |block| dominators.is_reachable(block));
        for &block in &shown {
            let Some(terminator) = body.last_inst(block).map(|inst| &body[inst]) else { continue };
            // Without the condition, `true` and `false` say nothing.
            let cases = if terminator.op == Opcode::CondBr { Vec::new() } else { compact.blocks.cases(terminator) };
            let mut edges = Vec::new();
            for (index, mut target) in terminator.targets().map(|target| target.block).enumerate() {
                while only_branches(target) {
                    target = cfg.successors(target)[0];
                }
                if traps[target.index()] {
                    continue;
                }
                let mut attributes: Vec<String> = Vec::new();
                attributes.extend(cases.get(index).map(|case| format!("label=\" {}\"", escaped(case))));
                let (mut from, mut to) = (compact.blocks.node(block), compact.blocks.node(target));
                if dominators.is_reachable(block) && dominators.dominates(target, block) {
                    // Graphviz then puts the header of the loop at its top.
                    std::mem::swap(&mut from, &mut to);
                    attributes.push("dir=back, color=\"#2b6cb0\", penwidth=2".to_owned());
                }
                edges.push(format!("    {from} -> {to} [{}];\n", attributes.join(", ")));
            }
            edges.dedup();
            out.extend(edges);
        }
        Some(out + "  }\n")
    }
}

impl Compact<'_> {
    /// Each in the cluster of its innermost loop.
    fn nodes(&self, shown: &[BlockId], is_reachable: impl Fn(BlockId) -> bool) -> String {
        enum Statement {
            Node(BlockId),
            Loop(BlockId),
            EndOfLoop,
        }
        let mut contents = BTreeMap::<Option<usize>, Vec<Statement>>::new();
        for &block in shown {
            let around = self.loops.innermost(block);
            if around == Some(block) {
                contents.entry(self.loops.parent(block).map(BlockId::index)).or_default().push(Statement::Loop(block));
            }
            contents.entry(around.map(BlockId::index)).or_default().push(Statement::Node(block));
        }
        let mut out = String::new();
        let mut stack: Vec<Statement> = contents.remove(&None).into_iter().flatten().rev().collect();
        while let Some(statement) = stack.pop() {
            match statement {
                Statement::Node(block) => {
                    let fill = if self.costs.contains_key(&block.index()) { COSTLY } else { FREE };
                    let style = if is_reachable(block) { fill } else { FADED };
                    let label = text_box(&self.lines(block));
                    out += &format!("    {} [height=0.2, {label}{style}];\n", self.blocks.node(block));
                }
                Statement::Loop(header) => {
                    let depth = self.loops.depth(header);
                    let colour = LOOP_COLOURS[(depth - 1) % LOOP_COLOURS.len()];
                    out += &format!("    subgraph cluster_{} {{\n", self.blocks.node(header));
                    out += &format!("    label=\"loop, depth {depth}\"; labeljust=l; bgcolor=\"{colour}\";\n");
                    stack.push(Statement::EndOfLoop);
                    stack.extend(contents.remove(&Some(header.index())).into_iter().flatten().rev());
                }
                Statement::EndOfLoop => out += "    }\n",
            }
        }
        out
    }

    fn lines(&self, block: BlockId) -> Vec<String> {
        let mut lines = vec![format!("{}{}", self.piece.block_name(block), self.swift_lines(block))];
        let mut counts = BTreeMap::<_, usize>::new();
        for cost in self.costs.get(&block.index()).into_iter().flatten() {
            *counts.entry((cost.kind, cost.what.as_str())).or_default() += 1;
        }
        for (&(kind, what), count) in counts.iter().take(MAX_ENTRIES) {
            let mut line = format!("{count} {} {what}", kind.name());
            if let Some((end, _)) = line.char_indices().nth(MAX_COST_COLUMNS) {
                line.replace_range(end.., "…");
            }
            lines.push(line);
        }
        if counts.len() > MAX_ENTRIES {
            lines.push(format!("and {} more", counts.values().skip(MAX_ENTRIES).sum::<usize>()));
        }
        lines
    }

    /// `  Edit.swift:31,33`. The function's own file is named only in its entry.
    fn swift_lines(&self, block: BlockId) -> String {
        let body = self.blocks.body;
        let places = |block| body.block_insts(block).filter_map(|inst| self.scopes.exact_location(inst));
        let mut by_file = BTreeMap::<String, BTreeSet<u32>>::new();
        for place in places(block) {
            by_file.entry(place.file).or_default().insert(place.line);
        }
        let own_file = places(body.entry()).next().map(|place| place.file).filter(|_| block != body.entry());
        let mut out = String::new();
        for (file, lines) in by_file {
            let mut numbers: Vec<String> = lines.iter().take(MAX_ENTRIES).map(u32::to_string).collect();
            if lines.len() > MAX_ENTRIES {
                numbers.push("…".to_owned());
            }
            let name = Path::new(&file).file_name().filter(|_| own_file.as_ref() != Some(&file));
            out += &format!("  {}:{}", name.unwrap_or_default().display(), numbers.join(","));
        }
        out
    }
}
