//! The snapshots of a log, one a line.

use resil_inspect::log::{Snapshot, State, Unit};
use serde_json::{Value, json};

use crate::output::printable;
use crate::report::{Format, counted};

pub(super) fn render(snapshots: &[Snapshot<'_>], format: Format) -> String {
    let mut out = String::new();
    let mut stage = None;
    if let Format::Human = format {
        out += &format!("{:>8} {:>9}  {:<52} {}\n", "snapshot", "line", "pass", "of");
    }
    for (number, snapshot) in (1..).zip(snapshots) {
        let function = match snapshot.heading.unit {
            Unit::Function => snapshot.functions.first().map(|it| it.state),
            Unit::Module => None,
        };
        if let Format::Json = format {
            out += &format!("{}\n", object(number, snapshot, function, snapshot.is_changed()));
            continue;
        }
        if stage != Some(snapshot.heading.stage) {
            stage = Some(snapshot.heading.stage);
            out += &format!("{}:\n", printable(snapshot.heading.stage));
        }
        let mut subject = match function {
            Some(state) => state.name().unwrap_or_else(|| format!("@{}", state.symbol)),
            None => module(snapshot),
        };
        if snapshot.is_after_pass() && !snapshot.is_changed() {
            subject += " (unchanged)";
        }
        out += &printable(&format!("{number:>8} {:>9}  {:<52} {subject}", snapshot.line, snapshot.heading.to_string()));
        out.push('\n');
    }
    out
}

/// `the module: 2 functions changed, 1 removed`
fn module(snapshot: &Snapshot<'_>) -> String {
    if !snapshot.is_changed() {
        return "the module".to_owned();
    }
    let differing = || snapshot.functions.iter().filter(|function| function.differs);
    let new = differing().filter(|function| function.previous.is_none()).count();
    let counts = [(differing().count() - new, "changed"), (new, "first seen"), (snapshot.removed.len(), "removed")];
    let parts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|&(count, verb)| format!("{} {verb}", counted(count, "function")));
    format!("the module: {}", parts.collect::<Vec<_>>().join(", "))
}

/// The fields that every object of JSON has.
pub(super) fn object(number: usize, snapshot: &Snapshot<'_>, function: Option<State<'_>>, is_changed: bool) -> Value {
    let heading = snapshot.heading;
    json!({
        "snapshot": number,
        "line": snapshot.line,
        "scope": heading.unit.name(),
        "when": heading.when.name(),
        "stage": heading.stage,
        "pass": heading.run.map(|run| run.pass),
        "pass_number": heading.run.map(|run| run.number),
        "function": function.map(|state| state.symbol),
        "name": function.and_then(|state| state.name()),
        "changed": is_changed,
    })
}
