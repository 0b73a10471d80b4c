//! The Swift declarations of a file as a tree of their lines.

use std::ops::Range;

use resil_ir::decl::{Decl, DeclKind};
use resil_syntax::code::code;
use resil_syntax::parse_declarations;
use rustc_hash::FxHashMap;

/// Each node comes after its parent, in the order of the text.
#[derive(Default)]
pub(super) struct Tree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The nominal types, and the aliases at the top, by their last names.
    types: FxHashMap<&'static str, Vec<usize>>,
}

pub(super) struct Node<'a> {
    pub(super) parent: Option<usize>,
    /// Its whole lines, with the comments and attributes above. If it has members on lines of their own, up to those.
    pub(super) text: &'a str,
    /// The line that ends its members.
    pub(super) closing: Option<&'a str>,
    /// What `text` declares. `None` if that cannot be read.
    pub(super) decl: Option<Decl>,
    /// The dotted name of the type that it declares or extends, or else of its parent's.
    pub(super) path: String,
}

/// What a type or an extension lists after its colon.
pub(super) struct Inheritance<'a> {
    pub(super) entries: Vec<&'a str>,
    /// Where all that is in the node's text, with the colon.
    pub(super) clause: Range<usize>,
}

impl Node<'_> {
    pub(super) fn kind(&self) -> DeclKind {
        self.decl.as_ref().map_or(DeclKind::Unreadable, |decl| decl.kind)
    }

    pub(super) fn name(&self) -> &'static str {
        self.decl.as_ref().map_or("", |decl| decl.name.as_str())
    }

    /// The last name of its path.
    pub(super) fn type_name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn has_modifier(&self, modifier: &str) -> bool {
        self.decl.as_ref().is_some_and(|decl| decl.modifiers.has(modifier))
    }

    pub(super) fn inheritance(&self) -> Inheritance<'_> {
        let (mut entries, mut clause) = (Vec::new(), 0..0);
        if self.closing.is_none() {
            return Inheritance { entries, clause };
        }
        let mut depth = 0;
        let mut entry_start = None;
        let (mut previous, mut previous_end) = ("", 0);
        for token in code(self.text) {
            match token.text {
                ">" if previous == "-" => {}
                "<" | "(" | "[" => depth += 1,
                ">" | ")" | "]" => depth -= 1,
                ":" if depth == 0 && entry_start.is_none() => {
                    clause.start = previous_end;
                    entry_start = Some(token.range().end);
                }
                "," | "{" | "where" if depth == 0 => {
                    entries.extend(entry_start.map(|start| self.text[start..token.start].trim()));
                    entry_start = Some(token.range().end);
                    if token.text != "," {
                        clause.end = if entries.is_empty() { 0 } else { previous_end };
                        break;
                    }
                }
                _ => {}
            }
            (previous, previous_end) = (token.text, token.range().end);
        }
        Inheritance { entries, clause }
    }
}

impl<'a> Tree<'a> {
    /// The nominal types at any depth, and the aliases at the top, that have this name.
    pub(super) fn types(&self, name: &str) -> impl Iterator<Item = &Node<'a>> + use<'_, 'a> {
        self.types.get(name).into_iter().flatten().map(|&index| &self.nodes[index])
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    pub(super) fn has_top_level(&self, name: &str) -> bool {
        self.types(name).any(|node| node.parent.is_none())
    }

    /// Adds the declarations of one item.
    pub(super) fn add(&mut self, text: &'a str) {
        // The types and extensions whose members are being read.
        let mut open: Vec<usize> = Vec::new();
        let mut lines = text.split_inclusive('\n').peekable();
        // The lines that are in no node yet, and how many brackets they leave open.
        let (mut start, mut end, mut depth) = (0, 0, 0);
        while let Some(line) = lines.next() {
            end += line.len();
            let tokens: Vec<&str> = code(line).map(|token| token.text).collect();
            if depth == 0
                && tokens == ["}"]
                && let Some(closed) = open.pop()
            {
                self.nodes[closed].closing = Some(line);
                start = end;
                continue;
            }
            for token in &tokens {
                depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
            }
            let written = &text[start..end];
            if depth == 1 && tokens.last() == Some(&"{") {
                let decl = parse_declarations(&format!("{written}}}")).into_iter().next();
                if decl.as_ref().is_some_and(|it| has_members(it.kind) && it.members.is_empty()) {
                    self.push(open.last().copied(), written, decl);
                    open.push(self.nodes.len() - 1);
                    (start, depth) = (end, 0);
                    continue;
                }
            }
            let goes_on = lines.peek().and_then(|next| code(next).next()).is_some_and(|it| continues(it.text));
            if depth > 0 || tokens.is_empty() || goes_on {
                continue;
            }
            // A line of attributes alone is no declaration yet.
            if let Some(decl) = parse_declarations(written).into_iter().next() {
                self.push(open.last().copied(), written, Some(decl));
                (start, depth) = (end, 0);
            } else if !tokens[0].starts_with('@') && !matches!(tokens.last(), Some(&("," | ":" | ">"))) {
                self.push(open.last().copied(), written, None);
                (start, depth) = (end, 0);
            }
        }
        if code(&text[start..]).next().is_some() {
            self.push(open.last().copied(), &text[start..], None);
        }
    }

    fn push(&mut self, parent: Option<usize>, text: &'a str, decl: Option<Decl>) {
        let mut path = parent.map(|parent| self.nodes[parent].path.clone()).unwrap_or_default();
        if let Some(decl) = decl.as_ref().filter(|decl| has_members(decl.kind)) {
            path.extend([if path.is_empty() { "" } else { "." }, &decl.name]);
        }
        let node = Node { parent, text, closing: None, decl, path };
        if node.kind().is_nominal() || node.kind() == DeclKind::TypeAlias && parent.is_none() {
            self.types.entry(node.name()).or_default().push(self.nodes.len());
        }
        self.nodes.push(node);
    }
}

fn has_members(kind: DeclKind) -> bool {
    kind.is_nominal() || kind == DeclKind::Extension
}

/// Whether a line that starts with this token is part of the declaration above it.
fn continues(token: &str) -> bool {
    matches!(token, "{" | ":" | "," | "-" | "=" | "where" | "throws" | "async")
}
