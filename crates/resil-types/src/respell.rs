//! A function of one module as a module that imports it must spell it.
//!
//! If `Lib` and the importer each declare a `Config`, then `struct_extract %0 : $Config, #Config.size` in `Lib` becomes
//! `struct_extract %0 : $Lib.Config, #Lib.Config.size`. A name that means the same in both modules is left alone.

use resil_ir::ty::{BoxField, ParamKind, Relation, Sugar};
use resil_ir::{
    AttrKind, Body, Function, FunctionType, Generics, Header, Imm, Inst, Interned, KeyPath, KeyPathField, KeyPathIndex,
    List, Member, Opcode, Symbol, Ty, TyKind, TypeAttr, Value, Variable,
};
use rustc_hash::FxHashMap;

use crate::family::Meaning;
use crate::lookup::Usage;
use crate::{Declarations, Home, TypeDecl, Types};

/// `function`, which is written in the module called `module` and seen through `source`, for the module that sees
/// `importer`. `None` if a name in it is in doubt, or has no spelling there.
pub fn respell(
    function: &Function,
    module: Symbol,
    source: &dyn Declarations,
    importer: &dyn Declarations,
) -> Option<Function> {
    if function.has_errors {
        return None;
    }
    let mut speller = Speller {
        source: Types::within(source, function),
        importer: Types::within(importer, function),
        module,
        parameters: Vec::new(),
        is_complete: true,
    };
    let header = speller.header(function.header);
    let mut body = function.body.clone();
    if let Some(body) = &mut body {
        let generics = function.header.function_type().map(|ty| ty.generics).unwrap_or_default();
        speller.under(generics, |speller| speller.body(body));
    }
    speller.is_complete.then_some(Function { header, body, has_errors: false })
}

struct Speller<'a> {
    source: Types<'a>,
    /// It reads the function too: what the function's clues put in doubt there needs its module.
    importer: Types<'a>,
    module: Symbol,
    /// The generic parameters in scope.
    parameters: Vec<Symbol>,
    is_complete: bool,
}

/// What must stand before a top-level name in the importer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prefix {
    Nothing,
    Module(Symbol),
}

