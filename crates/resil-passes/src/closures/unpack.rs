//! Makes a body take a context in place of its last arguments.

use resil_ir::{AttrKind, Convention, Imm, Inst, List, Opcode, Ownership, Place, Value};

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
            Storage::Box if self.is_ossa => if is_consumed { Ownership::Owned } else { Ownership::Guaranteed }.attrs(),
            _ => List::EMPTY,
        };
        let mut holder = self.editor.body_mut().push_argument(entry, context.param.value_type(), attrs);
        // Every exit runs these, last first.
        let mut clean_ups = Vec::new();
        if is_consumed && self.is_ossa {
            clean_ups.push(Inst::new(Opcode::DestroyValue, &[holder], &[]));
            holder = self.unary(place, Opcode::BeginBorrow, holder);
            clean_ups.push(Inst::new(Opcode::EndBorrow, &[holder], &[]));
        } else if is_consumed {
            clean_ups.push(Inst::new(Opcode::StrongRelease, &[holder], &[]));
        }
        for (index, (argument, capture)) in captured.into_iter().zip(&context.captures).enumerate() {
            let contents = if context.storage == Storage::Box { self.project_box(place, holder) } else { holder };
            let field = self.field_address(place, contents, index, context);
            let value = self.read_capture(place, field, capture, &mut clean_ups);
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
            let imms = [Imm::Attr(AttrKind::Strict.into()), Imm::Type(param.ty.address())];
            return self.editor.insert_value(place, Inst::new(Opcode::PointerToAddress, &[pointer], &imms));
        }
        match param.convention() {
            Convention::In => {
                let copy = self.alloc_stack(place, param.ty);
                self.initialize_from(place, field, copy, false);
                clean_ups.push(Inst::new(Opcode::DeallocStack, &[copy], &[]));
                copy
            }
            convention if convention.is_indirect() => field,
            _ if is_trivial => self.load_take(place, field, true),
            Convention::Owned => self.load_copy(place, field),
            _ if self.is_ossa => {
                let borrowed = self.unary(place, Opcode::LoadBorrow, field);
                clean_ups.push(Inst::new(Opcode::EndBorrow, &[borrowed], &[]));
                borrowed
            }
            _ => self.unary(place, Opcode::Load, field),
        }
    }
}
