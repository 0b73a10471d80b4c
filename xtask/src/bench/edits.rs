//! The time that a warm host takes to answer after one small edit.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use resil_ide::{Host, Pass, Pipeline};

const EDITS: usize = 50;
const NAME: &str = "bench.sil";

/// The times of each way to edit `text`.
pub(super) fn measure(mut text: String) -> Result<[(&'static str, Vec<Duration>); 3]> {
    let digits = last_digits_of_literals(&text);
    ensure!(!digits.is_empty(), "the file has no integer_literal to edit");
    let pipeline = Pipeline::new(&[Pass::Cse]);
    let mut host = Host::new();
    let file = host.set_text(NAME, text.clone());
    host.optimize(file, &pipeline);
    host.diagnostics(file);

    let mut time = |whole_text: bool, optimize: bool| -> Vec<Duration> {
        host.optimize(file, &pipeline);
        let spots = digits.iter().step_by(digits.len().div_ceil(EDITS));
        spots
            .map(|&at| {
                let digit = if text.as_bytes()[at] == b'1' { "2" } else { "1" };
                text.replace_range(at..at + 1, digit);
                let saved = whole_text.then(|| text.clone());
                host.take_activity();

                let started = Instant::now();
                match saved {
                    Some(saved) => _ = host.set_text(NAME, saved),
                    None => host.edit(file, at..at + 1, digit),
                }
                if optimize {
                    host.optimize(file, &pipeline);
                }
                host.diagnostics(file);
                started.elapsed()
            })
            .collect()
    };
    Ok([
        ("edit, diagnostics", time(false, false)),
        ("edit, CSE, diagnostics", time(false, true)),
        ("whole new text, CSE, diagnostics", time(true, true)),
    ])
}

/// Offsets of digits that can change without making a literal too wide for its type.
pub(super) fn last_digits_of_literals(text: &str) -> Vec<usize> {
    let literals = text.match_indices("= integer_literal $Builtin.").filter_map(|(start, opening)| {
        let rest = &text[start + opening.len()..];
        let number = rest.strip_prefix("Int64, ").or_else(|| rest.strip_prefix("IntLiteral, "))?;
        let length = number.bytes().take_while(u8::is_ascii_digit).count();
        (1..10).contains(&length).then(|| text.len() - number.len() + length - 1)
    });
    literals.collect()
}
