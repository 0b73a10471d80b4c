//! The commands, one module each.

mod check;
mod completions;
mod opt;
mod show;
mod watch;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run passes over a SIL file and print the result
    Opt(opt::Args),
    /// Report what is wrong with SIL files
    Check(check::Args),
    /// Print an analysis of one function, or of all
    Show(show::Args),
    /// Check files, and optimize one, on every save
    Watch(watch::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

/// How a command ended, if it could do its work.
pub(crate) enum Outcome {
    Fine,
    InputHasErrors,
}

impl Command {
    pub(crate) fn run(self) -> Result<Outcome> {
        match self {
            Command::Opt(args) => opt::run(args),
            Command::Check(args) => check::run(args),
            Command::Show(args) => show::run(args),
            Command::Watch(args) => watch::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
