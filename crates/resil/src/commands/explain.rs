//! `resil explain`: the manual's section on one diagnostic code.

use std::ffi::OsStr;

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

use crate::outcome::Outcome;
use crate::output;

/// A link to `docs/diagnostics.md`, which `cargo package` replaces with the file.
const MANUAL: &str = include_str!("../../diagnostics.md");

const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f32 = 0.6;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil explain use-after-send    Show what the code means, an example and its fixes
  resil explain                   List the codes")]
pub(crate) struct Args {
    /// A diagnostic's code, as in `error[CODE]` [default: list them all]
    #[arg(value_parser = CodeParser, hide_possible_values = true)]
    code: Option<String>,
}

/// Offers the codes to shells, but takes any word: clap would answer a wrong one with the whole list.
#[derive(Clone)]
struct CodeParser;

impl TypedValueParser for CodeParser {
    type Value = String;

    fn parse_ref(&self, cli: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(cli, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(pages().into_iter().map(|page| PossibleValue::new(page.code))))
    }
}

/// A section of the manual whose heading is a code.
struct Page {
    /// The heading of the part that it is in.
    topic: &'static str,
    code: &'static str,
    /// Markdown, whose first line is a summary.
    text: &'static str,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let pages = pages();
    let text = match args.code {
        Some(code) => render(find(&pages, &code)?),
        None => list(&pages),
    };
    output::print(&text)?;
    Ok(Outcome::Fine)
}

pub(super) fn codes() -> Vec<&'static str> {
    pages().iter().map(|page| page.code).collect()
}

fn pages() -> Vec<Page> {
    let mut pages = Vec::new();
    for part in MANUAL.split("\n## ").skip(1) {
        let topic = part.lines().next().unwrap_or_default();
        for (code, text) in part.split("\n### `").skip(1).filter_map(|section| section.split_once('`')) {
            pages.push(Page { topic, code, text: text.trim() });
        }
    }
    pages
}

fn find<'a>(pages: &'a [Page], code: &str) -> Result<&'a Page> {
    if let Some(page) = pages.iter().find(|page| page.code == code) {
        return Ok(page);
    }
    let lowercase = code.to_lowercase();
    let nearest = nearest_codes(pages, &lowercase);
    if nearest.is_empty() {
        bail!("`{code}` is not a diagnostic code; `resil explain` lists them");
    }
    bail!("`{code}` is not a diagnostic code; did you mean `{}`?", nearest.join("` or `"))
}

/// The codes that `word` is a part of, or else those that are spelled most like it.
fn nearest_codes<'a>(pages: &[Page], word: &'a str) -> Vec<&'a str> {
    let codes: Vec<&str> = pages.iter().map(|page| page.code).collect();
    let containing: Vec<&str> = codes.iter().copied().filter(|code| code.contains(word)).collect();
    if containing.is_empty() {
        similar::get_close_matches(word, &codes, MAX_SUGGESTIONS, MIN_SIMILARITY)
    } else {
        containing.into_iter().take(MAX_SUGGESTIONS).collect()
    }
}

fn list(pages: &[Page]) -> String {
    let width = pages.iter().map(|page| page.code.len()).max().unwrap_or_default();
    let mut text = String::new();
    for group in pages.chunk_by(|one, next| one.topic == next.topic) {
        text += &format!("{}:\n", group[0].topic);
        for page in group {
            let summary = page.text.lines().next().unwrap_or_default();
            text += &format!("  {:width$}  {summary}\n", page.code);
        }
        text += "\n";
    }
    text + "`resil explain CODE` shows an example and its fixes.\n"
}

/// The page as plain text, with its examples indented.
fn render(page: &Page) -> String {
    let mut text = format!("{}: ", page.code);
    let mut is_example = false;
    for line in page.text.lines() {
        if line.starts_with("```") {
            is_example = !is_example;
        } else if is_example && !line.is_empty() {
            text += &format!("    {line}\n");
        } else {
            text += &spell_out_links(line);
            text += "\n";
        }
    }
    text
}

/// Turns `[the rules](isolation.md)` into `the rules (docs/isolation.md)`.
fn spell_out_links(line: &str) -> String {
    let mut line = line.to_owned();
    while let Some((before, target)) = line.split_once("](")
        && let Some((before, label)) = before.rsplit_once('[')
    {
        line = format!("{before}{label} (docs/{target}");
    }
    line
}
