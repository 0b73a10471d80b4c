//! Builds a context where a closure is made or its callee is called.
//!
//! ```text
//! %c = partial_apply [on_stack] %f(%a, %b)   =>   %context = alloc_stack $(A, B)   // and store %a, %b
//!                                                 %c = partial_apply [on_stack] %f(%context)
//! dealloc_stack %c                                dealloc_stack %c
//!                                                 dealloc_stack %context
//! ```
//!
//! A box takes over the captures. A stack slot only borrows them, so it must last until the closure or the call ends.

use resil_ir::{AttrKind, Inst, InstId, Opcode, Ownership, Place, Value};

use super::context::{Capture, Context, Storage, raw_pointer};
use super::survey::Survey;
use crate::Declined;
use crate::rewriter::Rewriter;

/// The task borrows the closure, which is destroyed after it like any other.
fn is_async_let(inst: &Inst) -> bool {
    let Some(call) = inst.as_builtin() else { return false };
    let op = call.builtin().op();
    op.starts_async_let() || op.ends_async_let()
}

impl Rewriter<'_, '_> {
    /// Checks that `call` can be given a context, and finds the places from which a stack context is no longer needed.
    pub(super) fn context_ends(
        &self,
        call: InstId,
        captures: &[Value],
        storage: Storage,
        survey: &Survey,
    ) -> Result<Vec<Place>, Declined> {
        match storage {
            // The compiler finds where such a closure ends by following its consumers, and cannot follow a store.
            Storage::Box if self.is_ossa && captures.iter().any(|it| survey.stack_closures.contains(it)) => {
                Err("declined: a box would consume a stack closure")
            }
            Storage::Bare | Storage::Box => Ok(Vec::new()),
            Storage::Stack if !captures.iter().all(|&it| self.can_borrow(it)) => {
                Err("declined: an unowned value cannot be borrowed")
            }
            Storage::Stack if self.editor[call].op == Opcode::PartialApply => self.closure_ends(call),
            Storage::Stack => self.continuations(call),
        }
    }

    pub(super) fn can_borrow(&self, value: Value) -> bool {
        self.ownership(value) != Some(Ownership::Unowned)
    }

    fn closure_ends(&self, closure: InstId) -> Result<Vec<Place>, Declined> {
        let mut ends = Vec::new();
        let mut worklist = Vec::from_iter(self.editor.result(closure));
        while let Some(value) = worklist.pop() {
            for (user, index) in self.editor.uses(value) {
                let inst = &self.editor[user];
                if matches!(inst.op, Opcode::DestroyValue | Opcode::DeallocStack) {
                    ends.push(Place::After(user));
                } else if index == 0 && inst.op.forwards_closure() {
                    worklist.extend(self.editor.result(user));
                } else if inst.op == Opcode::Unknown || self.may_consume(user, index) && !is_async_let(inst) {
                    return Err("declined: the end of a stack closure cannot be found");
                }
            }
        }
        Ok(ends)
    }

    /// Builds the context before `call`, and frees a stack context at `ends`.
    pub(super) fn pack(
        &mut self,
        call: InstId,
        captures: &[Value],
        context: &Context,
        ends: &[Place],
        survey: &Survey,
    ) -> Value {
        let place = Place::Before(call);
        let mut fields = captures.to_vec();
        for (field, capture) in fields.iter_mut().zip(&context.captures) {
            if capture.is_pointer {
                *field = self.editor.at(place).convert(Opcode::AddressToPointer, *field, raw_pointer());
            }
        }
        match context.storage {
            Storage::Bare => fields[0],
            Storage::Box => self.pack_box(place, &fields, context),
            Storage::Stack => {
                let (slot, clean_ups) = self.pack_slot(call, &fields, context, survey);
                for &end in ends {
                    for clean_up in clean_ups.iter().rev() {
                        self.editor.insert(end, clean_up.clone());
                    }
                }
                slot
            }
        }
    }

    fn pack_box(&mut self, place: Place, fields: &[Value], context: &Context) -> Value {
        let boxed = self.editor.at(place).alloc_box(context.param.ty, &[AttrKind::Reflection]);
        let borrowed = if self.is_ossa { self.editor.at(place).begin_borrow(boxed) } else { boxed };
        let contents = self.editor.at(place).project_box(borrowed, 0);
        self.store_fields(place, fields, contents, context);
        if self.is_ossa {
            self.editor.at(place).end_borrow(borrowed);
        }
        boxed
    }

    /// The context's address, and the instructions that end it.
    fn pack_slot(&mut self, call: InstId, fields: &[Value], context: &Context, survey: &Survey) -> (Value, Vec<Inst>) {
        let place = Place::Before(call);
        // In OSSA a closure need not end in stack order, so its slot lasts as long as the function.
        let is_hoisted = self.is_ossa && self.editor[call].op == Opcode::PartialApply;
        let slot =
            self.alloc_stack(if is_hoisted { Place::Start(self.editor.entry()) } else { place }, context.param.ty);
        let mut clean_ups = Vec::new();
        if is_hoisted {
            for &exit in &survey.exits {
                self.editor.at(Place::Before(exit)).dealloc_stack(slot);
            }
        } else {
            clean_ups.push(Inst::dealloc_stack(slot));
        }
        if !self.is_ossa || context.captures.iter().all(|capture| capture.is_trivial) {
            self.store_fields(place, fields, slot, context);
            return (slot, clean_ups);
        }
        let mut parts = fields.to_vec();
        for (part, capture) in parts.iter_mut().zip(&context.captures).filter(|(_, capture)| !capture.is_trivial) {
            let borrowed = self.editor.at(place).begin_borrow(*part);
            clean_ups.push(Inst::end_borrow(borrowed));
            *part = self.as_field(place, borrowed, capture);
        }
        let whole = match *parts {
            [only] => only,
            _ => self.editor.at(place).tuple(&parts),
        };
        let address = self.editor.at(place).store_borrow(whole, slot);
        clean_ups.push(Inst::end_borrow(address));
        clean_ups.reverse();
        (address, clean_ups)
    }

    fn store_fields(&mut self, place: Place, fields: &[Value], contents: Value, context: &Context) {
        for (index, (&value, capture)) in fields.iter().zip(&context.captures).enumerate() {
            let address = self.field_address(place, contents, index, context);
            if capture.param.convention().is_indirect() && !capture.is_pointer {
                self.initialize_from(place, value, address, true);
            } else {
                let value = self.as_field(place, value, capture);
                self.store_init(place, value, address, capture.is_trivial);
            }
        }
    }

    fn as_field(&mut self, place: Place, value: Value, capture: &Capture) -> Value {
        if capture.is_box() {
            self.editor.at(place).convert(Opcode::UncheckedRefCast, value, capture.field_type())
        } else {
            value
        }
    }

    pub(super) fn field_address(&mut self, place: Place, contents: Value, index: usize, context: &Context) -> Value {
        if context.captures.len() == 1 { contents } else { self.editor.at(place).tuple_element_addr(contents, index) }
    }
}
