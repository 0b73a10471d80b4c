//! Which Swift declarations some SIL needs.
//!
//! It needs the types that it names, with their layout; the members that it names after a `#`; and a type's conformance to
//! any protocol that is named, with the members that witness it. What is kept names more. Names are matched as words, so a
//! namesake can come along.

use std::collections::BTreeSet;

use resil_ir::Symbol;
use resil_ir::decl::DeclKind;
use resil_syntax::code::code;
use resil_syntax::tokens::{Lexeme, Token};
use resil_types::demangle::demangle;
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::LibraryType;
use super::spelling;
use super::tree::{Node, Tree};

/// These say what a value of the type may do, so they stay though nothing names them.
const MARKERS: [&str; 5] = ["AnyObject", "Copyable", "Escapable", "Sendable", "Error"];

pub(super) struct Needs<'t, 'a> {
    tree: &'t Tree<'a>,
    nodes: &'t [Node<'a>],
    is_kept: Vec<bool>,
    /// Those of [`Node::inheritance`] that each node keeps, by their positions.
    conformances: Vec<BTreeSet<usize>>,
    /// Every word in what is kept.
    words: FxHashSet<String>,
    /// Those, and the protocols that the library's types among them ask for.
    protocols: FxHashSet<String>,
    /// The last name of a type, which may be empty, and a member that is named with it.
    members: FxHashSet<(String, String)>,
    /// The members that a subclass overrides.
    overridden: FxHashSet<&'static str>,
    /// By the path of a type, the protocols that it conforms to in the extract.
    conforms_to: FxHashMap<&'t str, BTreeSet<String>>,
    /// The same for the names of the members that those ask for.
    witnesses: FxHashMap<&'t str, FxHashSet<&'static str>>,
    /// The modules that Swift imports without being asked, and SIL does not.
    pub(super) implicit_imports: BTreeSet<&'static str>,
}

impl<'t, 'a> Needs<'t, 'a> {
    pub(super) fn new(tree: &'t Tree<'a>) -> Needs<'t, 'a> {
        let nodes = tree.nodes.as_slice();
        Needs {
            tree,
            nodes,
            is_kept: vec![false; nodes.len()],
            conformances: vec![BTreeSet::new(); nodes.len()],
            words: FxHashSet::default(),
            protocols: FxHashSet::default(),
            members: FxHashSet::default(),
            overridden: FxHashSet::default(),
            conforms_to: FxHashMap::default(),
            witnesses: FxHashMap::default(),
            implicit_imports: BTreeSet::new(),
        }
    }

    /// Takes note of the names in a text that is kept.
    pub(super) fn read(&mut self, text: &str) {
        let tokens: Vec<Token<'_>> = code(text).collect();
        for (index, token) in tokens.iter().enumerate() {
            match (token.lexeme, token.text) {
                (Lexeme::Hash, _) => self.read_member(&tokens[index..]),
                (Lexeme::Word | Lexeme::At, _) => self.mention(token.name()),
                (_, "?") => self.mention("Optional"),
                (_, "[") if is_dictionary(&tokens[index + 1..]) => self.mention("Dictionary"),
                (_, "[") => self.mention("Array"),
                _ => {}
            }
        }
    }

    /// Takes note of the declarations behind the symbols in a text. They say what is isolated to which actor.
    pub(super) fn read_symbols(&mut self, text: &str) {
        let symbols = code(text).filter(|token| token.lexeme == Lexeme::At);
        for entity in symbols.filter_map(|token| demangle(Symbol::new(token.name()))?.entity.as_ref()) {
            for owner in entity.owners.iter() {
                self.mention(owner);
            }
            let owner = entity.owners.last().map_or("", |owner| owner.as_str());
            self.members.insert((owner.to_owned(), entity.name.to_string()));
        }
    }

    /// `#Outer.Inner.member`
    fn read_member(&mut self, tokens: &[Token<'_>]) {
        self.mention(tokens[0].name());
        let (mut owner, mut member) = ("", tokens[0].name());
        for pair in tokens[1..].chunks_exact(2).take_while(|pair| pair[0].text == ".") {
            (owner, member) = (member, pair[1].name().trim_matches('"'));
        }
        self.members.insert((owner.to_owned(), member.to_owned()));
    }

    fn mention(&mut self, word: &str) {
        if self.words.contains(word) {
            return;
        }
        self.words.insert(word.to_owned());
        if matches!(word, "async" | "actor" | "isolated" | "hop_to_executor") {
            self.implicit_imports.insert("_Concurrency");
        }
        if word.starts_with("Regex") && !self.tree.declares(word) {
            self.implicit_imports.insert("_StringProcessing");
        }
        let mut worklist = vec![word];
        while let Some(name) = worklist.pop() {
            if self.protocols.insert(name.to_owned())
                && let Some(library) = LibraryType::named(name)
            {
                if name == word && library.module != "Swift" {
                    self.implicit_imports.insert(library.module);
                }
                worklist.extend(library.constraints);
            }
        }
    }

    /// Keeps what is needed so far, and what that needs.
    pub(super) fn close(&mut self) {
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for index in 0..self.nodes.len() {
                has_grown |= self.add_conformances(index);
                if !self.is_kept[index] && self.is_needed(index) {
                    self.keep(index);
                    has_grown = true;
                }
            }
            self.find_witnesses();
        }
    }

