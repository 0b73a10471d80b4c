//! Time and memory of whole processes.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub(super) struct Cost {
    pub(super) time: Duration,
    pub(super) mebibytes: f64,
}

/// Builds the release binary and returns where it is.
pub(super) fn build_resil() -> Result<PathBuf> {
    let build = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "resil", "--message-format", "json-render-diagnostics"])
        .current_dir(crate::repository())
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(build.status.success(), "cannot build resil");
    let messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    executable.context("cargo named no executable")
}

/// The median wall time and the highest peak of resident memory over `runs` runs.
pub(super) fn measure(command: &mut Command, runs: usize) -> Result<Cost> {
    let (mut times, mut peak) = (Vec::new(), 0);
    for _ in 0..runs {
        let started = Instant::now();
        let ended = command.spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
        times.push(started.elapsed());
        ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
        peak = peak.max(ended.rusage.maxrss);
    }
    times.sort();
    Ok(Cost { time: times[runs / 2], mebibytes: peak as f64 / f64::from(1 << 20) })
}
