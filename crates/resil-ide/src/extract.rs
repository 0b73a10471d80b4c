//! One function as a file of its own, with the items that it needs.

mod library;
mod needs;
mod patterns;
mod spelling;
mod tree;

use std::collections::BTreeMap;

use resil_analysis::Symbols;
use resil_db::{Db, Document, File, FileId, ItemId, Kind};
use resil_ir::tables::{Conformance, Stage};
use resil_ir::{AttrKind, Function, Opcode};
use resil_syntax::code::{code, code_lines};
use resil_syntax::split::subject_path;
use resil_syntax::tokens::{Lexeme, is_name_char};
use resil_syntax::{Item, SourceMap, parse_header, print_function, print_leading_comments, print_verbatim};
use rustc_hash::{FxHashMap, FxHashSet};

use self::needs::Needs;
use self::tree::Tree;
use crate::{Cancellable, Snapshot};

impl Snapshot {
    /// A file with this function and what it needs: the stage, imports, Swift declarations, globals, scopes, the
    /// tables that it uses, and declarations of the functions that those name. `None` if the file lacks the symbol.
    ///
    /// A declaration has only the members and conformances that are needed, in a form that the compiler can read.
    pub fn extract(&self, file: FileId, symbol: &str) -> Cancellable<Option<String>> {
        self.answer(|| Some(self.with_needs(self.function_piece(file, symbol)?.item.home(self.view.db()), None)))
    }

    /// Like [`Snapshot::extract`], with an import of the file's own `module` in place of its declarations and tables.
    pub fn extract_with_import(&self, file: FileId, symbol: &str, module: &str) -> Cancellable<Option<String>> {
        self.answer(|| {
            Some(self.with_needs(self.function_piece(file, symbol)?.item.home(self.view.db()), Some(module)))
        })
    }

    fn with_needs(&self, (file, root): (FileId, ItemId), module: Option<&str>) -> String {
        let document = self.view.document(file);
        let (mut tree, mut declarations) = (Tree::default(), Vec::new());
        for (position, &item) in document.items().iter().enumerate() {
            if document.label(item).kind == Kind::Declaration {
                let first = tree.nodes.len();
                tree.add(document.text(item));
                declarations.push((position, first..tree.nodes.len()));
            }
        }
        let mut tables = used_tables(self.view.db(), document, root, &tree);
        if module.is_some() {
            tables.retain(|&table| document.label(table).kind == Kind::DifferentiabilityWitness);
        }
        let mut kept = sil_parts(document, root, &tables);

        let mut needs = Needs::new(&tree);
        // Raw SIL has yet to be checked, which needs lifetimes and the isolation of each callee.
        let is_checked = self.view.file(file).stage().is_some_and(|stage| stage != Stage::Raw);
        for (_, text) in kept.values() {
            needs.read(text);
            if !is_checked {
                needs.read_symbols(text);
            }
        }
        if module.is_none() {
            needs.close();
        }
        let head_of = |name: &str| tree.types(name).next().map(|node| node.text).or_else(|| library::head_of(name));
        for (_, text) in kept.values_mut() {
            *text = patterns::with_requirements(text, &head_of);
            if is_checked {
                *text = spelling::without_lifetimes(text);
            }
        }
        for (position, nodes) in declarations {
            kept.insert((position, 0), (Kind::Declaration, verbatim(&needs.print(nodes))));
        }

        let mut out = preamble(document, needs.implicit_imports.iter().copied().chain(module));
        let mut previous = None;
        for (kind, text) in kept.into_values().filter(|(_, text)| !text.is_empty()) {
            let continues_list = kind == Kind::Scopes && previous == Some(kind);
            if !out.is_empty() && !continues_list {
                out.push('\n');
            }
            out += text.trim_start_matches('\n');
            previous = Some(kind);
        }
        match module {
            Some(module) => spelling::with_members_qualified(&out, module, &tree),
            None => spelling::with_lazy_storage_renamed(&out),
        }
    }
}

/// The stage, and each import once. The compiler prints those of every Swift file.
fn preamble<'a>(document: &Document, more: impl Iterator<Item = &'a str>) -> String {
    let of_kind = |kind| document.items().iter().filter(move |&&item| document.label(item).kind == kind);
    let mut imports: Vec<String> = Vec::new();
    let stated = of_kind(Kind::Import).flat_map(|&item| code_lines(document.text(item)));
    for import in stated.chain(more.map(|module| format!("import {module}"))) {
        // With an access level, an import would clash with one that has none.
        let is_level = |word: &&str| matches!(*word, "public" | "package" | "internal" | "fileprivate" | "private");
        let line = import.split(' ').filter(|word| !is_level(word)).collect::<Vec<_>>().join(" ") + "\n";
        if !imports.contains(&line) {
            imports.push(line);
        }
    }
    let stage: String = of_kind(Kind::Stage).map(|&item| verbatim(document.text(item))).collect();
    let gap = if stage.is_empty() || imports.is_empty() { "" } else { "\n" };
    [stage.trim_start_matches('\n'), gap, &imports.concat()].concat()
}

