//! What the passes in a log did to one function, or to some instructions.

use resil_inspect::log::{Blame, Function, Instruction, Snapshot, State};
use serde_json::{Value, json};

use super::listing;
use crate::functions::{self, Named};
use crate::output::printable;
use crate::report::Format;

pub(super) struct Query<'a> {
    /// Without one, it is about all.
    pub(super) function: Option<State<'a>>,
    pub(super) blame: &'a [String],
    pub(super) is_brief: bool,
}

/// What one snapshot shows of one function.
enum Event<'a> {
    FirstSeen,
    Unchanged,
    /// With the hunks of a diff.
    Changed(String),
    Removed,
    Blamed {
        blame: Blame<'a>,
        is_first: bool,
    },
}

impl Query<'_> {
    pub(super) fn render(&self, snapshots: &[Snapshot<'_>], format: Format) -> String {
        let mut out = String::new();
        let mut last_symbol = None;
        for (number, snapshot) in (1..).zip(snapshots) {
            for (state, event) in self.events(snapshot) {
                match format {
                    Format::Json => out += &format!("{}\n", self.object(number, snapshot, state, event)),
                    Format::Human if matches!(event, Event::Unchanged) => {}
                    Format::Human => {
                        if last_symbol != Some(state.symbol) {
                            last_symbol = Some(state.symbol);
                            let name = state.name();
                            out += &functions::title(Named { symbol: state.symbol, demangled: name.as_deref() });
                            out.push('\n');
                        }
                        out.extend(self.lines(number, snapshot, event).iter().map(|line| printable(line) + "\n"));
                    }
                }
            }
        }
        if out.is_empty() && matches!(format, Format::Human) {
            out += &printable(&format!("no instruction has `{}` in it", self.blame.join("` or `")));
            out.push('\n');
        }
        out
    }

    fn events<'a>(&self, snapshot: &Snapshot<'a>) -> Vec<(State<'a>, Event<'a>)> {
        let mut events = Vec::new();
        for function in &snapshot.functions {
            if self.function.is_none_or(|wanted| wanted.symbol == function.state.symbol)
                && let Some(event) = self.event(function)
            {
                events.push((function.state, event));
            }
        }
        if let Some(wanted) = self.function
            && let Some(&state) = snapshot.removed.iter().find(|state| state.symbol == wanted.symbol)
        {
            events.push((state, Event::Removed));
        }
        events
    }

    fn event<'a>(&self, function: &Function<'a>) -> Option<Event<'a>> {
        let is_first = function.previous.is_none();
        if !self.blame.is_empty() {
            return Some(Event::Blamed { blame: function.blame(self.blame)?, is_first });
        }
        if is_first {
            return Some(Event::FirstSeen);
        }
        let hunks = function.diff();
        Some(if hunks.is_empty() { Event::Unchanged } else { Event::Changed(hunks) })
    }

    fn lines(&self, number: usize, snapshot: &Snapshot<'_>, event: Event<'_>) -> Vec<String> {
        // What differs before a pass is the work of others.
        let unlogged = if snapshot.is_after_pass() { "" } else { ", by passes that are not in the log" };
        let (summary, details): (String, Vec<String>) = match event {
            Event::FirstSeen => ("first seen".to_owned(), Vec::new()),
            Event::Unchanged => ("unchanged".to_owned(), Vec::new()),
            Event::Removed => (format!("removed{unlogged}"), Vec::new()),
            Event::Changed(hunks) => {
                let [added, removed] = ['+', '-'].map(|sign| hunks.lines().filter(|it| it.starts_with(sign)).count());
                (format!("+{added} -{removed}{unlogged}"), hunks.lines().map(str::to_owned).collect())
            }
            Event::Blamed { blame, is_first } => {
                let line = |sign: char, it: &Instruction<'_>| format!("{sign} {:>7}  {}", it.line, it.text);
                let lines =
                    blame.removed.iter().map(|it| line('-', it)).chain(blame.added.iter().map(|it| line('+', it)));
                let summary = if is_first {
                    format!("first seen, with {}", blame.after)
                } else {
                    format!("from {} to {}{unlogged}", blame.before, blame.after)
                };
                (summary, lines.collect())
            }
        };
        let heading = format!("snapshot {number}, {}: {summary}", snapshot.heading);
        if self.is_brief { vec![heading] } else { [String::new(), heading].into_iter().chain(details).collect() }
    }

    fn object(&self, number: usize, snapshot: &Snapshot<'_>, state: State<'_>, event: Event<'_>) -> Value {
        let is_changed = snapshot.is_after_pass() && !matches!(event, Event::Unchanged);
        let mut object = listing::object(number, snapshot, Some(state), is_changed);
        let listed =
            |all: &[Instruction<'_>]| all.iter().map(|it| json!({"line": it.line, "instruction": it.text})).collect();
        match event {
            Event::Changed(hunks) if !self.is_brief => object["diff"] = hunks.into(),
            Event::Removed => object["gone"] = true.into(),
            Event::Blamed { blame, .. } => {
                object["count"] = blame.after.into();
                (object["added"], object["removed"]) = (listed(&blame.added), listed(&blame.removed));
            }
            _ => {}
        }
        object
    }
}
