//! The report on one revision.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use resil_advice::Advised;
use resil_ide::Activity;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::output;
use crate::report::{self, DiagnosticFormat, counted, json};

/// More recomputed functions than this are counted but not named.
const MAX_NAMED: usize = 3;

pub(super) struct Revision {
    pub(super) number: u64,
    pub(super) elapsed: Duration,
    pub(super) activity: Activity,
    /// The files of packages for which the Swift compiler ran.
    pub(super) compiled: Vec<String>,
    pub(super) diagnostics: Vec<Advised>,
}

#[derive(Serialize)]
struct Json<'a> {
    revision: u64,
    millis: f64,
    recomputed: &'a BTreeMap<&'static str, Vec<String>>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    compiled: &'a [String],
    diagnostics: Vec<json::Diagnostic<'a>>,
}

impl Revision {
    pub(super) fn add_activity(&mut self, more: Activity) {
        self.activity.functions += more.functions;
        for (query, names) in more.recomputed {
            let all = self.activity.recomputed.entry(query).or_default();
            all.extend(names);
            all.sort();
        }
    }

    pub(super) fn print(&self, format: DiagnosticFormat) -> Result<()> {
        let report = match format {
            DiagnosticFormat::Json => {
                serde_json::to_string(&Json {
                    revision: self.number,
                    millis: self.millis(),
                    recomputed: &self.activity.recomputed,
                    compiled: &self.compiled,
                    diagnostics: self.diagnostics.iter().map(Into::into).collect(),
                })? + "\n"
            }
            DiagnosticFormat::Sarif => report::render(&self.diagnostics, format)?,
            _ => report::render(&self.diagnostics, format)? + &self.summary() + "\n",
        };
        output::print(&report)
    }

    fn millis(&self) -> f64 {
        self.elapsed.as_micros() as f64 / 1000.0
    }

    fn summary(&self) -> String {
        let Activity { recomputed, functions, .. } = &self.activity;
        let names: FxHashSet<&String> = recomputed.values().flatten().collect();
        let mut work = counted(names.len(), "function");
        if (1..=MAX_NAMED).contains(&names.len()) {
            let mut names: Vec<String> = names.iter().map(|name| format!("@{}", name.escape_debug())).collect();
            names.sort();
            work = names.join(", ");
        }
        let ran = recomputed.iter().filter(|(_, names)| !names.is_empty());
        let queries: Vec<&str> = ran.map(|(query, _)| *query).collect();
        if !queries.is_empty() {
            work += &format!(" ({})", queries.join(", "));
        }

        let work = match self.compiled.as_slice() {
            [] => format!("recomputed {work}, reused {}", functions.saturating_sub(names.len())),
            [file] => format!("compiled {}", file.replace(char::is_control, " ")),
            files => format!("compiled {}", counted(files.len(), "file")),
        };
        format!("revision {}: {}; {work}; {:.1} ms", self.number, report::tally(&self.diagnostics), self.millis())
    }
}
