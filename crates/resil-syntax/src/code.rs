//! An item's text as lines and tokens of code, and the name that the comments above a function give it.

use std::ops::Range;

use crate::tokens::{Lexeme, Token, tokens};

pub fn code(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(text).filter(|token| token.lexeme != Lexeme::Comment)
}

/// The lines that have code, without indentation and with single spaces.
pub fn code_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut end = 0;
    for token in code(text) {
        let gap = &text[end..token.start];
        match lines.last_mut().filter(|_| !gap.contains('\n')) {
            Some(line) => line.extend([if gap.is_empty() { "" } else { " " }, token.text]),
            None => lines.push(token.text.to_owned()),
        }
        end = token.range().end;
    }
    lines
}

/// A line up to its `loc` or `scope`.
pub fn without_position(line: &str) -> &str {
    let mut depth = 0;
    let position = tokens(line).find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && [", loc ", ", scope "].iter().any(|start| line[token.start..].starts_with(start))
    });
    position.map_or(line, |comma| &line[..comma.start])
}

/// The name in the comments directly above a function: its Swift name, or else the one that it has in C.
pub fn commented_name(item_text: &str) -> Option<&str> {
    let (mut name, mut clang_name) = (None, None);
    for line in item_text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//")) {
        if let Some(rest) = line.strip_prefix("// clang name:") {
            clang_name = Some(rest);
        } else if !line.starts_with("// Isolation:") {
            name = line.strip_prefix("//");
        }
    }
    // With debug information, the function's position follows its name.
    [", loc ", ", scope "].into_iter().try_fold(name.or(clang_name)?.trim(), |name, suffix| name.split(suffix).next())
}

/// The lines of each member of a declaration, or entry of a table, at any depth. One that has members comes before those.
pub fn members(text: &str) -> Vec<Range<usize>> {
    let mut members: Vec<Range<usize>> = Vec::new();
    // For each brace that is open, the member that has it.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let range = start..start + line.len();
        start = range.end;
        let is_member = !open.is_empty() && code(line).next().is_some_and(|first| first.text != "}");
        let member = is_member.then_some(members.len());
        members.extend(is_member.then(|| range.clone()));
        for token in code(line) {
            if token.text == "{" {
                open.push(member);
            } else if token.text == "}"
                && let Some(Some(closed)) = open.pop()
            {
                members[closed].end = range.end;
            }
        }
    }
    members
}
