//! Reads messages from the editor. No header decides how much memory is taken, and a bad one loses only its message.

use std::io::{self, BufRead, Read};

use lsp_server::Message;

const CONTENT_LENGTH: &str = "content-length:";
const LONGEST_HEADER: u64 = 1 << 10;
/// The limit on a file.
const LONGEST_MESSAGE: u64 = 2 << 30;

pub(super) struct Messages<R> {
    input: R,
    /// After a bad header, nothing says where the next message starts.
    is_lost: bool,
}

impl<R: BufRead> Messages<R> {
    pub(super) fn new(input: R) -> Messages<R> {
        Messages { input, is_lost: false }
    }

    /// `None` at the end of the input. After an error of the kind `InvalidData`, reading can go on.
    pub(super) fn read(&mut self) -> io::Result<Option<Message>> {
        let length = self.read_headers();
        self.is_lost = length.is_err();
        let Some(length) = length? else { return Ok(None) };
        let mut body = Vec::new();
        if self.input.by_ref().take(length).read_to_end(&mut body)? < length as usize {
            return Ok(None);
        }
        serde_json::from_slice(&body).map(Some).map_err(|error| invalid(error.to_string()))
    }

    /// The length of the body that follows.
    fn read_headers(&mut self) -> io::Result<Option<u64>> {
        let mut line = Vec::new();
        if self.is_lost {
            self.skip_past_content_length()?;
            line.extend(CONTENT_LENGTH.as_bytes());
        }
        let mut length = None;
        loop {
            if self.input.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
            if header == "\r\n" {
                return length.map(Some).ok_or_else(|| invalid("it has no Content-Length".to_owned()));
            }
            if !header.ends_with("\r\n") || !header.contains(':') {
                return Err(invalid("it has a malformed header".to_owned()));
            }
            if let Some(value) = header.strip_prefix(CONTENT_LENGTH) {
                length = Some(parse_length(value.trim())?);
            }
            line.clear();
        }
    }

    fn skip_past_content_length(&mut self) -> io::Result<()> {
        let (name, mut matched) = (CONTENT_LENGTH.as_bytes(), 0);
        for byte in self.input.by_ref().bytes() {
            let byte = byte?.to_ascii_lowercase();
            // The first letter comes only once in the name.
            matched = if byte == name[matched] { matched + 1 } else { usize::from(byte == name[0]) };
            if matched == name.len() {
                break;
            }
        }
        Ok(())
    }
}

fn parse_length(value: &str) -> io::Result<u64> {
    match value.parse() {
        Ok(length @ ..=LONGEST_MESSAGE) => Ok(length),
        _ => Err(invalid(format!("its Content-Length, {value:?}, is not a number of bytes up to 2 GiB"))),
    }
}

fn invalid(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}
