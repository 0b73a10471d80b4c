//! An item's text without its comments.

use resil_syntax::tokens::{Lexeme, Token, tokens};

pub(crate) fn code(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(text).filter(|token| token.lexeme != Lexeme::Comment)
}

/// The lines that have code, without indentation and with single spaces.
pub(crate) fn code_lines(text: &str) -> Vec<String> {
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
pub(crate) fn without_position(line: &str) -> &str {
    let mut depth = 0;
    let position = tokens(line).find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && [", loc ", ", scope "].iter().any(|start| line[token.start..].starts_with(start))
    });
    position.map_or(line, |comma| &line[..comma.start])
}
