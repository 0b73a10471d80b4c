//! A text under reduction, and the choice of where to cut it.

use std::collections::BTreeSet;
use std::ops::Range;

use resil_db::{Checks, Database, FileId, Item, Label, Severity, Workspace};

pub(super) struct Candidate {
    pub(super) text: String,
    workspace: Workspace,
    file: FileId,
}

/// One item of a candidate.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) db: &'a Database,
    pub(super) item: Item,
    pub(super) label: Label,
    pub(super) text: &'a str,
}

impl Candidate {
    pub(super) fn new(text: String) -> Candidate {
        let mut workspace = Workspace::batch(Box::new(|_| None));
        let file = workspace.add_file(text.clone());
        Candidate { text, workspace, file }
    }

    /// The codes of its syntax errors, and of what the verifier finds.
    pub(super) fn errors(&mut self) -> BTreeSet<&'static str> {
        let found = self.workspace.diagnostics(self.file, &Checks::verifier());
        found.iter().filter(|it| it.severity == Severity::Error).map(|it| it.code).collect()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let (db, document) = (self.workspace.db(), self.workspace.document(self.file));
        let part = move |&id| Part { db, item: document.input(id), label: document.label(id), text: document.text(id) };
        document.items().iter().map(part)
    }

    /// Its text, with each part replaced for which `change` has a replacement.
    pub(super) fn rewritten(&self, mut change: impl FnMut(Part<'_>) -> Option<String>) -> String {
        let mut out = String::new();
        for part in self.parts() {
            out += change(part).as_deref().unwrap_or(part.text);
        }
        out.trim_start_matches(['\r', '\n']).to_owned()
    }
}

/// Numbers the places where a cut could be made, and picks a run of them.
pub(super) struct Chooser {
    chosen: Range<usize>,
    next: usize,
}

impl Chooser {
    pub(super) fn new(chosen: Range<usize>) -> Chooser {
        Chooser { chosen, next: 0 }
    }

    /// Goes on to the next place, and says whether to cut there.
    pub(super) fn pick_next(&mut self) -> bool {
        let is_chosen = self.chosen.contains(&self.next);
        self.next += 1;
        is_chosen
    }

    /// Takes each as a place, and gives those at which to cut.
    pub(super) fn pick<T>(&mut self, places: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut picked = Vec::new();
        for place in places {
            if self.pick_next() {
                picked.push(place);
            }
        }
        picked
    }

    /// How many places it has been asked about.
    pub(super) fn count(&self) -> usize {
        self.next
    }
}
