//! How to mend a data race: advice, and edits to the Swift source. This crate is internal to resil, and does no I/O.
//!
//! The analysis of the SIL says what is sent and why that is a race. Each remedy then looks at the Swift source, and
//! offers its edits only where it sees that they compile and keep what the program computes. That view has no type
//! checker behind it, so only the compiler can confirm an edit.

mod fix;
mod notes;
mod race;
mod remedies;
mod sendable;
mod swift;

use resil_ide::Diagnostic;

pub use crate::fix::{Edit, Fix, apply};
use crate::race::Race;
pub use crate::race::is_race;
pub use crate::swift::sources::Sources;

/// A diagnostic with the ways to mend it, best first. A race has at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advised {
    pub diagnostic: Diagnostic,
    pub fixes: Vec<Fix>,
}

impl From<Diagnostic> for Advised {
    fn from(diagnostic: Diagnostic) -> Advised {
        Advised { diagnostic, fixes: Vec::new() }
    }
}

/// `sources` are all the Swift files that an edit may change or break, under the names that the diagnostic uses.
#[tracing::instrument(level = "info", skip_all)]
pub fn advise(diagnostic: Diagnostic, sources: &Sources) -> Advised {
    if !is_race(&diagnostic) {
        return diagnostic.into();
    }
    let race = Race::read(&diagnostic, sources);
    let (fixes, notes) = (remedies::for_race(&race), notes::in_source(&race));
    Advised { diagnostic: Diagnostic { notes, ..diagnostic }, fixes }
}
