//! Makes a body take a context in place of its last arguments.
//!
//! ```text
//! bb0(%x : $Int, %a : $A, %b : $B):   =>   bb0(%x : $Int, %context : $*(A, B)):
//!                                            %field = tuple_element_addr %context, 0
//!                                            %a = load %field   // and likewise %b
//! ```

use resil_ir::{AttrKind, Convention, Inst, List, LoadQualifier, Opcode, Ownership, Place, Value};

use super::context::{Capture, Context, Storage};
use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    pub(super) fn unpack(&mut self, context: &Context) {
        let entry = self.editor.entry();
        // This marks the function as changed, which its new header needs even if the body stays.
        let arguments = &mut self.editor.body_mut()[entry].args;
        if context.storage == Storage::Bare {
            return;
        }
        let captured: Vec<Value> = arguments.drain(arguments.len() - context.captures.len()..).collect();
        let Some(place) = self.editor.first_inst(entry).map(Place::Before) else { return };
        let is_consumed = context.param.convention().is_consumed();
        let attrs = match context.storage {
            Storage::Box if self.is_ossa && is_consumed => Ownership::Owned.attrs(),
            Storage::Box if self.is_ossa => Ownership::Guaranteed.attrs(),
            _ => List::EMPTY,
        };
        let mut holder = self.editor.add_argument(entry, context.param.value_type(), attrs);
        // Every exit runs these, last first.
        let mut clean_ups = Vec::new();
        if is_consumed && self.is_ossa {
            clean_ups.push(Inst::destroy_value(holder));
            holder = self.editor.at(place).begin_borrow(holder);
            clean_ups.push(Inst::end_borrow(holder));
        } else if is_consumed {
            clean_ups.push(Inst::strong_release(holder));
        }
        for (index, (argument, capture)) in captured.into_iter().zip(&context.captures).enumerate() {
            let contents =
                if context.storage == Storage::Box { self.editor.at(place).project_box(holder, 0) } else { holder };
            let field = self.field_address(place, contents, index, context);
            let mut value = self.read_capture(place, field, capture, &mut clean_ups);
            if capture.is_box() {
                value = self.editor.at(place).convert(Opcode::UncheckedRefCast, value, capture.param.ty);
            }
            self.editor.replace_uses(argument, value);
        }
        for exit in self.exits() {
            for clean_up in clean_ups.iter().rev() {
                self.editor.insert(Place::Before(exit), clean_up.clone());
            }
        }
    }

    /// The value that the parameter would have had. The context keeps its own, since it may be called again.
    fn read_capture(&mut self, place: Place, field: Value, capture: &Capture, clean_ups: &mut Vec<Inst>) -> Value {
        let Capture { param, is_pointer, is_trivial } = *capture;
        if is_pointer {
            let pointer = self.load_take(place, field, true);
            return self.editor.at(place).pointer_to_address(pointer, param.ty.address(), &[AttrKind::Strict]);
        }
        match param.convention() {
            Convention::In => {
                let copy = self.alloc_stack(place, param.ty);
                self.initialize_from(place, field, copy, false);
                clean_ups.push(Inst::dealloc_stack(copy));
                copy
            }
            convention if convention.is_indirect() => field,
            _ if is_trivial => self.load_take(place, field, true),
            Convention::Owned => self.load_copy(place, field),
            _ if self.is_ossa => {
                let borrowed = self.editor.at(place).load_borrow(field);
                clean_ups.push(Inst::end_borrow(borrowed));
                borrowed
            }
            _ => self.editor.at(place).load(field, LoadQualifier::Unqualified),
        }
    }
}
