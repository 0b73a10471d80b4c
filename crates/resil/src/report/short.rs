//! Diagnostics as compilers print them, a line each, which Xcode and Vim read.

use resil_ide::Diagnostic;

use super::place::{Place, Places, level};

pub(super) fn render(diagnostics: &[Diagnostic]) -> String {
    let mut places = Places::default();
    let mut text = String::new();
    for diagnostic in diagnostics {
        let message = format!("{} [{}]", diagnostic.message, diagnostic.code);
        text += &line(&places.of(&diagnostic.location), level(diagnostic.severity), &message);
        for note in &diagnostic.notes {
            text += &line(&places.of(&note.location), "note", &note.message);
        }
    }
    text
}

fn line(Place { file, line, column, .. }: &Place, level: &str, message: &str) -> String {
    format!("{file}:{line}:{column}: {level}: {message}").replace(char::is_control, " ") + "\n"
}
