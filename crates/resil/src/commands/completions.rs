//! `resil completions`: a script that teaches a shell resil's commands and flags.

use anyhow::Result;
use clap_complete::Shell;

use super::explain;
use crate::outcome::Outcome;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(resil completions bash)
  resil completions zsh > ~/.zfunc/_resil
  resil completions fish > ~/.config/fish/completions/resil.fish")]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: Args, mut cli: clap::Command) -> Result<Outcome> {
    // The generator panics if it cannot write, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "resil", &mut script);
    let mut script = String::from_utf8(script)?;
    // For fish, the generator leaves out the values of positional arguments.
    if args.shell == Shell::Fish {
        let codes = explain::codes().join(" ");
        script += &format!("complete -c resil -n \"__fish_resil_using_subcommand explain\" -f -a \"{codes}\"\n");
    }
    output::print(&script)?;
    Ok(Outcome::Fine)
}
