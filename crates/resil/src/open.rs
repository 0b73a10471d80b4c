//! Puts a file into a host, for the commands that need all of it to be well-formed.

use std::path::Path;

use anyhow::Result;
use resil_ide::{Checks, FileId, Host};

use crate::input::{self, ReadError};
use crate::outcome::Outcome;
use crate::report;

/// Reads a file and reports its syntax errors. `None` if it has any.
pub(crate) fn well_formed(host: &mut Host, path: &Path) -> Result<Option<FileId>> {
    let (file, diagnostics) = match input::read(path) {
        Ok(text) => {
            let file = host.set_text(&input::name(path), text);
            (Some(file), host.check(file, &Checks::default()))
        }
        Err(ReadError::NotUtf8(diagnostic)) => (None, vec![*diagnostic]),
        Err(ReadError::Unreadable(error)) => return Err(error),
    };
    let outcome = report::to_stderr(&diagnostics);
    Ok(file.filter(|_| matches!(outcome, Outcome::Fine)))
}
