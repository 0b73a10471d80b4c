//! How strictly a module is checked, by its flags.

use resil_ide::{Checks, Diagnostic, FileId, Host, Severity};

/// Whether the compiler looks for data races in a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Checking {
    Off,
    /// Swift 5 mode, with strict concurrency.
    Warnings,
    Errors,
}

impl Checking {
    pub(crate) fn of(flags: &[String]) -> Checking {
        let mode = flags.windows(2).rfind(|pair| pair[0] == "-swift-version" || pair[0] == "-language-mode");
        if mode.is_some_and(|pair| !pair[1].starts_with(['4', '5'])) {
            return Checking::Errors;
        }
        let is_strict = |flag: &String| flag == "-strict-concurrency=complete" || flag == "-warn-concurrency";
        let is_strict_feature = |pair: &[String]| {
            matches!(pair[0].as_str(), "-enable-upcoming-feature" | "-enable-experimental-feature")
                && matches!(
                    pair[1].as_str(),
                    "StrictConcurrency" | "StrictConcurrency=complete" | "RegionBasedIsolation"
                )
        };
        if flags.iter().any(is_strict) || flags.windows(2).any(is_strict_feature) {
            Checking::Warnings
        } else {
            Checking::Off
        }
    }

    /// Checks SIL that the compiler has just printed, with the severity that the compiler would give a race.
    pub(crate) fn check(self, host: &mut Host, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        // Such SIL needs no verifying, and a fault of the verifier's would hide a race.
        let mut checks = checks.clone();
        checks.verify = false;
        let mut diagnostics = host.check(file, &checks);
        if self != Checking::Errors {
            for race in diagnostics.iter_mut().filter(|it| it.is_about_swift && !host.is_from_lint(it)) {
                race.severity = Severity::Warning;
            }
        }
        diagnostics
    }

    /// The comment with which an interface says so.
    pub(crate) fn as_comment(self) -> &'static str {
        match self {
            Checking::Off => "// swift-module-flags: -swift-version 5\n",
            Checking::Warnings => "// swift-module-flags: -swift-version 5 -strict-concurrency=complete\n",
            Checking::Errors => "// swift-module-flags: -swift-version 6\n",
        }
    }
}
