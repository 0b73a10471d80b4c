//! Tokens, read straight from the text.

use memchr::{memchr, memchr2};
use resil_ir::Symbol;
use smallvec::SmallVec;
use text_size::{TextRange, TextSize};

use super::{Parsed, Parser};
use crate::tokens::raw_identifier_length;
use crate::{SourceMap, SyntaxError};

/// The first byte of a no-break space, and of some letters.
const SPACE_LEAD: u8 = 0xc2;

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric()
            || matches!(byte as u8, b'_' | b'$' | 0x80..) && byte as u8 != SPACE_LEAD;
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[byte as usize] || byte == SPACE_LEAD
}

#[inline]
pub(super) fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end.max(start) as u32))
}

/// A place to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) position: usize,
    previous_end: usize,
    on_new_line: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut parser = Parser {
            text,
            position: 0,
            previous_end: 0,
            on_new_line: true,
            type_depth: 0,
            has_quotes: memchr(b'"', text.as_bytes()).is_some(),
            archetypes: Default::default(),
            raw_parameters: Vec::new(),
            source_map: SourceMap::default(),
            errors: Vec::new(),
            unclosed: Default::default(),
        };
        parser.move_to(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
        parser.on_new_line = true;
        parser
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { position: self.position, previous_end: self.previous_end, on_new_line: self.on_new_line }
    }

    pub(super) fn reset(&mut self, mark: Mark) {
        (self.position, self.previous_end, self.on_new_line) = (mark.position, mark.previous_end, mark.on_new_line);
    }

    /// What `look` finds ahead, with the cursor left where it was.
    pub(super) fn lookahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let found = look(self);
        self.reset(mark);
        found
    }

    pub(super) fn at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    #[inline]
    pub(super) fn byte_at(&self, position: usize) -> u8 {
        self.text.as_bytes().get(position).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.byte_at(self.position)
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Whether the next token is `byte`, with no space before it.
    pub(super) fn touches(&self, byte: u8) -> bool {
        self.peek() == byte && self.position == self.previous_end
    }

    pub(super) fn line_end(&self, from: usize) -> usize {
        memchr(b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |length| from + length)
    }

    /// Ends the current token at `end`, and goes on to the next.
    #[inline]
    pub(super) fn move_to(&mut self, end: usize) {
        self.previous_end = end;
        self.on_new_line = false;
        self.position = end + usize::from(self.byte_at(end) == b' ');
        if matches!(self.peek(), b'\t'..=b' ' | b'/' | SPACE_LEAD) {
            self.skip_trivia();
        }
    }

    #[inline(never)]
    fn skip_trivia(&mut self) {
        let mut at = self.position;
        loop {
            match self.byte_at(at) {
                // The compiler pads each line out to its comment.
                b' ' if self.text.as_bytes()[at..].starts_with(b"        ") => at += 8,
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => at += 1,
                // It also indents each instruction.
                b'\n' if self.text.as_bytes()[at..].starts_with(b"\n  ") => (at, self.on_new_line) = (at + 3, true),
                b'\n' => (at, self.on_new_line) = (at + 1, true),
                b'/' if self.byte_at(at + 1) == b'/' => at = self.line_end(at),
                b'/' if self.byte_at(at + 1) == b'*' => at = self.block_comment_end(at),
                // A no-break space, as in text copied from a web page.
                SPACE_LEAD if self.byte_at(at + 1) == 0xa0 => at += 2,
                _ => break,
            }
        }
        self.position = at;
    }

    #[cold]
    fn block_comment_end(&mut self, start: usize) -> usize {
        let (mut at, mut depth) = (start + 2, 1);
        while depth > 0 && at < self.text.len() {
            match (self.byte_at(at), self.byte_at(at + 1)) {
                (b'/', b'*') => (at, depth) = (at + 2, depth + 1),
                (b'*', b'/') => (at, depth) = (at + 2, depth - 1),
                (byte, _) => (at, self.on_new_line) = (at + 1, self.on_new_line || byte == b'\n'),
            }
        }
        if depth > 0 && self.errors.last().is_none_or(|last| last.range != range(start, start + 2)) {
            self.report("syntax", range(start, start + 2), "this comment is never closed".into());
        }
        at
    }

    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.move_to(self.position + 1);
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&char::from(byte).to_string())) }
    }

    /// Whether the next token is this word or punctuation.
    #[inline]
    pub(super) fn at(&self, token: &str) -> bool {
        let token = token.as_bytes();
        self.peek() == token[0]
            && (token.len() == 1 || self.rest().starts_with(token))
            && (!is_word_byte(token[token.len() - 1])
                || self.word_end(self.position + token.len()) == self.position + token.len())
    }

    #[inline]
    pub(super) fn eat_token(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.move_to(self.position + token.len());
        }
        found
    }

    #[inline]
    pub(super) fn expect_token(&mut self, token: &str) -> Parsed<()> {
        if self.eat_token(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    /// Reads the `::` after a module's name.
    #[inline]
    pub(super) fn eat_selector(&mut self) -> bool {
        !self.on_new_line && self.eat_token("::")
    }

    /// Reads `, word` if both are there.
    pub(super) fn eat_clause(&mut self, word: &str) -> bool {
        let mark = self.mark();
        let found = self.eat(b',') && self.eat_token(word);
        if !found {
            self.reset(mark);
        }
        found
    }

    #[inline]
    pub(super) fn word_end(&self, mut at: usize) -> usize {
        loop {
            let rest = self.text.as_bytes().get(at..).unwrap_or_default();
            at += rest.iter().position(|&byte| !IS_WORD_BYTE[byte as usize]).unwrap_or(rest.len());
            if self.byte_at(at) != SPACE_LEAD || self.byte_at(at + 1) == 0xa0 {
                return at;
            }
            at += 1;
        }
    }

    #[inline]
    pub(super) fn peek_word(&self) -> &'a str {
        &self.text[self.position..self.word_end(self.position)]
    }

    /// Ends the current token at `end`, and returns it.
    #[inline]
    pub(super) fn take_until(&mut self, end: usize) -> &'a str {
        let token = &self.text[self.position..end];
        self.move_to(end);
        token
    }

    /// The end of the word at `at`, which may be in backticks.
    pub(super) fn name_end(&self, at: usize) -> usize {
        match self.byte_at(at) {
            b'`' => at + raw_identifier_length(&self.text[at..]).unwrap_or(0),
            _ => self.word_end(at),
        }
    }

    /// A word, with its backticks if it has any.
    #[inline]
    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        match self.name_end(self.position) {
            end if end == self.position => Err(self.expected(what)),
            end => Ok(self.take_until(end)),
        }
    }

    pub(super) fn symbol(&mut self, what: &str) -> Parsed<Symbol> {
        self.word(what).map(Symbol::new)
    }

    /// `@name`, without the `@`.
    pub(super) fn global_name(&mut self) -> Parsed<Symbol> {
        if self.eat(b'@') && !self.on_new_line {
            self.symbol("a name")
        } else {
            Err(self.expected("a name such as `@main`"))
        }
    }

    pub(super) fn unsigned(&mut self) -> Parsed<u32> {
        let word = self.peek_word();
        let number = word.parse().map_err(|_| self.expected("a number"))?;
        self.move_to(self.position + word.len());
        Ok(number)
    }

    /// The end of the string literal that opens at `start`.
    pub(super) fn string_end(&self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        if bytes[start..].starts_with(b"\"\"\"") {
            return self.text[start + 3..].find("\"\"\"").map(|length| start + length + 6);
        }
        let (mut at, line_end) = (start + 1, self.line_end(start));
        loop {
            at += memchr2(b'"', b'\\', bytes.get(at..line_end)?)?;
            if bytes[at] == b'"' {
                return Some(at + 1);
            }
            at += 2;
        }
    }

    /// What stands between a string literal's outermost quotes.
    pub(super) fn string(&mut self) -> Parsed<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let end =
            self.string_end(self.position).ok_or_else(|| self.error_here("this string is never closed".into()))?;
        let literal = self.take_until(end);
        Ok(&literal[1..literal.len() - 1])
    }

    /// The end of the bracketed text that opens at `start`. Only brackets of the same kind nest.
    pub(super) fn closing_bracket(&self, start: usize) -> Option<usize> {
        let open = self.byte_at(start);
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'<' => b'>',
            _ => b'}',
        };
        // Most brackets hold just a word, as in `[ossa]`.
        let word_end = self.word_end(start + 1);
        if self.byte_at(word_end) == close {
            return Some(word_end + 1);
        }
        if self.unclosed.borrow().contains(&start) {
            return None;
        }
        let (mut at, mut opened) = (start, SmallVec::<[usize; 8]>::new());
        while at < self.text.len() {
            match self.byte_at(at) {
                b'"' => at = self.string_end(at).map_or(at, |end| end - 1),
                b'`' => at = self.name_end(at).max(at + 1) - 1,
                b'/' if self.byte_at(at + 1) == b'/' => at = self.line_end(at),
                b'-' if self.byte_at(at + 1) == b'>' => at += 1,
                byte if byte == open => opened.push(at),
                byte if byte == close && opened.len() == 1 => return Some(at + 1),
                byte if byte == close => _ = opened.pop(),
                _ => {}
            }
            at += 1;
        }
        // Each of them would otherwise be searched to the end of the item again.
        self.unclosed.borrow_mut().extend(opened);
        None
    }

    /// The bracketed text that starts here, without the brackets.
    pub(super) fn bracketed(&mut self) -> Parsed<&'a str> {
        let unclosed = || self.error_here(format!("this `{}` is never closed", char::from(self.peek())));
        let end = self.closing_bracket(self.position).ok_or_else(unclosed)?;
        let text = self.take_until(end);
        Ok(text[1..text.len() - 1].trim_start())
    }

    /// `@name` or `@name(arguments)`, as written.
    pub(super) fn attribute_end(&self) -> usize {
        let mut end = self.name_end(self.position + 1);
        loop {
            let next = match self.text.as_bytes()[end..] {
                [b'.', ..] => end + 1,
                [b':', b':', ..] => end + 2,
                _ => break,
            };
            if self.name_end(next) == next {
                break;
            }
            end = self.name_end(next);
        }
        if self.byte_at(end) == b'(' { self.closing_bracket(end).unwrap_or(end) } else { end }
    }

    /// Items with commas between them, up to and including `close`.
    pub(super) fn comma_separated(&mut self, close: u8, mut each: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        while !self.eat(close) {
            each(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
        Ok(())
    }

    pub(super) fn skip_line(&mut self) {
        self.move_to(self.line_end(self.position));
    }

    pub(super) fn range_from(&self, start: usize) -> TextRange {
        range(start, self.previous_end)
    }

    fn token_range(&self) -> TextRange {
        let first = self.text[self.position..].chars().next().map_or(0, char::len_utf8);
        let takes_word = is_word_byte(self.peek()) || matches!(self.peek(), b'%' | b'@' | b'#');
        range(self.position, if takes_word { self.word_end(self.position + first) } else { self.position + first })
    }

    #[cold]
    pub(super) fn error_here(&self, message: String) -> Box<SyntaxError> {
        Box::new(SyntaxError { is_warning: false, code: "syntax", message, range: self.token_range() })
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Box<SyntaxError> {
        self.expected(&format!("`{token}`"))
    }

    /// An error at the next token or, if the line is over, at the end of the line.
    #[cold]
    pub(super) fn expected(&self, what: &str) -> Box<SyntaxError> {
        let has_read_token = self.previous_end > '\u{feff}'.len_utf8();
        if has_read_token && (self.on_new_line || self.at_end()) {
            let range = range(self.previous_end, self.previous_end);
            return Box::new(SyntaxError { range, ..*self.error_here(format!("expected {what}")) });
        }
        self.found_instead(what)
    }

    #[cold]
    pub(super) fn found_instead(&self, what: &str) -> Box<SyntaxError> {
        let found = &self.text[self.token_range()];
        self.error_here(self.stray_text().unwrap_or_else(|| format!("expected {what}, found `{found}`")))
    }
}
