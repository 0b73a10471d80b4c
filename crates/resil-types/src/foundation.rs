//! Which types of Foundation and Dispatch are `Sendable`, for SIL that is checked without a toolchain to ask.

use resil_ir::{Symbol, Ty};

use crate::Types;

pub const FOUNDATION_MODULES: [&str; 4] =
    ["Foundation", "FoundationEssentials", "FoundationInternationalization", "Dispatch"];

/// `cargo xtask standard-library` writes it: a comment, then a dotted name, a tab and `yes` or `no` on each line.
const TABLE: &str = include_str!("foundation.txt");

impl Types<'_> {
    /// Whether a type or protocol that has no declaration is `Sendable`, if its name is one of Foundation's.
    pub(crate) fn foundation_verdict(&self, ty: Ty) -> Option<bool> {
        let path = ty.path().filter(|_| self.declaration(ty).is_none())?;
        let name = match path.split_once('.') {
            Some((module, name)) if FOUNDATION_MODULES.contains(&module) => name,
            _ => {
                let is_imported = FOUNDATION_MODULES.iter().any(|it| self.modules().named(Symbol::new(it)).is_some());
                let root = Symbol::new(path.split('.').next()?);
                let is_undeclared = !self.is_ambiguous(root) && self.declaration_at(root).is_none();
                (is_imported && is_undeclared).then_some(path.as_str())?
            }
        };
        let verdict = TABLE.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t'))?;
        Some(verdict == "yes")
    }
}