    fn keep(&mut self, index: usize) {
        let mut next = Some(index);
        while let Some(index) = next.filter(|&index| !self.is_kept[index]) {
            let node = &self.nodes[index];
            self.is_kept[index] = true;
            self.read(&spelling::readable(self.tree, node, &BTreeSet::new()));
            if node.has_modifier("override") {
                self.overridden.insert(node.name());
            }
            if node.has_modifier("@globalActor") {
                self.conforms_to.entry(&node.path).or_default().insert("GlobalActor".to_owned());
            }
            next = node.parent;
        }
    }

    /// Whether the extract can name the type at a path, be it the file's own or not.
    fn has_type(&self, path: &str) -> bool {
        path.strip_prefix("Swift.").unwrap_or(path).split('.').all(|name| self.words.contains(name))
    }

    fn is_needed(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        let name = node.name();
        let Some(parent) = node.parent else { return self.is_needed_at_top(node) };
        let owner = &self.nodes[parent];
        if !self.has_type(&owner.path) {
            return false;
        }
        let is_named = self.members.contains(&(owner.type_name().to_owned(), name.to_owned()));
        let is_layout = match node.kind() {
            DeclKind::Case | DeclKind::Deinit | DeclKind::AssociatedType | DeclKind::Unreadable => true,
            DeclKind::Variable { stored, .. } => stored && !node.has_modifier("static"),
            _ => false,
        };
        match node.kind() {
            _ if is_layout => self.is_kept[parent],
            DeclKind::TypeAlias if spelling::is_circular(node) => false,
            kind if kind.is_nominal() || kind == DeclKind::TypeAlias => {
                self.words.contains(name) || self.is_witness(node, parent)
            }
            _ if owner.kind() == DeclKind::Protocol => is_named,
            _ => {
                is_named
                    || self.is_witness(node, parent)
                    || owner.kind() == DeclKind::Class && self.overridden.contains(name)
            }
        }
    }

    fn is_needed_at_top(&self, node: &Node<'_>) -> bool {
        let name = node.name();
        let names_own_type = || code(node.text).any(|it| self.tree.declares(it.text) && self.words.contains(it.text));
        match node.kind() {
            DeclKind::Other => name != "macro",
            // One whose members share its line cannot be taken apart.
            DeclKind::Extension => node.closing.is_none() && self.has_type(&node.path),
            // An operator may be the witness of a conformance of its operands' types.
            DeclKind::Function if self.witnesses.values().any(|names| names.contains(name)) && is_operator(name) => {
                names_own_type()
            }
            DeclKind::Function | DeclKind::Variable { .. } => self.members.contains(&(String::new(), name.to_owned())),
            _ => self.words.contains(name),
        }
    }

    fn is_witness(&self, node: &Node<'_>, parent: usize) -> bool {
        let owner = &self.nodes[parent];
        let name = spelling::implemented_name(node).unwrap_or(node.name());
        // An extension of a protocol has defaults for all its conformers.
        let is_default_for = |path: &&str| self.conforms_to.get(path).is_some_and(|all| all.contains(&owner.path));
        let mut conformers = self.witnesses.iter().filter(|(path, _)| **path == owner.path || is_default_for(path));
        conformers.any(|(_, names)| names.contains(name)) || self.has_unknown_conformance(parent)
    }

    /// If a node conforms to a protocol whose requirements are unknown, all its members are the best guess at what the protocol asks for.
    fn has_unknown_conformance(&self, index: usize) -> bool {
        if self.conformances[index].is_empty() {
            return false;
        }
        let entries = self.nodes[index].inheritance().entries;
        let is_unknown = |name: &str| match LibraryType::named(name) {
            _ if self.tree.declares(name) || MARKERS.contains(&name) => false,
            Some(library) => library.is_protocol && !library.has_known_requirements(),
            None => true,
        };
        self.conformances[index].iter().any(|&position| names_in(entries[position]).into_iter().any(is_unknown))
    }

    /// Keeps those conformances of a node that are now needed, and says whether any was new.
    fn add_conformances(&mut self, index: usize) -> bool {
        let nodes = self.nodes;
        let node = &nodes[index];
        if node.closing.is_none() || !self.has_type(&node.path) {
            return false;
        }
        let mut has_grown = false;
        for (position, entry) in node.inheritance().entries.into_iter().enumerate() {
            if self.conformances[index].contains(&position) {
                continue;
            }
            let mut implied = self.with_inherited(names_in(entry));
            // A superclass, or the type of an enum's raw values.
            let is_base = position == 0 && !names_in(entry).into_iter().all(|name| self.may_be_protocol(name));
            if is_base && node.kind() == DeclKind::Enum {
                implied.insert("RawRepresentable".to_owned());
            }
            let is_asked_for = |name: &String| self.protocols.contains(name) || MARKERS.contains(&name.as_str());
            let is_part_of_type = node.kind() == DeclKind::Protocol || is_base && node.kind() == DeclKind::Class;
            if is_part_of_type || implied.iter().any(is_asked_for) {
                self.conformances[index].insert(position);
                self.conforms_to.entry(&node.path).or_default().extend(implied);
                self.read(entry);
                self.keep(index);
                has_grown = true;
            }
        }
        has_grown
    }

