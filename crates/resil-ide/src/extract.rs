//! One function as a file of its own, with the items that it needs.

use std::collections::BTreeMap;

use resil_db::{Db, Document, File, FileId, ItemId, Kind};
use resil_ir::decl::{Decl, DeclKind};
use resil_ir::tables::Conformance;
use resil_ir::{AttrKind, Function, Header, Linkage, Opcode};
use resil_syntax::split::subject_path;
use resil_syntax::tokens::{Lexeme, is_name_char};
use resil_syntax::{Item, SourceMap, parse_header, print_function, print_leading_comments, print_verbatim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::code;
use crate::{Cancellable, Snapshot};

impl Snapshot {
    /// A file with this function and what it needs: the stage, imports, Swift declarations, globals, scopes, the
    /// tables that it uses, and declarations of the functions that those name. `None` if the file lacks the symbol.
    pub fn extract(&self, file: FileId, symbol: &str) -> Cancellable<Option<String>> {
        self.answer(|| Some(self.with_needs(self.function_piece(file, symbol)?.item.home(self.view.db()))))
    }

    fn with_needs(&self, (file, root): (FileId, ItemId)) -> String {
        let (db, document) = (self.view.db(), self.view.document(file));
        let parts = Parts::of(db, document);
        let tables = used_tables(db, document, root);
        let is_wanted = |part: &Part| part.item == root || part.is_always_kept || tables.contains(&part.item);
        let mut worklist: Vec<usize> = (0..parts.all.len()).filter(|&index| is_wanted(&parts.all[index])).collect();
        let (mut kept, mut providers) = (BTreeMap::new(), parts.providers);
        while let Some(index) = worklist.pop() {
            let Part { item, kind, text, .. } = parts.all[index];
            kept.entry(index).or_insert_with(|| {
                let printed = print(text, kind == Kind::Function && item != root);
                for_each_mention(&printed, kind, |name| worklist.extend(providers.remove(name).unwrap_or_default()));
                printed
            });
        }
        let mut out = String::new();
        let mut previous = None;
        for (index, printed) in kept {
            let kind = parts.all[index].kind;
            let continues_list = previous.replace(kind) == Some(kind) && matches!(kind, Kind::Import | Kind::Scopes);
            out.extend([if out.is_empty() || continues_list { "" } else { "\n" }, printed.trim_start_matches('\n')]);
        }
        out
    }
}

/// What is kept or dropped whole: an item, or one scope of a run of them.
struct Part<'a> {
    item: ItemId,
    kind: Kind,
    text: &'a str,
    is_always_kept: bool,
}

#[derive(Default)]
struct Parts<'a> {
    all: Vec<Part<'a>>,
    /// The parts that a mention of `Type`, `@symbol`, `#global` or a scope's number calls for.
    providers: FxHashMap<String, Vec<usize>>,
}

impl<'a> Parts<'a> {
    fn of(db: &'a dyn Db, document: &'a Document) -> Parts<'a> {
        let declarations = |item| match document.label(item).kind {
            Kind::Declaration => match &resil_db::parse(db, document.input(item)).item {
                Item::Declarations(declarations) => &declarations[..],
                _ => &[],
            },
            _ => &[],
        };
        let all_declarations = document.items().iter().flat_map(|&item| declarations(item));
        let types = all_declarations.filter(|it| it.kind.is_nominal()).map(|it| it.name.as_str()).collect();
        let mut parts = Parts::default();
        for &item in document.items() {
            let (label, text) = (document.label(item), document.text(item));
            let is_always_kept = matches!(label.kind, Kind::Stage | Kind::Import)
                || declarations(item).iter().any(|declaration| declaration.kind == DeclKind::Other);
            let part = |text| Part { item, kind: label.kind, text, is_always_kept };
            match label.kind {
                Kind::Function | Kind::Global => parts.push(part(text), label.name.map(|name| format!("@{name}"))),
                Kind::Scopes => scopes(text).for_each(|(number, text)| parts.push(part(text), [number.to_owned()])),
                _ => parts.push(part(text), declarations(item).iter().flat_map(|it| triggers(it, text, &types))),
            }
        }
        parts
    }

    fn push(&mut self, part: Part<'a>, names: impl IntoIterator<Item = String>) {
        names.into_iter().for_each(|name| self.providers.entry(name).or_default().push(self.all.len()));
        self.all.push(part);
    }
}

/// Each scope of a run with its number.
fn scopes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut tokens = code(text);
    std::iter::from_fn(move || {
        let start = tokens.find(|token| token.text == "sil_scope")?.start;
        let number = tokens.next()?.text;
        // A box type in the parent function's signature has braces of its own.
        let mut depth = 0;
        let last = tokens.find(|token| {
            depth += i32::from(token.text == "{") - i32::from(token.text == "}");
            depth == 0
        })?;
        Some((number, &text[start..last.range().end]))
    })
}

