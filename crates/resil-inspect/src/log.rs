//! A log of the compiler's passes, as snapshots of functions. Reading one parses no SIL.

mod blame;
mod compare;
mod standalone;

use rayon::prelude::*;
use resil_syntax::code::commented_name;
use resil_syntax::pass_log::without_messages;
pub use resil_syntax::pass_log::{Heading, Run, Unit, When, headings};
use resil_syntax::split::{Kind, split};
use resil_types::demangle::short_name;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::blame::{Blame, Instruction};

/// What stands under one heading.
pub struct Snapshot<'a> {
    pub heading: Heading<'a>,
    /// That of the heading, from 1.
    pub line: usize,
    /// Without the heading, and without any messages after it.
    pub sil: &'a str,
    pub functions: Vec<Function<'a>>,
    /// Those that the log has had until now, if this is a whole module that lacks them.
    pub removed: Vec<State<'a>>,
    /// `-sil-print-function` leaves only the chosen functions of a module.
    is_whole_module: bool,
}

/// A function in one snapshot.
pub struct Function<'a> {
    pub state: State<'a>,
    /// As the log last had it.
    pub previous: Option<State<'a>>,
    /// Whether it is new, or differs from that in more than comments and positions.
    pub differs: bool,
}

#[derive(Clone, Copy)]
pub struct State<'a> {
    pub symbol: &'a str,
    /// With the comments above it.
    pub text: &'a str,
    /// The `sil_scope` lines above those.
    pub scopes: &'a str,
    /// The line of the log on which `text` starts.
    line: usize,
}

/// The snapshots in a text, in order.
pub fn read(text: &str) -> Vec<Snapshot<'_>> {
    let headings: Vec<(usize, Heading<'_>)> = headings(text).collect();
    let read_one = |index: usize| {
        let (start, heading) = headings[index];
        let end = headings.get(index + 1).map_or(text.len(), |&(next, _)| next);
        Snapshot::read(heading, &text[start..end])
    };
    let parts: Vec<(Snapshot<'_>, usize)> = (0..headings.len()).into_par_iter().map(read_one).collect();

    // Only this step depends on earlier snapshots, and so runs on one thread.
    let mut line = 1 + headings.first().map_or(0, |&(start, _)| count_lines(&text[..start]));
    let mut latest = FxHashMap::default();
    let mut snapshots = Vec::with_capacity(parts.len());
    for (mut snapshot, line_count) in parts {
        snapshot.follow(line, &mut latest);
        snapshots.push(snapshot);
        line += line_count;
    }
    snapshots.par_iter_mut().flat_map_iter(|snapshot| &mut snapshot.functions).for_each(|function| {
        function.differs = function.previous.is_none_or(|old| !compare::is_same(old.text, function.state.text));
    });
    snapshots
}

impl<'a> Snapshot<'a> {
    /// `section` runs from the heading to the next. Gives its number of lines too, and counts lines from 0.
    fn read(heading: Heading<'a>, section: &'a str) -> (Snapshot<'a>, usize) {
        let below = section.split_once('\n').map_or("", |(_, below)| below);
        let (mut functions, mut is_whole_module) = (Vec::new(), false);
        let (mut end, mut line) = (0, 1);
        let mut scopes_above = "";
        for piece in split(below) {
            let item = &below[piece.range.clone()];
            let Some(text) = without_messages(piece.kind, item) else { break };
            match piece.kind {
                // That is the compiler's output, which has followed its log.
                Kind::Stage if end > 0 => break,
                Kind::Stage => is_whole_module = true,
                Kind::Function => {
                    let state = State { symbol: piece.name, text, scopes: scopes_above, line };
                    functions.push(Function { state, previous: None, differs: true });
                }
                _ => {}
            }
            scopes_above = if piece.kind == Kind::Scopes { text } else { "" };
            end = piece.range.start + text.len();
            line += count_lines(text);
            // Any SIL after a message, or after the heading's one function, is quoted by a message.
            let has_message = text.len() < item.len();
            let is_complete = heading.unit == Unit::Function && !functions.is_empty();
            if has_message || is_complete {
                break;
            }
        }
        let snapshot =
            Snapshot { heading, line: 0, sil: &below[..end], functions, removed: Vec::new(), is_whole_module };
        (snapshot, line + count_lines(&below[end..]))
    }

    /// Places it at a line of the log, after the `latest` state of each function.
    fn follow(&mut self, line: usize, latest: &mut FxHashMap<&'a str, State<'a>>) {
        self.line = line;
        for function in &mut self.functions {
            function.state.line += line;
            function.previous = latest.insert(function.state.symbol, function.state);
        }
        if self.is_whole_module && latest.len() > self.functions.len() {
            let present: FxHashSet<&str> = self.functions.iter().map(|function| function.state.symbol).collect();
            self.removed = latest.extract_if(|symbol, _| !present.contains(symbol)).map(|(_, state)| state).collect();
            self.removed.sort_by_key(|state| state.line);
        }
    }

    /// Whether a difference from earlier snapshots is the work of its own pass, as far as the log tells.
    pub fn is_after_pass(&self) -> bool {
        self.heading.when == When::After
    }

    /// Whether its pass has changed, added or removed a function.
    pub fn is_changed(&self) -> bool {
        self.is_after_pass() && (!self.removed.is_empty() || self.functions.iter().any(|function| function.differs))
    }
}

impl State<'_> {
    /// Its Swift name.
    pub fn name(&self) -> Option<String> {
        commented_name(self.text).map(str::to_owned).or_else(|| short_name(self.symbol))
    }
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
