//! Building the binary that a task runs.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Builds resil with a Cargo profile and returns where it is.
pub(crate) fn build(profile: &str) -> Result<PathBuf> {
    let build = Command::new(env!("CARGO"))
        .args(["build", "--profile", profile, "--package", "resil", "--message-format", "json-render-diagnostics"])
        .current_dir(crate::repository())
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(build.status.success(), "cannot build resil");
    let messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    executable.context("cargo named no executable")
}
