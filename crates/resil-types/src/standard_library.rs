//! Built-in facts about the types of `Swift` and `_Concurrency`, which `cargo xtask standard-library` writes.

use std::cmp::Ordering;

use resil_ir::Symbol;
use resil_ir::decl::Decl;

use crate::Home;

const MODULES: [&str; 2] = ["Swift", "_Concurrency"];

/// A comment, then one line for each top-level type in order of name: the name, its module and its
/// declarations, with tabs between.
const TABLE: &str = include_str!("standard_library.txt");

pub(crate) fn is_module(name: Symbol) -> bool {
    MODULES.contains(&name.as_str())
}

/// One line of the table.
pub(crate) struct Entry {
    pub(crate) home: Home,
    text: &'static str,
}

impl Entry {
    /// The declaration of the type, then its extensions.
    pub(crate) fn declarations(&self) -> Vec<Decl> {
        resil_syntax::parse_declarations(self.text)
    }
}

pub(crate) fn entry(root: &str) -> Option<Entry> {
    let (module, text) = standard_type(root)?;
    Some(Entry { home: Home::Import(Symbol::new(module)), text })
}

/// The module of a top-level type, and the text of its declaration and its extensions.
pub fn standard_type(root: &str) -> Option<(&'static str, &'static str)> {
    line(root)?.split_once('\t')
}

fn line(root: &str) -> Option<&'static str> {
    let mut lines = TABLE.split_once('\n')?.1;
    loop {
        let start = lines[..lines.floor_char_boundary(lines.len() / 2)].rfind('\n').map_or(0, |newline| newline + 1);
        let (line, later) = lines[start..].split_once('\n')?;
        let (name, rest) = line.split_once('\t')?;
        match root.cmp(name) {
            Ordering::Less => lines = &lines[..start],
            Ordering::Equal => return Some(rest),
            Ordering::Greater => lines = later,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_read_without_errors() {
        for (root, _) in TABLE.lines().skip(1).map(|line| line.split_once('\t').unwrap()) {
            let entry = entry(root).unwrap();
            assert!(entry.home.is_standard(), "{root}");
            assert_eq!(entry.declarations()[0].name, root);
            assert_eq!(resil_syntax::parse_item(entry.text).errors, [], "{root}");
        }
    }

    #[test]
    fn other_names_have_no_declarations() {
        for name in ["", "A", "Intx", "~", "τ"] {
            assert!(entry(name).is_none());
        }
    }
}
