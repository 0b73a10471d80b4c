//! The lifetimes of values and of objects: consuming uses, releases, deinits, and what lexical values keep alive.

use resil_ir::{Inst, InstId, Opcode, Ownership, Value};

use super::{Frame, Machine};
use crate::memory::Kind;
use crate::trace::{Run, fault};
use crate::value::{Address, Datum, ObjectId};

/// A lexical value whose lifetime has not ended.
pub(super) struct Lexical {
    pub(super) frame: usize,
    value: Value,
    datum: Datum,
    /// Whether it is a variable, so that what is in its slot or box is lexical.
    is_variable: bool,
    /// A borrow is not, until an opaque function gets it. One that is never used is dead code.
    is_needed: bool,
}

impl Machine<'_> {
    pub(super) fn define(&mut self, frame: &mut Frame<'_>, value: Value, datum: Datum) {
        if frame.code.header.is_ossa() && frame.code.is_lexical(value) {
            let definition = frame.code.body.definition(value);
            let is_variable = definition.is_some_and(|it| matches!(it.op, Opcode::AllocStack | Opcode::BeginBorrow));
            let is_box =
                datum.reference().and_then(|id| self.memory.object(id)).is_ok_and(|it| matches!(it.kind, Kind::Box));
            let is_needed = is_variable && is_box || frame.code.types.ownership(value) != Some(Ownership::Guaranteed);
            self.lexical.push(Lexical { frame: frame.id, value, datum: datum.clone(), is_variable, is_needed });
        }
        frame.values[value.index()] = Some(datum);
    }

    /// Notes that no optimizer can remove this use of the instruction's operands.
    pub(super) fn need_operands(&mut self, frame: &Frame<'_>, inst: &Inst) {
        for lexical in self.lexical.iter_mut().filter(|lexical| lexical.frame == frame.id) {
            lexical.is_needed |= inst.values().any(|value| value == lexical.value);
        }
    }

    pub(super) fn end_lifetimes(&mut self, frame: &mut Frame<'_>, inst: InstId) -> Run<()> {
        for &value in &frame.code.ended[inst.index()] {
            if frame.values[value.index()].take().is_none() && frame.code.body.defining_block(value).is_some() {
                return fault("a value that is consumed twice");
            }
            self.lexical.retain(|lexical| lexical.frame != frame.id || lexical.value != value);
        }
        Ok(())
    }

    pub(super) fn release(&mut self, datum: &Datum) -> Run<()> {
        for leaf in datum.leaves() {
            match leaf {
                Datum::Reference(id) => self.release_object(*id)?,
                Datum::Moved => return fault("a destroy of uninitialized memory"),
                _ => {}
            }
        }
        Ok(())
    }

    /// Trivial parts need not be initialized, since a store that only a destroy follows is dead.
    pub(super) fn destroy(&mut self, address: &Address) -> Run<()> {
        let place = self.memory.place(address)?;
        let old = place.clone();
        place.mark_moved();
        self.release(&old)
    }

    fn release_object(&mut self, id: ObjectId) -> Run<()> {
        let object = self.memory.object_mut(id)?;
        if matches!(&object.kind, Kind::Closure(closure) if !closure.is_counted) {
            return Ok(());
        }
        if object.reference_count > 1 {
            object.reference_count -= 1;
            return Ok(());
        }
        if object.is_deinitializing {
            return fault("a double free");
        }
        object.is_deinitializing = true;
        let (kind, contents) = (object.kind.clone(), object.contents.clone());
        if let Kind::Instance(class) = kind
            && let Some(deallocator) = self.program.deallocator(class)
        {
            return self.call(&Datum::Function(deallocator), &[], vec![Datum::Reference(id)]).map(drop);
        }
        self.memory.free(id)?;
        match kind {
            Kind::Closure(closure) if !closure.owns_captures => Ok(()),
            _ => self.deeper(|machine| machine.release(&contents)),
        }
    }

    pub(super) fn check_leaks(&self) -> Run<()> {
        for (_, object) in self.memory.live_objects() {
            match &object.kind {
                Kind::Instance(class) => return fault(format!("a leak of a {class}")),
                Kind::Box => return fault("a leak of a box"),
                Kind::Closure(closure) if closure.owns_captures => return fault("a leak of a closure"),
                Kind::Closure(_) | Kind::Slot => {}
            }
        }
        if self.coroutines.iter().any(Option::is_some) { fault("a coroutine that never ends") } else { Ok(()) }
    }

    /// The ids of the live instances that no lexical lifetime holds.
    pub(super) fn unprotected(&self) -> Vec<u128> {
        let protected = if self.lowered_frames == 0 { self.protected() } else { Vec::new() };
        let objects = self.memory.live_objects().filter(|(id, _)| !protected.contains(id));
        let instances = objects.filter(|(_, object)| matches!(object.kind, Kind::Instance(_)));
        instances.filter_map(|(_, object)| Some(object.contents.part(0).ok()?.integer().ok()?.bits)).collect()
    }

    fn protected(&self) -> Vec<ObjectId> {
        let mut protected = Vec::new();
        for lexical in self.lexical.iter().filter(|lexical| lexical.is_needed) {
            protected.extend(lexical.datum.references());
            if let Datum::Reference(id) | Datum::Address(Address { object: id, .. }) = lexical.datum
                && let Ok(object) = self.memory.object(id)
                && lexical.is_variable
                && matches!(object.kind, Kind::Slot | Kind::Box)
            {
                protected.extend(object.contents.references());
            }
        }
        protected
    }
}
