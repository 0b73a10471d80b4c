//! Reading SIL text from files and standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::anyhow;
use resil_ide::{Diagnostic, Location, Severity};

const MAX_BYTES: u64 = 2 << 30;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) enum ReadError {
    Unreadable(anyhow::Error),
    NotUtf8(Box<Diagnostic>),
}

/// What diagnostics call the file at `path`.
pub(crate) fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The text of `path`, or of standard input for `-`, without a byte-order mark.
#[tracing::instrument(level = "info")]
pub(crate) fn read(path: &Path) -> Result<String, ReadError> {
    let mut bytes = read_bytes(path)
        .map_err(|error| ReadError::Unreadable(anyhow!(error).context(format!("cannot read {}", name(path)))))?;
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    String::from_utf8(bytes).map_err(|error| {
        let offset = error.utf8_error().valid_up_to();
        let message = format!("byte {:#04x} is not valid UTF-8", error.as_bytes()[offset]);
        ReadError::NotUtf8(Box::new(error_at(path, error.as_bytes(), offset, "not-utf8", message)))
    })
}

/// Like [`read`], for a command that must not wait on a pipe or a device that has taken a file's place.
pub(crate) fn read_regular_file(path: &Path) -> Result<String, ReadError> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(ReadError::Unreadable(anyhow!("cannot read {}: it is not a regular file", name(path))));
    }
    read(path)
}

impl ReadError {
    /// For commands that carry on with other files.
    pub(crate) fn into_diagnostic(self, path: &Path) -> Diagnostic {
        match self {
            ReadError::Unreadable(error) => error_in(path, "unreadable-file", &error),
            ReadError::NotUtf8(diagnostic) => *diagnostic,
        }
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = if path == "-" { standard_input() } else { File::open(path) }?;
    read_within_limit(&file, file.metadata().map_or(0, |metadata| metadata.len()))
}

/// As a file, which states its size if the shell redirected one.
fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    return std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().map(File::from);
    #[cfg(windows)]
    return std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned().map(File::from);
}

/// One read into memory of the right size. Mapping the file would need unsafe code, and a save could change it meanwhile.
///
/// A pipe states no size, so the limit is checked both before and after reading.
fn read_within_limit(reader: impl Read, stated_size: u64) -> io::Result<Vec<u8>> {
    let check = |size| match size {
        ..=MAX_BYTES => Ok(()),
        _ => Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than the limit of 2 GiB")),
    };
    check(stated_size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(stated_size as usize)?;
    let mut reader = reader.take(MAX_BYTES + 1);
    let result = reader.read_to_end(&mut bytes);
    if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::OutOfMemory) {
        // More memory would not help if the rest is past the limit.
        io::copy(&mut reader, &mut io::sink())?;
    }
    check(MAX_BYTES + 1 - reader.limit())?;
    result.map(|_| bytes)
}

/// An error about a file as a whole.
pub(crate) fn error_in(path: &Path, code: &'static str, error: &anyhow::Error) -> Diagnostic {
    error_at(path, b"", 0, code, format!("{error:#}"))
}

fn error_at(path: &Path, bytes: &[u8], offset: usize, code: &'static str, message: String) -> Diagnostic {
    let is_newline = |byte: &u8| *byte == b'\n';
    let line_start = bytes[..offset].iter().rposition(is_newline).map_or(0, |newline| newline + 1);
    let line = bytes[line_start..].split(is_newline).next().unwrap_or_default();
    let location = Location {
        file: name(path),
        range: offset..offset,
        line: bytes[..offset].split(is_newline).count() as u32,
        column: String::from_utf8_lossy(&bytes[line_start..offset]).chars().count() as u32 + 1,
        line_text: String::from_utf8_lossy(line).trim_end_matches('\r').to_owned(),
        source: None,
    };
    Diagnostic {
        severity: Severity::Error,
        code,
        message,
        function: None,
        location,
        notes: Vec::new(),
        is_about_swift: false,
    }
}
