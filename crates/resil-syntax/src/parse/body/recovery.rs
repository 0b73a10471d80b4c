//! Lines that the table cannot read: those of a newer compiler, and broken ones.

use resil_ir::{Imm, Opcode, Operand, Symbol, Target};
use smallvec::SmallVec;

use super::{BodyParser, Name, OPCODES};
use crate::parse::cursor::{Mark, range};
use crate::parse::{Parsed, Parser};
use crate::{DebugInfo, SyntaxError};

impl Parser<'_> {
    /// Skips the line at `mark`, and the lines after it that can only be its continuation.
    pub(super) fn skip_broken_line(&mut self, mark: Mark) {
        self.reset(mark);
        self.skip_line();
        while !(self.at_end()
            || self.peek() == b'}'
            || self.at_results()
            || self.at_label()
            || OPCODES.contains_key(self.peek_word()))
        {
            self.skip_line();
        }
    }
}

impl BodyParser<'_, '_> {
    /// An instruction from a newer compiler: its text is kept, but its values and labels are read, to be renumbered.
    #[cold]
    pub(super) fn unknown_instruction(&mut self, start: usize, word: &str) -> Parsed<(Opcode, DebugInfo)> {
        let looks_like_opcode = word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
        if !looks_like_opcode || self.parser.position > start && self.parser.on_new_line {
            let parser = &self.parser;
            return Err(if parser.position == start {
                parser.found_instead("an instruction")
            } else {
                parser.expected("an instruction")
            });
        }
        let warning = self.parser.error_here(format!("unknown instruction `{word}`; it is kept as it is"));
        self.parser.errors.push(SyntaxError { is_warning: true, code: "unknown-instruction", ..*warning });
        let (text, mut kept) = (self.parser.text, self.parser.position);
        loop {
            let (at, token) = (self.parser.position, self.parser.peek_word());
            let is_label = token.strip_prefix("bb").is_some_and(|number| number.parse::<u32>().is_ok());
            if is_label || self.parser.peek() == b'%' && self.parser.word_end(at + 1) > at + 1 {
                self.imms.push(Imm::Verbatim(Symbol::new(&text[kept..at])));
                if is_label {
                    let block = self.block_named(range(at, at + token.len()));
                    self.imms.push(Imm::Target(Target { block, arg_count: 0 }));
                    self.parser.move_to(at + token.len());
                } else {
                    self.operand(|_| Ok(None))?;
                }
                kept = self.parser.previous_end;
            } else if self.parser.lookahead(|this| this.eat_clause("loc") || this.eat_clause("scope")) {
                break;
            } else {
                let string_end = (self.parser.peek() == b'"').then(|| self.parser.string_end(at)).flatten();
                self.parser.move_to(string_end.unwrap_or(at + token.len().max(1)));
            }
            if self.parser.on_new_line || self.parser.at_end() {
                break;
            }
        }
        self.imms.push(Imm::Verbatim(Symbol::new(&text[kept..self.parser.previous_end])));
        Ok((Opcode::Unknown, self.parser.debug_info()?))
    }

    /// Keeps what a broken line defines, uses and branches to, so that the lines around it still make sense.
    #[cold]
    pub(super) fn recover(&mut self, mark: Mark, mut error: SyntaxError, results: &mut SmallVec<[Name; 2]>) {
        let text = self.parser.text;
        self.parser.skip_broken_line(mark);
        let end = mark.position + text[mark.position..self.parser.previous_end].trim_end().len();
        if usize::from(error.range.start()) > end {
            error.message = "this instruction is incomplete".into();
            error.range = range(mark.position, end);
        }
        self.parser.errors.push(error);
        let code_end = text[mark.position..end].find("//").map_or(end, |at| mark.position + at);
        let equals =
            text[mark.position..code_end].find('=').filter(|_| matches!(text.as_bytes()[mark.position], b'%' | b'('));
        let uses_start = equals
            .map_or(results.last().map_or(mark.position, |name| name.range.end().into()), |at| mark.position + at);
        *results = self.names_between(mark.position, uses_start).into();
        self.variable_declaration = None;
        self.imms.retain(|imm| matches!(imm, Imm::Target(_)));
        for imm in &mut self.imms {
            if let Imm::Target(target) = imm {
                target.arg_count = 0;
            }
        }
        let names = self.names_between(uses_start.min(code_end), code_end);
        self.operands = names.into_iter().filter_map(|name| self.lookup(name)).map(Operand::from).collect();
    }

    pub(super) fn names_between(&self, start: usize, end: usize) -> Vec<Name> {
        let sigils = memchr::memchr_iter(b'%', &self.parser.text.as_bytes()[start..end]);
        sigils.map(|at| self.name_at(start + at)).filter(|name| usize::from(name.range.len()) > 1).collect()
    }
}
