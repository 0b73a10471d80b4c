//! `resil lsp`: the language server, on the standard streams.

use std::io;

use anyhow::Result;

use crate::imports::ImportFlags;
use crate::lsp;
use crate::outcome::Outcome;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil lsp             The command for your editor to start for .sil files
  resil lsp -I build    The same, with imported modules from a folder")]
pub(crate) struct Args {
    #[command(flatten)]
    imports: ImportFlags,

    /// Some editors pass this to every server
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let was_shut_down = lsp::serve(io::stdin().lock(), io::stdout(), args.imports)?;
    // The protocol asks for status 1 after an exit without a shutdown.
    Ok(if was_shut_down { Outcome::Fine } else { Outcome::InputHasErrors })
}
