//! The Swift files of a module or a package. A file is parsed only once a name in it is asked for.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use resil_ide::Location;
use rustc_hash::FxHashMap;
use tree_sitter::{Parser, Tree};

use super::node::Node;

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    /// Where each word that was asked for stands.
    words: RefCell<FxHashMap<String, Rc<[Place]>>>,
}

/// The index of a file, and an offset in it.
type Place = (usize, usize);

pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
    tree: OnceCell<Option<Tree>>,
}

impl Sources {
    /// `text` has no byte-order mark.
    pub fn add(&mut self, name: String, text: String) {
        self.files.push(File { name, text, tree: OnceCell::new() });
        self.words.get_mut().clear();
    }

    /// Takes over the syntax trees of the files that have not changed since.
    pub fn reuse(&mut self, earlier: Sources) {
        let mut trees: FxHashMap<String, _> = earlier.files.into_iter().map(|file| (file.text, file.tree)).collect();
        for file in &mut self.files {
            if let Some(tree) = trees.remove(&file.text) {
                file.tree = tree;
            }
        }
    }

    /// The token at a position that the compiler gave.
    pub(crate) fn token_at(&self, location: &Location) -> Option<Node<'_>> {
        let source = location.source.as_ref()?;
        let file = self.files.iter().find(|file| file.name == source.file)?;
        let lines = file.text.split_inclusive('\n').take(source.line.checked_sub(1)? as usize);
        let offset = lines.map(str::len).sum::<usize>() + source.column.checked_sub(1)? as usize;
        (offset < file.text.len()).then(|| self.token(file, offset))?
    }

    /// Every identifier that is spelled so.
    pub(crate) fn mentions(&self, name: &str) -> Vec<Node<'_>> {
        self.mentions_after(&[""], name)
    }

    /// Those that follow one of some keywords. A file without any is not parsed.
    pub(crate) fn mentions_after(&self, keywords: &[&str], name: &str) -> Vec<Node<'_>> {
        let mut found = Vec::new();
        for &(file, start) in self.places(name).iter() {
            let file = &self.files[file];
            if keywords.iter().any(|keyword| file.text[..start].trim_end().ends_with(keyword)) {
                let token =
                    self.token(file, start).and_then(|it| if it.is_identifier() { Some(it) } else { it.parent() });
                found.extend(token.filter(|token| token.is_identifier() && token.text() == name));
            }
        }
        found
    }

    fn places(&self, word: &str) -> Rc<[Place]> {
        if let Some(known) = self.words.borrow().get(word) {
            return known.clone();
        }
        let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut places = Vec::new();
        for (index, File { text, .. }) in self.files.iter().enumerate().filter(|_| !word.is_empty()) {
            let is_whole = |&start: &usize| {
                !text[..start].ends_with(is_in_word) && !text[start + word.len()..].starts_with(is_in_word)
            };
            places
                .extend(text.match_indices(word).map(|(start, _)| start).filter(is_whole).map(|start| (index, start)));
        }
        self.words.borrow_mut().entry(word.to_owned()).or_insert(places.into()).clone()
    }

    fn token<'a>(&'a self, file: &'a File, offset: usize) -> Option<Node<'a>> {
        let node = file.tree()?.root_node().descendant_for_byte_range(offset, offset + 1)?;
        Some(Node::new(self, file, node))
    }
}

impl File {
    fn tree(&self) -> Option<&Tree> {
        let parse = || {
            let _span = tracing::info_span!("parse_swift", file = self.name).entered();
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_swift::LANGUAGE.into()).ok()?;
            parser.parse(&self.text, None)
        };
        self.tree.get_or_init(parse).as_ref()
    }

    pub(crate) fn line_before(&self, offset: usize) -> &str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }

    /// The line and the column in characters, from 1.
    pub(crate) fn position(&self, offset: usize) -> (u32, u32) {
        (self.text[..offset].matches('\n').count() as u32 + 1, self.line_before(offset).chars().count() as u32 + 1)
    }
}

#[test]
fn a_tree_is_reused_only_for_the_same_text() {
    let with_texts = |texts: [&str; 2]| {
        let mut sources = Sources::default();
        for (name, text) in ["A.swift", "B.swift"].into_iter().zip(texts) {
            sources.add(name.to_owned(), text.to_owned());
        }
        sources
    };
    let earlier = with_texts(["let count = 1", "print(count)"]);
    assert_eq!(earlier.mentions("count").len(), 2);
    let mut later = with_texts(["let count = 1", "print(count, count)"]);
    later.reuse(earlier);
    assert_eq!(Vec::from_iter(later.files.iter().map(|file| file.tree.get().is_some())), [true, false]);
    assert_eq!(later.mentions("count").len(), 3);
}
