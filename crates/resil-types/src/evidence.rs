//! What a function's own text requires of the types that it names.
//!
//! The compiler prints no module before a type, even where two modules have one of that name:
//!
//! ```text
//! %1 = function_ref @$s3Lib6ConfigCACycfc : ...     // The symbol says `Lib.Config`.
//! %2 = ref_element_addr %0, #Config.name            // Only a class that stores a `name` fits.
//! ```
//!
//! A function is read for such clues only if a name in it has a namesake, or may have one in a missing module.

use resil_ir::decl::DeclKind;
use resil_ir::{Function, Inst, Linkage, Member, Opcode, Symbol, Ty, TyKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::demangle::demangle;
use crate::{Home, Modules, TypeDecl, standard_library};

/// Something that must be true of the type that a top-level name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clue {
    /// A symbol mentions the type of this name in this module.
    Module(Symbol),
    /// It is the type of a member that the function uses.
    Home(Home),
    /// The type at this dotted path has this shape.
    Shape(Symbol, Shape),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    StructWithField(Symbol),
    StructWithFields(usize),
    ClassWithField(Symbol),
    Class,
    EnumWithCase(Symbol),
    Protocol,
}

#[derive(Default)]
pub(crate) struct Evidence {
    clues: FxHashMap<Symbol, SmallVec<[Clue; 2]>>,
    /// The fields and cases that the function uses.
    pub(crate) members: FxHashSet<Member>,
    own_module: Option<Symbol>,
    /// Whether the body is a copy of another module's, and so names none of the file's own types.
    is_foreign: bool,
}

impl Evidence {
    pub(crate) fn of(function: &Function, modules: &Modules) -> Evidence {
        let mut evidence = Evidence { own_module: modules.own_name(), ..Evidence::default() };
        let header = &function.header;
        if let Some(module) = demangle(header.name).and_then(|it| it.module) {
            match header.linkage.unwrap_or(if header.has_body { Linkage::Public } else { Linkage::PublicExternal }) {
                Linkage::PublicExternal | Linkage::PackageExternal | Linkage::HiddenExternal => {
                    evidence.is_foreign = evidence.is_import(module, modules);
                }
                // Any module may emit a copy of it.
                Linkage::Shared => {}
                // The body may be on loan from an import, with the linkage that it has there.
                _ if modules.named(module).is_some_and(|it| it != Home::Own && !it.is_standard()) => {}
                _ => evidence.own_module = evidence.own_module.or(Some(module)),
            }
        }
        let mut symbols = FxHashSet::default();
        symbols.insert(header.name);
        if let Some(body) = &function.body {
            for inst in body.insts().map(|id| &body[id]) {
                inst.for_each_symbol(|symbol| _ = symbols.insert(symbol));
                evidence.add_shapes(inst);
            }
        }
        for demangled in symbols.into_iter().filter_map(demangle) {
            for &(module, name) in &demangled.mentions {
                if !is_generic_parameter(module) || modules.named(module).is_some() {
                    evidence.add(name, Clue::Module(module));
                }
            }
        }
        evidence
    }

    fn add_shapes(&mut self, inst: &Inst) {
        use Opcode::*;
        let shape_of_owner: fn(Symbol) -> Shape = match inst.op {
            Struct => return self.add_stated(inst, Shape::StructWithFields(inst.operands.len())),
            AllocRef | AllocRefDynamic => return self.add_stated(inst, Shape::Class),
            StructExtract | StructElementAddr => Shape::StructWithField,
            RefElementAddr => Shape::ClassWithField,
            ClassMethod | SuperMethod => |_| Shape::Class,
            WitnessMethod => |_| Shape::Protocol,
            Enum
            | UncheckedEnumData
            | InitEnumDataAddr
            | InjectEnumAddr
            | UncheckedTakeEnumDataAddr
            | SelectEnum
            | SelectEnumAddr
            | SwitchEnum
            | SwitchEnumAddr => Shape::EnumWithCase,
            _ => return,
        };
        for member in inst.members() {
            if self.members.insert(member)
                && let Some(owner) = member.owner()
            {
                self.add_shape(owner, shape_of_owner(member.name()));
            }
        }
    }

    fn add_stated(&mut self, inst: &Inst, shape: Shape) {
        if let Some(path) = inst.last_type().and_then(Ty::path) {
            self.add_shape(path, shape);
        }
    }

