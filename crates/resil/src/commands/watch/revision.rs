//! The report on one revision.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use anyhow::Result;
use resil_ide::{Activity, Diagnostic};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::output;
use crate::report::{self, Format, counted, human, json};

/// More recomputed functions than this are counted but not named.
const MAX_NAMED: usize = 3;

pub(super) struct Revision {
    pub(super) number: u64,
    pub(super) elapsed: Duration,
    pub(super) activity: Activity,
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Json<'a> {
    revision: u64,
    millis: f64,
    recomputed: &'a BTreeMap<&'static str, Vec<String>>,
    diagnostics: Vec<json::Diagnostic<'a>>,
}

impl Revision {
    pub(super) fn print(&self, format: Format) -> Result<()> {
        let report = match format {
            Format::Human => human::render(&self.diagnostics, human::renderer(&io::stdout())) + &self.summary(),
            Format::Json => serde_json::to_string(&Json {
                revision: self.number,
                millis: self.millis(),
                recomputed: &self.activity.recomputed,
                diagnostics: self.diagnostics.iter().map(Into::into).collect(),
            })?,
        };
        output::print(&(report + "\n"))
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

        format!(
            "revision {}: {}; recomputed {work}, reused {}; {:.1} ms",
            self.number,
            report::tally(&self.diagnostics),
            functions.saturating_sub(names.len()),
            self.millis(),
        )
    }
}
