//! Compiles some files of a target to raw SIL, each on its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::references::References;
use crate::cache::Cache;
use crate::failure::Failure;
use crate::implied;
use crate::toolchain::Toolchain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    Compiled,
    /// This gives the declarations of a file whose bodies have errors.
    Skipped,
}

pub(super) struct Frontend<'a> {
    pub(super) toolchain: &'a Toolchain,
    pub(super) cache: &'a Cache,
    /// From [`Toolchain::frontend_command`].
    pub(super) command: &'a [String],
    /// All of the target's.
    pub(super) sources: &'a [PathBuf],
}

pub(super) struct Emitted {
    pub(super) sil: String,
    pub(super) references: References,
}

/// For the frontend to run on a target. The list of its sources is written into `folder`.
pub(super) fn arguments(
    action: &[&str],
    command: &[String],
    sources: &[PathBuf],
    cache: &Cache,
    folder: &Path,
) -> Result<Vec<OsString>> {
    let list = folder.join("sources");
    let lines: Vec<&[u8]> = sources.iter().map(|it| it.as_os_str().as_encoded_bytes()).collect();
    fs::write(&list, lines.join(&b'\n')).with_context(|| cache.unwritable())?;
    let words = ["-frontend"].iter().chain(action).copied().chain(command.iter().skip(1).map(String::as_str));
    Ok(words.map(OsString::from).chain(["-filelist".into(), list.into()]).collect())
}

impl Frontend<'_> {
    /// `files` are in the order of the target's sources, and so are the results.
    #[tracing::instrument(level = "info", skip_all, fields(files = files.len()))]
    pub(super) fn emit(&self, files: &[&Path], bodies: Bodies) -> Result<Result<Vec<Emitted>, Failure>> {
        let folder = self.cache.work_folder()?;
        let output_file = |index: usize, extension: &str| folder.path().join(format!("{index}.{extension}"));

        let action = ["-emit-silgen", "-Xllvm", "-sil-print-debuginfo"];
        let mut arguments = arguments(&action, self.command, self.sources, self.cache, folder.path())?;
        if bodies == Bodies::Skipped {
            arguments.push("-experimental-skip-all-function-bodies".into());
        }
        for (index, &file) in files.iter().enumerate() {
            arguments.extend(["-primary-file".into(), file.into(), "-o".into(), output_file(index, "sil").into()]);
            arguments.extend(["-emit-reference-dependencies-path".into(), output_file(index, "swiftdeps").into()]);
        }
        let output = self.toolchain.swiftc(arguments)?;
        if !output.status.success() {
            return Ok(Err(Failure::of(&output)));
        }

        let mut emitted = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let (Ok(sil), Ok(references)) =
                (fs::read(output_file(index, "sil")), fs::read(output_file(index, "swiftdeps")))
            else {
                return Ok(Err(Failure::of(&output)));
            };
            let Ok(sil) = String::from_utf8(sil) else { return Ok(Err(Failure::not_utf8())) };
            let references = References::parse(&references).with_context(|| {
                format!("the compiler's list of what {} uses is not as resil knows it from Swift 6.2", file.display())
            })?;
            let sil = implied::complete(sil, self.command.iter().map(String::as_str));
            emitted.push(Emitted { sil, references });
        }
        Ok(Ok(emitted))
    }
}
