//! Showing diagnostics and failures, to people and to programs.

mod github;
pub(crate) mod human;
pub(crate) mod json;
mod place;
mod sarif;
mod short;

use std::io::{self, Write};

use anyhow::Result;
use resil_advice::Advised;
use resil_ide::{Diagnostic, Output, Severity};

use crate::advice;
use crate::outcome::Outcome;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Human,
    Json,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum DiagnosticFormat {
    Human,
    Json,
    Short,
    Github,
    Sarif,
}

/// For standard output. In JSON, each is an object on a line of its own.
pub(crate) fn render(diagnostics: &[Advised], format: DiagnosticFormat) -> Result<String> {
    Ok(match format {
        DiagnosticFormat::Human => human::render(diagnostics, human::renderer(&io::stdout())),
        DiagnosticFormat::Json => {
            let line = |found: &Advised| Ok(serde_json::to_string(&json::Diagnostic::from(found))? + "\n");
            diagnostics.iter().map(line).collect::<Result<_>>()?
        }
        DiagnosticFormat::Short => short::render(diagnostics),
        DiagnosticFormat::Github => github::render(diagnostics),
        DiagnosticFormat::Sarif => sarif::render(diagnostics),
    })
}

pub(crate) fn count_errors<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> usize {
    diagnostics.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
}

/// Shows `diagnostics` for a command whose standard output is taken by its result.
pub(crate) fn to_stderr(diagnostics: &[Diagnostic]) -> Outcome {
    let advised = advice::advise(diagnostics.to_vec(), &[]);
    write_stderr(&human::render(&advised, human::renderer(&io::stderr())));
    outcome(diagnostics)
}

pub(crate) fn outcome(diagnostics: &[Diagnostic]) -> Outcome {
    if count_errors(diagnostics) == 0 { Outcome::Fine } else { Outcome::InputHasErrors }
}

/// Says why a command could not do its work.
pub(crate) fn failure(error: &anyhow::Error) {
    write_stderr(&human::render_failure(error, human::renderer(&io::stderr())));
}

pub(crate) fn warning(message: &str) {
    write_stderr(&format!("warning: {message}\n"));
}

pub(crate) fn statistics(output: &Output) {
    let built_in = output.statistics().into_iter().map(|((pass, event), count)| ((pass.flag(), event), count));
    let all = built_in.chain(output.custom_statistics());
    write_stderr(&all.map(|((flag, event), count)| format!("{count:>8} {flag}: {event}\n")).collect::<String>());
}

pub(crate) fn write_stderr(text: &str) {
    // There is nowhere left to report a failure of this write.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// "1 error, 0 warnings".
pub(crate) fn tally(diagnostics: &[Advised]) -> String {
    let errors = count_errors(diagnostics.iter().map(|it| &it.diagnostic));
    format!("{}, {}", counted(errors, "error"), counted(diagnostics.len() - errors, "warning"))
}

/// "1 error", "2 errors".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
