//! Prints one instruction, by the syntax in its row of the table.

use resil_ir::{AttrKind, Body, Imm, InstId, KeyPath, KeyPathField, Opcode, Operand, Variable};

use super::Printer;
use super::positions::{InstPosition, Location};
use crate::pattern::{Element, OperandStyle, Slot, pattern};

/// What is still to be printed of an instruction.
struct Remaining<'a> {
    operands: &'a [Operand],
    imms: &'a [Imm],
    position: InstPosition,
}

impl Slot {
    fn holds(self, imm: Imm) -> bool {
        match (self, imm) {
            (Slot::Take, Imm::Attr(attr)) => attr.kind() == AttrKind::Take,
            (Slot::Attrs, Imm::Attr(_))
            | (Slot::Type, Imm::Type(_))
            | (Slot::Formal, Imm::Formal(_))
            | (Slot::Member | Slot::Method | Slot::Field, Imm::Member(_))
            | (Slot::Symbol, Imm::Symbol(_))
            | (Slot::Target, Imm::Target(_))
            | (Slot::Int, Imm::Int(_) | Imm::Digits(_))
            | (Slot::String, Imm::String(_))
            | (Slot::Word, Imm::Word(_))
            | (Slot::Ownership, Imm::Ownership(_))
            | (Slot::Archetype, Imm::Archetype(_))
            | (Slot::Substitutions, Imm::Substitutions(_))
            | (Slot::Generics, Imm::Generics(_))
            | (Slot::Variable, Imm::Variable(_))
            | (Slot::KeyPath, Imm::KeyPath(_)) => true,
            _ => false,
        }
    }
}

