//! The tokens of an item, for editors. The parser needs none: it reads straight from the text.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Comment,
    String,
    Number,
    Word,
    /// `%name`
    Value,
    /// `@name`: a function, a global or an attribute.
    At,
    /// `#name`: the first part of a member.
    Hash,
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub lexeme: Lexeme,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The text without its sigil or backticks.
    pub fn name(&self) -> &str {
        match self.lexeme {
            Lexeme::Value | Lexeme::At | Lexeme::Hash => self.text[1..].trim_matches('`'),
            Lexeme::Word => self.text.trim_matches('`'),
            _ => self.text,
        }
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii() && !c.is_whitespace() && c != '\u{feff}'
}

/// The length of the name in backticks that `text` starts with, if that is closed on its line.
pub(crate) fn raw_identifier_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('`')?;
    let end = memchr::memchr2(b'`', b'\n', inside.as_bytes())?;
    (inside.as_bytes()[end] == b'`').then_some(end + 2)
}

fn name_length(text: &str) -> usize {
    raw_identifier_length(text).unwrap_or_else(|| text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

fn line_length(text: &str) -> usize {
    text.find(['\r', '\n']).unwrap_or(text.len())
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |c: char| {
        let is_quote = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_quote || matches!(c, '\r' | '\n')
    };
    match text[1..].find(closes) {
        Some(at) if text[1 + at..].starts_with('"') => at + 2,
        Some(line_break) => line_break + 1,
        None => text.len(),
    }
}

/// No token spans lines: a block comment gives one for each.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut at, mut comment_depth) = (0, 0usize);
    std::iter::from_fn(move || {
        at += text[at..].find(|c: char| !c.is_whitespace() && c != '\u{feff}')?;
        let rest = &text[at..];
        let first = rest.chars().next()?;
        let (lexeme, length) = match first {
            _ if comment_depth > 0 || rest.starts_with("/*") => {
                let (bytes, mut length) = (rest.as_bytes(), 0);
                while length < bytes.len() && (length == 0 || comment_depth > 0) {
                    match &bytes[length..] {
                        [b'\r' | b'\n', ..] => break,
                        [b'/', b'*', ..] => (length, comment_depth) = (length + 2, comment_depth + 1),
                        [b'*', b'/', ..] => (length, comment_depth) = (length + 2, comment_depth - 1),
                        _ => length += 1,
                    }
                }
                (Lexeme::Comment, length)
            }
            '/' if rest.starts_with("//") => (Lexeme::Comment, line_length(rest)),
            '"' => (Lexeme::String, string_length(rest)),
            '%' => (Lexeme::Value, 1 + name_length(&rest[1..])),
            '@' => (Lexeme::At, 1 + name_length(&rest[1..])),
            '#' => (Lexeme::Hash, 1 + name_length(&rest[1..])),
            '`' if let Some(length) = raw_identifier_length(rest) => (Lexeme::Word, length),
            '0'..='9' => (Lexeme::Number, name_length(rest)),
            _ if first != '$' && is_name_char(first) => (Lexeme::Word, name_length(rest)),
            _ => (Lexeme::Punctuation, first.len_utf8()),
        };
        at += length;
        Some(Token { lexeme, text: &rest[..length], start: at - length })
    })
}
