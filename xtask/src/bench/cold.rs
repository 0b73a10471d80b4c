//! Time and memory of whole processes.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub(super) struct Cost {
    pub(super) time: Duration,
    pub(super) mebibytes: f64,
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
