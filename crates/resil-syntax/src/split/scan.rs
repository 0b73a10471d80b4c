//! Finds lines of code, words and groups, past comments and strings.

use memchr::{memchr, memchr2, memmem, memrchr_iter};

use crate::pass_log::Heading;
use crate::tokens::raw_identifier_length;

/// Builds a table of the bytes for which a condition holds.
macro_rules! byte_set {
    ($pattern:pat) => {{
        let mut set = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            set[byte] = matches!(byte as u8, $pattern);
            byte += 1;
        }
        set
    }};
}

static IN_WORD: [bool; 256] = byte_set!(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'.' | 0x80..);
static STOPS_SCAN: [bool; 256] = byte_set!(b'\n' | b'{' | b'}' | b'"' | b'/' | b'`');

pub(super) fn word(text: &str) -> &str {
    let word = &text[..text.bytes().position(|byte| !IN_WORD[usize::from(byte)]).unwrap_or(text.len())];
    if word.is_ascii() { word } else { word.split_once('\u{a0}').map_or(word, |(before, _)| before) }
}

/// A line that has code on it. A comment or string of several lines makes them one.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) code: usize,
    pub(super) end: usize,
    /// Braces opened less braces closed.
    pub(super) braces: isize,
}

/// Finds lines with `memchr`, and reads byte by byte only those with a brace, a `/*` or a `"""`.
pub(super) struct Lines<'a> {
    text: &'a str,
    at: usize,
    openers: [Search; 2],
    /// What an item that ends an unclosed one starts with.
    item_starts: [Search; 2],
    next_brace: usize,
}

/// Where a string comes next. It is looked for again only once that place is passed.
struct Search {
    finder: memmem::Finder<'static>,
    next: usize,
}

impl Search {
    fn new(needle: &'static str) -> Search {
        Search { finder: memmem::Finder::new(needle), next: 0 }
    }

    #[inline]
    fn from(&mut self, text: &str, start: usize) -> usize {
        if self.next <= start {
            self.next = self.finder.find(&text.as_bytes()[start..]).map_or(text.len(), |found| start + found);
        }
        self.next
    }
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Lines<'a> {
        let (openers, item_starts) = (["/*", "\"\"\""].map(Search::new), ["sil", "***"].map(Search::new));
        Lines { text, at: 0, openers, item_starts, next_brace: 0 }
    }

    /// The next brace or opener.
    #[inline]
    fn next_mark(&mut self, start: usize) -> usize {
        let text = self.text;
        if self.next_brace <= start {
            self.next_brace = memchr2(b'{', b'}', &text.as_bytes()[start..]).map_or(text.len(), |found| start + found);
        }
        self.openers.iter_mut().fold(self.next_brace, |first, opener| first.min(opener.from(text, start)))
    }

    #[inline]
    pub(super) fn next_code(&mut self) -> Option<Line> {
        let code = skip_trivia(self.text, self.at);
        if code == self.text.len() {
            return None;
        }
        let mut line = Line { code, end: line_end(self.text, code), braces: 0 };
        if self.next_mark(code) < line.end {
            Scan { end: line.end, braces: line.braces, .. } = scan_line(self.text, code);
        }
        self.at = line.end;
        Some(line)
    }

    /// Passes over lines that neither change the depth nor start a SIL item, up to the last of them that has code.
    pub(super) fn skip_plain_lines(&mut self) {
        let (text, start) = (self.text, self.at);
        let mark = self.next_mark(start);
        let limit = self.item_starts.iter_mut().fold(mark, |first, search| first.min(search.from(text, start)));
        let mut line_starts = memrchr_iter(b'\n', &text.as_bytes()[start..limit]).map(|newline| start + newline + 1);
        let Some(mut end) = line_starts.next() else { return };
        for line_start in line_starts {
            if skip_trivia(&text[..end], line_start) < end {
                self.at = line_start;
                return;
            }
            end = line_start;
        }
    }
}

pub(super) struct Scan {
    end: usize,
    /// Where the line's `//` comment starts, or else its end.
    pub(super) code_end: usize,
    braces: isize,
}

pub(super) fn scan_line(text: &str, mut at: usize) -> Scan {
    let bytes = text.as_bytes();
    let mut braces = 0;
    while let Some(skipped) = bytes[at..].iter().position(|&byte| STOPS_SCAN[usize::from(byte)]) {
        at += skipped;
        match bytes[at..] {
            [b'\n', ..] | [b'/', b'/', ..] => return Scan { end: line_end(text, at), code_end: at, braces },
            [b'/', b'*', ..] => at = skip_block_comment(text, at),
            [b'"', ..] => at = skip_string(text, at),
            [b'`', ..] => at += raw_identifier_length(&text[at..]).unwrap_or(1),
            _ => {
                braces += isize::from(bytes[at] == b'{') - isize::from(bytes[at] == b'}');
                at += 1;
            }
        }
    }
    Scan { end: text.len(), code_end: text.len(), braces }
}

#[inline]
fn line_end(text: &str, at: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |newline| at + newline + 1)
}

#[inline]
pub(super) fn skip_trivia(text: &str, mut at: usize) -> usize {
    loop {
        at = match text.as_bytes()[at..] {
            [b' ' | b'\t' | b'\r' | b'\n', ..] => at + 1,
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ..] => skip_block_comment(text, at),
            // A byte-order mark, and a no-break space.
            [0xEF, 0xBB, 0xBF, ..] => at + 3,
            [0xC2, 0xA0, ..] => at + 2,
            _ => return at,
        }
    }
}

fn skip_block_comment(text: &str, mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        (at, depth) = match text.as_bytes()[at..] {
            [] => return at,
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [b'/', b'*', ..] => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
}

/// An unclosed `"` string ends with its line. In a log, a warning may quote just the start of a `"""` string.
fn skip_string(text: &str, mut at: usize) -> usize {
    let quotes: &[u8] = if text[at..].starts_with("\"\"\"") { b"\"\"\"" } else { b"\"" };
    at += quotes.len();
    loop {
        at += match text.as_bytes()[at..] {
            [] => return at,
            [b'\n', ..] if quotes.len() == 1 || Heading::parse(&text[at + 1..]).is_some() => return at,
            [b'\\', b'"' | b'\\', ..] => 2,
            ref rest @ [b'"', ..] if rest.starts_with(quotes) => return at + quotes.len(),
            _ => 1,
        };
    }
}

pub(super) fn skip_group(text: &str, mut at: usize, open: u8, close: u8) -> usize {
    let mut depth = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        at = if byte == b'"' { skip_string(text, at) } else { at + 1 };
        depth += isize::from(byte == open) - isize::from(byte == close);
        if depth == 0 {
            break;
        }
    }
    at
}
