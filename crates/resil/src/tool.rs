//! The whole command line as a value, to which a program adds its own lints and passes.

use std::process::ExitCode;

use resil_ide::{CustomPass, Lint};

use crate::extensions::Extensions;
use crate::{cli, pass_list};

/// resil with all its commands, and with further lints and passes.
#[derive(Debug, Default)]
#[must_use]
pub struct Tool(Extensions);

impl Tool {
    /// Just resil.
    pub fn new() -> Tool {
        Tool::default()
    }

    /// Adds a lint to `check`, `watch` and `lsp`, and to `opt --lint`.
    pub fn with_lint(mut self, lint: Lint) -> Tool {
        self.0.lints.push(lint);
        self
    }

    /// Gives a pass a flag in `opt` and `watch`, a name in `--passes`, and a code action in `lsp`. It takes the flag from
    /// any other pass that has it. `-O` stays as it is.
    ///
    /// # Panics
    /// Unless the flag is lower-case words and numbers with dashes between them, and begins with two letters. Also
    /// if it is an option of the command line, such as `stats`, or a group of `--passes`.
    pub fn with_pass(mut self, pass: CustomPass) -> Tool {
        let flag = pass.flag();
        let is_plain = flag.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        assert!(is_plain && matches!(flag.as_bytes(), [b'a'..=b'z', b'a'..=b'z', ..]), "`{flag}` cannot be a flag");
        let is_taken = pass_list::GROUPS.contains(&flag) || cli::is_option_beside_passes(flag);
        assert!(!is_taken, "a pass cannot be called `{flag}`, which means something else on the command line");
        self.0.passes.retain(|other| other.flag() != flag);
        self.0.passes.push(pass);
        self
    }

    /// Does what the process's arguments say, and gives the status for `main` to return. It may exit by itself, as for
    /// `--help`.
    ///
    /// # Panics
    /// If a tool has run in this process before.
    pub fn run(self) -> ExitCode {
        self.0.install();
        cli::main()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_may_take_the_flag_of_a_pass_but_not_that_of_an_option() {
        let is_accepted =
            |flag| std::panic::catch_unwind(|| _ = Tool::new().with_pass(CustomPass::new(flag, |_| {}))).is_ok();
        assert_eq!(["cse", "strip", "compare"].map(is_accepted), [true; 3]);
        assert_eq!(["stats", "jobs", "help", "passes", "wmo", "Strip", "o"].map(is_accepted), [false; 7]);
        assert_eq!(["repeat", "bottom-up", "if-changed", "target"].map(is_accepted), [false; 4]);
    }
}
