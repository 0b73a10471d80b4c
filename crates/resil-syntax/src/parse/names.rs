//! Members, and the other names that the compiler prints without the backticks of a raw identifier.
//!
//! ```text
//! struct_extract %0, #My Row.first name
//! base_protocol A Shape: `My Row`: A Shape module main
//! ```
//!
//! Such a name ends only where the text that must follow it begins.

use std::borrow::Cow;

use resil_ir::{Member, Symbol, Ty};

use super::{Parsed, Parser};

/// What can follow a stored property on its line.
const AFTER_FIELD: &[&str] =
    &[", loc ", ", scope ", ", forwarding:", ", self ", ", local ", ", transform ", ":op_", " //", "\t//", " /*"];

/// Each type is compared with all of them, so their number is bounded.
const MAX_RAW_PARAMETERS: usize = 64;

/// An attribute with dots in place of its module selectors: `@Lib::Outer.Lib::Inner` becomes `@Lib.Outer.Inner`.
pub(super) fn without_selectors(attribute: &str) -> Cow<'_, str> {
    if memchr::memchr(b':', attribute.as_bytes()).is_none() {
        return attribute.into();
    }
    let (path, arguments) = attribute.split_at(attribute.find(['(', '<']).unwrap_or(attribute.len()));
    if !path.contains("::") {
        return attribute.into();
    }
    let mut names = path.split('.');
    let mut dotted = names.next().unwrap_or_default().replace("::", ".");
    for name in names {
        dotted.push('.');
        dotted.push_str(name.split_once("::").map_or(name, |(_, name)| name));
    }
    (dotted + arguments).into()
}

