//! Reads the SIL that a pass gives as text, by parsing it as the body of a function that defines what it may name:
//!
//! ```text
//!                              sil @template : $() -> () {
//!                              entry(%0 : $(), %1 : $()):
//! cond_br %0, bb0(%1), bb1  =>   cond_br %0, bb0(%1), bb1
//!                              bb0:
//!                              bb1:
//!                              }
//! ```

use std::sync::Arc;

use resil_ir::{Attr, Body, Function, InstId};
use resil_syntax::{Item, ParsedItem, SyntaxError, parse_item};

/// How much of each kind the text may name.
#[derive(Clone, Copy, Default)]
pub(super) struct Holes {
    pub(super) values: usize,
    pub(super) blocks: usize,
    pub(super) archetypes: u32,
}

/// The entry has the instructions, and its first arguments are the values. The blocks follow it. The archetypes that a
/// [`Type`](crate::ir::Type) displays keep their numbers, and any others come after those.
pub(super) fn instructions(text: &str, holes: Holes) -> Body {
    let labels: String = (0..holes.blocks).map(|index| format!("bb{index}:\n")).collect();
    let body = body(&format!("entry({}):\n{text}\n{labels}", arguments(text, holes).join(", ")), text);
    assert!(body.blocks().len() == 1 + holes.blocks, "`{text}` cannot define a block");
    body
}

/// The last argument of the entry is declared as `%x : {text}`.
pub(super) fn argument(text: &str, archetypes: u32) -> Body {
    let mut arguments = arguments(text, Holes { archetypes, ..Holes::default() });
    arguments.push(format!("%argument : {text}"));
    body(&format!("entry({}):\n", arguments.join(", ")), text)
}

pub(super) fn function(text: &str) -> Function {
    let mut function = parsed_function(parse_item(text), text, |_| true);
    // It has no text for its instructions to take their positions from.
    if let Some(body) = &mut function.body {
        (0..body.inst_count()).for_each(|index| body.set_origin(InstId::from_index(index), None));
    }
    function
}

pub(super) fn attribute(text: &str) -> Attr {
    assert!(
        text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'),
        "`{text}` is not an attribute"
    );
    let declaration = parsed_function(parse_item(&format!("sil [{text}] @template : $() -> ()")), text, |_| true);
    let [attribute] = declaration.header.attrs[..] else { panic!("`{text}` is not one attribute") };
    attribute
}

fn arguments(text: &str, holes: Holes) -> Vec<String> {
    let mut arguments: Vec<String> = (0..holes.values).map(|index| format!("%{index} : $()")).collect();
    // The parser numbers archetypes as it meets them.
    if ["@opened", "pack_element"].iter().any(|word| text.contains(word)) {
        arguments.extend((0..holes.archetypes).map(|id| format!("%archetype{id} : $@opened(\"{id}\", Any) Self")));
    }
    arguments
}

fn body(blocks: &str, text: &str) -> Body {
    let parsed = parse_item(&format!("sil @template : $() -> () {{\n{blocks}}}"));
    parsed_function(parsed, text, |error| error.code != "terminator").body.unwrap_or_default()
}

fn parsed_function(parsed: ParsedItem, text: &str, matters: fn(&SyntaxError) -> bool) -> Function {
    if let Some(error) = parsed.errors.iter().find(|error| matters(error)) {
        panic!("cannot read `{text}`: {}", error.message);
    }
    let Item::Function(function) = parsed.item else { panic!("`{text}` is not a function") };
    Arc::unwrap_or_clone(function)
}
