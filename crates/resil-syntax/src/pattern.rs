//! The syntax column of the instruction table, compiled once for the parser and the printer.

use std::sync::LazyLock;

use resil_ir::Opcode;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Element {
    /// Words, punctuation and spaces: the text to print, and its tokens to read.
    Literal(&'static str, Vec<&'static str>),
    Operand(OperandStyle),
    Operands(OperandStyle),
    Slot(Slot),
    /// One operand, or any number in parentheses.
    Values,
    /// The operands of an `object`, with any `[tail_elems]`.
    Elements,
    /// An optional or repeated part. The printer must leave `imms_after` immediates for what follows it.
    Group {
        elements: Vec<Element>,
        repeats: bool,
        imms_after: usize,
    },
    Either(Vec<Element>, Vec<Element>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OperandStyle {
    Typed,
    /// Followed by a `: $T` that is not its own, so its own type is there only if there are two.
    TypedBeforeColon,
    Bare,
}

/// A place for immediates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    Type,
    Formal,
    Member,
    Method,
    Field,
    Symbol,
    Target,
    Attrs,
    Take,
    Int,
    String,
    Word,
    Ownership,
    Archetype,
    Substitutions,
    Generics,
    Variable,
    KeyPath,
}

const PLACEHOLDERS: &[(&str, Element)] = &[
    ("%*", Element::Operands(OperandStyle::Typed)),
    ("~*", Element::Operands(OperandStyle::Bare)),
    ("%", Element::Operand(OperandStyle::Typed)),
    ("~", Element::Operand(OperandStyle::Bare)),
    ("VALUES", Element::Values),
    ("ELEMENTS", Element::Elements),
    ("$FORMAL", Element::Slot(Slot::Type)),
    ("$", Element::Slot(Slot::Type)),
    ("FORMAL", Element::Slot(Slot::Formal)),
    ("#", Element::Slot(Slot::Member)),
    ("METHOD", Element::Slot(Slot::Method)),
    ("FIELD", Element::Slot(Slot::Field)),
    ("@", Element::Slot(Slot::Symbol)),
    ("^", Element::Slot(Slot::Target)),
    ("ATTRS", Element::Slot(Slot::Attrs)),
    ("TAKE", Element::Slot(Slot::Take)),
    ("INT", Element::Slot(Slot::Int)),
    ("STRING", Element::Slot(Slot::String)),
    ("WORD", Element::Slot(Slot::Word)),
    ("OWNERSHIP", Element::Slot(Slot::Ownership)),
    ("ARCHETYPE", Element::Slot(Slot::Archetype)),
    ("SUBS", Element::Slot(Slot::Substitutions)),
    ("GENERICS", Element::Slot(Slot::Generics)),
    ("VARIABLE", Element::Slot(Slot::Variable)),
    ("KEYPATH", Element::Slot(Slot::KeyPath)),
];

pub(crate) fn pattern(op: Opcode) -> &'static [Element] {
    static PATTERNS: LazyLock<Vec<Vec<Element>>> =
        LazyLock::new(|| Opcode::ALL.iter().map(|op| compile(op.info().syntax)).collect());
    &PATTERNS[op as usize]
}

fn compile(syntax: &'static str) -> Vec<Element> {
    if let Some((first, second)) = syntax.split_once('|') {
        return vec![Element::Either(compile(first), compile(second))];
    }
    let mut elements = Vec::new();
    let mut rest = syntax;
    let placeholder = |text: &str| PLACEHOLDERS.iter().find(|(name, _)| text.starts_with(name));
    while !rest.is_empty() {
        if let Some((inner, after)) = rest.strip_prefix('<').and_then(|group| group.split_once('>')) {
            let mut inner = compile(inner);
            rest = &after[1..];
            mark_operand_before_colon(&mut inner, rest);
            let imms_after = compile(rest).iter().filter(|element| **element == Element::Slot(Slot::Type)).count();
            elements.push(Element::Group { elements: inner, repeats: after.starts_with('*'), imms_after });
        } else if let Some((name, element)) = placeholder(rest) {
            rest = &rest[name.len()..];
            elements.push(element.clone());
            mark_operand_before_colon(&mut elements, rest);
        } else {
            let end = (1..rest.len()).find(|&at| rest[at..].starts_with('<') || placeholder(&rest[at..]).is_some());
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            elements.push(Element::Literal(text, tokens(text)));
            rest = after;
        }
    }
    elements
}

fn mark_operand_before_colon(elements: &mut [Element], rest: &str) {
    if let Some(Element::Operand(style @ OperandStyle::Typed)) = elements.last_mut()
        && rest.starts_with(" : $")
    {
        *style = OperandStyle::TypedBeforeColon;
    }
}

fn tokens(text: &'static str) -> Vec<&'static str> {
    let is_word = |c: char| c.is_ascii_alphabetic() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(1));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}
