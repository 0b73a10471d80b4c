//! Reads the command line, runs its command, and gives the exit status.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use resil_ide::Pass;
use tracing_subscriber::{EnvFilter, fmt::format::FmtSpan};

use crate::commands::Command;
use crate::outcome::Outcome;
use crate::{flags, report};

/// An incremental middle-end for Swift's SIL
#[derive(Parser)]
#[command(
    name = "resil",
    version,
    after_help = "Examples:
  resil check .                        Find and explain data races in a Swift package
  resil fix .                          Mend them
  resil show costs App.swift           See what the compiler's -O has left in each function
  resil opt -O app.sil -o out.sil      Optimize SIL
  resil watch -O app.sil -o out.sil    Do that again on every save
  resil help opt                       Show one command's flags and examples

Long flags take one dash or two."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Use N threads [default: one for each core]
    #[arg(short, long, value_name = "N", global = true, display_order = 100)]
    jobs: Option<NonZeroUsize>,
}

pub(crate) fn main() -> ExitCode {
    match run(flags::parse(std::env::args_os())) {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::InputHasErrors | Outcome::FilesDiffer) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::failure(&error);
            ExitCode::from(2)
        }
    }
}

/// Whether a command that takes passes has this long flag for something other than a pass.
pub(crate) fn is_option_beside_passes(flag: &str) -> bool {
    if Pass::ALL.iter().any(|pass| pass.flag() == flag) {
        return false;
    }
    let mut cli = Cli::command();
    cli.build();
    let mut options = cli.get_subcommands().filter(|it| flags::takes_passes(it)).flat_map(|it| it.get_arguments());
    options.any(|it| it.get_long() == Some(flag) || it.get_all_aliases().unwrap_or_default().contains(&flag))
}

fn run(cli: Cli) -> Result<Outcome> {
    start_logging()?;
    if let Some(jobs) = cli.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global().context("cannot start threads")?;
    }
    cli.command.run(Cli::command)
}

fn start_logging() -> Result<()> {
    let Ok(filter) = std::env::var("RESIL_LOG") else { return Ok(()) };
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_new(filter).context("RESIL_LOG is not a log filter")?)
        .with_span_events(FmtSpan::CLOSE)
        .with_ansi(io::stderr().is_terminal())
        .with_writer(io::stderr)
        // It would report a closed standard error on standard error, and panic.
        .log_internal_errors(false)
        .init();
    Ok(())
}

/// A reader such as `head` has seen enough, which is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
