//! Prints items. Functions come from the IR, numbered as the compiler numbers them.

mod instruction;
mod positions;
mod scope_numbers;

use resil_ir::tables::Loc;
use resil_ir::ty::TypeWriter;
use resil_ir::{Archetype, BlockId, Body, Function, Header, InstId, Lineage, Opcode, Ty, Value, ValueDef};

pub use self::positions::Sources;
use self::positions::{InstPosition, Location, NewParent, Positions, ScopeNumber};
pub use self::scope_numbers::NewScopes;
use crate::SourceMap;

/// Gives the type of a value, where it is known.
pub type TypeOf<'a> = &'a dyn Fn(Value) -> Option<Ty>;

struct Printer<'a> {
    types: TypeWriter<'a>,
    source_map: &'a SourceMap,
    type_of: Option<TypeOf<'a>>,
    /// Only for a body that has code from other functions.
    positions: Option<&'a Positions>,
    new_scopes: NewScopes,
    has_numbered_archetypes: bool,
    value_numbers: Vec<u32>,
    block_numbers: Vec<u32>,
}

/// Appends a function with the positions in its own text. With `type_of`, every operand whose type is known is
/// printed with it.
pub fn print_function(out: &mut String, function: &Function, source_map: &SourceMap, type_of: Option<TypeOf<'_>>) {
    with_printer(out, function, source_map, type_of, None, |printer| printer.function(function));
}

/// Appends a function that may hold code from others: the scopes that this needs, the comments that `item_text` has
/// above the function, and the function. One that has no text of its own has an empty `item_text` and `source_map`.
pub fn print_optimized(
    out: &mut String,
    function: &Function,
    item_text: &str,
    source_map: &SourceMap,
    sources: &dyn Sources,
    type_of: Option<TypeOf<'_>>,
) -> NewScopes {
    let positions = match &function.body {
        Some(body) if body.lineage != Lineage::default() => {
            Some(Positions::new(&function.header, body, source_map, sources))
        }
        _ => None,
    };
    with_printer(out, function, source_map, type_of, positions.as_ref(), |printer| {
        printer.scope_definitions();
        print_leading_comments(printer.types.out, item_text);
        printer.function(function);
    })
}

