//! States what the compiler leaves out of a `@substituted` signature, and then misses when it reads one:
//!
//! ```text
//! @substituted <τ_0_0> (UnsafePointer<τ_0_0>) -> () for <Int>
//! @substituted <τ_0_0 where τ_0_0 : Escapable> (UnsafePointer<τ_0_0>) -> () for <Int>
//! ```

use std::collections::BTreeSet;

use resil_syntax::code::code;
use resil_syntax::tokens::Token;

use crate::splice::spliced;

const PROTOCOLS: [&str; 2] = ["Copyable", "Escapable"];

/// `head_of` gives the declaration of a generic type, up to its members.
pub(super) fn with_requirements<'a>(text: &str, head_of: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let tokens: Vec<Token<'_>> = code(text).collect();
    let mut edits = Vec::new();
    for start in (0..tokens.len()).filter(|&index| tokens[index].text == "@substituted") {
        let Some(close) = end_of_signature(&tokens[start..]).map(|length| start + length) else { continue };
        let signature = &tokens[start + 2..close];
        let missing = missing_requirements(signature, &tokens[close + 1..], head_of);
        if missing.is_empty() {
            continue;
        }
        let lead = if signature.iter().any(|token| token.text == "where") { ", " } else { " where " };
        let (end, requirements) = (tokens[close].start, Vec::from_iter(missing).join(", "));
        edits.push((end..end, format!("{lead}{requirements}")));
    }
    spliced(text, edits)
}

/// The index of the `>` that closes the `<` at index 1.
fn end_of_signature(tokens: &[Token<'_>]) -> Option<usize> {
    tokens.get(1).filter(|token| token.text == "<")?;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(1) {
        depth += i32::from(token.text == "<") - i32::from(token.text == ">" && tokens[index - 1].text != "-");
        if depth == 0 {
            return Some(index);
        }
    }
    None
}

fn missing_requirements<'a>(
    signature: &[Token<'_>],
    pattern: &[Token<'_>],
    head_of: &dyn Fn(&str) -> Option<&'a str>,
) -> BTreeSet<String> {
    // Any other protocol implies both.
    let is_constrained = |name: &str| {
        signature.windows(3).any(|it| it[0].text == name && it[1].text == ":" && !it[2].text.starts_with("Sendable"))
    };
    let is_parameter = |name: &str| signature.iter().take_while(|it| it.text != "where").any(|it| it.text == name);
    let mut missing = BTreeSet::new();
    // The generic types whose arguments are being read.
    let mut open: Vec<&str> = Vec::new();
    for window in pattern.windows(3).take_while(|window| window[1].text != "for") {
        let [previous, token, next] = [0, 1, 2].map(|index| window[index].text);
        match token {
            "<" => open.push(previous),
            ">" if previous != "-" => _ = open.pop(),
            "," => {}
            _ if next != "." && is_parameter(token) && !is_constrained(token) => {
                let Some(generic) = open.last() else { continue };
                let constraints = head_of(generic).map(constraints).unwrap_or_default();
                let needed = PROTOCOLS.iter().filter(|protocol| !constraints.contains(&format!("~{protocol}")));
                missing.extend(needed.map(|protocol| format!("{token} : {protocol}")));
            }
            _ => {}
        }
    }
    missing
}

/// The parts of a declaration's head that are about its generic parameters.
fn constraints(head: &str) -> String {
    let parameters = head.split_once('<').and_then(|(_, rest)| rest.split_once('>')).map_or("", |(inside, _)| inside);
    [parameters, head.split_once(" where ").map_or("", |(_, clause)| clause)].concat()
}