impl<'a> Remaining<'a> {
    fn take_operands(&mut self, count: usize) -> &'a [Operand] {
        let (taken, rest) = self.operands.split_at(count.min(self.operands.len()));
        self.operands = rest;
        taken
    }

    fn take_imm(&mut self, wanted: impl Fn(Imm) -> bool) -> Option<Imm> {
        let (&first, rest) = self.imms.split_first().filter(|&(&first, _)| wanted(first))?;
        self.imms = rest;
        Some(first)
    }

    /// Whether there is enough left to fill `elements`, and `imms_after` immediates besides.
    fn fills(&self, elements: &[Element], imms_after: usize) -> bool {
        let (mut operands, mut imms) = (self.operands.iter(), self.imms.iter());
        let fits = elements.iter().all(|element| match element {
            Element::Operand(_) => operands.next().is_some(),
            Element::Slot(slot) => imms.next().is_some_and(|&imm| slot.holds(imm)),
            Element::Operands(_) => imms.len() < self.imms.len() || operands.next().is_some(),
            _ => true,
        });
        fits && imms.len() >= imms_after
    }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, body: &Body, id: InstId) {
        if self.is_left_out(body, id) {
            return;
        }
        let (inst, results) = (&body[id], body.results(id));
        let count = results.len();
        self.text("  ");
        if count == 1 {
            results.for_each(|result| self.value(result));
            self.text(" = ");
        } else if count > 1 {
            for (position, result) in results.enumerate() {
                self.short(if position == 0 { "(" } else { ", " });
                self.value(result);
            }
            self.text(") = ");
        }
        let position = self.position(body, id);
        let mut remaining = Remaining { operands: &inst.operands, imms: &inst.imms, position };
        if inst.op == Opcode::Unknown {
            self.unknown(&mut remaining);
        } else {
            self.text(inst.op.name());
            self.text(" ");
            self.elements(pattern(inst.op), &mut remaining);
            if let Some(&Imm::Forwarding(ownership)) = remaining.imms.first() {
                self.text(", forwarding: @");
                self.text(ownership.name());
            }
        }
        self.location(position.location);
        if self.types.out.ends_with(' ') {
            self.types.out.pop();
        }
        self.text("\n");
    }

    /// Pieces of text, with a label or else the next operand between each two.
    fn unknown(&mut self, remaining: &mut Remaining<'_>) {
        while let Some(Imm::Verbatim(text)) = remaining.take_imm(|_| true) {
            self.text(&text);
            match remaining.take_imm(|imm| matches!(imm, Imm::Target(_))) {
                Some(target) => self.imm(target),
                None => self.operands(remaining.take_operands(1), OperandStyle::Bare),
            }
        }
    }

    fn elements(&mut self, elements: &[Element], remaining: &mut Remaining<'_>) {
        for element in elements {
            match element {
                Element::Literal(text, _) => self.short(text),
                &Element::Operand(style) => self.operands(remaining.take_operands(1), style),
                &Element::Operands(style) => self.operands(remaining.take_operands(usize::MAX), style),
                &Element::Slot(slot) => self.slot(slot, remaining),
                Element::Values => match remaining.take_operands(usize::MAX) {
                    only @ [_] => self.operands(only, OperandStyle::Typed),
                    all => self.parenthesized(all),
                },
                Element::Elements => {
                    if let Some(Imm::Int(stored)) = remaining.take_imm(|imm| Slot::Int.holds(imm)) {
                        self.operands(remaining.take_operands(stored as usize), OperandStyle::Typed);
                        if !remaining.operands.is_empty() {
                            self.text(if stored == 0 { "[tail_elems] " } else { ", [tail_elems] " });
                        }
                    }
                    self.operands(remaining.take_operands(usize::MAX), OperandStyle::Typed);
                }
                Element::Group { elements, repeats, imms_after } => {
                    while remaining.fills(elements, *imms_after) {
                        self.elements(elements, remaining);
                        if !repeats {
                            break;
                        }
                    }
                }
                Element::Either(first, _) if remaining.fills(first, 0) => self.elements(first, remaining),
                Element::Either(_, second) => self.elements(second, remaining),
            }
        }
    }

    #[inline]
    fn operands(&mut self, operands: &[Operand], style: OperandStyle) {
        for (position, operand) in operands.iter().enumerate() {
            if position > 0 {
                self.text(", ");
            }
            self.value(operand.value);
            if style != OperandStyle::Bare
                && let Some(ty) = operand.stated.or_else(|| self.type_of?(operand.value))
            {
                self.text(" : ");
                self.sil_type(ty);
            }
        }
    }

    fn parenthesized(&mut self, operands: &[Operand]) {
        self.text("(");
        self.operands(operands, OperandStyle::Typed);
        self.text(")");
    }

    fn slot(&mut self, slot: Slot, remaining: &mut Remaining<'_>) {
        while let Some(imm) = remaining.take_imm(|imm| slot.holds(imm)) {
            match imm {
                Imm::Variable(_) if remaining.position.hides_variable => {}
                Imm::Variable(variable) => self.variable(&variable, remaining.position.declaration),
                Imm::Target(target) if target.arg_count > 0 => {
                    self.imm(imm);
                    self.parenthesized(remaining.take_operands(target.arg_count as usize));
                }
                _ => self.imm(imm),
            }
            while let Some(suffix) = remaining.take_imm(|imm| matches!(imm, Imm::MemberType(_) | Imm::Verbatim(_))) {
                self.text(if let Imm::MemberType(_) = suffix { " : " } else { " " });
                self.imm(suffix);
            }
            if slot != Slot::Attrs {
                break;
            }
        }
    }

    fn sigil(&mut self, sigil: &str, text: &str) {
        self.text(sigil);
        self.text(text);
    }

    fn quoted(&mut self, text: &str) {
        self.sigil("\"", text);
        self.text("\"");
    }

    fn imm(&mut self, imm: Imm) {
        match imm {
            Imm::Attr(attr) => self.attr(attr),
            Imm::Type(ty) => self.sil_type(ty),
            Imm::Formal(ty) | Imm::MemberType(ty) => self.types.ty(ty),
            Imm::Member(member) => self.sigil("#", member.text()),
            Imm::Symbol(name) => self.sigil("@", &name),
            Imm::Substitutions(types) => self.types.arguments(types),
            Imm::Generics(generics) => self.types.generics(generics),
            Imm::Target(target) => self.block_name(target.block),
            Imm::Int(number) => self.number(number),
            Imm::Digits(text) | Imm::Word(text) | Imm::Verbatim(text) => self.text(&text),
            Imm::String(text) => self.quoted(&text),
            Imm::Ownership(ownership) | Imm::Forwarding(ownership) => self.sigil("@", ownership.name()),
            Imm::Variable(variable) => self.variable(&variable, None),
            Imm::KeyPath(key_path) => self.key_path(&key_path),
            Imm::Archetype(id) => {
                self.text(if self.has_numbered_archetypes { "id " } else { "uuid " });
                (self.types.archetype)(id, self.types.out);
            }
        }
    }

    fn variable(&mut self, variable: &Variable, declaration: Option<Location>) {
        self.text(variable.mutable.map_or("", |mutable| if mutable { ", var" } else { ", let" }));
        if let Some(name) = variable.name {
            self.text(if declaration.is_some() { ", (name " } else { ", name " });
            self.quoted(&name);
            if let Some(declaration) = declaration {
                self.location(declaration);
                self.text(")");
            }
        }
        if let Some(number) = variable.argument_number {
            self.text(", argno ");
            self.number(number);
        }
        self.text(if variable.implicit { ", implicit" } else { "" });
        if let Some(ty) = variable.ty {
            self.text(", type ");
            self.sil_type(ty);
        }
        for (position, part) in variable.expression.into_iter().enumerate() {
            self.text(if position == 0 { ", expr " } else { ":" });
            self.imm(part);
        }
        if !variable.transform.is_empty() {
            self.text(", transform ");
            variable.transform.into_iter().for_each(|part| self.imm(part));
        }
    }

    fn key_path(&mut self, key_path: &KeyPath) {
        self.types.generics(key_path.generics);
        self.text(if key_path.generics.is_empty() { "(" } else { " (" });
        for (position, component) in key_path.components.iter().enumerate() {
            self.text(if position == 0 { "" } else { "; " });
            for (position, field) in component.iter().enumerate() {
                // The compiler puts two spaces before `id`.
                self.text(if position == 0 {
                    ""
                } else if field.label.starts_with("id") {
                    ",  "
                } else {
                    ", "
                });
                self.key_path_field(field);
            }
        }
        self.text(")");
    }

    fn key_path_field(&mut self, field: &KeyPathField) {
        self.text(&field.label);
        if let Some(subject) = field.subject {
            self.text(if field.label.ends_with('#') { "" } else { " " });
            self.imm(subject);
        }
        self.types.arguments(field.substitutions);
        if let Some(annotation) = field.annotation {
            self.text(" : ");
            self.imm(annotation);
        }
        for (position, index) in field.indices.iter().enumerate() {
            self.text(if position == 0 { " [%$" } else { ", %$" });
            self.number(index.operand);
            for ty in [index.formal, index.lowered] {
                self.text(" : ");
                self.sil_type(ty);
            }
        }
        self.text(if field.indices.is_empty() { "" } else { "]" });
    }
}