impl<'a> Parser<'a> {
    fn rest_of_line(&self, from: usize) -> &'a str {
        &self.text[from..self.line_end(from)]
    }

    /// `#Type.name!accessor.foreign`
    pub(super) fn member(&mut self) -> Parsed<Member> {
        let (mut end, mut is_in_path) = (self.position + 1, true);
        loop {
            let next = match self.byte_at(end) {
                _ if self.peek() != b'#' => None,
                b'"' => self.string_end(end),
                // A derivative's generic signature, or the context of a local type.
                b'<' => self.closing_bracket(end).map(|close| self.context_end(close)),
                b'`' => Some(self.name_end(end)).filter(|&next| next > end),
                // A property that the compiler has named after another, such as a wrapper's projection.
                b'$' => Some(end + self.words(end).len()),
                _ if is_in_path => Some(self.context_end(end)).filter(|&next| next > end),
                _ => Some(self.word_end(end)).filter(|&next| next > end),
            };
            end = next.ok_or_else(|| self.expected("a member such as `#Type.name`"))?;
            match self.byte_at(end) {
                b'.' => {}
                b'!' => is_in_path = false,
                _ => return Ok(Member::new(&self.take_until(end)[1..])),
            }
            end += 1;
        }
    }

    /// The end of a name in a member's path. If a dot follows further on, it is a type's name that has spaces or marks.
    fn context_end(&self, start: usize) -> usize {
        let end = self.word_end(start);
        let rest = &self.text.as_bytes()[end..];
        match rest.iter().position(|byte| {
            matches!(byte, b'.' | b'!' | b':' | b';' | b'<' | b'%' | b'$' | b'@' | b'#' | b'"' | b'`' | b'/' | b'\n')
        }) {
            Some(length) if rest[length] == b'.' => end + length,
            _ => end,
        }
    }

    /// `#Type.property`, where the property's name has no backticks either.
    pub(super) fn field(&mut self) -> Parsed<Member> {
        let mark = self.mark();
        let plain = self.member();
        let is_followed = || AFTER_FIELD.iter().any(|follower| self.rest().starts_with(follower.as_bytes()));
        if plain.is_ok() && (self.on_new_line || is_followed() || self.at_end() || self.peek() == b'}') {
            return plain;
        }
        let line = self.rest_of_line(mark.position);
        let length = AFTER_FIELD.iter().filter_map(|follower| line.find(follower)).min().unwrap_or(line.len());
        let text = line[..length].trim_end();
        let is_name =
            !text.ends_with(['.', ',']) && !text.contains('`') && !text.contains(" %") && !text.contains(" $");
        match text.strip_prefix('#') {
            Some(path) if is_name && path.len() > 1 && mark.position + text.len() > self.previous_end => {
                self.move_to(mark.position + text.len());
                Ok(Member::new(path))
            }
            _ => plain,
        }
    }

    /// A variable's name in quotes. Quotes within it are not escaped.
    pub(super) fn variable_name(&mut self) -> Parsed<Symbol> {
        let start = self.position;
        let plain = self.string();
        if self.byte_at(start) != b'"' || plain.is_ok() && (self.on_new_line || matches!(self.peek(), b',' | b')' | 0))
        {
            return plain.map(Symbol::new);
        }
        let line = self.rest_of_line(start + 1);
        let is_last = |&at: &usize| {
            let after = line[at + 1..].trim();
            after.is_empty() || after.starts_with([',', ')']) || after.starts_with("//")
        };
        let Some(length) = memchr::memchr_iter(b'"', line.as_bytes()).find(is_last) else {
            return plain.map(Symbol::new);
        };
        self.move_to(start + length + 2);
        Ok(Symbol::new(&line[..length]))
    }

    /// The words from `start` on, with single spaces between them, up to a `where`.
    pub(super) fn words(&self, start: usize) -> &'a str {
        let mut end = self.word_end(start);
        while end > start && self.byte_at(end) == b' ' {
            let next = self.word_end(end + 1);
            if matches!(&self.text[end + 1..next], "" | "where") {
                break;
            }
            end = next;
        }
        &self.text[start..end]
    }

    fn note_raw_parameter(&mut self, name: &str) {
        let name = Symbol::new(name);
        if self.raw_parameters.len() < MAX_RAW_PARAMETERS && !self.raw_parameters.contains(&name) {
            self.raw_parameters.push(name);
        }
    }

    /// The name that a generic signature declares, which may be several words.
    pub(super) fn generic_parameter(&mut self) -> Parsed<Symbol> {
        if self.at("where") {
            return Err(self.expected("a generic parameter"));
        }
        let words = self.words(self.position);
        if !words.contains(' ') && !words.starts_with(|first: char| first.is_ascii_digit()) {
            return self.symbol("a generic parameter");
        }
        self.note_raw_parameter(words);
        Ok(Symbol::new(self.take_until(self.position + words.len())))
    }

    /// The `where` clause of an extension names parameters that another item declares.
    pub(super) fn note_raw_subject(&mut self) {
        let words = self.words(self.position);
        if words.split_once(' ').is_some_and(|(first, _)| !matches!(first, "repeat" | "each" | "any" | "some")) {
            self.note_raw_parameter(words);
        }
    }

    #[inline]
    pub(super) fn eat_raw_parameter(&mut self) -> Option<Symbol> {
        let name = self.raw_parameters.iter().copied().filter(|name| self.at(name)).max_by_key(|name| name.len())?;
        self.move_to(self.position + name.len());
        Some(name)
    }

    /// The type, or the name of one, that stands before `follower` in a table.
    pub(super) fn type_before(&mut self, follower: &str) -> Parsed<Ty> {
        let start = self.position;
        let plain = self.ty();
        if plain.is_ok() && (self.at(follower) || self.on_new_line) {
            return plain;
        }
        let line = self.rest_of_line(start);
        let Some(name) = line.find(follower).map(|length| line[..length].trim_end()) else { return plain };
        if name.is_empty() || name.contains('`') {
            return plain;
        }
        self.move_to(start + name.len());
        Ok(Ty::named(&format!("`{name}`"), &[]))
    }
}
