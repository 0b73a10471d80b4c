//! `cargo xtask neovim`: one session with the language server in a real editor.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const SESSION: &str = include_str!("neovim/session.lua");
const MANUAL: &str = include_str!("../../docs/editors.md");
const SWIFT: &str = include_str!("../../test-data/swift/Shop.swift");
const SIL: &str = include_str!("../../test-data/swift/Shop.sil");

pub(crate) fn run() -> Result<()> {
    let resil = crate::binary::build("dev")?;
    let folder = tempfile::tempdir()?;
    // The set-up under test is the one that users are told to copy.
    let setup = MANUAL.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next());
    std::fs::write(folder.path().join("init.lua"), setup.context("docs/editors.md has no Lua")?)?;
    std::fs::write(folder.path().join("session.lua"), SESSION)?;
    std::fs::write(folder.path().join("Shop.swift"), SWIFT)?;
    std::fs::write(folder.path().join("Shop.sil"), SIL)?;

    let status = Command::new("nvim")
        .args(["--clean", "--headless", "-u", "init.lua", "-l", "session.lua"])
        .arg(resil)
        .current_dir(&folder)
        .env("XDG_STATE_HOME", folder.path())
        .stdin(Stdio::null())
        .status()
        .context("cannot run nvim, which must be version 0.11 or later")?;
    ensure!(status.success(), "the session in Neovim ended with {status}");
    Ok(())
}
