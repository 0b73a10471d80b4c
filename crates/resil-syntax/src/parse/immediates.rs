//! The parts of instructions that are neither values nor types.

use resil_ir::tables::Loc;
use resil_ir::{Imm, Interned, List, Ownership, Symbol, Ty, Variable};

use super::cursor::is_word_byte;
use super::{Parsed, Parser};
use crate::DebugInfo;

impl Parser<'_> {
    /// The `: SwiftType` that may follow a method.
    pub(super) fn member_type(&mut self) -> Parsed<Option<Ty>> {
        let mark = self.mark();
        if self.eat(b':') && self.peek() != b'$' {
            return self.cached_type().map(Some);
        }
        self.reset(mark);
        Ok(None)
    }

    /// Whether the bracket here opens `[Element]`, as opposed to an attribute, which is in lower case.
    pub(super) fn at_array_type(&self) -> bool {
        matches!(self.byte_at(self.position + 1), b'A'..=b'Z' | b'[' | b'(')
    }

    pub(super) fn number(&mut self) -> Parsed<Imm> {
        let digits = self.position + usize::from(self.peek() == b'-');
        let end = self.word_end(digits);
        let text = &self.text[self.position..end];
        let (radix, body) = match self.text[digits..end].split_at_checked(2) {
            Some(("0x", body)) => (16, body),
            Some(("0o", body)) => (8, body),
            Some(("0b", body)) => (2, body),
            _ => (10, &self.text[digits..end]),
        };
        if !body.starts_with(|c: char| c.is_digit(radix)) || !body.chars().all(|c| c.is_digit(radix) || c == '_') {
            return Err(self.expected("a number"));
        }
        self.move_to(end);
        Ok(text.parse().map_or_else(|_| Imm::Digits(Symbol::new(text)), Imm::Int))
    }

    pub(super) fn ownership(&mut self) -> Parsed<Ownership> {
        let kinds = [Ownership::Owned, Ownership::Guaranteed, Ownership::Unowned, Ownership::None];
        let mark = self.mark();
        let found = if self.eat(b'@') { kinds.into_iter().find(|kind| self.eat_token(kind.name())) } else { None };
        found.ok_or_else(|| {
            self.reset(mark);
            self.expected("an ownership such as `@owned`")
        })
    }

    /// `, loc "file":1:2, scope 3`, or any part of it.
    pub(super) fn debug_info(&mut self) -> Parsed<DebugInfo> {
        let loc = if self.eat_clause("loc") { Some(self.loc()?) } else { None };
        let scope = if self.eat_clause("scope") { Some(self.unsigned()?) } else { None };
        Ok(DebugInfo { loc, scope })
    }

    /// What follows `loc`.
    pub(super) fn loc(&mut self) -> Parsed<Loc> {
        let generated = self.eat(b'*');
        let file = Symbol::new(self.string()?);
        self.expect(b':')?;
        let line = self.unsigned()?;
        self.expect(b':')?;
        Ok(Loc { file, line, column: self.unsigned()?, generated })
    }

    /// `, let, name "x", argno 1` and the like, and where the variable is declared if that is stated.
    pub(super) fn variable(&mut self) -> Parsed<(Option<Interned<Variable>>, Option<DebugInfo>)> {
        let (mut variable, mut declaration) = (Variable::default(), None);
        loop {
            let mark = self.mark();
            if !self.eat(b',') {
                break;
            }
            let is_grouped = self.eat(b'(');
            match self.take_until(self.word_end(self.position)) {
                "let" => variable.mutable = Some(false),
                "var" => variable.mutable = Some(true),
                "name" => variable.name = Some(self.variable_name()?),
                "argno" => variable.argument_number = Some(self.unsigned()?),
                "implicit" => variable.implicit = true,
                "type" => variable.ty = Some(self.sil_type()?),
                "expr" => variable.expression = self.debug_expression()?,
                "transform" => variable.transform = self.transform()?,
                _ => {
                    self.reset(mark);
                    break;
                }
            }
            if is_grouped {
                declaration = Some(self.debug_info()?);
                self.expect(b')')?;
            }
        }
        Ok(((variable != Variable::default()).then(|| Interned::new(variable)), declaration))
    }

    fn debug_expression(&mut self) -> Parsed<List<Imm>> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.eat(b':') {
            parts.push(match self.peek() {
                b'#' => Imm::Member(self.field()?),
                b'$' => Imm::Type(self.sil_type()?),
                byte if is_word_byte(byte) && !byte.is_ascii_digit() => Imm::Word(self.symbol("an operator")?),
                _ => self.number()?,
            });
        }
        Ok(List::new(&parts))
    }

    /// `{ bb0(...): ... }`, laid out as the compiler does, without comments and positions.
    fn transform(&mut self) -> Parsed<List<Imm>> {
        let unclosed = self.error_here("this `{` is never closed".into());
        self.expect(b'{')?;
        let (mut parts, mut text) = (Vec::new(), String::from("{"));
        loop {
            self.debug_info()?;
            if self.at_end() {
                return Err(unclosed);
            }
            if self.on_new_line {
                text += if self.peek() == b'}' || self.at_label() { "\n  " } else { "\n    " };
            } else if self.position > self.previous_end {
                text += " ";
            }
            let end = match self.peek() {
                b'}' => break,
                b'$' => {
                    parts.push(Imm::Verbatim(Symbol::new(&std::mem::take(&mut text))));
                    parts.push(Imm::Type(self.sil_type()?));
                    continue;
                }
                b'"' => self.string_end(self.position),
                _ => Some(self.name_end(self.position)),
            };
            text += self.take_until(end.unwrap_or(0).max(self.position + 1));
        }
        self.expect(b'}')?;
        parts.push(Imm::Verbatim(Symbol::new(&(text + "}"))));
        Ok(List::new(&parts))
    }
}
