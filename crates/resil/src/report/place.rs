//! The one position of a diagnostic or note, for the formats that cannot show both the Swift and the SIL.

use resil_ide::{Location, Severity};
use rustc_hash::FxHashMap;

use crate::swift;

pub(super) struct Place {
    pub(super) file: String,
    pub(super) line: u32,
    /// As the compiler counts, in bytes, if the place is in Swift.
    pub(super) column: u32,
    pub(super) column_in_characters: u32,
}

/// Reads each Swift file once.
#[derive(Default)]
pub(super) struct Places(FxHashMap<(String, String), (String, Vec<String>)>);

impl Places {
    /// In the Swift source, if the SIL says where.
    pub(super) fn of(&mut self, location: &Location) -> Place {
        let Some(source) = &location.source else {
            let Location { file, line, column, .. } = location;
            return Place { file: file.clone(), line: *line, column: *column, column_in_characters: *column };
        };
        let (file, lines) = self.0.entry((location.file.clone(), source.file.clone())).or_insert_with(|| {
            let path = swift::find_source(&location.file, &source.file).unwrap_or_else(|| source.file.clone().into());
            let text = swift::read_source(&location.file, &source.file).unwrap_or_default();
            (path.strip_prefix(".").unwrap_or(&path).display().to_string(), text.lines().map(str::to_owned).collect())
        });
        let line = lines.get(source.line.saturating_sub(1) as usize);
        let before = line.and_then(|line| line.get(..source.column.saturating_sub(1) as usize));
        let column_in_characters = before.map_or(source.column, |before| before.chars().count() as u32 + 1);
        Place { file: file.clone(), line: source.line, column: source.column, column_in_characters }
    }
}

pub(super) fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}
