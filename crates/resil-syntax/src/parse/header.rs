//! What stands before a function's first block.

use resil_ir::{Attr, EffectsLine, Function, Header, Linkage, List, StatedEffect, Symbol};
use smallvec::SmallVec;

use super::{Parsed, Parser};

impl Parser<'_> {
    pub(super) fn function(&mut self) -> Parsed<Function> {
        let (header, brace) = self.header()?;
        let body = header.has_body.then(|| self.body(false));
        match brace {
            Some(brace) if !self.eat(b'}') => {
                self.report("syntax", super::cursor::range(brace, brace + 1), "this `{` is never closed".into());
            }
            None if !self.at_end() => self.errors.push(*self.expected("`{`")),
            _ => {}
        }
        let has_errors = !self.at_end() || self.errors.iter().any(|error| !error.is_warning);
        Ok(Function { header, body, has_errors })
    }

    /// The header, and where the body's opening brace is.
    pub(super) fn header(&mut self) -> Parsed<(Header, Option<usize>)> {
        let commented = self.isolation_comment();
        self.expect_token("sil")?;
        let (linkage, attrs) = (self.linkage(), self.attrs()?);
        let name = self.item_name()?;
        self.expect(b':')?;
        let ty = self.sil_type()?;
        let Some(function_type) = ty.as_function() else {
            return Err(Box::new(crate::SyntaxError {
                range: self.source_map.name,
                ..*self.error_here(format!("the type of `@{name}` is `${ty}`, which is not a function type"))
            }));
        };
        let isolation = self.function_isolation(commented, attrs, function_type);
        let entry_count = self.entry_count()?;
        let start = self.position;
        let brace = self.eat(b'{').then_some(start);
        let mut effects = SmallVec::<[EffectsLine; 4]>::new();
        while brace.is_some() && self.peek() == b'[' {
            match self.effects_line() {
                Ok(line) => effects.push(line),
                Err(error) => {
                    self.errors.push(*error);
                    self.skip_line();
                }
            }
        }
        let has_body = brace.is_some() && self.peek() != b'}' && !self.at_end();
        let effects = List::new(&effects);
        Ok((Header { name, linkage, attrs, ty, effects, isolation, entry_count, has_body, is_pure: false }, brace))
    }

    /// `!function_entry_count(3)`
    fn entry_count(&mut self) -> Parsed<Option<u64>> {
        if !self.eat_token("!function_entry_count") {
            return Ok(None);
        }
        self.expect(b'(')?;
        let count = self.peek_word().parse().map_err(|_| self.expected("a number"))?;
        self.word("a number")?;
        self.expect(b')')?;
        Ok(Some(count))
    }

    pub(super) fn item_name(&mut self) -> Parsed<Symbol> {
        let start = self.position;
        let name = self.global_name()?;
        self.source_map.name = self.range_from(start);
        Ok(name)
    }

    pub(super) fn linkage(&mut self) -> Option<Linkage> {
        let linkage = Linkage::from_keyword(self.peek_word())?;
        self.move_to(self.position + linkage.keyword().len());
        Some(linkage)
    }

    pub(super) fn attrs(&mut self) -> Parsed<List<Attr>> {
        let mut attrs = SmallVec::<[Attr; 6]>::new();
        while self.peek() == b'[' {
            attrs.push(self.attr()?);
        }
        Ok(List::new(&attrs))
    }

    pub(super) fn attr(&mut self) -> Parsed<Attr> {
        let start = self.position;
        let attr = Attr::new(self.bracketed()?.trim_end());
        self.check_isolation_attribute(attr, self.range_from(start));
        Ok(attr)
    }

    fn effects_line(&mut self) -> Parsed<EffectsLine> {
        let mark = self.mark();
        let text = self.bracketed()?;
        let line = text.split_once(':').and_then(|(subject, effects)| {
            let argument = match subject.trim_end() {
                "global" => None,
                argument => Some(argument.strip_prefix('%')?.parse().ok()?),
            };
            let effects = effects.split(',').map(str::trim).filter(|effect| !effect.is_empty());
            Some(EffectsLine { argument, effects: effects.map(StatedEffect::new).collect() })
        });
        line.ok_or_else(|| {
            self.reset(mark);
            self.error_here("expected effects such as `[%0: read v**]` or `[global: read]`".into())
        })
    }
}
