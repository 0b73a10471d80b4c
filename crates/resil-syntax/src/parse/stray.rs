//! Text that comes along when SIL is pasted from elsewhere, named for what it is.

use memchr::memchr_iter;

use super::Parser;
use super::body::OPCODES;
use super::cursor::range;
use crate::SyntaxError;

impl Parser<'_> {
    /// What to say if the next token is Markdown or a control character, whatever was expected there.
    pub(super) fn stray_text(&self) -> Option<String> {
        Some(match self.rest() {
            [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..] => {
                "this is a Markdown fence; keep only the text between the fences".into()
            }
            [0x1b, b'[', ..] => "this is a terminal's colour code; save the text without colours".into(),
            [byte, ..] if byte.is_ascii_control() => format!("the control character {byte:#04x} is not part of SIL"),
            _ => return None,
        })
    }

    /// The error for a label or an instruction that stands where an item should.
    pub(super) fn headless_body(&self) -> Option<Box<SyntaxError>> {
        let word = self.peek_word();
        let is_label = word.strip_prefix("bb").is_some_and(|number| number.parse::<u32>().is_ok());
        let has_value = self.text[self.position..self.line_end(self.position)].contains('%');
        let starts_instruction = matches!(self.peek(), b'%' | b'(') || OPCODES.contains_key(word);
        (is_label || has_value && starts_instruction)
            .then(|| self.error_here("this body has no header; put it inside `sil @name : $TYPE {` and `}`".into()))
    }
}

/// A carriage return alone ends no line, so after one a `//` comment would silently hide the rest of the file.
pub(super) fn lone_carriage_return(text: &str) -> Option<SyntaxError> {
    let is_alone = |&at: &usize| !matches!(text.as_bytes().get(at + 1), None | Some(b'\r' | b'\n'));
    let at = memchr_iter(b'\r', text.as_bytes()).find(is_alone)?;
    let message = "this line ends in a carriage return alone; save the file with LF or CRLF line ends".into();
    Some(SyntaxError { is_warning: false, code: "syntax", message, range: range(at, at) })
}
