//! Tasks for working on resil, run as `cargo xtask TASK`.

mod bench;
mod binary;
mod differential;
mod effects;
mod neovim;
mod standard_library;
#[cfg(test)]
mod tidy;

use std::path::Path;

use clap::Parser;

// The binary's allocator, so that edits cost here what they cost there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure cold time, peak memory and time per edit
    Bench(bench::Args),
    /// Compare what programs print after each pass, and isolation errors, with a Swift toolchain
    Differential(differential::Toolchain),
    /// Compare side effects with those that sil-opt computes
    Effects(effects::Args),
    /// Use the language server from headless Neovim, which must be on PATH
    Neovim,
    /// Write the built-in table of standard library types from a toolchain
    StandardLibrary(standard_library::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Differential(toolchain) => differential::run(toolchain),
        Task::Effects(args) => effects::run(args),
        Task::Neovim => neovim::run(),
        Task::StandardLibrary(args) => standard_library::run(args),
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}
