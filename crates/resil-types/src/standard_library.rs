//! Built-in facts about the types of `Swift` and `_Concurrency`, which `cargo xtask standard-library` writes.

use std::cmp::Ordering;

use resil_ir::decl::Decl;

pub const MODULES: [&str; 2] = ["Swift", "_Concurrency"];

/// A comment, then one line for each top-level type in order of name: the name, a tab, and its declarations.
const TABLE: &str = include_str!("standard_library.txt");

/// The declaration of a top-level type, then its extensions. Only this type's line is read.
pub fn declarations(root: &str) -> Vec<Decl> {
    line(root).map(resil_syntax::parse_declarations).unwrap_or_default()
}

fn line(root: &str) -> Option<&'static str> {
    let mut lines = TABLE.split_once('\n')?.1;
    loop {
        let start = lines[..lines.floor_char_boundary(lines.len() / 2)].rfind('\n').map_or(0, |newline| newline + 1);
        let (line, later) = lines[start..].split_once('\n')?;
        let (name, declarations) = line.split_once('\t')?;
        match root.cmp(name) {
            Ordering::Less => lines = &lines[..start],
            Ordering::Equal => return Some(declarations),
            Ordering::Greater => lines = later,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_read_without_errors() {
        for (root, text) in TABLE.lines().skip(1).map(|line| line.split_once('\t').unwrap()) {
            assert_eq!(declarations(root)[0].name, root);
            assert_eq!(resil_syntax::parse_item(text).errors, [], "{root}");
        }
    }

    #[test]
    fn other_names_have_no_declarations() {
        for name in ["", "A", "Intx", "~", "τ"] {
            assert_eq!(declarations(name), []);
        }
    }
}
