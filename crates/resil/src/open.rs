//! Reads the input of a command that takes one SIL file.

use std::path::Path;

use anyhow::{Result, ensure};
use resil_ide::{Checks, FileId, Host};

use crate::input::{self, ReadError};
use crate::outcome::Outcome;
use crate::{paths, report};

/// The text of a file. `None` if it is not UTF-8, which this reports.
pub(crate) fn sil_text(path: &Path) -> Result<Option<String>> {
    ensure!(
        !paths::is_swift(path),
        "{} is Swift, and this command reads SIL\nto get its SIL, run: swiftc -emit-silgen {0} -o {}",
        path.display(),
        path.with_extension("sil").display(),
    );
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
