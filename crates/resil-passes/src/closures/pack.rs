//! Builds a context where a closure is made or its callee is called.

use resil_analysis::Cfg;
use resil_analysis::ownership::UseKind;
use resil_ir::{Attr, AttrKind, Imm, Inst, InstId, Opcode, Ownership, Place, Ty, Value};

use super::context::{Capture, Context, Storage, raw_pointer};
use crate::Declined;
use crate::rewriter::Rewriter;

/// Whether the result is still the closure that the first operand is.
fn renames_closure(op: Opcode) -> bool {
    matches!(op, Opcode::MarkDependence | Opcode::ConvertFunction | Opcode::MoveValue)
}

impl Rewriter<'_, '_> {
    /// Checks that `call` can be given a context, and finds the places from which a stack context is no longer needed.
    pub(super) fn context_ends(
        &self,
        call: InstId,
        captures: &[Value],
        context: &Context,
        cfg: &Cfg,
    ) -> Result<Vec<Place>, Declined> {
        let inst = &self.editor[call];
        match (context.storage, inst.op) {
            (Storage::Box, _) if self.is_ossa && captures.iter().any(|&it| self.is_stack_closure(it)) => {
                Err("declined: a box would consume a stack closure")
            }
            (Storage::Bare | Storage::Box, _) => Ok(Vec::new()),
            _ if captures.iter().any(|&it| self.ownership(it) == Some(Ownership::Unowned)) => {
                Err("declined: an unowned value cannot be borrowed")
            }
            (_, Opcode::PartialApply) => self.closure_ends(call),
            (_, Opcode::TryApply) if inst.targets().any(|target| cfg.predecessors(target.block).len() != 1) => {
                Err("declined: a call has a critical edge")
            }
            (_, Opcode::TryApply) => Ok(inst.targets().map(|target| Place::Start(target.block)).collect()),
            _ => Ok(vec![Place::After(call)]),
        }
    }

    /// The compiler finds where such a closure ends by following its consumers, and cannot follow a store.
    fn is_stack_closure(&self, value: Value) -> bool {
        let source = |inst: &&Inst| self.editor.definition(inst.operand(0).filter(|_| renames_closure(inst.op))?);
        let mut sources = std::iter::successors(self.editor.definition(value), source).take(self.editor.inst_count());
        sources.any(|inst| inst.has(AttrKind::OnStack) || inst.has(AttrKind::NonEscaping))
    }

    fn closure_ends(&self, closure: InstId) -> Result<Vec<Place>, Declined> {
        let (mut ends, mut pending) = (Vec::new(), Vec::from_iter(self.editor.result(closure)));
        while let Some(value) = pending.pop() {
            for (user, index) in self.editor.uses(value) {
                match self.editor[user].op {
                    Opcode::DestroyValue | Opcode::DeallocStack => ends.push(Place::After(user)),
                    op if index == 0 && renames_closure(op) => pending.extend(self.editor.result(user)),
                    // The task borrows the closure, which is destroyed after it like any other.
                    Opcode::BuiltinCall if self.editor[user].string().is_some_and(|it| it.contains("AsyncLet")) => {}
                    op if op == Opcode::Unknown
                        || self.is_ossa
                            && matches!(self.use_kind(user, index), UseKind::Consume | UseKind::Unknown) =>
                    {
                        return Err("declined: the end of a stack closure cannot be found");
                    }
                    _ => {}
                }
            }
        }
        Ok(ends)
    }

