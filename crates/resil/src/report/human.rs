//! Diagnostics as annotated snippets of the SIL and of the Swift that it came from.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet, Title};
use anstream::{AutoStream, ColorChoice, stream::RawStream};
use resil_advice::{Advised, Fix};
use resil_ide::{Location, Severity};

use crate::swift::SwiftFiles;

/// How many bytes of a line the renderer is given on each side of a mark. That fills its width, and it takes time for
/// every character, shown or not.
const CONTEXT: usize = 256;
/// A line keeps its start for a mark within this many bytes of it.
const NEAR_START: usize = 1024;
/// How many bytes are marked at most.
const LONGEST_MARK: usize = 512;

/// Edits within so many lines of each other are shown together.
const NEAR_LINES: u32 = 3;

/// A renderer that uses colour if `stream` wants it.
pub(crate) fn renderer(stream: &impl RawStream) -> Renderer {
    match AutoStream::choice(stream) {
        ColorChoice::Never => Renderer::plain(),
        _ => Renderer::styled(),
    }
}

pub(crate) fn render(diagnostics: &[Advised], renderer: Renderer) -> String {
    let mut sources = SwiftFiles::default();
    let mut text = String::new();
    for Advised { diagnostic, fixes } in diagnostics {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = level.clone().primary_title(&diagnostic.message).id(diagnostic.code);
        let is_plain_in_swift = diagnostic.is_about_swift && sources.line(&diagnostic.location).is_some();
        let sil = if is_plain_in_swift { Sil::Hidden } else { Sil::Shown };
        let mut groups = groups(level, title, &diagnostic.location, sil, &mut sources);
        for note in &diagnostic.notes {
            let title = Level::NOTE.primary_title(&note.message);
            groups.extend(self::groups(Level::NOTE, title, &note.location, sil, &mut sources));
        }
        groups.extend(fixes.iter().map(|fix| help(fix, &diagnostic.location.file, &mut sources)));
        text += &renderer.render(&groups);
        text += "\n\n";
    }
    text
}

/// Shows the lines as the edits leave them.
fn help<'a>(fix: &'a Fix, sil_file: &str, sources: &mut SwiftFiles) -> Group<'a> {
    let mut group = Group::with_title(Level::HELP.primary_title(&fix.message));
    for edits in fix.edits_by_file() {
        let text = &sources.get(sil_file, &edits[0].file).text;
        // The renderer would show all that lies between two edits.
        for near in edits.chunk_by(|one, next| next.line <= one.end_line + NEAR_LINES) {
            let patches = near.iter().filter_map(|edit| Some(Patch::new(edit.range_in(text)?, &edit.text)));
            group = group.element(Snippet::source(text.clone()).path(&near[0].file).patches(patches));
        }
    }
    group
}

pub(super) fn render_failure(error: &anyhow::Error, renderer: Renderer) -> String {
    renderer.render(&[Group::with_title(Level::ERROR.primary_title(format!("{error:#}")))]) + "\n"
}

#[derive(Clone, Copy)]
enum Sil {
    Shown,
    Hidden,
}

/// A position, with a part of its line marked.
struct Mark<'a, 't> {
    file: &'a str,
    line: u32,
    /// From 1, in characters.
    column: u32,
    /// Empty if the line is not at hand.
    text: &'t str,
    range: Range<usize>,
}

fn groups<'a>(
    level: Level<'a>,
    title: Title<'a>,
    location: &'a Location,
    sil: Sil,
    sources: &mut SwiftFiles,
) -> Vec<Group<'a>> {
    let (mut groups, mut group) = (Vec::new(), Group::with_title(title));
    if let Some(mark) = swift_mark(location, sources) {
        group = add_mark(&mut groups, group, &level, mark);
    }
    if let Sil::Shown = sil {
        let Location { file, line, column, line_text, range, .. } = location;
        let start = location.start_in_line_text();
        let mark = Mark { file, line: *line, column: *column, text: line_text, range: start..start + range.len() };
        group = add_mark(&mut groups, group, &level, mark);
    }
    groups.push(group);
    groups
}

/// Marks the word at which a `loc` points.
fn swift_mark<'a, 't>(location: &'a Location, sources: &'t mut SwiftFiles) -> Option<Mark<'a, 't>> {
    let source = location.source.as_ref()?;
    let mark = Mark { file: &source.file, line: source.line, column: source.column, text: "", range: 0..0 };
    let Some((swift, line)) = sources.line(location) else { return Some(mark) };
    let text = &swift.text[line.clone()];
    // Swift counts columns in bytes.
    let start = text.floor_char_boundary(source.column.saturating_sub(1) as usize);
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_MARK)];
    let word = rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
    let column = swift.index.chars(line.start..line.start + start) as u32 + 1;
    Some(Mark { column, text, range: start..start + word.len().max(1), ..mark })
}

/// Returns the group to go on with.
fn add_mark<'a>(groups: &mut Vec<Group<'a>>, group: Group<'a>, level: &Level<'a>, mark: Mark<'a, '_>) -> Group<'a> {
    let Mark { file, line, column, text, range } = mark;
    let origin = Origin::path(file).line(line as usize).char_column(column as usize);
    if text.is_empty() {
        return group.element(origin);
    }
    let (start, end) = (range.start, text.ceil_char_boundary(range.end.min(range.start + LONGEST_MARK)));
    let from = if start <= NEAR_START { 0 } else { text.floor_char_boundary(start - CONTEXT) };
    let shown = text[from..text.ceil_char_boundary(end + CONTEXT)].to_owned();
    let annotation = AnnotationKind::Primary.span(start - from..end - from);
    let snippet = Snippet::source(shown).line_start(line as usize).annotation(annotation);
    if text[from..start].chars().count() + 1 == column as usize {
        return group.element(snippet.path(file));
    }
    // With a path, the snippet would state a column that counts from the start of what is shown.
    groups.push(group.element(origin));
    Group::with_level(level.clone()).element(snippet)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use resil_ide::{Diagnostic, Note, SourceLocation};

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
        let text =
            render(&[diagnostic(Location { file: file.clone(), ..located("App.swift") }).into()], Renderer::plain());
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
    fn a_mark_far_into_a_line_has_its_own_column() {
        let line_text = format!("{}%10{}", "é, ".repeat(400), ", x".repeat(400));
        let location = Location { column: 1201, line_text, source: None, ..located("") };
        let notes = vec![Note { message: "used here".into(), location: location.clone() }];
        let text = render(&[Diagnostic { notes, ..diagnostic(location) }.into()], Renderer::plain().term_width(40));
        expect![[r#"
            warning[some-code]: sent
             --> app.sil:7:1201
              |
              |
            7 | ... é, é, é, é, %10, x, x, x, x, ...
              |                 ^^^
            note: used here
             --> app.sil:7:1201
              |
            7 | ... é, é, é, é, %10, x, x, x, x, ...
              |                 ^^^

        "#]]
        .assert_eq(&text);
    }

    #[test]
    fn json_holds_both_positions() {
        let json = serde_json::to_string(&json::Diagnostic::from(&diagnostic(located("App.swift")).into())).unwrap();
        expect![[r#"{"severity":"warning","code":"some-code","message":"sent","function":"f","file":"app.sil","line":7,"column":5,"source":{"file":"App.swift","line":2,"column":8},"notes":[{"message":"used here","file":"app.sil","line":7,"column":5,"source":{"file":"Gone.swift","line":2,"column":8}}]}"#]].assert_eq(&json);
    }
}
