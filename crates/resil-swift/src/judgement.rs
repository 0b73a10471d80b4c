//! What the compiler's own checks say of a module.

use std::path::PathBuf;
use std::process::Output;

use crate::failure::{self, Failure};

/// Parts of the messages of the compiler's region analysis.
const RACE_WORDS: [&str; 8] = [
    "causing data races",
    "causing races",
    "risks concurrent access",
    "cannot be sent",
    "'inout sending'",
    "region based isolation",
    "region-based isolation",
    "be returned from",
];

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// Its errors, and its warnings of races.
    pub complaints: Vec<Complaint>,
    /// Why a module got no verdict, as when the compiler crashes.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complaint {
    pub file: PathBuf,
    pub line: u32,
    /// In bytes.
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub files: Vec<PathBuf>,
    pub reason: String,
}

impl Complaint {
    pub fn is_race(&self) -> bool {
        RACE_WORDS.iter().any(|words| self.message.contains(words))
    }

    fn in_line(line: &str) -> Option<Complaint> {
        let error = line.split_once(": error: ");
        let (place, message) = error.or_else(|| line.split_once(": warning: "))?;
        let (file, line, column) = failure::position(place).filter(|_| !failure::is_quote(line))?;
        let complaint = Complaint { file: file.into(), line, column, message: message.to_owned() };
        (error.is_some() || complaint.is_race() || message.contains("error in the Swift 6")).then_some(complaint)
    }
}

impl Judgement {
    /// From a run of `-emit-sil` on `files`.
    pub(crate) fn of(output: &Output, files: &[PathBuf]) -> Judgement {
        let said = String::from_utf8_lossy(&output.stderr);
        let mut complaints: Vec<Complaint> = said.lines().filter_map(Complaint::in_line).collect();
        complaints.sort();
        complaints.dedup();
        let reason = if said.contains("Stack dump:") {
            Some("it crashed".to_owned())
        } else {
            (!output.status.success() && complaints.is_empty()).then(|| Failure::of(output).reason)
        };
        Judgement { complaints, gaps: reason.map(|reason| Gap { files: files.to_vec(), reason }).into_iter().collect() }
    }

    pub fn add(&mut self, other: Judgement) {
        self.complaints.extend(other.complaints);
        self.gaps.extend(other.gaps);
    }

    /// Whether an edit has taken complaints away and added none. A type error hides every race, so to count is not enough.
    pub fn improves_on(&self, before: &Judgement) -> bool {
        let mut known: Vec<&Complaint> = before.complaints.iter().collect();
        for complaint in &self.complaints {
            match known.iter().position(|it| it.file == complaint.file && it.message == complaint.message) {
                Some(index) => _ = known.swap_remove(index),
                None => return false,
            }
        }
        let is_known = |gap: &Gap| before.gaps.iter().any(|it| it.files == gap.files);
        !known.is_empty() && self.gaps.iter().all(is_known)
    }
}