impl Speller<'_> {
    fn under<T>(&mut self, generics: Generics, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.parameters.len();
        self.parameters.extend(generics.params().map(|param| param.name));
        let result = run(self);
        self.parameters.truncate(outer);
        result
    }

    fn header(&mut self, header: Header) -> Header {
        // It names types in text that is not parsed, and only asks the defining module for copies.
        let attrs = header.attrs.without(|kind| kind == AttrKind::Specialize);
        Header { ty: self.ty(header.ty), attrs, ..header }
    }

    fn body(&mut self, body: &mut Body) {
        let mut known = FxHashMap::default();
        for id in body.insts().collect::<Vec<_>>() {
            self.inst(&mut body[id], &mut known);
        }
        for index in 0..body.value_count() {
            body[Value::from_index(index)].map_type(&mut |ty| self.ty(ty));
        }
    }

    fn inst(&mut self, inst: &mut Inst, known: &mut FxHashMap<Imm, Imm>) {
        // Its text may name any type.
        self.is_complete &= inst.op != Opcode::Unknown;
        inst.map_imms(|imm| *known.entry(imm).or_insert_with(|| self.imm(imm)));
        for operand in &mut inst.operands {
            operand.stated = operand.stated.map(|ty| self.ty(ty));
        }
    }

    fn imm(&mut self, imm: Imm) -> Imm {
        match imm {
            Imm::Member(member) => Imm::Member(self.member(member)),
            Imm::MemberType(ty) => Imm::MemberType(self.ty(ty)),
            Imm::Generics(generics) => Imm::Generics(self.under(generics, |it| it.generics(generics))),
            Imm::KeyPath(path) => Imm::KeyPath(Interned::new(self.under(path.generics, |it| it.key_path(&path)))),
            Imm::Variable(variable) => {
                let variable = variable.map_imms(&mut |imm| self.imm(imm));
                let ty = variable.ty.map(|ty| self.ty(ty));
                Imm::Variable(Interned::new(Variable { ty, ..variable }))
            }
            _ => imm.map_types(&mut |ty| self.ty(ty)),
        }
    }

    fn key_path(&mut self, path: &KeyPath) -> KeyPath {
        let mut components = Vec::new();
        for component in &path.components {
            components.push(component.iter().map(|field| self.key_path_field(field)).collect());
        }
        KeyPath { generics: self.generics(path.generics), components }
    }

    fn key_path_field(&mut self, field: &KeyPathField) -> KeyPathField {
        let index =
            |it: &KeyPathIndex| KeyPathIndex { formal: self.ty(it.formal), lowered: self.ty(it.lowered), ..*it };
        KeyPathField {
            indices: field.indices.iter().map(index).collect(),
            label: field.label,
            subject: field.subject.map(|imm| self.imm(imm)),
            substitutions: self.all(field.substitutions),
            annotation: field.annotation.map(|imm| self.imm(imm)),
        }
    }

    fn member(&mut self, member: Member) -> Member {
        match member.owner().map(|owner| self.prefix_of_path(&owner)) {
            Some(Prefix::Module(module)) => Member::new(&format!("{module}.{}", member.text())),
            Some(Prefix::Nothing) | None => member,
        }
    }

    fn generics(&mut self, generics: Generics) -> Generics {
        let mut levels = generics.to_vec();
        for level in &mut levels {
            let mut params = level.params.to_vec();
            for param in &mut params {
                let is_constraint = param.kind != ParamKind::Value;
                param.bound = param.bound.map(|bound| self.ty_as(bound, is_constraint));
            }
            let mut requirements = level.requirements.to_vec();
            for it in &mut requirements {
                it.subject = self.ty(it.subject);
                it.constraint = self.ty_as(it.constraint, it.relation == Relation::Conforms);
            }
            (level.params, level.requirements) = (List::new(&params), List::new(&requirements));
        }
        List::new(&levels)
    }

    fn all(&mut self, types: List<Ty>) -> List<Ty> {
        types.into_iter().map(|ty| self.ty(ty)).collect()
    }

    fn ty(&mut self, ty: Ty) -> Ty {
        self.ty_as(ty, false)
    }

    fn ty_as(&mut self, ty: Ty, is_constraint: bool) -> Ty {
        match *ty.kind() {
            TyKind::Named { parent, name, args } => {
                let usage = Usage { argument_count: args.len(), is_constraint };
                TyKind::Named { parent: self.parent(parent, name, usage), name, args: self.all(args) }.intern()
            }
            TyKind::Function(function) => self.under(function.generics, |it| it.function(&function)),
            TyKind::Box { generics, fields, args } => {
                let args = self.all(args);
                self.under(generics, |it| {
                    let fields = fields.into_iter().map(|field| BoxField { ty: it.ty(field.ty), ..field }).collect();
                    TyKind::Box { generics: it.generics(generics), fields, args }.intern()
                })
            }
            TyKind::Existential(_)
            | TyKind::ExistentialMetatype { .. }
            | TyKind::Composition(_)
            | TyKind::Inverse(_) => ty.map_children(&mut |child| self.ty_as(child, child.path().is_some())),
            TyKind::Sugar(Sugar::Parens, _) => ty.map_children(&mut |child| self.ty_as(child, is_constraint)),
            _ => ty.map_children(&mut |child| self.ty(child)),
        }
    }

    fn function(&mut self, function: &FunctionType) -> Ty {
        let (generics, pattern_args) = (self.generics(function.generics), self.all(function.pattern_args));
        let attrs = function.attrs.into_iter().map(|attr| self.attribute(attr)).collect();
        self.under(function.pattern, |it| {
            let spelled = function.map_params_and_results(&mut |ty| it.ty(ty));
            FunctionType { attrs, generics, pattern: it.generics(function.pattern), pattern_args, ..spelled }.intern()
        })
    }

    /// A witness's convention names its protocol, and a global actor is an attribute of its own.
    fn attribute(&mut self, attr: TypeAttr) -> TypeAttr {
        if let Some(protocol) = attr.text().strip_prefix("@convention(witness_method:") {
            // The compiler reads no module here.
            let prefix = self.prefix_of_path(protocol.trim_matches([' ', ')']));
            self.is_complete &= prefix == Prefix::Nothing;
        } else if self.source.as_global_actor(attr.text()).is_some()
            && let Some(actor) = attr.text().strip_prefix('@')
            && let Prefix::Module(module) = self.prefix_of_path(actor)
        {
            return TypeAttr::new(&format!("@{module}.{actor}"));
        }
        attr
    }

    /// What stands before `name` in the importer, where `parent` does in the source.
    fn parent(&mut self, parent: Option<Ty>, name: Symbol, usage: Usage) -> Option<Ty> {
        let Some(parent) = parent else {
            if self.parameters.contains(&name) && !usage.is_constraint {
                return None;
            }
            return match self.prefix(name, usage) {
                Prefix::Nothing => None,
                Prefix::Module(module) => Some(Ty::named(&module, &[])),
            };
        };
        match parent.as_plain_name().filter(|it| !self.parameters.contains(it)) {
            Some(module) if self.source.module_before(module, name, None).is_some() => {
                self.is_complete &= self.importer.module_before(module, name, None).is_some();
                Some(parent)
            }
            _ => {
                let spelled = self.ty(parent);
                self.is_complete &= self.keeps_nested(parent, spelled, name);
                Some(spelled)
            }
        }
    }

    /// Whether `name` is the same nested type of the outer one in both modules. No prefix could choose another.
    fn keeps_nested(&self, outer: Ty, spelled: Ty, name: Symbol) -> bool {
        let nested = |types: &Types<'_>, outer: Ty| {
            let outer = types.declaration_at(outer.path()?)?;
            Some(types.nested_type(outer, name, Home::Own).declaration().map(|decl| decl.home))
        };
        match (nested(&self.source, outer), nested(&self.importer, spelled)) {
            (Some(Some(home)), Some(other)) => other == Some(self.in_importer(home)),
            _ => true,
        }
    }

    fn prefix_of_path(&mut self, path: &str) -> Prefix {
        let mut names = path.split('.').map(Symbol::new);
        match (names.next(), names.next()) {
            (Some(first), Some(second)) if self.source.module_before(first, second, None).is_some() => Prefix::Nothing,
            (Some(root), _) => self.prefix(root, Usage::default()),
            (None, _) => Prefix::Nothing,
        }
    }

    fn prefix(&mut self, root: Symbol, usage: Usage) -> Prefix {
        let prefix = match self.source.lookup(root, None, usage) {
            Meaning::Declared(decl) => self.prefix_of(decl, root, usage),
            Meaning::Undeclared if self.importer.name(root).family.types.is_empty() => Some(Prefix::Nothing),
            Meaning::Undeclared | Meaning::Ambiguous => None,
        };
        self.is_complete &= prefix.is_some();
        prefix.unwrap_or(Prefix::Nothing)
    }

    fn prefix_of(&self, decl: &TypeDecl, root: Symbol, usage: Usage) -> Option<Prefix> {
        let home = self.in_importer(decl.home);
        let Home::Import(module) = home else { return None };
        let name = self.importer.name(root);
        let same = name.family.types.iter().find(|it| it.home == home)?;
        if name.is_usual && name.meaning.is(same) && usage.allows(same) {
            return Some(Prefix::Nothing);
        }
        // The compiler takes a type or a generic parameter before a module of the same name.
        let is_hidden = self.parameters.contains(&module) || !self.importer.name(module).family.types.is_empty();
        (!is_hidden).then_some(Prefix::Module(module))
    }

    fn in_importer(&self, home: Home) -> Home {
        if home == Home::Own { Home::Import(self.module) } else { home }
    }
}
