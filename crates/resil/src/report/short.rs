//! Diagnostics as compilers print them, a line each, which Xcode and Vim read.

use resil_advice::Advised;

use super::place::{Place, level};
use crate::swift::SwiftFiles;

pub(super) fn render(diagnostics: &[Advised]) -> String {
    let mut files = SwiftFiles::default();
    let mut text = String::new();
    for Advised { diagnostic, fixes } in diagnostics {
        let message = format!("{} [{}]", diagnostic.message, diagnostic.code);
        text += &line(&Place::of(&diagnostic.location, &mut files), level(diagnostic.severity), &message);
        for note in &diagnostic.notes {
            text += &line(&Place::of(&note.location, &mut files), "note", &note.message);
        }
        for fix in fixes {
            text += &line(&Place::of(&diagnostic.location, &mut files), "note", &format!("help: {}", fix.message));
        }
    }
    text
}

fn line(Place { file, line, column, .. }: &Place, level: &str, message: &str) -> String {
    format!("{file}:{line}:{column}: {level}: {message}").replace(char::is_control, " ") + "\n"
}
