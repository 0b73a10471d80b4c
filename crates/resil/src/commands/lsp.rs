//! `resil lsp`: the language server, on the standard streams.

use std::ffi::OsString;
use std::io;

use anyhow::Result;

use crate::imports::ImportFlags;
use crate::lsp;
use crate::outcome::Outcome;
use crate::toolchain::{Swift, SwiftFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil lsp             The command for your editor to start for .sil and .swift files
  resil lsp -I build    The same, with imported modules from a folder")]
pub(crate) struct Args {
    #[command(flatten)]
    imports: ImportFlags,

    /// In a package, check targets in Swift 5 mode as strictly as Swift 6 would
    #[arg(long)]
    migrate: bool,

    /// Flags for $SWIFTC (default swiftc), for the Swift files that are in no package
    #[arg(last = true, value_name = "SWIFTC_FLAG")]
    swiftc_flags: Vec<OsString>,

    /// Some editors pass this to every server
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let swift = Swift::new(SwiftFlags { build_tests: false, migrate: args.migrate, swiftc_flags: args.swiftc_flags });
    let was_shut_down = lsp::serve(io::stdin().lock(), io::stdout(), args.imports, swift)?;
    // The protocol asks for status 1 after an exit without a shutdown.
    Ok(if was_shut_down { Outcome::Fine } else { Outcome::InputHasErrors })
}
