//! The one position of a diagnostic or note, for the formats that cannot show both the Swift and the SIL.

use resil_ide::{Location, Severity};

use crate::swift::SwiftFiles;

pub(super) struct Place {
    pub(super) file: String,
    pub(super) line: u32,
    /// As the compiler counts, in bytes, if the place is in Swift.
    pub(super) column: u32,
    pub(super) column_in_characters: u32,
}

impl Place {
    /// In the Swift source, if the SIL says where.
    pub(super) fn of(location: &Location, files: &mut SwiftFiles) -> Place {
        let Some(source) = &location.source else {
            let Location { file, line, column, .. } = location;
            return Place { file: file.clone(), line: *line, column: *column, column_in_characters: *column };
        };
        let line = files.line(location).map(|(swift, line)| &swift.text[line]);
        let before = line.and_then(|line| line.get(..source.column.saturating_sub(1) as usize));
        let column_in_characters = before.map_or(source.column, |before| before.chars().count() as u32 + 1);
        let file = files.get(&location.file, &source.file).path.clone();
        Place { file, line: source.line, column: source.column, column_in_characters }
    }
}

pub(super) fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    }
}
