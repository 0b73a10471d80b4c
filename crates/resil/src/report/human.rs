//! Diagnostics as annotated snippets of the SIL and of the Swift that it came from.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use resil_ide::{Diagnostic, Location, Severity};
use rustc_hash::FxHashMap;

use crate::swift;

/// A renderer that uses colour if `stream` wants it.
pub(crate) fn renderer(stream: &impl RawStream) -> Renderer {
    match AutoStream::choice(stream) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    }
}

pub(crate) fn render(diagnostics: &[Diagnostic], renderer: Renderer) -> String {
    let mut sources = SwiftSources::default();
    let mut text = String::new();
    for diagnostic in diagnostics {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = level.primary_title(&diagnostic.message).id(diagnostic.code);
        let is_plain_in_swift = diagnostic.is_about_swift && sources.line(&diagnostic.location).is_some();
        let sil = if is_plain_in_swift { Sil::Hidden } else { Sil::Shown };
        let mut groups = vec![group(title, &diagnostic.location, sil, &mut sources)];
        for note in &diagnostic.notes {
            groups.push(group(Level::NOTE.primary_title(&note.message), &note.location, sil, &mut sources));
        }
        text += &renderer.render(&groups);
        text += "\n\n";
    }
    text
}

pub(super) fn render_failure(error: &anyhow::Error, renderer: Renderer) -> String {
    renderer.render(&[Group::with_title(Level::ERROR.primary_title(format!("{error:#}")))]) + "\n"
}

#[derive(Clone, Copy)]
enum Sil {
    Shown,
    Hidden,
}

fn group<'a>(title: Title<'a>, location: &'a Location, sil: Sil, sources: &mut SwiftSources) -> Group<'a> {
    let mut group = Group::with_title(title);
    if let Some(source) = &location.source {
        group = match sources.line(location) {
            Some(text) => {
                // Swift counts columns in bytes.
                let start = text.floor_char_boundary(source.column.saturating_sub(1) as usize);
                let word =
                    text[start..].split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
                group.element(snippet(&source.file, source.line, text, start, word.len().max(1)))
            }
            None => group.element(origin(&source.file, source.line, source.column)),
        };
    }
    if let Sil::Hidden = sil {
        return group;
    }
    let Location { file, line, column, line_text, range, .. } = location;
    if line_text.is_empty() {
        return group.element(origin(file, *line, *column));
    }
    let start = line_text.chars().take(column.saturating_sub(1) as usize).map(char::len_utf8).sum();
    group.element(snippet(file, *line, line_text, start, range.len()))
}

fn origin(file: &str, line: u32, column: u32) -> Origin<'_> {
    Origin::path(file).line(line as usize).char_column(column as usize)
}

/// One line with up to `length` bytes marked.
fn snippet<'a>(file: &'a str, line: u32, text: &str, start: usize, length: usize) -> Snippet<'a, Annotation<'a>> {
    let span = text.floor_char_boundary(start)..text.ceil_char_boundary(start + length);
    Snippet::source(text.to_owned()).path(file).line_start(line as usize).annotation(AnnotationKind::Primary.span(span))
}

/// The lines of the Swift files that `loc`s name, each file read once.
#[derive(Default)]
struct SwiftSources(FxHashMap<(String, String), Vec<String>>);

impl SwiftSources {
    fn line(&mut self, location: &Location) -> Option<&str> {
        let source = location.source.as_ref()?;
        let lines = self.0.entry((location.file.clone(), source.file.clone())).or_insert_with(|| {
            swift::read_source(&location.file, &source.file).unwrap_or_default().lines().map(str::to_owned).collect()
        });
        lines.get(source.line.checked_sub(1)? as usize).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use resil_ide::{Note, SourceLocation};

    use super::*;
    use crate::report::json;

    fn located(source_file: &str) -> Location {
        let source = Some(SourceLocation { file: source_file.into(), line: 2, column: 8 });
        let line_text = "  é(%10)".into();
        Location { file: "app.sil".into(), range: 55..58, line: 7, column: 5, line_text, source }
    }

    fn diagnostic(location: Location) -> Diagnostic {
        let notes = vec![Note { message: "used here".into(), location: located("Gone.swift") }];
        let function = Some("f".into());
        Diagnostic {
            severity: Severity::Warning,
            code: "some-code",
            message: "sent".into(),
            function,
            location,
            notes,
            is_about_swift: false,
        }
    }

    #[test]
    fn shows_the_swift_line_when_its_file_can_be_read() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("App.swift"), "let é = 1\nsend(é, 2)\n").unwrap();
        let file = folder.path().join("app.sil").display().to_string();
        let text = render(&[diagnostic(Location { file: file.clone(), ..located("App.swift") })], Renderer::plain());
        expect![[r#"
            warning[some-code]: sent
             --> App.swift:2:7
              |
            2 | send(é, 2)
              |       ^
              |
             ::: app.sil:7:5
              |
            7 |   é(%10)
              |     ^^^
              |
            note: used here
             --> Gone.swift:2:8
              |
             ::: app.sil:7:5
              |
            7 |   é(%10)
              |     ^^^

        "#]]
        .assert_eq(&text.replace(&file, "app.sil"));
    }

    #[test]
    fn json_holds_both_positions() {
        let json = serde_json::to_string(&json::Diagnostic::from(&diagnostic(located("App.swift")))).unwrap();
        expect![[r#"{"severity":"warning","code":"some-code","message":"sent","function":"f","file":"app.sil","line":7,"column":5,"source":{"file":"App.swift","line":2,"column":8},"notes":[{"message":"used here","file":"app.sil","line":7,"column":5,"source":{"file":"Gone.swift","line":2,"column":8}}]}"#]].assert_eq(&json);
    }
}
