//! A SIL text, ready to run: its functions, tables and layouts.

use std::sync::{Arc, LazyLock};

use resil_analysis::ownership::use_kind;
use resil_ir::decl::{Decl, DeclKind};
use resil_ir::tables::{Conformance, MethodEntry, WitnessEntry};
use resil_ir::{AttrKind, Body, Function, Header, Member, Ownership, Symbol, Uses, Value};
use resil_syntax::split::split;
use resil_syntax::{Item, parse_item};
use resil_types::{Module, Types, ValueTypes};
use rustc_hash::FxHashMap;

use crate::generator::PRELUDE;
use crate::trace::{Run, fault, required, unsupported};

/// The bodies of functions that programs only declare, so that no pass sees them.
static OUTSIDE: LazyLock<Program> = LazyLock::new(|| {
    Program::parse(&format!("{PRELUDE}\n{}", include_str!("outside.sil"))).expect("the text has no syntax error")
});

#[derive(Default)]
pub struct Program {
    functions: FxHashMap<Symbol, Code>,
    declared: FxHashMap<Symbol, Header>,
    /// The stored properties of each struct and class, those of its superclasses first.
    fields: FxHashMap<Symbol, Vec<Symbol>>,
    superclasses: FxHashMap<Symbol, Symbol>,
    /// The entries of each type's vtable and witness tables.
    methods: FxHashMap<Symbol, Vec<MethodEntry>>,
}

/// A function with a body.
pub(crate) struct Code {
    pub(crate) header: Header,
    pub(crate) body: Body,
    pub(crate) types: ValueTypes,
    /// For each instruction, the values whose lifetimes it ends.
    pub(crate) ended: Vec<Vec<Value>>,
}

impl Code {
    fn new(function: &Function, body: &Body, module: &Module) -> Code {
        let types = ValueTypes::infer(function, &Types::within(module, function));
        let mut ended = vec![Vec::new(); body.inst_count()];
        if function.header.is_ossa() {
            let uses = Uses::new(body);
            for inst in body.insts() {
                for (index, value) in body[inst].values().enumerate() {
                    let has_lifetime = matches!(types.ownership(value), Some(Ownership::Owned | Ownership::Guaranteed));
                    if has_lifetime && use_kind(body, &uses, &types, inst, index).ends_lifetime() {
                        ended[inst.index()].push(value);
                    }
                }
            }
        }
        Code { header: function.header, body: body.clone(), types, ended }
    }

    pub(crate) fn is_lexical(&self, value: Value) -> bool {
        match self.body.definition(value) {
            Some(inst) => inst.has(AttrKind::Lexical),
            None => {
                self.body.defining_block(value) == Some(self.body.entry())
                    && matches!(self.types.ownership(value), Some(Ownership::Owned | Ownership::Guaranteed))
            }
        }
    }
}

impl Program {
    /// Fails with the first syntax error.
    pub fn parse(text: &str) -> Result<Program, String> {
        let mut program = Program::default();
        let mut functions: Vec<Arc<Function>> = Vec::new();
        let mut declarations = Vec::new();
        for piece in split(text) {
            let parsed = parse_item(&text[piece.range]);
            if let Some(error) = parsed.errors.iter().find(|error| !error.is_warning) {
                return Err(format!("{} in `{}`", error.message, piece.name));
            }
            match parsed.item {
                Item::Function(function) => functions.push(function),
                Item::Declarations(more) => declarations.extend(more),
                Item::VTable(table) => program.add_methods(table.class.path(), table.entries),
                Item::WitnessTable(table) => {
                    let Conformance::Normal { ty, .. } = table.conformance else { continue };
                    let methods = table.entries.into_iter().flatten().filter_map(|entry| match entry {
                        WitnessEntry::Method(method) => Some(method),
                        _ => None,
                    });
                    program.add_methods(ty.path(), methods.collect());
                }
                _ => {}
            }
        }
        for declaration in &declarations {
            program.add_layout(declaration);
        }
        let module = Module::new(declarations);
        for function in functions {
            if let Some(body) = &function.body {
                program.functions.insert(function.header.name, Code::new(&function, body, &module));
            } else {
                program.declared.insert(function.header.name, function.header);
            }
        }
        Ok(program)
    }

    /// The functions to run: those whose names start with `test`.
    pub fn entry_points(&self) -> Vec<&'static str> {
        let names = self.functions.keys().map(|name| name.as_str());
        let mut names: Vec<&str> = names.filter(|name| name.starts_with("test")).collect();
        names.sort_unstable();
        names
    }

    fn add_methods(&mut self, owner: Option<Symbol>, entries: Vec<MethodEntry>) {
        if let Some(owner) = owner {
            self.methods.entry(owner).or_default().extend(entries);
        }
    }

    /// A superclass must be declared before its subclasses.
    fn add_layout(&mut self, declaration: &Decl) {
        if !matches!(declaration.kind, DeclKind::Struct | DeclKind::Class) {
            return;
        }
        let mut fields = Vec::new();
        if let Some(parent) = declaration.inherits.first().and_then(|parent| parent.path())
            && let Some(inherited) = self.fields.get(&parent)
        {
            fields.clone_from(inherited);
            self.superclasses.insert(declaration.name, parent);
        }
        let is_stored = |member: &&Decl| matches!(member.kind, DeclKind::Variable { stored: true, .. });
        fields.extend(declaration.members.iter().filter(is_stored).map(|member| member.name));
        self.fields.insert(declaration.name, fields);
    }

    pub(crate) fn code(&self, name: Symbol) -> Option<&Code> {
        self.functions.get(&name)
    }

    pub(crate) fn outside() -> &'static Program {
        &OUTSIDE
    }

    pub(crate) fn declaration(&self, name: Symbol) -> Run<&Header> {
        match self.declared.get(&name).or(OUTSIDE.declared.get(&name)) {
            Some(header) => Ok(header),
            None => fault(format!("a call to @{name}, which is not declared")),
        }
    }

    pub(crate) fn fields(&self, owner: Symbol) -> Run<&[Symbol]> {
        match self.fields.get(&owner) {
            Some(fields) => Ok(fields),
            None => unsupported(format!("the type {owner}")),
        }
    }

    pub(crate) fn field_index(&self, field: Member) -> Run<usize> {
        required(self.fields(required(field.owner())?)?.iter().position(|&name| name == field.name()))
    }

    /// A type and its superclasses.
    pub(crate) fn ancestors(&self, ty: Symbol) -> impl Iterator<Item = Symbol> {
        std::iter::successors(Some(ty), |class| self.superclasses.get(class).copied()).take(self.fields.len() + 1)
    }

    /// The implementation of a class's method or a protocol's requirement.
    pub(crate) fn method(&self, ty: Symbol, method: Member) -> Run<Symbol> {
        let mut entries = self.ancestors(ty).filter_map(|owner| self.methods.get(&owner)).flatten();
        match entries.find(|entry| entry.member == method).and_then(|entry| entry.function) {
            Some(function) => Ok(function),
            None => fault(format!("{ty} has no #{}", method.text())),
        }
    }

    pub(crate) fn deallocator(&self, class: Symbol) -> Option<Symbol> {
        let is_deallocator = |entry: &&MethodEntry| entry.member.accessor().is_some_and(|it| it == "deallocator");
        self.methods.get(&class)?.iter().find(is_deallocator)?.function
    }
}