    /// Builds the context before `call`, and frees a stack context at `ends`.
    pub(super) fn pack(&mut self, call: InstId, captures: &[Value], context: &Context, ends: &[Place]) -> Value {
        let place = Place::Before(call);
        let field = |(&value, capture): (&Value, &Capture)| match capture.is_pointer {
            true => self.cast(place, Opcode::AddressToPointer, value, raw_pointer()),
            false => value,
        };
        let fields: Vec<Value> = captures.iter().zip(&context.captures).map(field).collect();
        match context.storage {
            Storage::Bare => fields[0],
            Storage::Box => self.pack_box(place, &fields, context),
            Storage::Stack => {
                let (slot, clean_ups) = self.pack_slot(call, &fields, context);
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
        let imms = [Imm::Attr(Attr::new("reflection")), Imm::Type(context.param.ty)];
        let boxed = self.editor.insert_value(place, Inst::new(Opcode::AllocBox, &[], &imms));
        let borrowed = if self.is_ossa { self.unary(place, Opcode::BeginBorrow, boxed) } else { boxed };
        let contents = self.project_box(place, borrowed);
        self.store_fields(place, fields, contents, context);
        if self.is_ossa {
            self.statement(place, Opcode::EndBorrow, borrowed);
        }
        boxed
    }

    /// The context's address, and the instructions that end it.
    fn pack_slot(&mut self, call: InstId, fields: &[Value], context: &Context) -> (Value, Vec<Inst>) {
        let (place, ending) = (Place::Before(call), |op, value| Inst::new(op, &[value], &[]));
        // In OSSA a closure need not end in stack order, so its slot lasts as long as the function.
        let is_hoisted = self.is_ossa && self.editor[call].op == Opcode::PartialApply;
        let slot =
            self.alloc_stack(if is_hoisted { Place::Start(self.editor.entry()) } else { place }, context.param.ty);
        let mut clean_ups = Vec::new();
        if is_hoisted {
            for exit in self.exits() {
                self.statement(Place::Before(exit), Opcode::DeallocStack, slot);
            }
        } else {
            clean_ups.push(ending(Opcode::DeallocStack, slot));
        }
        if !self.is_ossa || context.captures.iter().all(|capture| capture.is_trivial) {
            self.store_fields(place, fields, slot, context);
            return (slot, clean_ups);
        }
        let mut parts = fields.to_vec();
        for (part, _) in parts.iter_mut().zip(&context.captures).filter(|(_, capture)| !capture.is_trivial) {
            *part = self.unary(place, Opcode::BeginBorrow, *part);
            clean_ups.push(ending(Opcode::EndBorrow, *part));
        }
        let whole = match *parts {
            [only] => only,
            _ => {
                for (part, capture) in parts.iter_mut().zip(&context.captures) {
                    if let Some(erased) = capture.erased_type() {
                        *part = self.cast(place, Opcode::UncheckedRefCast, *part, erased);
                    }
                }
                self.editor.insert_value(place, Inst::new(Opcode::Tuple, &parts, &[]))
            }
        };
        let address = self.editor.insert_value(place, Inst::new(Opcode::StoreBorrow, &[whole, slot], &[]));
        clean_ups.push(ending(Opcode::EndBorrow, address));
        clean_ups.reverse();
        (address, clean_ups)
    }

    fn store_fields(&mut self, place: Place, fields: &[Value], contents: Value, context: &Context) {
        for (index, (&value, capture)) in fields.iter().zip(&context.captures).enumerate() {
            let address = self.field_address(place, contents, index, context);
            if capture.param.convention().is_indirect() && !capture.is_pointer {
                self.initialize_from(place, value, address, true);
            } else {
                self.store_init(place, value, address, capture.is_trivial);
            }
        }
    }

    pub(super) fn field_address(&mut self, place: Place, contents: Value, index: usize, context: &Context) -> Value {
        if context.captures.len() == 1 {
            return contents;
        }
        let (capture, element) = (context.captures[index], [Imm::Int(index as i64)]);
        let address = self.editor.insert_value(place, Inst::new(Opcode::TupleElementAddr, &[contents], &element));
        match capture.erased_type() {
            Some(_) => self.cast(place, Opcode::UncheckedAddrCast, address, capture.param.ty.address()),
            None => address,
        }
    }

    fn cast(&mut self, place: Place, op: Opcode, value: Value, ty: Ty) -> Value {
        self.editor.insert_value(place, Inst::new(op, &[value], &[Imm::Type(ty)]))
    }
}
