//! The user's Swift tools, and the programs that they build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Toolchain {
    /// The Swift compiler
    #[arg(long, value_name = "PATH", default_value = "swiftc")]
    swiftc: PathBuf,

    /// Also have this sil-opt verify each result
    #[arg(long, value_name = "PATH")]
    sil_opt: Option<PathBuf>,

    /// Start each compiled program as `WRAPPER PROGRAM`
    #[arg(long, value_name = "WRAPPER")]
    run_with: Option<PathBuf>,
}

impl Toolchain {
    /// Fails early if a tool is missing, which would otherwise look like a difference.
    pub(super) fn check(&self) -> Result<()> {
        [&self.swiftc]
            .into_iter()
            .chain(&self.sil_opt)
            .try_for_each(|tool| stdout(Command::new(tool).arg("--version")).map(drop))
    }

    pub(super) fn emit(&self, source: &Path, flags: &str) -> Result<String> {
        stdout(&mut self.swiftc(source, flags))
    }

    /// The lines of `source` on which the compiler reports an error.
    pub(super) fn rejected_lines(&self, source: &Path, flags: &str) -> Result<BTreeSet<u32>> {
        let said = String::from_utf8(output(&mut self.swiftc(source, flags))?.stderr)?;
        let places = said.lines().filter_map(|line| line.split_once(": error: "));
        Ok(places.filter_map(|(place, _)| place.rsplit(':').nth(1)?.parse().ok()).collect())
    }

    /// What the program prints. `level` is the compiler's optimization flag.
    pub(super) fn build_and_run(&self, sil: &str, level: &str) -> Result<String> {
        let folder = tempfile::tempdir()?;
        let (source, program) = (folder.path().join("main.sil"), folder.path().join("main"));
        fs::write(&source, sil)?;
        if let Some(sil_opt) = &self.sil_opt {
            stdout(Command::new(sil_opt).args(["-enable-sil-verify-all", "-module-name", "main"]).arg(&source))?;
        }
        stdout(self.swiftc(&source, &format!("{level} -o")).arg(&program))?;
        match &self.run_with {
            Some(wrapper) => stdout(Command::new(wrapper).arg(&program)),
            None => stdout(&mut Command::new(&program)),
        }
    }

    /// The tests of packages, with this toolchain in place of its recorded answers.
    pub(super) fn run_package_tests(&self) -> Result<()> {
        let is_bare = self.swiftc.components().count() == 1;
        let swiftc = if is_bare { self.swiftc.clone() } else { std::path::absolute(&self.swiftc)? };
        let mut tests = Command::new(env!("CARGO"));
        tests.args(["test", "--quiet", "--package", "resil", "--test", "it", "packages::"]);
        let status = tests.current_dir(crate::repository()).env("RESIL_TEST_SWIFTC", swiftc).status()?;
        ensure!(status.success(), "the tests fail");
        Ok(())
    }

    fn swiftc(&self, source: &Path, flags: &str) -> Command {
        let mut command = Command::new(&self.swiftc);
        command.arg(source).args(["-module-name", "main"]).args(flags.split_whitespace());
        command
    }
}

fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = output(command)?;
    let said = String::from_utf8_lossy(&output.stderr);
    let reason = said.lines().find(|line| line.contains("error: ")).or(said.lines().next()).unwrap_or_default();
    ensure!(output.status.success(), "{} ended with {}: {reason}", command.get_program().display(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}
