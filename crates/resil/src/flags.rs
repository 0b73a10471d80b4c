//! `sil-opt`'s flags on top of clap: long names with one dash, and passes whose order counts.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser};
use resil_ide::{Checks, IsolationCheck, Pipeline, Step};

use crate::{extensions, pass_list};

/// Parses the command line, or says what is wrong with it and exits.
pub(crate) fn parse<Cli: Parser>(arguments: impl Iterator<Item = OsString>) -> Cli {
    let mut arguments: Vec<OsString> = arguments.collect();
    for argument in arguments.iter_mut().skip(1).take_while(|argument| *argument != "--") {
        if is_long_flag_with_one_dash(argument.as_encoded_bytes()) {
            *argument = [OsString::from("-"), argument.clone()].into_iter().collect();
        }
    }
    Cli::try_parse_from(&arguments).unwrap_or_else(|mut error| {
        if error.kind() == ErrorKind::UnknownArgument && names_command_with_passes(&Cli::command(), &arguments) {
            let tip = format!("the passes that resil has are {}, -send-non-sendable", pass_list::known_passes("-"));
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

/// `-onone-simplification` and `-jumpthread-simplify-cfg` are passes of `sil-opt`, not `-o` and `-j` with a value.
fn is_long_flag_with_one_dash(argument: &[u8]) -> bool {
    matches!(argument, [b'-', b'a'..=b'z', b'a'..=b'z', ..])
}

fn names_command_with_passes(cli: &Command, arguments: &[OsString]) -> bool {
    let command = arguments.iter().skip(1).find_map(|argument| cli.find_subcommand(argument));
    command.is_some_and(takes_passes)
}

pub(crate) fn takes_passes(command: &Command) -> bool {
    command.get_arguments().any(|flag| flag.get_id() == ALL_PASSES)
}

/// What to do to a file, and how to print it.
#[derive(Args)]
pub(crate) struct PipelineFlags {
    /// Sort the output by name
    #[arg(long)]
    emit_sorted_sil: bool,

    /// Print the type of every operand, where it is known
    #[arg(long, overrides_with = "sil_print_types")]
    sil_print_types: bool,

    /// Respell the types that Swift 6.2 prints but cannot read back, as -O does
    #[arg(long, overrides_with = "readable_types")]
    readable_types: bool,

    /// Verify the input, and again after each pass
    #[arg(long, alias = "sil-verify-all", value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", hide_possible_values = true)]
    enable_sil_verify_all: Vec<bool>,

    /// Check region isolation, before any pass runs
    #[arg(long, alias = "transfer-non-sendable", overrides_with = "send_non_sendable")]
    send_non_sendable: bool,

    #[command(flatten)]
    passes: Passes,
}

impl PipelineFlags {
    pub(crate) fn pipeline(&self) -> Pipeline {
        // Inlining spreads a type that the compiler cannot read to functions that it could read before.
        let readable_types = self.readable_types || self.passes.has_standard_pipeline;
        self.passes
            .steps
            .iter()
            .cloned()
            .fold(Pipeline::default(), Pipeline::then)
            .with_sorted(self.emit_sorted_sil)
            .with_print_types(self.sil_print_types)
            .with_readable_types(readable_types)
    }

    pub(crate) fn checks_at_least(&self, mut checks: Checks) -> Checks {
        let pipeline = self.pipeline();
        if self.enable_sil_verify_all.last().copied().unwrap_or(pipeline.has_custom_pass()) {
            checks.verify = true;
            checks = checks.with_verify_pipeline(&pipeline);
        }
        if self.send_non_sendable {
            checks.isolation = IsolationCheck::Always;
        }
        checks
    }
}

/// The passes as they were given, in order and with repeats. Each known pass is a flag.
struct Passes {
    steps: Vec<Step>,
    has_standard_pipeline: bool,
}

const HEADING: &str = "Passes, run in order";
const ALL_PASSES: &str = "all-passes";
const PASS_LIST: &str = "passes";

impl Args for Passes {
    fn augment_args(command: Command) -> Command {
        // clap records where each value stood but not each flag, so every occurrence is given an empty value.
        let positioned =
            |flag: Arg| flag.action(ArgAction::Append).num_args(0).default_missing_value("").help_heading(HEADING);
        let passes = extensions::passes().map(|pass| Arg::new(pass.flag()).long(pass.flag()).help(pass.summary()));
        let all =
            Arg::new(ALL_PASSES).short('O').alias("O").help("The standard pipeline, for a file that is a whole module");
        let list = Arg::new(PASS_LIST).long(PASS_LIST).value_name("LIST").value_parser(pass_list::parse);
        let list = list.action(ArgAction::Append).help_heading(HEADING);
        let list = list.help("Passes and groups, such as 'cse, repeat(4, generic-specializer, bottom-up(cse))'");
        command.args(passes.chain([all]).map(positioned)).arg(list)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |flag| matches.indices_of(flag).into_iter().flatten();
        let mut given: Vec<(usize, Vec<Step>)> = Vec::new();
        for pass in extensions::passes() {
            given.extend(positions(pass.flag()).map(|position| (position, vec![pass.step()])));
        }
        given.extend(positions(ALL_PASSES).map(|position| (position, Step::optimize())));
        given.extend(positions(PASS_LIST).zip(matches.get_many(PASS_LIST).into_iter().flatten().cloned()));
        given.sort_by_key(|&(position, _)| position);
        let steps = given.into_iter().flat_map(|(_, steps)| steps).collect();
        Ok(Passes { steps, has_standard_pipeline: positions(ALL_PASSES).next().is_some() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Flags that `sil-opt` needs in order to read a file and resil does not, accepted so that a `RUN:` line carries over.
#[derive(Args)]
pub(crate) struct IgnoredFlags {
    #[arg(hide = true, long = "module-name", value_name = "VALUE", aliases = [
        "disable-experimental-feature",
        "disable-upcoming-feature",
        "enable-experimental-feature",
        "enable-upcoming-feature",
        "enforce-exclusivity",
        "module-cache-path",
        "resource-dir",
        "sdk",
        "strict-concurrency",
        "swift-version",
    ])]
    _with_value: Vec<OsString>,

    #[arg(hide = true, long = "sil-verify-none", num_args = 0..=1, require_equals = true, aliases = [
        "disable-objc-interop",
        "enable-experimental-concurrency",
        "enable-lexical-lifetimes",
        "enable-library-evolution",
        "enable-objc-interop",
        "enable-ossa-modules",
        "enable-sil-opaque-values",
        "parse-serialized-sil",
        "sil-print-debuginfo",
        "wmo",
    ])]
    _switches: Vec<OsString>,
}

#[cfg(test)]
mod tests {
    use resil_ide::Pass;

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        flags: PipelineFlags,
    }

    #[test]
    fn passes_keep_their_order_and_repeats() {
        let cli: Cli = parse(["resil", "-cse", "-O", "-passes", "cse", "--O"].into_iter().map(OsString::from));
        let once = [vec![Pass::Cse.into()], Step::optimize()].concat();
        assert_eq!(cli.flags.pipeline().steps, [once.clone(), once].concat());
    }
}
