//! What resil knows about the thing under the cursor.

use std::ops::Range;

use resil_analysis::Symbols;
use resil_db::{File, FileId, queries};
use resil_ir::tables::Stage;
use resil_ir::{BlockId, Ownership, Symbol, Value};
use resil_isolation::solver::Element;

use crate::names::swift_name;
use crate::piece::{Piece, Subject};
use crate::{Cancellable, Snapshot};

/// How many callees are listed by name.
const CALLEES_SHOWN: usize = 12;
/// Regions cost the product of a function's values and instructions, so a longer one shows none.
const LONGEST_WITH_REGIONS: usize = 3000;

/// A description of a name or an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    /// What it describes.
    pub range: Range<usize>,
    /// CommonMark. All text from the file is in code spans.
    pub markdown: String,
}

impl Hover {
    /// The same description without the fences of its code spans, which are its only markup.
    pub fn plain_text(&self) -> String {
        let (mut plain, mut rest) = (String::new(), self.markdown.as_str());
        while let Some(start) = rest.find('`') {
            let inside = rest[start..].trim_start_matches('`');
            let fence = &rest[start..rest.len() - inside.len()];
            let Some((code, after)) = inside.split_once(fence) else { break };
            let unpadded = code.strip_prefix(' ').and_then(|code| code.strip_suffix(' '));
            plain.extend([&rest[..start], unpadded.unwrap_or(code)]);
            rest = after;
        }
        plain + rest
    }
}

/// A code span that holds `text` whatever backticks are in it.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

impl Snapshot {
    /// Describes the value, instruction, function or block at an offset.
    pub fn hover(&self, file: FileId, offset: usize) -> Cancellable<Option<Hover>> {
        self.answer(|| {
            let (piece, token, subject) = self.subject_at(file, offset)?;
            let paragraphs = match subject {
                Subject::Value(name) => describe_value(piece, piece.value_named(name)?)?,
                Subject::Block(name) => describe_block(piece, piece.block_named(name)?)?,
                Subject::Symbol(name) => self.describe_function(file, name)?,
                Subject::Instruction(inst) => vec![code(token.text), piece.body()?[inst].op.info().summary.to_owned()],
                Subject::Declared { .. } | Subject::Loc(_) | Subject::Scope(_) => return None,
            };
            Some(Hover { range: piece.absolute(token.range()), markdown: paragraphs.join("\n\n") })
        })
    }

    fn describe_function(&self, file: FileId, symbol: &str) -> Option<Vec<String>> {
        let Some(piece) = self.function_piece(file, symbol) else {
            return swift_name(symbol, "").map(|name| vec![code(&name)]);
        };
        let header = resil_db::header(piece.db, piece.item)?;
        let title = swift_name(symbol, piece.text).unwrap_or_else(|| symbol.to_owned());
        let summary = self.view.summary(file, header.name);
        let effects: Vec<String> =
            summary.arguments.iter().fold(summary.global, |all, &more| all | more).names().collect();
        let effects = if effects.is_empty() { "none".to_owned() } else { effects.join(", ") };
        let mut paragraphs = vec![code(&title), code(&format!("${}", header.ty)), format!("Effects: {effects}")];

        let sites = queries::callees(piece.db, piece.version());
        let mut callees: Vec<Symbol> = sites.iter().flat_map(|(_, site)| site.functions.iter().copied()).collect();
        callees.sort_unstable();
        callees.dedup();
        let name = |callee: &Symbol| code(&swift_name(callee, "").unwrap_or_else(|| callee.to_string()));
        let mut lines: Vec<String> = callees.iter().take(CALLEES_SHOWN).map(name).collect();
        if callees.len() > CALLEES_SHOWN {
            lines.push(format!("{} more", callees.len() - CALLEES_SHOWN));
        }
        if sites.iter().any(|(_, site)| !site.is_complete) {
            lines.push("functions that are not known".to_owned());
        }
        if !lines.is_empty() {
            paragraphs.push(format!("Calls:\n- {}", lines.join("\n- ")));
        }
        Some(paragraphs)
    }
}

fn describe_value(piece: Piece<'_>, value: Value) -> Option<Vec<String>> {
    let (facts, name) = (queries::types(piece.db, piece.version())?, piece.value_name(value)?);
    let mut paragraphs = vec![match facts.ty(value) {
        Some(ty) => code(&format!("{name} : ${ty}")),
        None => format!("{} has an unknown type", code(name)),
    }];
    if resil_db::header(piece.db, piece.item)?.is_ossa() {
        paragraphs.push(format!("Ownership: {}", facts.ownership(value).map_or("unknown", Ownership::name)));
    }
    paragraphs.extend(describe_region(piece, value));
    Some(paragraphs)
}

/// The region that a value is in just after it is defined.
fn describe_region(piece: Piece<'_>, value: Value) -> Option<String> {
    let body = piece.body()?;
    if body.inst_count() > LONGEST_WITH_REGIONS || File::of(piece.db, piece.item).stage() != Some(Stage::Raw) {
        return None;
    }
    let regions = resil_db::regions(piece.db, piece.item)?;
    // A copy, borrow or part of a value is tracked as that value.
    let source = |&value: &Value| {
        body.definition(value).filter(|it| it.op.info().region == resil_ir::opcode::Region::Alias)?.operand(0)
    };
    let element_of = |value| Some(Element(regions.values.iter().position(|&it| it == Some(value))? as u32));
    let own = std::iter::successors(Some(value), source).take(body.value_count()).find_map(element_of)?;
    let step = match body.defining_inst(value) {
        Some(inst) => regions.after.partition_point(|&(step, _)| step <= inst).saturating_sub(1),
        None => 0,
    };
    let (_, partition) = regions.after.get(step)?;
    let region = partition.regions.iter().find(|region| region.elements.contains(&own))?;
    let describe = |element: &Element| regions.elements[element.0 as usize].render(&|site| piece.site_name(site));
    let names: Vec<String> = region.elements.iter().map(|element| describe(element).replace('`', "")).collect();
    let state = if region.is_sent { "Sent region" } else { "Region" };
    Some(format!("{state}: {}", list(names.iter().map(String::as_str))))
}

fn describe_block(piece: Piece<'_>, block: BlockId) -> Option<Vec<String>> {
    let (cfg, dominators) = (queries::cfg(piece.db, piece.version())?, queries::dominators(piece.db, piece.version())?);
    let place = match dominators.immediate_dominator(block) {
        Some(dominator) => format!("Immediate dominator: {}", code(piece.block_name(dominator))),
        None if dominators.is_reachable(block) => "The entry block".to_owned(),
        None => "Unreachable".to_owned(),
    };
    let mut paragraphs = vec![code(piece.block_name(block)), place];
    let predecessors = list(cfg.predecessors(block).iter().map(|&before| piece.block_name(before)));
    if !predecessors.is_empty() {
        paragraphs.push(format!("Predecessors: {predecessors}"));
    }
    Some(paragraphs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_keeps_the_backticks_that_are_in_the_file() {
        let names = ["%0", "`default`", "a``b"];
        let hover = Hover { range: 0..0, markdown: format!("Calls: {}.", list(names)) };
        assert_eq!(hover.plain_text(), format!("Calls: {}.", names.join(", ")));
    }
}
