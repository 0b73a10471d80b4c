//! Finds the types that are declared inside functions and closures.

use std::ops::RangeInclusive;

use resil_ir::Ty;
use resil_ir::decl::{Decl, DeclKind};

use super::lexer::Token;
use crate::{parse_declarations, parse_type};

const TYPE_KEYWORDS: [&str; 5] = ["class", "struct", "enum", "actor", "protocol"];
const MODIFIERS: [&str; 6] = ["final", "indirect", "nonisolated", "distributed", "private", "fileprivate"];

/// The types anywhere inside one outermost body. No code outside it can name them.
#[derive(Debug, PartialEq, Eq)]
pub struct LocalTypes {
    /// The lines and columns of its braces.
    pub span: RangeInclusive<(u32, u32)>,
    /// Whether it says so, or a type around it does or is an actor. The module's default isolation then does not apply.
    pub is_nonisolated: bool,
    pub decls: Vec<Decl>,
}

pub(super) fn find(source: &str, tokens: &[Token<'_>]) -> Vec<LocalTypes> {
    let file = Tokens { source, tokens, closers: closers(tokens) };
    let mut found = Vec::new();
    // The closing brace of each type around the token, and whether that type is nonisolated.
    let mut around: Vec<(usize, bool)> = Vec::new();
    // `keyword` is that of the latest declaration, and `is_type` says whether the next brace opens its members.
    let (mut index, mut keyword, mut is_type) = (0, 0, false);
    while let Some(token) = tokens.get(index) {
        around.pop_if(|&mut (end, _)| end <= index);
        if file.declares_type(index) || token.text == "extension" {
            (keyword, is_type) = (index, true);
        } else if matches!(token.text, "func" | "init" | "deinit" | "subscript" | "var" | "let") {
            (keyword, is_type) = (index, false);
        } else if token.text == "{" {
            let end = file.closers[index];
            let is_nonisolated = around.last().is_some_and(|&(_, it)| it) || file.is_nonisolated(keyword);
            if std::mem::take(&mut is_type) {
                around.push((end, is_nonisolated));
            } else {
                let decls = file.types_in(index, end);
                let span = (token.line, token.column)..=(tokens[end].line, tokens[end].column);
                if !decls.is_empty() {
                    found.push(LocalTypes { span, is_nonisolated, decls });
                }
                index = end;
            }
        }
        index += 1;
    }
    found
}

/// For each opening bracket, the index of the one that closes it, or else of the last token.
fn closers(tokens: &[Token<'_>]) -> Vec<usize> {
    let mut closers = vec![tokens.len().saturating_sub(1); tokens.len()];
    let (mut braces, mut parentheses) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let opener = match token.text {
            "}" => braces.pop(),
            ")" => parentheses.pop(),
            _ => None,
        };
        if let Some(opener) = opener {
            closers[opener] = index;
        } else if token.text == "{" {
            braces.push(index);
        } else if token.text == "(" {
            parentheses.push(index);
        }
    }
    closers
}

struct Tokens<'a> {
    source: &'a str,
    tokens: &'a [Token<'a>],
    closers: Vec<usize>,
}

