//! `-verify`: matches diagnostics against the `expected-error`, `expected-warning` and `expected-note` comments.

use resil_ide::{Diagnostic, Location, Severity};
use rustc_hash::FxHashMap;

const MARKER: &str = "expected-";

struct Expectation<'a> {
    kind: &'a str,
    /// The line that the diagnostic must be on.
    line: u32,
    remaining: u32,
    text: &'a str,
    comment: Location,
}

/// What was expected and did not come, and what came unexpectedly. A note need not be expected.
pub(crate) fn mismatches(file: &str, text: &str, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut failures = Vec::new();
    let mut by_line: FxHashMap<u32, Vec<Expectation>> = FxHashMap::default();
    for (kind, rest, comment) in comments(file, text) {
        match parse(rest, comment.line) {
            Some((line, remaining, text)) => {
                by_line.entry(line).or_default().push(Expectation { kind, line, remaining, text, comment });
            }
            None => {
                failures.push(failure(format!("write this as `expected-{kind} [@+N] [COUNT] {{{{text}}}}`"), comment))
            }
        }
    }

    for diagnostic in diagnostics {
        for note in &diagnostic.notes {
            if let Some(expectation) = best_fit(by_line.get_mut(&note.location.line), &["note"], &[&note.message]) {
                expectation.remaining -= 1;
            }
        }
        let kinds: &[&str] = match diagnostic.severity {
            // Before Swift 6 mode, the compiler only warns of a race.
            Severity::Error if diagnostic.is_about_swift => &["error", "warning"],
            Severity::Error => &["error"],
            Severity::Warning => &["warning"],
        };
        let on_its_line = by_line.get_mut(&diagnostic.location.line);
        if let Some(expectation) = best_fit(on_its_line, kinds, &[&diagnostic.message, diagnostic.code]) {
            expectation.remaining -= 1;
        } else {
            let message = format!("unexpected {}: {}", kinds[0], diagnostic.message);
            failures.push(Diagnostic { severity: Severity::Error, message, is_about_swift: false, ..diagnostic });
        }
    }
    for Expectation { kind, line, comment, .. } in by_line.into_values().flatten().filter(|it| it.remaining > 0) {
        failures.push(failure(format!("the {kind} that is expected on line {line} did not appear"), comment));
    }
    failures.sort_by_key(|failure| failure.location.range.start);
    failures
}

/// The unmet expectation of one of `kinds` with the longest text that is in one of `texts`. So `{{}}`, which fits
/// anything, is kept for what nothing else fits.
fn best_fit<'e, 'a>(
    candidates: Option<&'e mut Vec<Expectation<'a>>>,
    kinds: &[&str],
    texts: &[&str],
) -> Option<&'e mut Expectation<'a>> {
    let fits = |it: &&mut Expectation| {
        it.remaining > 0 && kinds.contains(&it.kind) && texts.iter().any(|text| text.contains(it.text))
    };
    candidates?.iter_mut().filter(fits).max_by_key(|it| it.text.len())
}

/// Each expectation's kind, the rest of its line, and its place.
fn comments<'a>(file: &str, text: &'a str) -> Vec<(&'a str, &'a str, Location)> {
    let (mut found, mut line_start) = (Vec::new(), 0);
    for (line_text, line) in text.split_inclusive('\n').zip(1..) {
        for (offset, _) in line_text.match_indices(MARKER).filter(|&(offset, _)| line_text[..offset].contains("//")) {
            let rest = &line_text[offset + MARKER.len()..];
            let (kind, rest) = rest.split_at(rest.find(|it: char| !it.is_alphabetic()).unwrap_or(rest.len()));
            if matches!(kind, "error" | "warning" | "note") {
                let range = line_start + offset..line_start + offset + MARKER.len() + kind.len();
                let (column, line_text) =
                    (line_text[..offset].chars().count() as u32 + 1, line_text.trim_end().to_owned());
                found.push((
                    kind,
                    rest,
                    Location { file: file.to_owned(), range, line, column, line_text, source: None },
                ));
            }
        }
        line_start += line_text.len();
    }
    found
}

/// The line, count and text of ` @+1 2 {{text}}`.
fn parse(expectation: &str, mut line: u32) -> Option<(u32, u32, &str)> {
    let (options, rest) = expectation.split_once("{{")?;
    let mut count = 1;
    for option in options.split_whitespace() {
        match option.strip_prefix('@') {
            Some(offset) if offset.starts_with(['+', '-']) => line = line.checked_add_signed(offset.parse().ok()?)?,
            _ => count = option.parse().ok()?,
        }
    }
    Some((line, count, rest.split_once("}}")?.0))
}

fn failure(message: String, location: Location) -> Diagnostic {
    let (severity, code) = (Severity::Error, "unmet-expectation");
    Diagnostic { severity, code, message, function: None, location, notes: Vec::new(), is_about_swift: false }
}