    fn add_shape(&mut self, path: Symbol, shape: Shape) {
        let root = path.split_once('.').map_or(path, |(root, _)| Symbol::new(root));
        self.add(root, Clue::Shape(path, shape));
    }

    fn add(&mut self, name: Symbol, clue: Clue) {
        let clues = self.clues.entry(name).or_default();
        if !clues.contains(&clue) {
            clues.push(clue);
        }
    }

    pub(crate) fn about(&self, name: Symbol) -> &[Clue] {
        self.clues.get(&name).map_or(&[], |clues| clues)
    }

    /// The name of the file's own module, if the host or the function's symbol tells it.
    pub(crate) fn own_module(&self) -> Option<Symbol> {
        self.own_module
    }

    /// Whether a module that a symbol names is surely not the file's own.
    pub(crate) fn is_import(&self, module: Symbol, modules: &Modules) -> bool {
        match self.own_module {
            // The types of `_Concurrency` are mangled as those of `Swift`.
            Some(own) if standard_library::is_module(own) => !standard_library::is_module(module),
            _ if standard_library::is_module(module) => !modules.is_freestanding(),
            Some(own) => own != module,
            None => module == "__C" || modules.named(module).is_some(),
        }
    }

    /// Whether `decl` can be the one type that all of `clues` are about.
    pub(crate) fn allows(&self, decl: &TypeDecl, clues: &[Clue], modules: &Modules) -> bool {
        if decl.home == Home::Own && self.is_foreign {
            return false;
        }
        let mentions = clues.iter().filter(|clue| matches!(clue, Clue::Module(_))).count();
        mentions <= 1 && clues.iter().all(|&clue| self.fits(decl, clue, modules))
    }

    pub(crate) fn fits(&self, decl: &TypeDecl, clue: Clue, modules: &Modules) -> bool {
        match (clue, decl.home) {
            (Clue::Module(module), Home::Own) => !self.is_import(module, modules),
            (Clue::Module(module), Home::Import(home)) => {
                module == home || decl.home.is_standard() && standard_library::is_module(module)
            }
            (Clue::Home(home), _) => home == decl.home,
            (Clue::Shape(path, shape), _) => match decl.nested_at(path.split('.').skip(1)) {
                Some(owner) => has_shape(owner, shape),
                None => decl.kind == DeclKind::TypeAlias,
            },
        }
    }
}

/// The demangler calls them `A`, `B1` and so on, so that `A.Element` looks like a type in a module.
fn is_generic_parameter(name: Symbol) -> bool {
    matches!(name.trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes(), [b'A'..=b'Z'])
}

fn has_shape(decl: &TypeDecl, shape: Shape) -> bool {
    let shows_all = decl.is_complete && !decl.is_resilient();
    // The storage behind a lazy or wrapped property has a prefix, and is not always declared.
    let stores = |field: Symbol| {
        let is_backing = |name: &str| field.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with('_'));
        !shows_all || decl.properties.iter().any(|it| is_backing(&it.name))
    };
    match shape {
        _ if decl.kind == DeclKind::TypeAlias => true,
        Shape::StructWithField(field) => decl.kind == DeclKind::Struct && stores(field),
        Shape::StructWithFields(count) => {
            decl.kind == DeclKind::Struct && (!shows_all || decl.fields().count() == count)
        }
        Shape::ClassWithField(field) => decl.is_class() && stores(field),
        Shape::Class => decl.is_class(),
        Shape::EnumWithCase(case) => decl.kind == DeclKind::Enum && (!shows_all || decl.case(case).is_some()),
        Shape::Protocol => decl.kind == DeclKind::Protocol,
    }
}

/// Whether any name that starts a path in `ty`, or that follows such a name, passes `test`.
pub(crate) fn has_name(ty: Ty, test: &dyn Fn(Option<Symbol>, Symbol) -> bool) -> bool {
    let mut found = match *ty.kind() {
        TyKind::Named { parent: None, name, .. } => test(None, name),
        TyKind::Named { parent: Some(parent), name, .. } => {
            parent.as_plain_name().is_some_and(|it| test(Some(it), name))
        }
        _ => false,
    };
    ty.kind().for_each_child(&mut |child| found = found || has_name(child, test));
    found
}
