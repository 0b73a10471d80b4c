//! The commands, one module each.

mod build;
mod check;
mod completions;
mod diff;
mod explain;
mod extract;
mod fix;
mod graph;
mod log;
mod lsp;
mod opt;
mod reduce;
mod show;
mod watch;

use anyhow::Result;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run passes over a SIL file and print the result
    Opt(opt::Args),
    /// Build a Swift program, with resil in place of the compiler's SIL optimizer
    Build(build::Args),
    /// Find data races in Swift, and errors in SIL
    Check(check::Args),
    /// Explain a diagnostic code, with an example and its fixes
    Explain(explain::Args),
    /// Mend data races in Swift files, with edits that the compiler confirms
    Fix(fix::Args),
    /// Print an analysis of one function, or of all
    Show(show::Args),
    /// Draw control flow, dominators or calls, as DOT or SVG
    Graph(graph::Args),
    /// Print one function with just the declarations that it needs
    Extract(extract::Args),
    /// Read a log of the Swift compiler's passes
    Log(log::Args),
    /// Make a SIL file as small as it can be while a command succeeds on it
    Reduce(reduce::Args),
    /// Compare two SIL files function by function
    Diff(diff::Args),
    /// Check files, and optimize one, on every save
    Watch(watch::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
    /// Serve an editor over standard input and output
    Lsp(lsp::Args),
}

impl Command {
    /// `cli` describes the whole command line.
    pub(crate) fn run(self, cli: fn() -> clap::Command) -> Result<Outcome> {
        match self {
            Command::Opt(args) => opt::run(args),
            Command::Build(args) => build::run(args),
            Command::Check(args) => check::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Fix(args) => fix::run(args),
            Command::Show(args) => show::run(args),
            Command::Graph(args) => graph::run(args),
            Command::Extract(args) => extract::run(args),
            Command::Log(args) => log::run(args),
            Command::Reduce(args) => reduce::run(args),
            Command::Diff(args) => diff::run(args),
            Command::Watch(args) => watch::run(args),
            Command::Completions(args) => completions::run(args, cli()),
            Command::Lsp(args) => lsp::run(args),
        }
    }
}
