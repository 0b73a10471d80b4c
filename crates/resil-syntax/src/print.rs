//! Prints items. Functions come from the IR, numbered as the compiler numbers them.

mod instruction;

use resil_ir::ty::TypeWriter;
use resil_ir::{Archetype, BlockId, Body, Function, Header, Ty, Value, ValueDef};

use crate::SourceMap;

/// Gives the type of a value, where it is known.
pub type TypeOf<'a> = &'a dyn Fn(Value) -> Option<Ty>;

struct Printer<'a> {
    types: TypeWriter<'a>,
    source_map: &'a SourceMap,
    type_of: Option<TypeOf<'a>>,
    /// A scope belongs to one function, so a copy of that function prints none.
    has_scopes: bool,
    value_numbers: Vec<u32>,
    block_numbers: Vec<u32>,
}

/// Appends a function. With `type_of`, every operand whose type is known is printed with it.
pub fn print_function(out: &mut String, function: &Function, source_map: &SourceMap, type_of: Option<TypeOf<'_>>) {
    let header = &function.header;
    let is_original = source_map.owner == Some(header.name);
    let archetype = |id: Archetype, out: &mut String| match source_map.uuid(id).filter(|_| is_original) {
        Some(uuid) => out.push_str(uuid),
        None => out.push_str(&derived_uuid(&header.name, id)),
    };
    let mut printer = Printer {
        types: TypeWriter { out, archetype: &archetype },
        source_map,
        type_of,
        has_scopes: is_original,
        value_numbers: Vec::new(),
        block_numbers: Vec::new(),
    };
    printer.header(header);
    if function.body.is_none() && header.effects.is_empty() {
        return printer.text("\n");
    }
    printer.text(" {\n");
    printer.effects(header);
    if let Some(body) = &function.body {
        printer.body(body);
    }
    for part in ["} // end sil function '", &header.name, "'\n"] {
        printer.text(part);
    }
}

/// A UUID for an archetype that a pass made: the same on every run, and different in every function.
fn derived_uuid(function: &str, id: Archetype) -> String {
    let hash = resil_ir::stable_hash(function);
    let (high, middle, low) = (hash >> 32, (hash >> 16) & 0xffff, hash & 0xffff);
    format!("{high:08X}-{middle:04X}-{low:04X}-8000-{:012X}", id.0)
}

/// A comment for `lit` or `FileCheck`, such as `// CHECK-NEXT:`. In the output it would match itself.
fn is_test_directive(comment: &str) -> bool {
    let text = comment.trim_start_matches(['/', ' ', '\t']);
    let name = text.split_once(':').map_or("", |(name, _)| name);
    text.starts_with("expected-") || name.len() > 1 && !name.contains(|c: char| c.is_lowercase() || c == ' ')
}

/// Appends a blank line, and the comments that the compiler puts above a function: its Swift name and its isolation.
pub fn print_leading_comments(out: &mut String, item_text: &str) {
    let (mut name, mut isolation) = (None, None);
    for line in item_text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        match line {
            "" => name = None,
            _ if line.starts_with("// Isolation:") => isolation = Some(line),
            _ if is_test_directive(line) && line.starts_with("//") => name = None,
            _ if line.starts_with("//") => name = Some(line),
            // Only the compiler's own functions have a Swift name to keep.
            _ => {
                name = name.filter(|_| isolation.is_some() || line.contains(" @$s"));
                break;
            }
        }
    }
    out.push('\n');
    for comment in name.into_iter().chain(isolation) {
        out.push_str(comment);
        out.push('\n');
    }
}

/// Appends an item as it was written, less any test directives, with its line ends made plain.
pub fn print_verbatim(out: &mut String, item_text: &str) {
    let mut after_blank = false;
    for line in item_text.trim_start_matches('\u{feff}').lines() {
        let code = line.trim();
        if code.starts_with("//") && is_test_directive(code) || code.is_empty() && after_blank {
            continue;
        }
        after_blank = code.is_empty();
        out.push_str(line.trim_end());
        out.push('\n');
    }
}

impl Printer<'_> {
    #[inline]
    fn text(&mut self, text: &str) {
        self.types.out.push_str(text);
    }

    /// For a few ASCII characters, which are not worth a call of `memcpy`.
    #[inline]
    fn short(&mut self, text: &str) {
        text.bytes().for_each(|byte| self.types.out.push(char::from(byte & 0x7f)));
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.short(itoa::Buffer::new().format(number));
    }

    #[inline]
    fn sil_type(&mut self, ty: Ty) {
        self.text("$");
        self.types.ty(ty);
    }

    fn header(&mut self, header: &Header) {
        self.text("sil ");
        if let Some(linkage) = header.linkage {
            self.text(linkage.keyword());
            self.text(" ");
        }
        header.attrs.into_iter().for_each(|attr| self.attr(attr));
        self.text("@");
        self.text(&header.name);
        self.text(" : ");
        self.sil_type(header.ty);
    }

    fn attr(&mut self, attr: resil_ir::Attr) {
        self.text("[");
        self.text(attr.text());
        self.text("] ");
    }

    fn effects(&mut self, header: &Header) {
        for line in header.effects {
            match line.argument {
                Some(position) => {
                    self.text("[%");
                    self.number(position);
                }
                None => self.text("[global"),
            }
            let effects: Vec<&str> = line.effects.iter().map(|effect| effect.text.as_str()).collect();
            for part in [": ", &effects.join(if line.argument.is_some() { ", " } else { "," }), "]\n"] {
                self.text(part);
            }
        }
    }

    fn body(&mut self, body: &Body) {
        self.assign_numbers(body);
        for (position, &block) in body.layout.iter().enumerate() {
            self.text(if position == 0 { "" } else { "\n" });
            self.label(body, block);
            body.block_insts(block).for_each(|inst| self.instruction(body, inst));
        }
    }

    /// Arguments and results count up through the text, and an instruction without results takes a number too.
    fn assign_numbers(&mut self, body: &Body) {
        self.value_numbers = vec![u32::MAX; body.value_count()];
        self.block_numbers = vec![0; body.block_count()];
        let mut next = 0;
        for (position, &block) in body.layout.iter().enumerate() {
            self.block_numbers[block.index()] = position as u32;
            for argument in &body[block].args {
                self.value_numbers[argument.index()] = next;
                next += 1;
            }
            for inst in body.block_insts(block) {
                let results = body.results(inst);
                let count = results.len().max(1) as u32;
                results.zip(next..).for_each(|(result, number)| self.value_numbers[result.index()] = number);
                next += count;
            }
        }
    }

    fn block_name(&mut self, block: BlockId) {
        self.text("bb");
        self.number(self.block_numbers[block.index()]);
    }

    #[inline]
    fn value(&mut self, value: Value) {
        match self.value_numbers[value.index()] {
            u32::MAX => self.text("undef"),
            number => {
                self.text("%");
                self.number(number);
            }
        }
    }

    fn label(&mut self, body: &Body, block: BlockId) {
        self.block_name(block);
        for (position, &argument) in body[block].args.iter().enumerate() {
            self.text(if position == 0 { "(" } else { ", " });
            self.value(argument);
            if let ValueDef::Argument { ty, attrs, .. } = body[argument] {
                self.text(" : ");
                self.types.attrs(attrs);
                self.sil_type(ty);
            }
        }
        self.text(if body[block].args.is_empty() { ":\n" } else { "):\n" });
    }
}
