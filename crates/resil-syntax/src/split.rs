//! Cuts a file into top-level items without parsing them.
//!
//! Pieces tile the text. Where a piece ends depends only on the text from its start through the first line of code
//! of the next piece, so splitting may start afresh at any boundary.

mod scan;

use std::ops::Range;

use self::scan::{Line, Lines, scan_line, skip_group, skip_trivia, word};

use crate::pass_log::Heading;
use crate::tokens::raw_identifier_length;

/// In the order of sorted output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Stage,
    Import,
    /// A Swift declaration. Also any text that is no item at all.
    Declaration,
    Global,
    DifferentiabilityWitness,
    /// A run of `sil_scope` lines.
    Scopes,
    Function,
    VTable,
    WitnessTable,
    DefaultWitnessTable,
    Property,
    /// Any other `sil_*` item.
    Other,
    /// The line above a snapshot in a [log of passes](crate::pass_log).
    Heading,
    /// The blank lines and comments after the last item.
    Trivia,
}

/// One item with the comments above it, through the end of its last line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub range: Range<usize>,
    pub kind: Kind,
    /// A symbol without its `@`, or what a table or declaration is for. Empty if the item has none.
    pub name: &'a str,
    /// Where the name stands in the whole text, or else where the item does.
    pub name_start: usize,
}

pub fn split(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut lines = Lines::new(text);
    let mut start = 0;
    let mut upcoming = lines.next_code();
    std::iter::from_fn(move || {
        let Some(first) = upcoming.take() else {
            let range = std::mem::replace(&mut start, text.len())..text.len();
            return (!range.is_empty()).then_some(Piece {
                name_start: range.start,
                range,
                kind: Kind::Trivia,
                name: "",
            });
        };
        let kind = sil_kind(&text[first.code..first.end]).unwrap_or(Kind::Declaration);
        let mut last = first;
        let mut depth = first.braces.max(0);
        loop {
            if depth > 0 {
                lines.skip_plain_lines();
            }
            let Some(line) = lines.next_code() else { break };
            if starts_item(text, kind, depth, [first, last, line]) {
                upcoming = Some(line);
                break;
            }
            depth = (depth + line.braces).max(0);
            last = line;
        }
        let (kind, name) = match kind {
            Kind::Declaration => declared_name(&text[..last.end], first),
            Kind::Heading => (kind, None),
            _ => (kind, find_name(&text[..last.end], kind, first)),
        };
        let name = name.unwrap_or(first.code..first.code);
        let range = std::mem::replace(&mut start, last.end)..last.end;
        Some(Piece { range, kind, name_start: name.start, name: &text[name] })
    })
}

/// Whether `line` ends the item of this kind that runs from `first` through `last`.
#[inline]
fn starts_item(text: &str, kind: Kind, depth: isize, [first, last, line]: [Line; 3]) -> bool {
    let code = &text[line.code..line.end];
    match sil_kind(code) {
        Some(Kind::Scopes) => return kind != Kind::Scopes,
        Some(_) => return true,
        None if depth > 0 => return false,
        None => {}
    }
    if !matches!(declaration_head(code), Head::Keyword(_) | Head::Attributes) {
        return false;
    }
    let previous = text[last.code..scan_line(text, last.code).code_end].trim_end();
    let is_unfinished = match kind {
        Kind::Declaration => declaration_head(previous) == Head::Attributes,
        Kind::Function | Kind::Global => first.code == last.code && !previous.contains(':'),
        _ => false,
    };
    !(is_unfinished || previous.ends_with([',', '(', ':', '$']) || previous.ends_with("->"))
}

#[inline]
fn sil_kind(code: &str) -> Option<Kind> {
    if !code.starts_with("sil") {
        return (code.starts_with('*') && Heading::parse(code).is_some()).then_some(Kind::Heading);
    }
    let keyword = word(code);
    Some(match keyword {
        // An argument label in a wrapped Swift declaration.
        _ if code[keyword.len()..].starts_with(':') => return None,
        "sil" => Kind::Function,
        "sil_stage" => Kind::Stage,
        "sil_global" => Kind::Global,
        "sil_scope" => Kind::Scopes,
        "sil_vtable" => Kind::VTable,
        "sil_witness_table" => Kind::WitnessTable,
        "sil_default_witness_table" => Kind::DefaultWitnessTable,
        "sil_differentiability_witness" => Kind::DifferentiabilityWitness,
        "sil_property" => Kind::Property,
        _ if keyword.starts_with("sil_") => Kind::Other,
        _ => return None,
    })
}

/// What a line is, when read as the start of a Swift declaration.
#[derive(PartialEq)]
enum Head {
    /// A declaration whose keyword ends at this offset.
    Keyword(usize),
    /// Nothing but attributes and modifiers.
    Attributes,
    Other,
}

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "import", "struct", "class", "enum", "protocol", "actor", "extension", "func", "var", "let", "typealias",
    "operator", "precedencegroup", "macro",
];