fn with_printer(
    out: &mut String,
    function: &Function,
    source_map: &SourceMap,
    type_of: Option<TypeOf<'_>>,
    positions: Option<&Positions>,
    print: impl FnOnce(&mut Printer<'_>),
) -> NewScopes {
    let has_numbered_archetypes = function.body.as_ref().is_some_and(|body| body.has_numbered_archetypes);
    let archetype = |id: Archetype, out: &mut String| match source_map.archetype(id) {
        Some(written) => out.push_str(written),
        None if has_numbered_archetypes => out.push_str(&derived_number(&function.header.name, id).to_string()),
        None => out.push_str(&derived_uuid(&function.header.name, id)),
    };
    let mut printer = Printer {
        types: TypeWriter { out, archetype: &archetype },
        source_map,
        type_of,
        positions,
        new_scopes: NewScopes::default(),
        has_numbered_archetypes,
        value_numbers: Vec::new(),
        block_numbers: Vec::new(),
    };
    print(&mut printer);
    printer.new_scopes
}

/// A UUID for an archetype that a pass made: the same on every run, and different in every function.
fn derived_uuid(function: &str, id: Archetype) -> String {
    let hash = resil_ir::stable_hash(function);
    let (high, middle, low) = (hash >> 32, (hash >> 16) & 0xffff, hash & 0xffff);
    format!("\"{high:08X}-{middle:04X}-{low:04X}-8000-{:012X}\"", id.0)
}

/// Like [`derived_uuid`]. The compiler counts its own archetypes from zero, so these start far above.
fn derived_number(function: &str, id: Archetype) -> u64 {
    const FIRST: u64 = 1 << 29;
    FIRST + resil_ir::stable_hash(function) % FIRST + u64::from(id.0)
}

/// A comment for `lit` or `FileCheck`, such as `// CHECK-NEXT:`. In the output it would match itself.
fn is_test_directive(comment: &str) -> bool {
    let text = comment.trim_start_matches(['/', ' ', '\t']);
    let name_end = text.find(|c: char| c == ':' || c == ' ' || c.is_lowercase());
    text.starts_with("expected-") || name_end.is_some_and(|end| end > 1 && text[end..].starts_with(':'))
}

/// Appends a blank line, and the comments that the compiler puts above a function: its Swift name and its isolation.
pub fn print_leading_comments(out: &mut String, item_text: &str) {
    let (mut name, mut isolation) = (None, None);
    for line in item_text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        match line {
            "" => name = None,
            _ if line.starts_with("// Isolation:") => isolation = Some(line),
            _ if line.starts_with("//") => name = Some(line).filter(|line| !is_test_directive(line)),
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

    fn position(&self, body: &Body, inst: InstId) -> InstPosition {
        match (self.positions, body.origin(inst)) {
            (Some(positions), _) => positions.of_insts[inst.index()],
            (None, Some(origin)) => InstPosition::as_written(self.source_map, origin),
            (None, None) => InstPosition::default(),
        }
    }

    #[inline]
    fn location(&mut self, location: Location) {
        if let Some(loc) = location.loc {
            self.text(",");
            self.loc(loc);
        }
        if let Some(scope) = location.scope {
            self.text(", scope ");
            self.scope_number(scope);
        }
    }

    #[inline]
    fn loc(&mut self, loc: Loc) {
        self.text(if loc.generated { " loc * \"" } else { " loc \"" });
        self.text(&loc.file);
        self.short("\":");
        self.number(loc.line);
        self.short(":");
        self.number(loc.column);
    }

    fn scope_number(&mut self, scope: ScopeNumber) {
        match scope {
            ScopeNumber::Source(number) => self.number(number),
            ScopeNumber::New(index) => {
                self.new_scopes.mentions.push((self.types.out.len(), index));
                self.text(scope_numbers::PLACEHOLDER);
            }
        }
    }

    fn scope_definitions(&mut self) {
        let Some(positions) = self.positions else { return };
        for (scope, index) in positions.new_scopes.iter().zip(0..) {
            self.text(if index == 0 { "\nsil_scope " } else { "sil_scope " });
            self.scope_number(ScopeNumber::New(index));
            self.text(" {");
            if let Some(loc) = scope.loc {
                self.loc(loc);
            }
            self.text(" parent ");
            match scope.parent {
                NewParent::Scope(parent) => self.scope_number(parent),
                NewParent::Function(name, ty) => self.typed_name(&name, ty),
            }
            if let Some(call) = scope.inlined_at {
                self.text(" inlined_at ");
                self.scope_number(call);
            }
            self.text(" }\n");
            self.new_scopes.count += 1;
        }
    }

    fn typed_name(&mut self, name: &str, ty: Ty) {
        self.text("@");
        self.text(name);
        self.text(" : ");
        self.sil_type(ty);
    }

    fn function(&mut self, function: &Function) {
        let header = &function.header;
        self.header(header);
        if function.body.is_none() && header.effects.is_empty() {
            return self.text("\n");
        }
        if let Some(count) = header.entry_count.filter(|_| function.body.is_some()) {
            self.text(" !function_entry_count(");
            self.number(count);
            self.text(")");
        }
        self.text(" {\n");
        self.effects(header);
        if let Some(body) = &function.body {
            self.body(body);
        }
        for part in ["} // end sil function '", &header.name, "'\n"] {
            self.text(part);
        }
    }

    fn header(&mut self, header: &Header) {
        self.text("sil ");
        if let Some(linkage) = header.linkage {
            self.text(linkage.keyword());
            self.text(" ");
        }
        header.attrs.into_iter().for_each(|attr| self.attr(attr));
        self.typed_name(&header.name, header.ty);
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
        for (position, block) in body.blocks().enumerate() {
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
        for (position, block) in body.blocks().enumerate() {
            self.block_numbers[block.index()] = position as u32;
            for argument in &body[block].args {
                self.value_numbers[argument.index()] = next;
                next += 1;
            }
            for inst in body.block_insts(block) {
                if self.is_left_out(body, inst) {
                    continue;
                }
                let results = body.results(inst);
                let count = results.len().max(1) as u32;
                results.zip(next..).for_each(|(result, number)| self.value_numbers[result.index()] = number);
                next += count;
            }
        }
    }

    /// Whether it is a `debug_value` whose variable cannot be printed.
    fn is_left_out(&self, body: &Body, inst: InstId) -> bool {
        self.positions.is_some_and(|it| it.of_insts[inst.index()].hides_variable && body[inst].op == Opcode::DebugValue)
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
