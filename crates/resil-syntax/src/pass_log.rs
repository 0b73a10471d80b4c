//! The text that `-Xllvm -sil-print-all` and its kin put around SIL: a heading above each snapshot, and messages.

use std::fmt;

use memchr::memmem;

use crate::code::code;
use crate::split::Kind;

/// One of these lines:
///
/// ```text
///   *** SIL function after  #108, stage MidLevel,Function, pass 6: AllocBoxToStack (allocbox-to-stack)
/// *** SIL module before MidLevel,Function ***
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading<'a> {
    /// Without the space around it.
    pub line: &'a str,
    pub unit: Unit,
    pub when: When,
    pub stage: &'a str,
    /// `None` at the start of a stage.
    pub run: Option<Run<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Function,
    Module,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Before,
    After,
}

/// One run of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run<'a> {
    /// What `-sil-opt-pass-count` counts.
    pub number: u64,
    /// As `-sil-disable-pass` takes it.
    pub pass: &'a str,
}

impl<'a> Heading<'a> {
    /// Reads the first line of `text`.
    pub fn parse(text: &'a str) -> Option<Heading<'a>> {
        let line = text.lines().next()?.trim();
        let (unit, rest) = line.strip_prefix("*** SIL ")?.split_once(' ')?;
        let (when, rest) = rest.split_once(' ')?;
        let unit = [Unit::Function, Unit::Module].into_iter().find(|it| it.name() == unit)?;
        let when = [When::Before, When::After].into_iter().find(|it| it.name() == when)?;
        if let Some(stage) = rest.strip_suffix(" ***") {
            return Some(Heading { line, unit, when, stage, run: None });
        }
        let (number, rest) = rest.trim_start().strip_prefix('#')?.split_once(", stage ")?;
        let (stage, rest) = rest.rsplit_once(", pass")?;
        let (pass, _) = rest.rsplit_once('(')?.1.split_once(')')?;
        Some(Heading { line, unit, when, stage, run: Some(Run { number: number.parse().ok()?, pass }) })
    }
}

/// `after cse #108`, or `before MidLevel,Function`.
impl fmt::Display for Heading<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.run {
            Some(Run { number, pass }) => write!(formatter, "{} {pass} #{number}", self.when.name()),
            None => write!(formatter, "{} {}", self.when.name(), self.stage),
        }
    }
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Unit::Function => "function",
            Unit::Module => "module",
        }
    }
}

impl When {
    pub fn name(self) -> &'static str {
        match self {
            When::Before => "before",
            When::After => "after",
        }
    }
}

/// Each heading, with the offset of its line.
pub fn headings(text: &str) -> impl Iterator<Item = (usize, Heading<'_>)> {
    memmem::find_iter(text.as_bytes(), "*** SIL ").filter_map(|at| {
        let before = text[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        if !before.is_empty() && !before.ends_with('\n') {
            return None;
        }
        Some((before.len(), Heading::parse(&text[at..])?))
    })
}

/// An item of a log without the messages that follow it, or `None` if it is no SIL.
///
/// The compiler prints no Swift declarations there, and starts a line with `}` only to end an item.
pub fn without_messages(kind: Kind, item: &str) -> Option<&str> {
    if matches!(kind, Kind::Declaration | Kind::Heading | Kind::Trivia) {
        return None;
    }
    let line_end = |at: usize| memchr::memchr(b'\n', &item.as_bytes()[at..]).map_or(item.len(), |it| at + it + 1);
    if kind == Kind::Scopes {
        return Some(&item[..line_end(item.rfind("sil_scope")?)]);
    }
    let start = code(item).next()?.start;
    let first_line = item[start..line_end(start)].trim_end();
    let end = match memmem::find(&item.as_bytes()[start..], b"\n}") {
        Some(brace) if first_line.contains('{') => line_end(start + brace + 1),
        // The log ends in the middle of it.
        None if first_line.ends_with('{') => item.len(),
        _ => line_end(start),
    };
    Some(&item[..end])
}
