//! The tokens of Swift source, with the positions that a `loc` would give them.

use crate::tokens::raw_identifier_length;

pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) line: u32,
    pub(super) column: u32,
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '`') || !character.is_ascii()
}

/// Words, strings and single marks, without comments.
pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut offset, mut line, mut line_start) = (Vec::new(), 0, 1, 0);
    while let rest @ [first, ..] = &source.as_bytes()[offset..] {
        let (length, is_token) = match rest {
            [b'/', b'/', ..] => (memchr::memchr(b'\n', rest).unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (block_comment_length(rest), false),
            [b'"', ..] => (string_length(rest), true),
            [b'`', ..] if let Some(length) = raw_identifier_length(&source[offset..]) => (length, true),
            _ => {
                (source[offset..].find(|it| !is_in_word(it)).unwrap_or(rest.len()).max(1), !first.is_ascii_whitespace())
            }
        };
        if is_token {
            tokens.push(Token {
                text: &source[offset..offset + length],
                line,
                column: (offset - line_start) as u32 + 1,
            });
        }
        for newline in memchr::memchr_iter(b'\n', &rest[..length]) {
            (line, line_start) = (line + 1, offset + newline + 1);
        }
        offset += length;
    }
    tokens
}

fn block_comment_length(text: &[u8]) -> usize {
    let (mut length, mut depth) = (2, 1);
    while depth > 0 && length < text.len() {
        (length, depth) = match text[length..] {
            [b'/', b'*', ..] => (length + 2, depth + 1),
            [b'*', b'/', ..] => (length + 2, depth - 1),
            _ => (length + 1, depth),
        };
    }
    length
}

fn string_length(text: &[u8]) -> usize {
    let quote: &[u8] = if text.starts_with(b"\"\"\"") { b"\"\"\"" } else { b"\"" };
    let mut length = quote.len();
    loop {
        match &text[length..] {
            [] => return length,
            [b'\n', ..] if quote.len() == 1 => return length,
            [b'\\', b'\\' | b'"', ..] => length += 2,
            rest if rest.starts_with(quote) => return length + quote.len(),
            _ => length += 1,
        }
    }
}
