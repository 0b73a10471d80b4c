//! A long session with `resil lsp`, as an editor sees it.

use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::edits::last_digits_of_literals;

const EDITS: usize = 10_000;
const EDITS_BETWEEN_WEIGHINGS: usize = 2_500;
const PLACES: usize = 500;
const URI: &str = "untitled:bench.sil";

pub(super) struct Session {
    pub(super) open: Duration,
    pub(super) first_keystroke: Duration,
    pub(super) outline: Duration,
    /// Sorted.
    pub(super) keystrokes: Vec<Duration>,
    /// Resident MiB after so many edits.
    pub(super) memory: Vec<(usize, f64)>,
}

pub(super) fn measure(resil: &Path, text: &str) -> Result<Session> {
    let places = ends_of_literals(text);
    ensure!(!places.is_empty(), "the file has no integer_literal to edit");
    let mut process = Command::new(resil).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut server = Server {
        input: BufWriter::new(process.stdin.take().expect("it is piped")),
        output: BufReader::new(process.stdout.take().expect("it is piped")),
    };
    let nested = json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } });
    let params = json!({ "capabilities": { "general": { "positionEncodings": ["utf-8"] }, "textDocument": nested } });
    Message::from(Request::new(1.into(), "initialize".to_owned(), params)).write(&mut server.input)?;

    let document = json!({ "uri": URI, "languageId": "sil", "version": 0, "text": text });
    let open = server.time("textDocument/didOpen", json!({ "textDocument": document }))?;
    let (mut keystrokes, mut memory) = (Vec::new(), vec![(0, resident_mebibytes(process.id())?)]);
    for version in 1..=EDITS {
        // A number that is new each time shows whatever the server keeps of old text.
        let round = (version - 1) / 2;
        let ((line, column), digits) = (places[round % places.len()], round.to_string());
        let (removed, typed) = if version % 2 == 1 { (0, digits.as_str()) } else { (digits.len(), "") };
        let at = |character| json!({ "line": line, "character": character });
        let change = json!({ "range": { "start": at(column), "end": at(column + removed) }, "text": typed });
        let params = json!({ "textDocument": { "uri": URI, "version": version }, "contentChanges": [change] });
        keystrokes.push(server.time("textDocument/didChange", params)?);
        if version % EDITS_BETWEEN_WEIGHINGS == 0 {
            memory.push((version, resident_mebibytes(process.id())?));
        }
    }
    let (first_keystroke, outline) = (keystrokes[0], server.time_outline()?);
    drop(server);
    process.wait()?;
    keystrokes.sort();
    Ok(Session { open, first_keystroke, outline, keystrokes, memory })
}

struct Server {
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Server {
    /// The time until the answer begins to arrive. Reading it is the editor's work.
    fn time_outline(&mut self) -> Result<Duration> {
        let params = json!({ "textDocument": { "uri": URI } });
        let started = Instant::now();
        Message::from(Request::new(2.into(), "textDocument/documentSymbol".to_owned(), params))
            .write(&mut self.input)?;
        self.output.fill_buf()?;
        let time = started.elapsed();
        ensure!(matches!(Message::read(&mut self.output)?, Some(Message::Response(_))), "the server sent no outline");
        Ok(time)
    }

    /// The time from sending a new version until its diagnostics are back.
    fn time(&mut self, method: &str, params: Value) -> Result<Duration> {
        let version = params["textDocument"]["version"].clone();
        let started = Instant::now();
        Message::from(Notification { method: method.to_owned(), params }).write(&mut self.input)?;
        loop {
            let message = Message::read(&mut self.output)?.context("the server exited")?;
            if matches!(message, Message::Notification(published) if published.params["version"] == version) {
                return Ok(started.elapsed());
            }
        }
    }
}

/// The line and the column in bytes after some literals, spread over the file.
fn ends_of_literals(text: &str) -> Vec<(usize, usize)> {
    let digits = last_digits_of_literals(text);
    let (mut line, mut counted) = (0, 0);
    let place = |&digit: &usize| {
        line += text[std::mem::replace(&mut counted, digit)..digit].matches('\n').count();
        (line, text[..=digit].rsplit('\n').next().map_or(0, str::len))
    };
    digits.iter().step_by(digits.len().div_ceil(PLACES).max(1)).map(place).collect()
}

fn resident_mebibytes(process: u32) -> Result<f64> {
    let output =
        Command::new("ps").args(["-o", "rss=", "-p", &process.to_string()]).output().context("cannot run ps")?;
    Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>().context("ps printed no size")? / 1024.0)
}

#[test]
fn edits_land_after_the_last_digit() {
    let literal = "  %0 = integer_literal $Builtin.Int64, 42";
    let places = ends_of_literals(&format!("{literal} // τ\n\n{literal}7\n"));
    assert_eq!(places, [(0, literal.len()), (2, literal.len() + 1)]);
}
