//! Reads what follows an opcode, by the syntax in its row of the table.

use resil_ir::{Imm, Opcode, Symbol, Target, Ty};

use super::body::BodyParser;
use super::cursor::is_word_byte;
use super::{Parsed, Parser};
use crate::DebugInfo;
use crate::pattern::{Element, OperandStyle, Slot, pattern};

impl Parser<'_> {
    #[inline]
    fn stated_type(&mut self, style: OperandStyle) -> Parsed<Option<Ty>> {
        let mark = self.mark();
        if style == OperandStyle::Bare || !self.eat(b':') {
            return Ok(None);
        }
        let ty = self.sil_type()?;
        if style == OperandStyle::TypedBeforeColon && self.peek() != b':' {
            self.reset(mark);
            return Ok(None);
        }
        Ok(Some(ty))
    }

    fn at_operand(&mut self) -> bool {
        self.at("undef") || self.peek() == b'%' && !(self.on_new_line && self.at_results())
    }

    /// Whether the text here begins as `elements` do.
    fn starts(&mut self, elements: &[Element]) -> bool {
        if self.on_new_line && self.at_results() {
            return false;
        }
        self.lookahead(|this| {
            for element in elements {
                match element {
                    Element::Literal(_, tokens) if !tokens.iter().all(|token| this.eat_token(token)) => return false,
                    Element::Literal(_, tokens) if tokens.iter().any(|token| token.len() > 1) => return true,
                    Element::Literal(..) => {}
                    Element::Operand(_) => return this.at_operand(),
                    Element::Slot(Slot::Type) => return this.peek() == b'$',
                    Element::Slot(Slot::String) => return this.peek() == b'"',
                    Element::Slot(Slot::Substitutions | Slot::Generics) => return this.peek() == b'<',
                    _ => break,
                }
            }
            true
        })
    }
}

impl BodyParser<'_, '_> {
    pub(super) fn operation(&mut self, op: Opcode) -> Parsed<DebugInfo> {
        self.elements(pattern(op))?;
        if self.parser.peek() != b',' {
            return Ok(DebugInfo::default());
        }
        // Some compilers print this twice on `bridge_object_to_ref`, but read it only once.
        let mut forwarding = None;
        while self.parser.eat_clause("forwarding") {
            self.parser.expect(b':')?;
            forwarding = Some(self.parser.ownership()?);
        }
        self.imms.extend(forwarding.map(Imm::Forwarding));
        self.parser.debug_info()
    }

    fn elements(&mut self, elements: &[Element]) -> Parsed<()> {
        for element in elements {
            match element {
                Element::Literal(_, tokens) => tokens.iter().try_for_each(|token| self.parser.expect_token(token))?,
                &Element::Operand(style) => self.operand(|parser| parser.stated_type(style))?,
                &Element::Operands(style) => self.operand_list(style)?,
                &Element::Slot(slot) => self.slot(slot)?,
                Element::Values if self.parser.eat(b'(') => {
                    self.operand_list(OperandStyle::Typed)?;
                    self.parser.expect(b')')?;
                }
                Element::Values => self.operand(|parser| parser.stated_type(OperandStyle::Typed))?,
                Element::Elements => {
                    self.operand_list(OperandStyle::Typed)?;
                    self.imms.push(Imm::Int(self.operands.len() as i64));
                    self.parser.eat(b',');
                    if self.parser.eat_token("[tail_elems]") {
                        self.operand_list(OperandStyle::Typed)?;
                    }
                }
                Element::Group { elements, repeats, .. } => {
                    while self.parser.starts(elements) {
                        self.elements(elements)?;
                        if !repeats {
                            break;
                        }
                    }
                }
                Element::Either(first, _) if self.parser.starts(first) => self.elements(first)?,
                Element::Either(_, second) => self.elements(second)?,
            }
        }
        Ok(())
    }

    fn operand_list(&mut self, style: OperandStyle) -> Parsed<()> {
        let mut more = self.parser.at_operand();
        while more {
            self.operand(|parser| parser.stated_type(style))?;
            let mark = self.parser.mark();
            more = self.parser.eat(b',') && self.parser.at_operand();
            if !more {
                self.parser.reset(mark);
            }
        }
        Ok(())
    }

    fn slot(&mut self, slot: Slot) -> Parsed<()> {
        let parser = &mut *self.parser;
        let imm = match slot {
            Slot::Type => Imm::Type(parser.sil_type()?),
            Slot::Formal => {
                parser.eat(b'$');
                Imm::Formal(parser.ty()?)
            }
            Slot::Member => Imm::Member(parser.member()?),
            Slot::Field => Imm::Member(parser.field()?),
            Slot::Method => {
                self.imms.push(Imm::Member(parser.member()?));
                self.imms.extend(parser.member_type()?.map(Imm::MemberType));
                return Ok(());
            }
            Slot::Symbol => Imm::Symbol(parser.global_name()?),
            Slot::Target => return self.target(),
            Slot::Attrs => {
                while parser.peek() == b'[' && !parser.at("[tail_elems") && !parser.at_array_type() {
                    self.imms.push(Imm::Attr(parser.attr()?));
                }
                return Ok(());
            }
            Slot::Take if parser.peek() == b'[' => Imm::Attr(parser.attr()?),
            Slot::Int => parser.number()?,
            Slot::String => Imm::String(Symbol::new(parser.string()?)),
            Slot::Word => Imm::Word(parser.symbol("a keyword")?),
            Slot::Ownership => Imm::Ownership(parser.ownership()?),
            Slot::Archetype => {
                if !parser.eat_token("id") {
                    parser.expect_token("uuid")?;
                }
                Imm::Archetype(parser.archetype()?)
            }
            Slot::Substitutions if parser.peek() == b'<' => Imm::Substitutions(parser.type_arguments()?),
            Slot::Generics => Imm::Generics(parser.generics()?),
            Slot::Variable if parser.peek() == b',' => {
                let (variable, declaration) = parser.variable()?;
                self.imms.extend(variable.map(Imm::Variable));
                self.variable_declaration = declaration;
                return Ok(());
            }
            Slot::KeyPath => Imm::KeyPath(parser.key_path()?),
            Slot::Take | Slot::Substitutions | Slot::Variable => return Ok(()),
        };
        self.imms.push(imm);
        Ok(())
    }

    fn target(&mut self) -> Parsed<()> {
        let start = self.parser.position;
        let is_next_label = self.parser.on_new_line && self.parser.byte_at(self.parser.word_end(start)) == b':';
        if is_next_label || !is_word_byte(self.parser.peek()) {
            return Err(self.parser.expected("a block"));
        }
        self.parser.word("a block")?;
        let block = self.block_named(self.parser.range_from(start));
        let first = self.operands.len();
        if self.parser.peek() == b'(' && !self.parser.on_new_line && self.parser.eat(b'(') {
            self.operand_list(OperandStyle::Typed)?;
            self.parser.expect(b')')?;
        }
        self.imms.push(Imm::Target(Target { block, arg_count: (self.operands.len() - first) as u32 }));
        while self.parser.peek() == b'!' {
            self.imms.push(Imm::Verbatim(Symbol::new(self.parser.take_until(self.parser.attribute_end()))));
        }
        Ok(())
    }
}
