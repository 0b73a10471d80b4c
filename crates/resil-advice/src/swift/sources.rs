//! The Swift files of a module or a package. A file is parsed only once a name in it is asked for.

use std::cell::OnceCell;

use resil_ide::Location;
use tree_sitter::{Parser, Tree};

use super::node::Node;

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
}

pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
    tree: OnceCell<Option<Tree>>,
}

impl Sources {
    /// `text` has no byte-order mark.
    pub fn add(&mut self, name: String, text: String) {
        self.files.push(File { name, text, tree: OnceCell::new() });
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
    pub(crate) fn mentions<'a>(&'a self, name: &str) -> Vec<Node<'a>> {
        let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut found = Vec::new();
        for file in self.files.iter().filter(|_| !name.is_empty()) {
            for (start, _) in file.text.match_indices(name) {
                if !file.text[..start].ends_with(is_in_word) && !file.text[start + name.len()..].starts_with(is_in_word)
                {
                    let token = self
                        .token(file, start)
                        .and_then(|token| token.and_ancestors().take(2).find(|it| it.is_identifier()));
                    found.extend(token.filter(|token| token.text() == name));
                }
            }
        }
        found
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
