//! Cuts of whole items, and within declarations and tables. They work on the text.

use std::ops::Range;

use resil_db::Kind;
use resil_syntax::code::{code, members as member_ranges};
use resil_syntax::split::subject_path;
use resil_syntax::tokens::{Lexeme, is_name_char, tokens};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::{Candidate, Chooser, Part};

fn is_table(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::VTable
            | Kind::WitnessTable
            | Kind::DefaultWitnessTable
            | Kind::DifferentiabilityWitness
            | Kind::Property
            | Kind::Other
    )
}

pub(super) fn all(candidate: &Candidate, chooser: &mut Chooser) -> String {
    remove_parts(candidate, chooser, |_| true)
}

pub(super) fn tables(candidate: &Candidate, chooser: &mut Chooser) -> String {
    remove_parts(candidate, chooser, |part| is_table(part.label.kind))
}

/// Each part that `may_go` is a place.
fn remove_parts(candidate: &Candidate, chooser: &mut Chooser, may_go: impl Fn(Part<'_>) -> bool) -> String {
    candidate.rewritten(|part| if may_go(part) && chooser.pick_next() { Some(String::new()) } else { None })
}

/// The declarations that no body or table names, directly or not.
pub(super) fn unused(candidate: &Candidate, chooser: &mut Chooser) -> String {
    let parts: Vec<Part<'_>> = candidate.parts().collect();
    let mut providers = FxHashMap::<&str, Vec<usize>>::default();
    let mut worklist = Vec::new();
    for (index, &part) in parts.iter().enumerate() {
        match provided_name(part) {
            Some(name) => providers.entry(name).or_default().push(index),
            None => worklist.push(index),
        }
    }
    let mut used = FxHashSet::default();
    while let Some(index) = worklist.pop() {
        used.insert(parts[index].item);
        let text = parts[index].text;
        for token in code(text) {
            // A symbol may have dots in it.
            let dotted = || text[token.start + 1..].split(|c| !is_name_char(c) && c != '.').next();
            let symbol = if token.lexeme == Lexeme::At { dotted() } else { None };
            for name in [token.name()].into_iter().chain(symbol) {
                worklist.extend(providers.remove(name).unwrap_or_default());
            }
        }
    }
    remove_parts(candidate, chooser, |part| !used.contains(&part.item))
}

/// `None` for an item that matters though nothing names it.
fn provided_name(part: Part<'_>) -> Option<&'static str> {
    let name = part.label.name?.as_str();
    match part.label.kind {
        Kind::Function => (!resil_db::header(part.db, part.item)?.has_body).then_some(name),
        Kind::Global => Some(name),
        Kind::Declaration => subject_path(name).last(),
        _ => None,
    }
}

/// All of them in one cut.
pub(super) fn comments(candidate: &Candidate, chooser: &mut Chooser) -> String {
    let text = &candidate.text;
    let comments: Vec<_> = tokens(text).filter(|token| token.lexeme == Lexeme::Comment).map(|it| it.range()).collect();
    if comments.is_empty() || !chooser.pick_next() {
        return text.clone();
    }
    let mut out = String::new();
    for (old, new) in text.lines().zip(without(text, comments).lines()) {
        let is_gap = old.trim().is_empty() && !out.is_empty() && !out.ends_with("\n\n");
        if is_gap || !new.trim().is_empty() {
            out.extend([new.trim_end(), "\n"]);
        }
    }
    out
}

/// Those of a declaration, and the entries of a table.
pub(super) fn members(candidate: &Candidate, chooser: &mut Chooser) -> String {
    candidate.rewritten(|part| {
        let has_members = part.label.kind == Kind::Declaration || is_table(part.label.kind);
        has_members.then(|| without(part.text, chooser.pick(member_ranges(part.text))))
    })
}

/// All that a type or an extension lists after its colon.
pub(super) fn conformances(candidate: &Candidate, chooser: &mut Chooser) -> String {
    candidate.rewritten(|part| {
        let is_declaration = part.label.kind == Kind::Declaration;
        is_declaration.then(|| without(part.text, chooser.pick(inheritance_clauses(part.text))))
    })
}

/// Each `: A, B` after the name of a type or an extension.
fn inheritance_clauses(text: &str) -> Vec<Range<usize>> {
    let mut clauses = Vec::new();
    let mut is_in_head = false;
    let mut open_angles = 0;
    let mut start = None;
    let mut previous_end = 0;
    for token in code(text) {
        match token.text {
            "struct" | "class" | "enum" | "actor" | "protocol" | "extension" => (is_in_head, open_angles) = (true, 0),
            "<" => open_angles += 1,
            ">" => open_angles -= 1,
            ":" if is_in_head && open_angles == 0 => start = start.or(Some(previous_end)),
            "{" | "where" | "func" | "var" | "let" | "subscript" if open_angles == 0 => {
                clauses.extend(start.take().map(|start| start..previous_end));
                is_in_head = false;
            }
            _ => {}
        }
        previous_end = token.range().end;
    }
    clauses
}

/// `ranges` are in the order of their starts, and may nest.
fn without(text: &str, ranges: Vec<Range<usize>>) -> String {
    let (mut out, mut end) = (String::new(), 0);
    for range in ranges {
        out += &text[end..range.start.max(end)];
        end = end.max(range.end);
    }
    out + &text[end..]
}
