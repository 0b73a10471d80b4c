//! `cargo xtask bench`: cold runs of the binary, and edits through `resil-ide` and the language server.

mod cold;
mod edits;
mod server;
mod workload;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

const GENERATED_BYTES: usize = 20_000_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The SIL to measure on [default: 20 MB generated from test-data]
    file: Option<PathBuf>,

    /// Also measure this sil-opt
    #[arg(long, value_name = "PATH")]
    sil_opt: Option<PathBuf>,

    /// The module that sil-opt is to read FILE as
    #[arg(long, value_name = "NAME", default_value = "main")]
    module_name: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("out.sil");
    let input = args.file.clone().unwrap_or_else(|| folder.path().join("generated.sil"));
    if args.file.is_none() {
        workload::write(File::create(&input)?, GENERATED_BYTES)?;
    }
    let size = input.metadata().with_context(|| format!("cannot read {}", input.display()))?.len();
    let resil = crate::binary::build("release")?;
    println!("{}: {:.1} MB, {} threads", input.display(), size as f64 / 1e6, std::thread::available_parallelism()?);

    // Cold runs come first: a child's peak memory starts at its parent's, which is still small.
    println!("\n{:<36}{:>12}{:>12}", "Read, CSE and print", "median ms", "peak MiB");
    let ours = cold::measure(Command::new(&resil).args(["opt", "-cse"]).arg(&input).arg("-o").arg(&output), 11)?;
    println!("{:<36}{:>12.1}{:>12.0}", "resil", millis(ours.time), ours.mebibytes);
    if let Some(sil_opt) = &args.sil_opt {
        let flags = ["-sil-verify-none", "-module-name", &args.module_name, "-cse"];
        let theirs = cold::measure(Command::new(sil_opt).args(flags).arg(&input).arg("-o").arg(&output), 3)?;
        println!("{:<36}{:>12.1}{:>12.0}", "sil-opt", millis(theirs.time), theirs.mebibytes);
        let (slower, larger) = (theirs.time.div_duration_f64(ours.time), theirs.mebibytes / ours.mebibytes);
        println!("{:<36}{slower:>11.1}x{larger:>11.1}x", "sil-opt / resil");
    }

    println!("\n{:<36}{:>12}{:>12}", "Change one literal", "median ms", "worst ms");
    for (name, mut times) in edits::measure(fs::read_to_string(&input)?)? {
        times.sort();
        println!("{name:<36}{:>12.3}{:>12.3}", millis(times[times.len() / 2]), millis(times[times.len() - 1]));
    }

    let server::Session { open, first_keystroke, outline, keystrokes, memory } =
        server::measure(&resil, &fs::read_to_string(&input)?)?;
    println!("\n{:<36}{:>12}", "resil lsp, until the answer", "ms");
    let percentile = |percent: usize| keystrokes[keystrokes.len() * percent / 100];
    for (name, time) in [
        ("open the file", open),
        ("first edit", first_keystroke),
        ("edit, median", percentile(50)),
        ("edit, 99th percentile", percentile(99)),
        ("outline", outline),
    ] {
        println!("{name:<36}{:>12.3}", millis(time));
    }
    println!("\n{:<36}{:>12}", "resil lsp, resident memory", "MiB");
    for (edits, mebibytes) in memory {
        println!("{:<36}{mebibytes:>12.1}", format!("after {edits} edits"));
    }
    Ok(())
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
