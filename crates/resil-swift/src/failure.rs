//! Why a program of the toolchain failed, from what it printed.

use std::process::Output;

use resil_ide::{Diagnostic, Location, Severity};

/// Ordered by the position of the first error.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Failure {
    /// The file, line and column of the first error, if it has them.
    pub(crate) position: Option<(String, u32, u32)>,
    pub(crate) reason: String,
    /// All that the program said.
    pub(crate) said: String,
}

impl Failure {
    pub(crate) fn of(output: &Output) -> Failure {
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        Failure::in_text(said, format!("it printed no SIL, and ended with {}", output.status))
    }

    pub(crate) fn in_text(said: String, otherwise: String) -> Failure {
        let (position, reason) = said.lines().find_map(error_in).unwrap_or((None, otherwise));
        Failure { position, reason, said }
    }

    pub(crate) fn not_utf8() -> Failure {
        Failure::in_text(String::new(), "its output is not UTF-8".to_owned())
    }

    /// `subject` is what was not checked. An error without a position is put at the top of `file`.
    pub(crate) fn diagnostic(&self, subject: &str, file: &str) -> Diagnostic {
        let (file, line, column) = self.position.clone().unwrap_or((file.to_owned(), 1, 1));
        let message = format!("the Swift compiler failed, so {subject}: {}", self.reason);
        diagnostic(Severity::Error, "swiftc-failed", message, at(file, line, column))
    }
}

pub(crate) fn at(file: String, line: u32, column: u32) -> Location {
    Location { file, range: 0..0, line, column, line_text: String::new(), source: None }
}

pub(crate) fn diagnostic(severity: Severity, code: &'static str, message: String, location: Location) -> Diagnostic {
    Diagnostic { severity, code, message, function: None, location, notes: Vec::new(), is_about_swift: false }
}

type Position = Option<(String, u32, u32)>;

/// Reads `error: message` and `place: error: message`, but not a quoted line of source that has those words.
fn error_in(line: &str) -> Option<(Position, String)> {
    if is_quote(line) || line.starts_with("warning: ") {
        return None;
    }
    if let Some(message) = line.strip_prefix("error: ") {
        return Some((None, message.to_owned()));
    }
    let (place, message) = line.split_once(": error: ")?;
    Some((position(place), message.to_owned()))
}

/// Whether it is a line of a snippet of source.
pub(crate) fn is_quote(line: &str) -> bool {
    line.trim_start_matches(|it: char| it == ' ' || it.is_ascii_digit()).starts_with('|')
}

pub(crate) fn position(place: &str) -> Position {
    let (place, column) = place.rsplit_once(':')?;
    let (file, line) = place.rsplit_once(':')?;
    Some((file.to_owned(), line.parse().ok()?, column.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn the_first_error_counts_with_or_without_a_position() {
        let outputs = [
            "a.swift:1:2: warning: unused\n 1 | let s = \"x: error: y\"\n/b c.swift:3:4: error: bad: very\nerror: later",
            "<unknown>:0: error: no such module 'Lib'",
            "error: filename \"Util.swift\" used twice",
            "Segmentation fault",
        ];
        let shown = outputs.map(|said| {
            let failure = Failure::in_text(said.to_owned(), "it crashed".to_owned());
            format!("{:?} {}\n", failure.position, failure.reason)
        });
        expect![[r#"
            Some(("/b c.swift", 3, 4)) bad: very
            None no such module 'Lib'
            None filename "Util.swift" used twice
            None it crashed
        "#]]
        .assert_eq(&shown.concat());
    }
}
