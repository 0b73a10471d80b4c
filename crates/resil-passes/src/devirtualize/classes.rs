//! Finds the one implementation that a `class_method` or a `super_method` can give.
//!
//! ```text
//! %d = alloc_ref $Dog
//! %a = upcast %d to $Animal
//! %m = class_method %a, #Animal.speak       %f = function_ref @dog_speak
//! apply %m(%a)                          =>  apply %f(unchecked_ref_cast %a to $Dog)
//! ```

use resil_analysis::Callees;
use resil_ir::{InstId, List, Member, Opcode, Symbol, Ty, TyKind, Value};

use super::entries::overloads;
use super::{NO_ENTRY, OTHER_TYPE, Target, generic_arguments, header_of};
use crate::rewriter::Rewriter;
use crate::{Declined, Program};

const UNKNOWN: Declined = "declined: the method may be overridden";

/// Malformed SIL can chain casts in a ring.
const MAX_CASTS: usize = 32;

impl Rewriter<'_, '_> {
    pub(super) fn class_method(&self, call: InstId, lookup: InstId, program: &dyn Program) -> Result<Target, Declined> {
        let method = self.editor[lookup].as_class_method().ok_or(UNKNOWN)?;
        let (mut class, mut is_exact) = self.most_derived_class(method.receiver()).ok_or(UNKNOWN)?;
        if method.inst.op == Opcode::SuperMethod {
            let own = self.ty(method.receiver()).map(instance_type).ok_or(UNKNOWN)?;
            (class, is_exact) = (self.types.superclass(own).ok_or(UNKNOWN)?, true);
        }
        let name = if is_exact || self.types.declaration(class).is_some_and(|decl| decl.modifiers.has("final")) {
            self.vtable_entry(class, lookup, program).ok_or(NO_ENTRY)?
        } else {
            let callees = Callees::abridged(&self.editor, call, self.types, program.tables());
            match *callees.functions {
                [only] if callees.is_complete && callees.sets.is_empty() => only,
                _ => return Err(UNKNOWN),
            }
        };
        let header = header_of(name, program)?;
        let ty = header.function_type().ok_or(OTHER_TYPE)?;
        if ty.generics.is_empty() {
            return Ok(Target { header, arguments: List::EMPTY });
        }

        // Those of the class that has the implementation, then those of the method itself.
        let arguments_of = |path: Option<Symbol>| {
            let decl = self.types.declaration_at(path?)?;
            let is_it = |&it: &Ty| self.types.declaration(it).is_some_and(|found| std::ptr::eq(found, decl));
            self.types.ancestors(class).find(is_it).map(generic_arguments)
        };
        let mut arguments =
            arguments_of(ty.params.last().and_then(|it| instance_type(it.ty).path())).ok_or(OTHER_TYPE)?;
        let inherited = arguments_of(method.method().owner()).ok_or(OTHER_TYPE)?.len();
        arguments.extend(self.editor[call].substitutions().into_iter().skip(inherited));
        Ok(Target { header, arguments: List::new(&arguments) })
    }

    /// The class that an object or a metatype is known to have, and whether it can be no subclass of that.
    pub(super) fn most_derived_class(&self, receiver: Value) -> Option<(Ty, bool)> {
        use Opcode::*;
        // An initializer casts `self` up to call that of the superclass, and then down again.
        let origin = self.before_casts(receiver, &[Upcast, EndInitLetRef, UncheckedRefCast])?;
        if self.editor.definition(origin).is_some_and(|inst| matches!(inst.op, AllocRef | Metatype)) {
            let class = instance_type(self.ty(origin)?);
            let is_class = self.types.declaration(class).is_some_and(|decl| decl.is_class());
            if is_class && matches!(class.kind(), TyKind::Named { .. }) && !self.types.is_dependent(class) {
                return Some((class, true));
            }
        }
        let derived = self.before_casts(receiver, &[Upcast, EndInitLetRef])?;
        Some((instance_type(self.ty(derived)?), false))
    }

    fn before_casts(&self, mut value: Value, casts: &[Opcode]) -> Option<Value> {
        for _ in 0..MAX_CASTS {
            match self.editor.definition(value) {
                Some(inst) if inst.op.is_copy() || casts.contains(&inst.op) => value = inst.operand(0)?,
                _ => return Some(value),
            }
        }
        None
    }

    /// A call may name an override, but a vtable names the method that was overridden.
    fn vtable_entry(&self, class: Ty, lookup: InstId, program: &dyn Program) -> Option<Symbol> {
        let (inst, decl) = (&self.editor[lookup], self.types.declaration(class)?);
        let member = inst.member()?;
        let method = member.text().strip_prefix(member.owner()?.as_str())?;
        let declaring = self.types.declaration_at(member.owner()?)?;
        let ancestors = self.types.ancestors(class).filter_map(|ancestor| self.types.declaration(ancestor));
        let mut entries = Vec::new();
        for ancestor in ancestors.skip_while(|&ancestor| !std::ptr::eq(ancestor, declaring)) {
            let overridden = Member::new(&format!("{}{method}", ancestor.path));
            entries.extend(program.visible_entries(overridden).of(decl, self.types));
        }
        match *overloads(entries, inst.member_type()) {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn instance_type(ty: Ty) -> Ty {
    match *ty.kind() {
        TyKind::Metatype { instance, .. } => instance,
        _ => ty,
    }
}
