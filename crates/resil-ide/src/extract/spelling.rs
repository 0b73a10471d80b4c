//! The compiler prints some Swift declarations in a form that it cannot read. These edits leave their meaning for SIL alone.

use std::collections::BTreeSet;
use std::ops::Range;

use resil_ir::decl::DeclKind;
use resil_syntax::code::code;
use resil_syntax::tokens::{Lexeme, Token};

use super::library::LibraryType;
use super::tree::{Inheritance, Node, Tree};
use crate::splice::spliced;

/// These are about a body, an initial value or the syntax of uses, and ask for members that the extract may lack.
const NEEDLESS: [&str; 13] = [
    "@_specialize",
    "@specialized",
    "@derivative",
    "@transpose",
    "@_dynamicReplacement",
    "@backDeployed",
    "@propertyWrapper",
    "@resultBuilder",
    "@dynamicMemberLookup",
    "@dynamicCallable",
    "@main",
    "@_projectedValueProperty",
    "lazy",
];

/// The text of a node, with those entries of its inheritance clause that are at the positions in `conformances`.
pub(super) fn readable(tree: &Tree<'_>, node: &Node<'_>, conformances: &BTreeSet<usize>) -> String {
    let tokens: Vec<Token<'_>> = code(node.text).collect();
    let mut edits = modifier_edits(tree, node, &tokens);
    match node.kind() {
        DeclKind::Function | DeclKind::Case | DeclKind::Variable { .. } => {
            edits.extend(default_arguments(&tokens).into_iter().map(|range| (range, String::new())));
            edits.extend(literal_elements(&tokens));
            if node.name() == "subscript" || node.kind() != DeclKind::Function {
                edits.extend(accessors(&tokens));
            }
        }
        _ => {
            let Inheritance { entries, clause } = node.inheritance();
            let kept: Vec<String> = conformances.iter().map(|&position| unshadowed(tree, entries[position])).collect();
            if kept != entries {
                edits.push((clause, if kept.is_empty() { String::new() } else { format!(" : {}", kept.join(", ")) }));
            }
        }
    }
    for pair in tokens.windows(2).filter(|pair| matches!(pair[0].text, "any" | "some")) {
        edits.push((pair[1].range(), unshadowed(tree, pair[1].text)));
    }
    edits.sort_by_key(|(range, _)| range.start);
    spliced(node.text, edits)
}

/// In `enum Error : Error`, the second is the library's.
fn unshadowed(tree: &Tree<'_>, protocol: &str) -> String {
    let is_shadowed = tree.types(protocol).any(|own| own.kind().is_nominal() && own.kind() != DeclKind::Protocol);
    if is_shadowed
        && let Some(library) = LibraryType::named(protocol)
        && library.is_protocol
    {
        return format!("{}.{protocol}", library.module);
    }
    protocol.to_owned()
}

/// After a `#`, a type of `module` does not hide the library's of the same name.
pub(super) fn with_members_qualified(text: &str, module: &str, tree: &Tree<'_>) -> String {
    let is_ambiguous = |name: &str| name != module && tree.has_top_level(name) && LibraryType::named(name).is_some();
    let members = code(text).filter(|token| token.lexeme == Lexeme::Hash && is_ambiguous(token.name()));
    spliced(text, members.map(|token| (token.start..token.start + 1, format!("#{module}."))))
}

