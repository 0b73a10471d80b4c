//! Diagnostics as workflow commands, which GitHub Actions shows beside the code.

use std::path::Path;

use resil_ide::Diagnostic;

use super::place::{Place, Places, level};
use crate::paths;

pub(super) fn render(diagnostics: &[Diagnostic]) -> String {
    // GitHub looks for files from the top of the repository, wherever the step runs.
    let top = std::env::var_os("GITHUB_WORKSPACE").and_then(|top| Path::new(&top).canonicalize().ok());
    let from_top = |file: &str| match &top {
        Some(top) => paths::relative_to(top, &paths::entry(Path::new(file)).display().to_string()),
        None => file.to_owned(),
    };
    let mut places = Places::default();
    let mut text = String::new();
    for diagnostic in diagnostics {
        let mut message = diagnostic.message.clone();
        for note in &diagnostic.notes {
            let Place { file, line, .. } = places.of(&note.location);
            message += &format!("\n{}:{line}: {}", from_top(&file), note.message);
        }
        let Place { file, line, column_in_characters, .. } = places.of(&diagnostic.location);
        text += &format!(
            "::{} file={},line={line},col={column_in_characters},title={}::{}\n",
            level(diagnostic.severity),
            escaped(&from_top(&file)).replace(':', "%3A").replace(',', "%2C"),
            diagnostic.code,
            escaped(&message),
        );
    }
    text
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