impl Tokens<'_> {
    fn text(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn slice(&self, first: usize, last: usize) -> &str {
        let offset = |index: usize| self.tokens[index].text.as_ptr().addr() - self.source.as_ptr().addr();
        &self.source[offset(first)..offset(last) + self.text(last).len()]
    }

    /// `actor` is also a fine name for a variable, and `class` a modifier.
    fn declares_type(&self, index: usize) -> bool {
        let name = self.text(index + 1);
        TYPE_KEYWORDS.contains(&self.text(index))
            && name.starts_with(|it: char| it.is_alphabetic() || it == '_' || it == '`')
            && !matches!(name, "else" | "in" | "where" | "func" | "subscript")
            && self.tokens[index].line == self.tokens[index + 1].line
            && matches!(self.text(index + 2), "{" | ":" | "<" | "where")
    }

    /// The first token of the modifiers and attributes before a keyword.
    fn start_of(&self, keyword: usize) -> usize {
        let mut start = keyword;
        loop {
            if start >= 2 && self.text(start - 2) == "@" {
                start -= 2;
            } else if start >= 1 && MODIFIERS.contains(&self.text(start - 1)) {
                start -= 1;
            } else {
                return start;
            }
        }
    }

    fn is_nonisolated(&self, keyword: usize) -> bool {
        let line = self.tokens[keyword].line;
        let mut modifiers = self.tokens[..=keyword].iter().rev().take_while(|it| it.line == line && it.text != "{");
        modifiers.any(|it| matches!(it.text, "nonisolated" | "concurrent" | "actor"))
    }

    fn types_in(&self, open: usize, close: usize) -> Vec<Decl> {
        let mut decls = Vec::new();
        // The closing braces around the token, each with whether it ends a type. A type's own come with it.
        let mut around: Vec<(usize, bool)> = Vec::new();
        let mut keyword = None;
        for index in open + 1..close {
            around.pop_if(|&mut (end, _)| end <= index);
            if self.declares_type(index) {
                keyword = Some(index);
            } else if self.text(index) == "{" {
                let is_member = around.last().is_some_and(|&(_, is_type)| is_type);
                around.push((self.closers[index], keyword.is_some()));
                if let Some(keyword) = keyword.take().filter(|_| !is_member) {
                    decls.extend(self.declaration(keyword, index));
                }
            }
        }
        decls
    }

    fn declaration(&self, keyword: usize, open: usize) -> Option<Decl> {
        let close = self.closers[open];
        let mut decl = parse_declarations(self.slice(self.start_of(keyword), close)).into_iter().next()?;
        let mut index = open + 1;
        while index < close {
            if matches!(self.text(index), "let" | "var") && self.text(index + 2) == "=" {
                let property = decl.members.iter_mut().find(|it| it.name == self.text(index + 1) && it.ty.is_none());
                if let Some(property) = property {
                    property.ty = self.type_of_value(index + 3);
                }
            }
            index = if self.text(index) == "{" { self.closers[index].max(index + 1) } else { index + 1 };
        }
        for member in decl.members.iter_mut().filter(|it| matches!(it.kind, DeclKind::Variable { .. })) {
            let is_wrapper = |it: &str| it != "@MainActor" && it.strip_prefix('@').is_some_and(is_capitalized);
            if member.modifiers.iter().any(|it| is_wrapper(it)) {
                member.ty = None;
            }
        }
        Some(decl)
    }

    /// The type of an initial value that is one literal, or one call of a type's initializer.
    fn type_of_value(&self, first: usize) -> Option<Ty> {
        let first = first + usize::from(self.text(first) == "-");
        let line = self.tokens.get(first)?.line;
        let ends_after = |last: usize| match self.tokens.get(last + 1) {
            Some(next) => {
                matches!(next.text, ";" | "}" | ",") || next.line > self.tokens[last].line && next.text != "."
            }
            None => true,
        };
        let is_number = |index: usize| self.text(index).starts_with(|it: char| it.is_ascii_digit());
        let literal = match self.text(first) {
            "true" | "false" => Some(("Bool", first)),
            text if text.starts_with('"') => Some(("String", first)),
            _ if is_number(first) && self.text(first + 1) == "." && is_number(first + 2) => Some(("Double", first + 2)),
            _ if is_number(first) => Some(("Int", first)),
            _ => None,
        };
        if let Some((name, last)) = literal {
            return ends_after(last).then(|| Ty::named(name, &[]));
        }
        let on_line = |index: &usize| self.tokens[*index].line == line;
        let open = (first + 1..self.tokens.len()).take_while(on_line).find(|&index| self.text(index) == "(")?;
        let names_type = matches!(self.text(open - 1), "]" | ">") || is_capitalized(self.text(open - 1));
        parse_type(self.slice(first, open - 1)).filter(|_| names_type && ends_after(self.closers[open]))
    }
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}
