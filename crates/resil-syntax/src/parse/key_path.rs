//! Key path patterns, which `keypath` and `sil_property` share.

use resil_ir::{Imm, Interned, KeyPath, KeyPathComponent, KeyPathField, KeyPathIndex, List, Symbol};

use super::{Parsed, Parser};

impl Parser<'_> {
    pub(super) fn key_path(&mut self) -> Parsed<Interned<KeyPath>> {
        let generics = self.generics()?;
        self.expect(b'(')?;
        let mut components = Vec::new();
        while components.is_empty() || self.eat(b';') {
            components.push(self.key_path_component()?);
        }
        self.expect(b')')?;
        Ok(Interned::new(KeyPath { generics, components }))
    }

    pub(super) fn key_path_component(&mut self) -> Parsed<KeyPathComponent> {
        let mut fields = Vec::new();
        while fields.is_empty() || self.eat(b',') {
            fields.push(self.key_path_field()?);
        }
        Ok(fields)
    }

    fn key_path_field(&mut self) -> Parsed<KeyPathField> {
        let mut label = self.symbol("a key path component")?;
        // `id ##C.x` names a property, where `id #C.x!getter` names a method.
        if self.at("##") && self.eat(b'#') {
            label = Symbol::new("id #");
        }
        let subject = match self.peek() {
            b'$' => Some(Imm::Type(self.sil_type()?)),
            b'@' => Some(Imm::Symbol(self.global_name()?)),
            b'#' => Some(Imm::Member(self.member()?)),
            b'"' => Some(Imm::String(Symbol::new(self.string()?))),
            _ => None,
        };
        let substitutions = if self.peek() == b'<' { self.type_arguments()? } else { List::EMPTY };
        let annotation = match self.member_type()? {
            Some(formal) => Some(Imm::MemberType(formal)),
            None if self.eat(b':') => Some(Imm::Type(self.sil_type()?)),
            None => None,
        };
        let mut indices = Vec::new();
        if self.eat(b'[') {
            self.comma_separated(b']', |this| {
                this.expect(b'%')?;
                this.expect(b'$')?;
                let operand = this.unsigned()?;
                this.expect(b':')?;
                let formal = this.sil_type()?;
                this.expect(b':')?;
                this.sil_type().map(|lowered| indices.push(KeyPathIndex { operand, formal, lowered }))
            })?;
        }
        Ok(KeyPathField { label, subject, substitutions, annotation, indices })
    }
}
