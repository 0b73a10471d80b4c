//! Reads the input of a command that takes one SIL file.

use std::path::Path;

use anyhow::{Result, ensure};
use resil_ide::{Checks, FileId, Host};
use resil_inspect::log;

use crate::input::{self, ReadError};
use crate::outcome::Outcome;
use crate::{paths, report};

/// A log of passes has its first heading well within this.
const LOG_PROBE_BYTES: usize = 1 << 20;

/// As [`text`], for a file that must be SIL.
pub(crate) fn sil_text(path: &Path) -> Result<Option<String>> {
    ensure!(
        !paths::is_swift(path),
        "{} is Swift, and this command reads SIL\nto get its SIL, run: swiftc -emit-silgen {0} -o {}",
        path.display(),
        path.with_extension("sil").display(),
    );
    let Some(text) = text(path)? else { return Ok(None) };
    ensure!(
        log::headings(&text[..text.floor_char_boundary(LOG_PROBE_BYTES)]).next().is_none(),
        "{} is a log of passes, and this command reads SIL\n`resil log` lists its snapshots, and prints one with --print N",
        input::name(path),
    );
    Ok(Some(text))
}

/// The text of a file. `None` if it is not UTF-8, which this reports.
pub(crate) fn text(path: &Path) -> Result<Option<String>> {
    match input::read(path) {
        Ok(text) => Ok(Some(text)),
        Err(ReadError::NotUtf8(diagnostic)) => {
            report::to_stderr(&[*diagnostic]);
            Ok(None)
        }
        Err(ReadError::Unreadable(error)) => Err(error),
    }
}

/// Puts a file into a host and reports its syntax errors. `None` if it has any.
pub(crate) fn well_formed(host: &mut Host, path: &Path) -> Result<Option<FileId>> {
    let Some(text) = sil_text(path)? else { return Ok(None) };
    let file = host.set_text(&input::name(path), text);
    let outcome = report::to_stderr(&host.check(file, &Checks::default()));
    Ok(matches!(outcome, Outcome::Fine).then_some(file))
}
