//! The JSON form of a diagnostic.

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

impl<'a> From<&'a resil_ide::Diagnostic> for Diagnostic<'a> {
    fn from(diagnostic: &'a resil_ide::Diagnostic) -> Self {
        let notes = diagnostic.notes.iter();
        Diagnostic {
            severity: level(diagnostic.severity),
            code: diagnostic.code,
            message: &diagnostic.message,
            function: diagnostic.function.as_deref(),
            location: (&diagnostic.location).into(),
            notes: notes.map(|note| Note { message: &note.message, location: (&note.location).into() }).collect(),
        }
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
