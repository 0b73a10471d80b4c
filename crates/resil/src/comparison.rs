//! Where resil and the compiler's own check differ about races. Both are taken line by line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use resil_advice::is_race;
use resil_ide::{Diagnostic, Location, Severity, SourceLocation};
use resil_swift::{Judgement, SIL_NAME};

use crate::paths;

/// `is_wanted` says which of the compiler's files were asked about.
pub(crate) fn disagreements(
    ours: &[Diagnostic],
    theirs: &Judgement,
    is_wanted: impl Fn(&Path) -> bool,
) -> Vec<Diagnostic> {
    let place =
        |race: &Diagnostic| race.location.source.as_ref().map(|it| (paths::entry(Path::new(&it.file)), it.line));
    let races: Vec<&Diagnostic> = ours.iter().filter(|it| is_race(it) && it.location.file == SIL_NAME).collect();
    let our_lines: BTreeSet<(PathBuf, u32)> = races.iter().filter_map(|race| place(race)).collect();
    let their_races = theirs.complaints.iter().filter(|it| it.is_race() && is_wanted(&it.file));
    let their_lines: BTreeSet<(PathBuf, u32)> =
        their_races.clone().map(|it| (paths::entry(&it.file), it.line)).collect();
    let unjudged: BTreeSet<PathBuf> =
        theirs.gaps.iter().flat_map(|gap| &gap.files).map(|it| paths::entry(it)).collect();

    let mut found = Vec::new();
    for gap in &theirs.gaps {
        let message = format!("the compiler gave no verdict on this file's module: {}", gap.reason);
        found.extend(gap.files.first().map(|file| warning(message, in_swift(file, 1, 1))));
    }
    for race in races {
        if place(race).is_some_and(|place| !their_lines.contains(&place) && !unjudged.contains(&place.0)) {
            found.push(warning(
                "resil reports a race on this line, and the compiler does not".to_owned(),
                race.location.clone(),
            ));
        }
    }
    for race in their_races.filter(|it| !our_lines.contains(&(paths::entry(&it.file), it.line))) {
        let message = format!("the compiler reports a race on this line, and resil does not: {}", race.message);
        found.push(warning(message, in_swift(&race.file, race.line, race.column)));
    }
    found
}

fn in_swift(file: &Path, line: u32, column: u32) -> Location {
    let file = paths::shown(file);
    let source = Some(SourceLocation { file: file.clone(), line, column });
    Location { file, range: 0..0, line, column, line_text: String::new(), source }
}

fn warning(message: String, location: Location) -> Diagnostic {
    let (severity, code) = (Severity::Warning, "compiler-disagrees");
    Diagnostic { severity, code, message, function: None, location, notes: Vec::new(), is_about_swift: true }
}
