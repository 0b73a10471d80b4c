//! The JSON form of a diagnostic.

use resil_advice::Advised;
use serde::Serialize;

use super::place::level;

#[derive(Serialize)]
pub(crate) struct Diagnostic<'a> {
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    function: Option<&'a str>,
    #[serde(flatten)]
    location: Location<'a>,
    notes: Vec<Note<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixes: Vec<Fix<'a>>,
}

#[derive(Serialize)]
struct Fix<'a> {
    message: &'a str,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    #[serde(flatten)]
    start: Position<'a>,
    end_line: u32,
    end_column: u32,
    text: &'a str,
}

#[derive(Serialize)]
struct Note<'a> {
    message: &'a str,
    #[serde(flatten)]
    location: Location<'a>,
}

#[derive(Serialize)]
struct Location<'a> {
    #[serde(flatten)]
    sil: Position<'a>,
    source: Option<Position<'a>>,
}

#[derive(Serialize)]
struct Position<'a> {
    file: &'a str,
    line: u32,
    column: u32,
}

impl<'a> From<&'a Advised> for Diagnostic<'a> {
    fn from(Advised { diagnostic, fixes }: &'a Advised) -> Self {
        let notes = diagnostic.notes.iter();
        Diagnostic {
            severity: level(diagnostic.severity),
            code: diagnostic.code,
            message: &diagnostic.message,
            function: diagnostic.function.as_deref(),
            location: (&diagnostic.location).into(),
            notes: notes.map(|note| Note { message: &note.message, location: (&note.location).into() }).collect(),
            fixes: fixes
                .iter()
                .map(|fix| Fix { message: &fix.message, edits: fix.edits.iter().map(Edit::from).collect() })
                .collect(),
        }
    }
}

impl<'a> From<&'a resil_advice::Edit> for Edit<'a> {
    fn from(edit: &'a resil_advice::Edit) -> Self {
        let start = Position { file: &edit.file, line: edit.line, column: edit.column };
        Edit { start, end_line: edit.end_line, end_column: edit.end_column, text: &edit.text }
    }
}

impl<'a> From<&'a resil_ide::Location> for Location<'a> {
    fn from(location: &'a resil_ide::Location) -> Self {
        let source = location.source.as_ref();
        Location {
            sil: Position { file: &location.file, line: location.line, column: location.column },
            source: source.map(|source| Position { file: &source.file, line: source.line, column: source.column }),
        }
    }
}