/// The names whose mention calls for a Swift declaration. `types` are those that the file declares.
fn triggers(declaration: &Decl, text: &str, types: &FxHashSet<&str>) -> Vec<String> {
    let name = declaration.name.as_str();
    let own_types = |text: &str| -> Vec<String> {
        code(text).map(|token| token.text).filter(|word| types.contains(word)).map(str::to_owned).collect()
    };
    match declaration.kind {
        DeclKind::Extension => {
            let extended = name.rsplit('.').next().unwrap_or(name);
            if name.split('.').any(|part| types.contains(part)) {
                return vec![extended.to_owned()];
            }
            // Nearly every function mentions `Int`, and few need what the file adds to it.
            let conformances = declaration.inherits.iter().flat_map(|protocol| {
                let own = own_types(&protocol.to_string());
                if own.is_empty() { vec![extended.to_owned()] } else { own }
            });
            declaration.members.iter().map(|member| member.name.to_string()).chain(conformances).collect()
        }
        // An operator may be the witness of a conformance of its operands' types.
        DeclKind::Function if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') => own_types(text),
        DeclKind::Function | DeclKind::Variable { .. } => vec![format!("#{name}")],
        _ => vec![name.to_owned()],
    }
}

/// Visits the names in a part's text that other parts may provide.
fn for_each_mention(text: &str, kind: Kind, mut visit: impl FnMut(&str)) {
    let mut previous = "";
    for token in code(text) {
        match token.lexeme {
            Lexeme::Number if matches!(previous, "scope" | "parent" | "inlined_at") => visit(token.text),
            Lexeme::String if matches!(previous, "dynamic_replacement_for" | "ad_hoc_requirement_witness") => {
                visit(&format!("@{}", token.text.trim_matches('"')));
            }
            Lexeme::Word => visit(token.text),
            Lexeme::Hash => [token.text, token.name()].into_iter().for_each(&mut visit),
            // An attribute can be a type, such as a global actor. In Swift an `@` never starts a symbol.
            Lexeme::At if kind == Kind::Declaration => visit(token.name()),
            Lexeme::At => {
                let rest = &text[token.start..];
                let symbol = rest[1..].split(|c| !is_name_char(c) && c != '.').next().unwrap_or_default();
                [&rest[..1 + symbol.len()], token.name()].into_iter().for_each(&mut visit);
            }
            _ => {}
        }
        previous = token.text;
    }
}

/// The tables that a function looks into, and those of the classes and conformances that it names itself.
fn used_tables(db: &dyn Db, document: &Document, root: ItemId) -> FxHashSet<ItemId> {
    let file = File::of(db, document.input(root));
    let mut looked_into = Vec::new();
    if let Item::Function(function) = &resil_db::parse(db, document.input(root)).item
        && let Some(body) = &function.body
    {
        for inst in body.insts().map(|inst| &body[inst]) {
            looked_into.extend(inst.members().flat_map(|member| file.tables_with(member)));
            if inst.op == Opcode::DifferentiabilityWitnessFunction
                && let Some(original) = inst.symbol()
            {
                looked_into.extend(file.derivatives_of(original));
            }
        }
    }
    let mut mentioned = FxHashSet::default();
    for_each_mention(document.text(root), Kind::Function, |name| mentioned.extend([name.to_owned()]));
    let is_mentioned = |path: &str| subject_path(path).last().is_some_and(|name| mentioned.contains(name));
    let is_named = |&item: &ItemId| match document.label(item).kind {
        Kind::VTable | Kind::WitnessTable | Kind::Other => match &resil_db::parse(db, document.input(item)).item {
            Item::VTable(table) => is_mentioned(&table.class.to_string()),
            Item::MoveOnlyDeinit(deinit) => is_mentioned(&deinit.ty.to_string()),
            Item::WitnessTable(table) => match &table.conformance {
                Conformance::Normal { ty, protocol, .. } => {
                    [ty, protocol].iter().all(|it| is_mentioned(&it.to_string()))
                }
                _ => false,
            },
            _ => false,
        },
        _ => false,
    };

    document.items().iter().copied().filter(is_named).chain(looked_into).collect()
}

fn print(text: &str, as_declaration: bool) -> String {
    let mut out = String::new();
    match as_declaration.then(|| parse_header(text)).flatten() {
        Some(header) => {
            print_leading_comments(&mut out, text);
            let function = Function { header: declared(header), body: None, has_errors: false };
            print_function(&mut out, &function, &SourceMap::default(), None);
        }
        None => print_verbatim(&mut out, text),
    }
    out
}

/// The header of a function whose body is elsewhere, which must have an external linkage.
fn declared(header: Header) -> Header {
    let linkage = match header.linkage {
        Some(Linkage::Hidden | Linkage::HiddenExternal | Linkage::Private) => Some(Linkage::HiddenExternal),
        Some(Linkage::Package | Linkage::PackageExternal) => Some(Linkage::PackageExternal),
        // A serialized caller may name any of the rest, so they become public.
        _ => None,
    };
    let attrs = header
        .attrs
        .without(|kind| matches!(kind, AttrKind::Ossa | AttrKind::Serialized | AttrKind::SerializedForPackage));
    Header { linkage, attrs, has_body: false, ..header }
}
