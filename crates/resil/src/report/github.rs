//! Diagnostics as workflow commands, which GitHub Actions shows beside the code.

use std::path::Path;

use resil_advice::Advised;

use super::place::{Place, level};
use crate::paths;
use crate::swift::SwiftFiles;

pub(super) fn render(diagnostics: &[Advised]) -> String {
    // GitHub looks for files from the top of the repository, wherever the step runs.
    let top = std::env::var_os("GITHUB_WORKSPACE").and_then(|top| Path::new(&top).canonicalize().ok());
    let from_top = |file: &str| match &top {
        Some(top) => paths::relative_to(top, &paths::entry(Path::new(file)).display().to_string()),
        None => file.to_owned(),
    };
    let mut files = SwiftFiles::default();
    let mut text = String::new();
    for Advised { diagnostic, fixes } in diagnostics {
        let mut message = diagnostic.message.clone();
        for note in &diagnostic.notes {
            let Place { file, line, .. } = Place::of(&note.location, &mut files);
            message += &format!("\n{}:{line}: {}", from_top(&file), note.message);
        }
        for fix in fixes {
            message += &format!("\nhelp: {}", fix.message);
        }
        let Place { file, line, column_in_characters, .. } = Place::of(&diagnostic.location, &mut files);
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
