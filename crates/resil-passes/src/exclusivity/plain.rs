//! A *plain* value holds no object of anybody's own: it is made of numbers, strings and the standard collections. So
//! destroying one runs no `deinit`, and neither does code of the standard library that is given nothing else.

use resil_ir::decl::DeclKind;
use resil_ir::{Generics, InstId, Position, Ty, TyKind};
use resil_types::Types;
use rustc_hash::FxHashMap;

use super::conflicts::Site;
use crate::Program;

/// The standard types that hold nothing but characters, or values of their generic arguments.
const CONTAINERS: [&str; 9] =
    ["Optional", "Array", "ContiguousArray", "ArraySlice", "Dictionary", "Set", "String", "Substring", "Character"];

const MAX_DEPTH: usize = 8;

pub(super) struct Plain<'a> {
    program: &'a dyn Program,
    types: Types<'a>,
    known: FxHashMap<Ty, bool>,
}

impl<'a> Plain<'a> {
    pub(super) fn new(program: &'a dyn Program) -> Self {
        Plain { program, types: Types::new(program.declarations(), Generics::EMPTY), known: FxHashMap::default() }
    }

    pub(super) fn is_plain(&mut self, ty: Ty) -> bool {
        self.is_plain_at(ty, 0)
    }

    fn is_plain_at(&mut self, ty: Ty, depth: usize) -> bool {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let parts = self.parts(ty).filter(|_| depth < MAX_DEPTH);
        let is_plain = parts.is_some_and(|parts| parts.into_iter().all(|part| self.is_plain_at(part, depth + 1)));
        self.known.insert(ty, is_plain);
        is_plain
    }

    /// The types that must be plain for this one to be.
    fn parts(&self, ty: Ty) -> Option<Vec<Ty>> {
        let ty = self.types.try_canonical(ty)?;
        match *ty.kind() {
            TyKind::Tuple(elements) => Some(elements.iter().map(|element| element.ty).collect()),
            TyKind::Metatype { instance, .. } => Some(vec![instance]),
            TyKind::Builtin { .. } => self.types.is_trivial(ty)?.then(Vec::new),
            TyKind::Named { args, parent, .. } => {
                let decl = self.types.declaration(ty)?;
                let is_container = decl.home.is_standard() && CONTAINERS.contains(&decl.path.as_str());
                if is_container || self.types.is_trivial(ty)? {
                    // A pointer is trivial, but what it points to can be destroyed through it.
                    let outer = parent.filter(|_| decl.home.is_standard() && decl.path.contains('.'));
                    return Some(args.into_iter().chain(outer).collect());
                }
                if decl.kind != DeclKind::Struct || !self.types.is_copyable(ty)? {
                    return None;
                }
                self.types.fields(ty)?.into_iter().collect()
            }
            _ => None,
        }
    }

    pub(super) fn is_plain_signature(&mut self, ty: Ty) -> bool {
        let function = ty.as_function().filter(|it| it.generics.is_empty() && it.pattern.is_empty());
        function.is_some_and(|it| it.params.iter().chain(&*it.results).all(|param| self.is_plain(param.ty)))
    }

    /// Whether an instruction is the standard library's, within a call of it that has only plain values.
    pub(super) fn is_in_plain_code(&mut self, site: &Site<'_>, inst: InstId) -> bool {
        let lineage = &site.body.lineage;
        let mut position: Option<Position> = site.body.origin(inst);
        while let Some(call) = position.and_then(|position| lineage.inlined_call(position.frame)) {
            if !self.program.is_standard(call.source) {
                return false;
            }
            if self.is_plain_signature(call.callee_type) {
                return true;
            }
            position = call.call;
        }
        let is_standard = position.is_some() && lineage.copy_of.is_some_and(|source| self.program.is_standard(source));
        is_standard && (site.has_plain_caller || self.is_plain_signature(site.function.header.ty))
    }
}
