//! Isolation as comments and attributes state it. A kind that resil does not know gets a warning, since any guess
//! could hide a race or invent one.

use resil_ir::{Attr, FunctionType, Isolation, List, TypeAttrKind};
use text_size::TextRange;

use super::Parser;
use super::cursor::range;
use crate::SyntaxError;

const COMMENT: &str = "// Isolation:";

impl Parser<'_> {
    /// What the last `// Isolation:` comment before the cursor states.
    pub(super) fn isolation_comment(&mut self) -> Option<Isolation> {
        let comments = &self.text[..self.position];
        let line_starts = memchr::memrchr_iter(b'\n', comments.as_bytes()).map(|newline| newline + 1).chain([0]);
        let mut lines =
            line_starts.map(|start| comments[start..].trim_start_matches(|c: char| c != '\n' && c.is_whitespace()));
        let start = comments.len() - lines.find(|line| line.starts_with(COMMENT))?.len();
        let line = self.text[start..self.line_end(start)].trim_end();
        let stated = line[COMMENT.len()..].trim_start();
        let isolation = Isolation::new(stated);
        if isolation == Isolation::Unknown {
            self.unknown_isolation(stated, range(start, start + line.len()));
        }
        Some(isolation)
    }

    pub(super) fn check_isolation_attribute(&mut self, attr: Attr, range: TextRange) {
        if Isolation::of_attribute(attr) == Some(Isolation::Unknown) {
            self.unknown_isolation(&format!("[{}]", attr.text()), range);
        }
    }

    /// For a modifier of a Swift declaration.
    pub(super) fn check_isolation_modifier(&mut self, modifier: &str, range: TextRange) {
        if modifier.starts_with("nonisolated(") && Isolation::new(modifier) == Isolation::Unknown {
            self.unknown_isolation(modifier, range);
        }
    }

    /// A function's isolation, from its comment, its attributes and its type.
    pub(super) fn function_isolation(
        &mut self,
        commented: Option<Isolation>,
        attrs: List<Attr>,
        ty: &FunctionType,
    ) -> Option<Isolation> {
        let mut type_attrs = ty.attrs.into_iter().chain(ty.params.iter().flat_map(|param| param.attrs));
        if let Some(attr) = type_attrs.find(|it| it.kind() == TypeAttrKind::Other && it.text().contains("isolated")) {
            self.unknown_isolation(attr.text(), self.source_map.name);
            return Some(Isolation::Unknown);
        }
        match commented {
            None | Some(Isolation::Unspecified) => attrs.into_iter().find_map(Isolation::of_attribute).or(commented),
            Some(_) => commented,
        }
    }

    #[cold]
    fn unknown_isolation(&mut self, text: &str, range: TextRange) {
        let message = format!("unknown isolation `{text}`; races that depend on it are not found");
        self.errors.push(SyntaxError { is_warning: true, code: "unknown-isolation", message, range });
    }
}
