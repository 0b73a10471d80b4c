//! Writing results: to standard output, or over a file all at once.

use std::fs::{self, File, Permissions};
use std::io::{self, IoSlice, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::{interrupts, paths};

/// Writes `chunks` to `path`, or to standard output for `-`. A regular file is replaced whole or not at all.
///
/// Nothing is streamed: an error in the last function must still leave standard output empty.
pub(crate) fn write<'a>(path: &Path, chunks: impl IntoIterator<Item = &'a str>) -> Result<()> {
    write_bytes(path, chunks.into_iter().map(str::as_bytes))
}

/// Like [`write()`], for what is not text.
#[tracing::instrument(level = "info", name = "write", skip(chunks))]
pub(crate) fn write_bytes<'a>(path: &Path, chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
    let mut slices: Vec<IoSlice> = chunks.into_iter().filter(|chunk| !chunk.is_empty()).map(IoSlice::new).collect();
    if path == "-" {
        write_slices(io::stdout().lock(), &mut slices).context("cannot write to standard output")
    } else {
        write_file(path, &mut slices).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Writes `text` to standard output.
pub(crate) fn print(text: &str) -> Result<()> {
    write(Path::new("-"), [text])
}

/// One line of somebody else's text, without what a terminal would act on.
pub(crate) fn printable(line: &str) -> String {
    line.replace(char::is_control, "\u{fffd}")
}

/// Replaces `path` by a copy of a program, whole or not at all.
pub(crate) fn install(program: &Path, path: &Path) -> Result<()> {
    let copy = || {
        let (bytes, permissions) = (fs::read(program)?, fs::metadata(program)?.permissions());
        if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
            return write_file(path, &mut [IoSlice::new(&bytes)]);
        }
        replace(path, Some(permissions), &mut [IoSlice::new(&bytes)])
    };
    copy().with_context(|| format!("cannot write {}", path.display()))
}

fn write_file(path: &Path, slices: &mut [IoSlice]) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() && !names_open_descriptor(path) => replace(path, Some(old.permissions()), slices),
        Ok(_) => write_slices(File::options().append(true).open(path)?, slices),
        Err(error) if error.kind() == io::ErrorKind::NotFound => replace(path, None, slices),
        Err(error) => Err(error),
    }
}

/// `/dev/stdout` can lead to a regular file, but the shell that opened that file would lose it if it were replaced.
fn names_open_descriptor(path: &Path) -> bool {
    paths::link_chain(path).iter().any(|link| link.starts_with("/proc") || link.starts_with("/dev/fd"))
}

fn replace(path: &Path, permissions: Option<Permissions>, slices: &mut [IoSlice]) -> io::Result<()> {
    let target = paths::resolve(path);
    let folder = target.parent().unwrap_or(&target);
    // Declared before the draft, so that it ends after the draft is renamed or removed.
    let _deferred = interrupts::defer()?;
    let draft = tempfile::Builder::new().prefix(".resil-").make_in(folder, |draft| File::create_new(draft))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    #[cfg(target_os = "linux")]
    reserve(draft.as_file(), slices.iter().map(|slice| slice.len() as u64).sum());
    write_slices(draft.as_file(), slices)?;
    draft.persist(&target)?;
    Ok(())
}

/// With its blocks allocated up front, a file on ext4 is written and renamed in under half the time.
#[cfg(target_os = "linux")]
fn reserve(file: &File, size: u64) {
    // Only a hint: if the disk is full, the write says so.
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, size);
}

/// Straight from the printed pieces, since a buffer would copy all of them once more.
fn write_slices(mut writer: impl Write, mut slices: &mut [IoSlice]) -> io::Result<()> {
    while !slices.is_empty() {
        match writer.write_vectored(slices) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut slices, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    writer.flush()
}
