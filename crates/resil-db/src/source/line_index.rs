//! Lines and columns of a text, in time that depends on the length of neither.

use std::ops::Range;

/// Where a text's lines start, and where its characters take more than a byte. Offsets count bytes.
#[derive(Clone, Debug)]
pub struct LineIndex {
    /// Each without its line break.
    lines: Vec<Range<usize>>,
    multibyte: Vec<Prefix>,
}

/// The text up to the end of a character.
#[derive(Clone, Copy, Debug, Default)]
struct Prefix {
    bytes: usize,
    chars: usize,
    utf16_units: usize,
}

impl LineIndex {
    /// Lines end at `\n` or `\r\n`.
    pub fn new(text: &str) -> LineIndex {
        let (mut lines, mut start) = (Vec::new(), 0);
        for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
            lines.push(start..newline - usize::from(text[..newline].ends_with('\r')));
            start = newline + 1;
        }
        lines.push(start..text.len());
        let multibyte = if text.is_ascii() { Vec::new() } else { multibyte_prefixes(text) };
        LineIndex { lines, multibyte }
    }

    /// The line that holds an offset, from 0.
    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset) - 1
    }

    /// A line without its line break, or `None` past the last.
    pub fn line(&self, line: usize) -> Option<Range<usize>> {
        self.lines.get(line).cloned()
    }

    /// From the start of its line up to an offset.
    pub fn line_before(&self, offset: usize) -> Range<usize> {
        self.lines[self.line_at(offset)].start..offset
    }

    /// How many characters a range has. It must not split one.
    pub fn chars(&self, range: Range<usize>) -> usize {
        self.prefix(range.end).chars - self.prefix(range.start).chars
    }

    /// How many UTF-16 code units a range has. It must not split a character.
    pub fn utf16_units(&self, range: Range<usize>) -> usize {
        self.prefix(range.end).utf16_units - self.prefix(range.start).utf16_units
    }

    fn prefix(&self, bytes: usize) -> Prefix {
        let count = self.multibyte.partition_point(|prefix| prefix.bytes <= bytes);
        let known = self.multibyte[..count].last().copied().unwrap_or_default();
        let ascii = bytes - known.bytes;
        Prefix { bytes, chars: known.chars + ascii, utf16_units: known.utf16_units + ascii }
    }
}

fn multibyte_prefixes(text: &str) -> Vec<Prefix> {
    let (mut prefixes, mut prefix) = (Vec::new(), Prefix::default());
    for c in text.chars() {
        prefix.bytes += c.len_utf8();
        prefix.chars += 1;
        prefix.utf16_units += c.len_utf16();
        if !c.is_ascii() {
            prefixes.push(prefix);
        }
    }
    prefixes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_counting_from_the_start() {
        let fragments = ["a", "bc", "\n", "\r\n", "\r", "τ", "€", "𝜏"];
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..20)).map(|_| fragments[random.usize(..fragments.len())]).collect();
            let index = LineIndex::new(&text);
            for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
                let (line, before) = (text[..offset].matches('\n').count(), index.line_before(offset));
                let expected = text[..offset].rsplit('\n').next().unwrap();
                assert_eq!((index.line_at(offset), &text[before.clone()]), (line, expected), "seed {seed}");
                assert_eq!(index.chars(before.clone()), expected.chars().count(), "seed {seed}");
                assert_eq!(index.utf16_units(before), expected.encode_utf16().count(), "seed {seed}");
                assert_eq!(&text[index.line(line).unwrap()], text.lines().nth(line).unwrap_or(""), "seed {seed}");
            }
        }
    }
}
