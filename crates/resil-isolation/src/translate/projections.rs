//! Copies, borrows and parts of a value, which share its element unless they belong to somebody else.
//!
//! ```text
//! %1 = begin_access [read] %0                   the whole of what %0 stands for
//! %2 = struct_element_addr %1, #Pair.box        a part of it
//! %3 = struct_element_addr %1, #Pair.count      a Sendable part, which is safe to read unless a closure shares %0
//! %5 = ref_element_addr %actor, #Store.box      a new element, which belongs to the actor
//! ```

use resil_ir::{AttrKind, Inst, Opcode, Value};

use super::Translator;
use crate::owners::Owner;
use crate::solver::Op;
use crate::translation::{Cause, Place};

impl Translator<'_, '_> {
    pub(super) fn alias(&mut self, inst: &Inst) {
        let cx = self.cx;
        let Some(source) = cx.aliased(inst) else { return };
        let results = cx.body.results(self.current);
        let is_only_result = results.len() == 1;
        let is_field = matches!(inst.op, Opcode::StructExtract | Opcode::TupleExtract);
        let is_in_memory = cx.is_address(cx.root(source)) || cx.is_box(cx.root(source));
        if inst.op == Opcode::MarkDependence {
            inst.values().skip(1).for_each(|base| self.require(base));
        }
        for result in results {
            let is_tracked = cx.is_non_sendable(cx.ty(result));
            if is_tracked && is_field && !is_in_memory && self.field_of_unsafe(inst, source, result) {
                continue;
            }
            self.out.places[result.index()] = match self.out.places[source.index()] {
                Some(whole @ Place::Whole(_)) if is_tracked && inst.op.keeps_variable() => Some(whole),
                Some(whole @ Place::Whole(_)) if is_tracked && self.is_only_field(inst, source) => Some(whole),
                Some(Place::Whole(element) | Place::Part(element)) if is_tracked => Some(Place::Part(element)),
                // A box that no closure shares is just its content.
                None if cx.is_box(result) => None,
                _ if is_tracked => {
                    // Swift 6.2 does not see the global actor of a struct or an enum that is in a `var`.
                    let owner = cx.member_owner(source, inst.member());
                    let is_unseen = matches!(owner, Owner::Actor(_)) && cx.is_in_access(source) && !cx.is_strict();
                    self.owned(result, if is_unseen { Owner::Nobody } else { owner });
                    continue;
                }
                Some(Place::Whole(element) | Place::Part(element) | Place::SendablePart(element))
                    if cx.is_address(result) =>
                {
                    Some(Place::SendablePart(element))
                }
                Some(Place::Whole(element) | Place::Part(element)) if is_field && is_in_memory => {
                    self.emit(Op::RequireIfCaptured(element), Cause::Plain, Some(source));
                    None
                }
                _ => {
                    if is_only_result {
                        self.require(source);
                    }
                    None
                }
            };
        }
    }

    /// Whether the instruction gives the address of a struct's only field, so that a store there replaces the struct.
    fn is_only_field(&self, inst: &Inst, base: Value) -> bool {
        let cx = self.cx;
        let fields = || cx.input.types.fields(cx.ty(base)?.object());
        if inst.op != Opcode::StructElementAddr || fields().is_none_or(|fields| fields.len() != 1) {
            return false;
        }
        // The caller may have another reference to what an `inout` parameter held.
        let element = self.out.element(base);
        let is_isolated = element.is_some_and(|it| self.out.problem.isolation(it).is_isolated());
        !(is_isolated && cx.is_strict())
    }

    pub(super) fn class_field(&mut self, inst: &Inst) {
        let cx = self.cx;
        let (Some(object), Some(field)) = (inst.operand(0), cx.body.result(self.current)) else { return };
        if !cx.is_non_sendable(cx.ty(field)) {
            let property = cx.ty(object).zip(inst.member()).and_then(|(ty, name)| cx.input.types.property(ty, name));
            if !inst.has(AttrKind::Immutable) && property.is_none_or(|(_, property)| property.is_mutable) {
                self.require(object);
            }
            return;
        }
        // Swift 6.2 sees the actor of a class, but not one that only the property has.
        let owner = cx.member_owner(object, inst.member());
        let is_unseen =
            matches!(owner, Owner::Actor(_)) && !cx.is_of_isolated_type(object, inst.member()) && !cx.is_strict();
        self.owned(field, if is_unseen { Owner::Nobody } else { owner });
        if let (Some(source), Some(dest)) = (self.out.element(object), self.out.element(field)) {
            self.emit(Op::Assign { dest, source }, Cause::Plain, Some(object));
        }
    }
}