/// `init(arrayLiteral elements: [T])` was `T...`.
fn literal_elements(tokens: &[Token<'_>]) -> Vec<(Range<usize>, String)> {
    let is_label = |token: &Token<'_>| matches!(token.text, "arrayLiteral" | "dictionaryLiteral");
    let Some(label) = tokens.iter().position(is_label) else { return Vec::new() };
    let Some(colon) = (label..tokens.len() - 1).find(|&index| tokens[index].text == ":") else { return Vec::new() };
    let close = closing(tokens, colon + 1);
    if tokens[colon + 1].text != "[" || tokens.get(close + 1).is_none_or(|next| next.text != ")") {
        return Vec::new();
    }
    vec![(tokens[colon + 1].range(), String::new()), (tokens[close].range(), "...".to_owned())]
}

/// Only an experimental feature lets the compiler read a `@lifetime(...)`. It is for the checks of raw SIL.
pub(super) fn without_lifetimes(text: &str) -> String {
    let tokens: Vec<Token<'_>> = code(text).collect();
    let mut edits = Vec::new();
    for (index, pair) in tokens.windows(2).enumerate() {
        if pair[0].text == "@lifetime" && pair[1].text == "(" {
            let end = tokens.get(closing(&tokens, index + 1) + 1).map_or(text.len(), |next| next.start);
            edits.push((pair[0].start..end, String::new()));
        }
    }
    spliced(text, edits)
}

/// The storage of a lazy property has a name that cannot be declared. Symbols that have that name in them stay.
pub(super) fn with_lazy_storage_renamed(text: &str) -> String {
    text.replace(" $__lazy_storage_$_", " __lazy_storage_").replace(".$__lazy_storage_$_", ".__lazy_storage_")
}

/// `typealias Element = Element`, for a generic parameter that is an associated type.
pub(super) fn is_circular(alias: &Node<'_>) -> bool {
    alias.decl.as_ref().and_then(|decl| decl.ty).is_some_and(|ty| ty.spelling() == alias.name())
}

/// The requirement in `@_implements(Equatable, ==(_:_:))`.
pub(super) fn implemented_name(node: &Node<'_>) -> Option<&'static str> {
    let modifiers = node.decl.as_ref()?.modifiers;
    let arguments = modifiers.into_iter().find_map(|modifier| modifier.as_str().strip_prefix("@_implements("))?;
    arguments.split_once(", ")?.1.split(['(', ')']).next()
}

fn modifier_edits(tree: &Tree<'_>, node: &Node<'_>, tokens: &[Token<'_>]) -> Vec<(Range<usize>, String)> {
    // A property wrapper or a result builder, whose work is done.
    let is_custom = |token: &Token<'_>| {
        let is_actor =
            token.text.ends_with("Actor") || tree.types(token.name()).any(|it| it.has_modifier("@globalActor"));
        let is_type = token.name().starts_with(char::is_uppercase) && !token.name().starts_with("NS");
        token.lexeme == Lexeme::At && is_type && !is_actor && token.text != "@Sendable"
    };
    let mut edits = Vec::new();
    let name = tokens.iter().position(|token| matches!(token.text, "var" | "let" | "func" | "case" | "{"));
    for (index, token) in tokens.iter().enumerate() {
        let is_modifier = token.lexeme == Lexeme::At || name.is_none_or(|name| index < name);
        // The compiler would need the name of the package.
        if token.text == "package" && node.has_modifier("package") && is_modifier {
            edits.push((token.range(), "internal".to_owned()));
        }
        // A static variable is a `sil_global`.
        let is_storage = token.text == "@_hasStorage" && node.has_modifier("static");
        let is_needless =
            NEEDLESS.contains(&token.text) && (token.lexeme == Lexeme::At || node.has_modifier(token.text));
        if is_modifier && (is_storage || is_needless || is_custom(token)) {
            let has_arguments = tokens.get(index + 1).is_some_and(|it| it.text == "(" && it.start == token.range().end);
            let last = if has_arguments { closing(tokens, index + 1) } else { index };
            let end = tokens.get(last + 1).map_or(tokens[last].range().end, |next| next.start);
            edits.push((token.start..end, String::new()));
        }
    }
    edits
}

/// The index of the token that closes the bracket at `open`, or else of the last.
fn closing(tokens: &[Token<'_>], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += nesting(token);
        if depth == 0 {
            return index;
        }
    }
    tokens.len() - 1
}

fn nesting(token: &Token<'_>) -> i32 {
    i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"))
}

/// Each ` = value` in a list of parameters. A value may name what the extract lacks.
fn default_arguments(tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let (mut depth, mut start) = (0, None);
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let previous_end = tokens[index - 1].range().end;
        let starts_parameter =
            || tokens[index + 1..].iter().find(|it| it.lexeme != Lexeme::Word).is_some_and(|it| it.text == ":");
        let stands_alone =
            || previous_end < token.start && tokens.get(index + 1).is_some_and(|it| it.start > token.range().end);
        if depth == 1 && (token.text == ")" || token.text == "," && starts_parameter()) {
            ranges.extend(start.take().map(|start| start..previous_end));
        } else if depth == 1 && token.text == "=" && stands_alone() {
            start = start.or(Some(previous_end));
        } else if depth == 0 && token.text == "{" {
            break;
        }
        depth += nesting(token);
    }
    ranges
}

/// Without bodies, only `get` and `set` can be declared.
fn accessors(tokens: &[Token<'_>]) -> Option<(Range<usize>, String)> {
    let last = tokens.last().filter(|last| last.text == "}")?;
    let open = tokens.iter().rposition(|token| token.text == "{")?;
    let (mut getter, mut setter, mut is_plain) = (None, None, true);
    let mut modifier = "";
    for token in &tokens[open + 1..tokens.len() - 1] {
        match token.text {
            "mutating" => modifier = "mutating ",
            "nonmutating" => modifier = "nonmutating ",
            "get" | "_read" | "read" | "unsafeAddress" => {
                getter = getter.or(Some(format!("{}get ", std::mem::take(&mut modifier))));
                is_plain &= token.text == "get";
            }
            "set" | "_modify" | "modify" | "unsafeMutableAddress" => {
                setter = setter.or(Some(format!("{}set ", std::mem::take(&mut modifier))));
                is_plain &= token.text == "set";
            }
            "init" | "willSet" | "didSet" => is_plain = false,
            _ => {}
        }
    }
    let is_only_block = tokens.iter().filter(|it| it.text == "{").count() == 1;
    if is_plain || !is_only_block {
        return None;
    }
    let block = format!("{{ {}{}}}", getter?, setter.unwrap_or_default());
    Some((tokens[open].start..last.range().end, block))
}