/// The place of an item in its file, and of a scope in its item.
type Position = (usize, usize);

/// The function, its tables, and the functions, globals and scopes that those lead to.
fn sil_parts(document: &Document, root: ItemId, tables: &FxHashSet<ItemId>) -> BTreeMap<Position, (Kind, String)> {
    // By `@symbol`, or by the number of a scope.
    let mut providers = FxHashMap::<String, Vec<(Position, ItemId, &str)>>::default();
    let mut worklist = Vec::new();
    for (position, &item) in document.items().iter().enumerate() {
        let (label, text) = (document.label(item), document.text(item));
        let whole = ((position, 0), item, text);
        match (label.kind, label.name) {
            _ if item == root || tables.contains(&item) => worklist.push(whole),
            (Kind::Function | Kind::Global, Some(name)) => providers.entry(format!("@{name}")).or_default().push(whole),
            (Kind::Scopes, _) => {
                for (index, (number, text)) in scopes(text).enumerate() {
                    providers.entry(number.to_owned()).or_default().push(((position, index), item, text));
                }
            }
            _ => {}
        }
    }
    let mut kept = BTreeMap::new();
    while let Some((position, item, text)) = worklist.pop() {
        let kind = document.label(item).kind;
        let printed = if kind == Kind::Function && item != root { as_declaration(text) } else { verbatim(text) };
        for_each_mention(&printed, |name| worklist.extend(providers.remove(name).unwrap_or_default()));
        kept.insert(position, (kind, printed));
    }
    kept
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

/// Visits the names in a part's text that other parts may provide.
fn for_each_mention(text: &str, mut visit: impl FnMut(&str)) {
    let mut previous = "";
    for token in code(text) {
        match token.lexeme {
            Lexeme::Number if matches!(previous, "scope" | "parent" | "inlined_at") => visit(token.text),
            Lexeme::String if matches!(previous, "dynamic_replacement_for" | "ad_hoc_requirement_witness") => {
                visit(&format!("@{}", token.text.trim_matches('"')));
            }
            Lexeme::Word => visit(token.text),
            Lexeme::Hash => {
                visit(token.text);
                visit(token.name());
            }
            Lexeme::At => {
                // A symbol may have dots in it, which end a token.
                let rest = &text[token.start..];
                let symbol = rest[1..].split(|c| !is_name_char(c) && c != '.').next().unwrap_or_default();
                visit(&rest[..1 + symbol.len()]);
                visit(token.name());
            }
            _ => {}
        }
        previous = token.text;
    }
}

/// The tables that a function looks into, and the deinits of the types that it names.
fn used_tables(db: &dyn Db, document: &Document, root: ItemId, tree: &Tree<'_>) -> FxHashSet<ItemId> {
    let file = File::of(db, document.input(root));
    let mut looked_into = FxHashSet::default();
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
    for_each_mention(document.text(root), |name| _ = mentioned.insert(name.to_owned()));
    let is_mentioned = |path: &str| subject_path(path).last().is_some_and(|name| mentioned.contains(name));
    let is_used = |&item: &ItemId| match &resil_db::parse(db, document.input(item)).item {
        Item::VTable(table) => {
            // A vtable has only the last name of its class, by which the compiler cannot find a nested one.
            let class = table.class.to_string();
            let is_nested = tree.declares(&class) && !tree.has_top_level(&class);
            !is_nested && looked_into.contains(&item)
        }
        Item::MoveOnlyDeinit(deinit) => is_mentioned(&deinit.ty.to_string()),
        Item::WitnessTable(table) => match &table.conformance {
            Conformance::Normal { ty, .. } => looked_into.contains(&item) && is_mentioned(&ty.to_string()),
            _ => false,
        },
        Item::DifferentiabilityWitness(_) => looked_into.contains(&item),
        _ => false,
    };
    let is_table = |&item: &ItemId| {
        let kind = document.label(item).kind;
        matches!(kind, Kind::VTable | Kind::WitnessTable | Kind::DifferentiabilityWitness | Kind::Other)
    };
    document.items().iter().copied().filter(is_table).filter(is_used).collect()
}

fn verbatim(text: &str) -> String {
    let mut out = String::new();
    print_verbatim(&mut out, text);
    out
}

/// A function without its body.
fn as_declaration(text: &str) -> String {
    let Some(header) = parse_header(text) else { return verbatim(text) };
    let mut header = header.without_body();
    // The compiler would look for the C declaration, whose module it may not import.
    header.attrs = header.attrs.without(|kind| kind == AttrKind::Clang);
    let mut out = String::new();
    print_leading_comments(&mut out, text);
    print_function(&mut out, &Function { header, body: None, has_errors: false }, &SourceMap::default(), None);
    out
}