#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "public", "internal", "private", "fileprivate", "package", "open", "final", "indirect", "prefix", "postfix",
    "infix", "nonisolated", "distributed", "dynamic", "static", "weak", "unowned", "lazy", "mutating", "consuming",
    "borrowing", "__consuming", "_const",
];

fn declaration_head(code: &str) -> Head {
    let mut at = 0;
    while at < code.len() {
        let is_attribute = code[at..].starts_with('@');
        at += usize::from(is_attribute);
        let name = if is_attribute { path(&code[at..]) } else { word(&code[at..]) };
        at += name.len();
        if !is_attribute && KEYWORDS.contains(&name) && !code[at..].starts_with(':') {
            return Head::Keyword(at);
        }
        if !is_attribute && !MODIFIERS.contains(&name) {
            return Head::Other;
        }
        if code[at..].starts_with('(') {
            at = skip_group(code, at, b'(', b')');
        }
        at = skip_trivia(code, at);
    }
    Head::Attributes
}

/// The names along the path of the type that a declaration's or a witness table's name is about:
/// `A` and `B` for both `A.B` and `hidden <T> A<T>.B: P module M`. Only the first may be a module.
pub fn subject_path(name: &str) -> impl Iterator<Item = &str> {
    let mut path = Vec::new();
    let (mut at, mut depth, mut follows_space) = (0, 0, false);
    while at < name.len() {
        let length = raw_identifier_length(&name[at..]).unwrap_or_else(|| word(&name[at..]).len());
        let token = &name[at..at + length];
        match name.as_bytes()[at..] {
            [b'-', b'>', ..] => at += 1,
            [b'<', ..] => depth += 1,
            [b'>', ..] => depth -= 1,
            _ if depth != 0 => {}
            [b':', b':', ..] => {
                path.truncate(path.len().saturating_sub(1).max(1));
                at += 1;
            }
            [b':', ..] => break,
            [b' ', ..] => follows_space = true,
            _ if token.is_empty() => {}
            _ => {
                if std::mem::take(&mut follows_space) {
                    path.clear();
                }
                if token.starts_with('`') {
                    path.push(token.trim_matches('`'));
                } else {
                    path.extend(token.split('.').filter(|name| !name.is_empty()));
                }
            }
        }
        at = name.ceil_char_boundary(at + length.max(1));
    }
    path.into_iter()
}

/// `text` ends where the item does.
fn declared_name(text: &str, first: Line) -> (Kind, Option<Range<usize>>) {
    let Head::Keyword(end) = declaration_head(&text[first.code..]) else { return (Kind::Declaration, None) };
    let kind = if text[..first.code + end].ends_with("import") { Kind::Import } else { Kind::Declaration };
    let start = skip_trivia(text, first.code + end);
    let name = path(&text[start..]);
    // Backticks around a plain word are no part of the name.
    let bare = name.trim_matches('`');
    let quote = usize::from(name.starts_with('`') && word(bare) == bare);
    (kind, Some(start + quote..start + name.len() - quote))
}

/// `text` ends where the item does.
fn find_name(text: &str, kind: Kind, first: Line) -> Option<Range<usize>> {
    let mut at = first.code + word(&text[first.code..]).len();
    loop {
        at = skip_trivia(text, at);
        let rest = &text[at..];
        match (kind, *rest.as_bytes().first()?) {
            (_, b'[') => at = skip_group(text, at, b'[', b']'),
            (Kind::DifferentiabilityWitness, b'<') => at = skip_group(text, at, b'<', b'>'),
            (Kind::Function | Kind::Global | Kind::DifferentiabilityWitness, b'@') => {
                return Some(at + 1..at + 1 + word(&rest[1..]).len());
            }
            (Kind::Function | Kind::Global | Kind::DifferentiabilityWitness, _) if !word(rest).is_empty() => {
                at += word(rest).len();
            }
            (Kind::VTable | Kind::WitnessTable | Kind::DefaultWitnessTable, _) => {
                let line = rest[..scan_line(rest, 0).code_end].trim_end();
                let brace = line.rfind('`').unwrap_or(0);
                let length = line[brace..].find(['{', '\n']).map_or(line.len(), |length| brace + length);
                return Some(at..at + line[..length].trim_end().len());
            }
            _ => return None,
        }
    }
}

/// The name that `text` starts with, through dots, module selectors and raw identifiers.
fn path(text: &str) -> &str {
    let mut length = 0;
    loop {
        let rest = &text[length..];
        let next = if rest.starts_with("::") { 2 } else { raw_identifier_length(rest).unwrap_or(word(rest).len()) };
        if next == 0 {
            return &text[..length];
        }
        length += next;
    }
}

#[cfg(test)]
mod tests;
