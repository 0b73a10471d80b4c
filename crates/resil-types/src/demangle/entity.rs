//! Takes apart the demangler's text, which is all that its library offers:
//!
//! ```text
//! static (extension in App):Lib.(Crate in _3F2A)<A where A == Swift.Int>.spare.getter : App.Bag
//! bump #1 () -> () in App.outer() -> ()
//! ```

use resil_ir::Symbol;

/// A function, variable or subscript.
#[derive(Debug, PartialEq, Eq)]
pub struct Entity {
    /// The module of the outermost owner, or else of the entity. `None` inside a function.
    pub module: Option<Symbol>,
    /// The types around it, outermost first.
    pub owners: Vec<Symbol>,
    /// Without argument labels: `append`, `+=`, `init`, `subscript`.
    pub name: Symbol,
    /// The label of its first argument.
    pub first_label: Option<Symbol>,
    pub kind: EntityKind,
    pub is_static: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    Function,
    /// Either entry: the one that allocates the instance, or the one that is given it.
    Initializer,
    /// The storage of a global or static variable.
    Variable,
    /// It gives the address of such storage.
    Addressor,
    /// A getter, setter, observer or coroutine of a property or subscript.
    Accessor,
}

fn accessor_kind(name: &str) -> Option<EntityKind> {
    match name {
        "unsafeMutableAddressor" => Some(EntityKind::Addressor),
        "getter" | "setter" | "modify" | "modify2" | "read" | "read2" | "willset" | "didset" | "unsafeAddressor"
        | "borrow" | "mutate" | "init" => Some(EntityKind::Accessor),
        _ => None,
    }
}

fn is_in_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$' || !c.is_ascii()
}

/// The identifier at the start of `text`, and what follows. A private one is printed as `(name in _DISCRIMINATOR)`.
fn identifier(text: &str) -> Option<(&str, &str)> {
    if let Some(private) = text.strip_prefix('(') {
        let (name, rest) = private.split_at(private.find(' ')?);
        let (_, rest) = rest.strip_prefix(" in _")?.split_once(')')?;
        return Some((name.trim_matches('`'), rest));
    }
    if let Some(raw) = text.strip_prefix('`') {
        return raw.split_once('`');
    }
    let (name, rest) = text.split_at(text.find(|c| !is_in_identifier(c)).unwrap_or(text.len()));
    (!name.is_empty()).then_some((name, rest))
}

/// The operator at the start of `text`, and what follows its fixity.
fn operator(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once(' ')?;
    let rest = ["infix", "prefix", "postfix"].iter().find_map(|fixity| rest.strip_prefix(fixity))?;
    (!name.contains(|c: char| c.is_ascii_alphanumeric())).then_some((name, rest))
}

/// What follows the `<...>` at the start of `text`, if there is one.
fn after_generics(text: &str) -> &str {
    if !text.starts_with('<') {
        return text;
    }
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '<' => depth += 1,
            '>' if !text[..at].ends_with('-') => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return &text[at + 1..];
        }
    }
    ""
}

/// The names in the dotted path at the start of `text`, and what follows.
fn path(mut text: &str) -> Option<(Vec<&str>, &str)> {
    let mut names = Vec::new();
    loop {
        let (name, rest) = identifier(text).or_else(|| operator(text))?;
        names.push(name);
        let rest = after_generics(rest);
        match rest.strip_prefix('.') {
            Some(next) => text = next,
            None => return Some((names, rest)),
        }
    }
}

/// The module in `(extension in Module):`, and the text after that or without it.
fn split_extension(text: &str) -> (Option<&str>, &str) {
    let extension = text.strip_prefix("(extension in ").and_then(|rest| rest.split_once("):"));
    extension.map_or((None, text), |(module, rest)| (Some(module), rest))
}

/// What follows the last ` in ` that says where something local stands.
fn outermost_context(text: &str) -> Option<&str> {
    let is_context = |&(at, _): &(usize, &str)| {
        let is_discriminator = text[at..].strip_prefix(" in _").and_then(|rest| rest.split_once(')'));
        !text[..at].ends_with("(extension")
            && !is_discriminator.is_some_and(|(digits, _)| digits.chars().all(|c| c.is_ascii_hexdigit()))
    };
    text.rmatch_indices(" in ").find(is_context).map(|(at, separator)| &text[at + separator.len()..])
}

/// Whether `rest` is the type of the declaration whose path came before, and not more words of a description.
fn is_signature(rest: &str) -> bool {
    rest.starts_with('(') || rest.starts_with(" : ")
}

pub(super) fn entity(text: &str) -> Option<Entity> {
    let is_static = text.starts_with("static ");
    let (_, declaration) = split_extension(text.strip_prefix("static ").unwrap_or(text));
    let (mut names, mut rest) = path(declaration)?;
    let is_local = outermost_context(text).is_some();
    if let Some(numbered) = rest.strip_prefix(" #").filter(|_| names != ["closure"]) {
        rest = after_generics(numbered.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(' ')?);
    }
    if !is_signature(rest) {
        return None;
    }
    let is_function = rest.starts_with('(');
    let accessor = accessor_kind(names.last()?).filter(|_| !is_function && names.len() > 1 + usize::from(!is_local));
    if accessor.is_some() {
        names.pop();
    }
    let (name, kind) = match (names.pop()?, accessor) {
        (name, Some(kind)) => (name, kind),
        ("init" | "__allocating_init", None) => ("init", EntityKind::Initializer),
        (name, None) if is_function => (name, EntityKind::Function),
        (name, None) => (name, EntityKind::Variable),
    };
    let mut owners = names.into_iter().map(Symbol::new);
    let module = if is_local { None } else { Some(owners.next()?) };
    let first_label = rest.strip_prefix('(').and_then(identifier).filter(|(_, after)| after.starts_with(':'));
    let first_label = first_label.map(|(label, _)| Symbol::new(label));
    Some(Entity { module, owners: owners.collect(), name: Symbol::new(name), first_label, kind, is_static })
}

pub(super) fn module(text: &str) -> Option<Symbol> {
    // A specialization is emitted where it is needed, whichever module its original is from.
    if text.contains("specialization <") {
        return None;
    }
    let outermost = outermost_context(text).unwrap_or(text);
    let (extension, declaration) = split_extension(outermost.strip_prefix("static ").unwrap_or(outermost));
    let (names, rest) = path(declaration)?;
    // A protocol witness ends in the bare name of its conformance's module.
    (rest.is_empty() || is_signature(rest)).then(|| Symbol::new(extension.unwrap_or(names[0])))
}

pub(super) fn mentions(text: &str) -> Vec<(Symbol, Symbol)> {
    let mut mentions = Vec::new();
    for (dot, _) in text.match_indices('.') {
        let before = text[..dot].trim_end_matches(is_in_identifier);
        let module = &text[before.len()..dot];
        // A builtin type is always written with its module.
        if module.is_empty() || module == "Builtin" || before.ends_with('.') {
            continue;
        }
        if let Some((name, _)) = identifier(&text[dot + 1..]) {
            let mention = (Symbol::new(module), Symbol::new(name));
            if !mentions.contains(&mention) {
                mentions.push(mention);
            }
        }
    }
    mentions
}