    fn may_be_protocol(&self, name: &str) -> bool {
        let is_own = self.tree.types(name).any(|it| matches!(it.kind(), DeclKind::Protocol | DeclKind::TypeAlias));
        is_own || is_library_protocol(name)
    }

    /// Protocols, and all that they refine.
    fn with_inherited<'n>(&'n self, mut worklist: Vec<&'n str>) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        while let Some(name) = worklist.pop() {
            if !all.insert(name.to_owned()) {
                continue;
            }
            for node in self.tree.types(name) {
                match node.kind() {
                    DeclKind::Protocol => worklist.extend(node.inheritance().entries.into_iter().flat_map(names_in)),
                    DeclKind::TypeAlias => {
                        if let Some((_, aliased)) = node.text.split_once('=') {
                            worklist.extend(names_in(aliased));
                        }
                    }
                    _ => {}
                }
            }
            let inherited = LibraryType::named(name).into_iter().flat_map(|library| library.inherits);
            worklist.extend(inherited.filter(|&it| is_library_protocol(it) && !matches!(it, "Copyable" | "Escapable")));
        }
        all
    }

    fn find_witnesses(&mut self) {
        let mut own = FxHashMap::<&str, Vec<&'static str>>::default();
        for (node, _) in self.nodes.iter().zip(&self.is_kept).filter(|(_, is_kept)| **is_kept) {
            if let Some(protocol) = node.parent.map(|it| &self.nodes[it]).filter(|it| it.kind() == DeclKind::Protocol) {
                own.entry(protocol.name()).or_default().push(node.name());
            }
        }
        for (&path, protocols) in &self.conforms_to {
            let names = self.witnesses.entry(path).or_default();
            for protocol in protocols {
                names.extend(own.get(protocol.as_str()).into_iter().flatten());
                names.extend(LibraryType::named(protocol).into_iter().flat_map(|it| it.requirements()));
            }
        }
    }

    /// The kept declarations among these nodes, which are those of one item.
    pub(super) fn print(&self, nodes: std::ops::Range<usize>) -> String {
        let mut out = String::new();
        let mut open: Vec<usize> = Vec::new();
        for index in nodes.filter(|&index| self.is_kept[index]) {
            let node = &self.nodes[index];
            while let Some(closed) = open.pop_if(|last| Some(*last) != node.parent) {
                out.extend(self.nodes[closed].closing);
            }
            if !self.repeats_alias(index) {
                out += &spelling::readable(self.tree, node, &self.conformances[index]);
            }
            open.push(index);
        }
        out.extend(open.into_iter().rev().filter_map(|closed| self.nodes[closed].closing));
        out
    }

    /// The compiler prints the type that it has inferred for an associated type, even beside a declaration of that name.
    fn repeats_alias(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        let Some(owner) = node.parent.map(|it| &self.nodes[it]).filter(|_| node.kind() == DeclKind::TypeAlias) else {
            return false;
        };
        let is_namesake = |&(other_index, other): &(usize, &Node<'_>)| {
            let is_earlier_alias = other.kind() == DeclKind::TypeAlias && other_index < index;
            self.is_kept[other_index] && other.name() == node.name() && (other.kind().is_nominal() || is_earlier_alias)
        };
        let mut namesakes = self.nodes.iter().enumerate().filter(is_namesake);
        namesakes.any(|(_, other)| other.parent.is_some_and(|it| self.nodes[it].path == owner.path))
    }
}

fn is_library_protocol(name: &str) -> bool {
    LibraryType::named(name).is_some_and(|library| library.is_protocol)
}

/// The protocols or the class in an entry of an inheritance clause, without their modules and generic arguments.
fn names_in(entry: &str) -> Vec<&str> {
    let (mut names, mut depth) = (Vec::new(), 0);
    for token in code(entry) {
        match token.text {
            "<" => depth += 1,
            ">" => depth -= 1,
            "." if depth == 0 => _ = names.pop(),
            _ if depth == 0 && token.lexeme == Lexeme::Word => names.push(token.text),
            _ => {}
        }
    }
    names
}

/// Whether the tokens after a `[` have a colon before it closes.
fn is_dictionary(tokens: &[Token<'_>]) -> bool {
    let mut depth = 0;
    for token in tokens {
        match token.text {
            "[" | "(" | "<" => depth += 1,
            "]" | ")" | ">" if depth > 0 => depth -= 1,
            ":" if depth == 0 => return true,
            "]" | "global" => return false,
            _ if token.lexeme == Lexeme::Value => return false,
            _ => {}
        }
    }
    false
}

fn is_operator(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
}
