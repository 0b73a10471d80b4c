//! Stack slots, globals and heap objects. Each holds a tree of data, and an address is a path into one.

use std::rc::Rc;

use resil_ir::{Convention, Symbol, Ty};

use crate::trace::{Run, Stop, fault};
use crate::value::{Address, Datum, ObjectId, Projection};

/// How far a description follows references.
const MAX_DESCRIBED_DEPTH: usize = 32;

#[derive(Default)]
pub(crate) struct Memory {
    objects: Vec<Object>,
}

pub(crate) struct Object {
    pub(crate) kind: Kind,
    pub(crate) contents: Datum,
    pub(crate) reference_count: u32,
    pub(crate) is_deinitializing: bool,
    is_freed: bool,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// A stack slot or a global.
    Slot,
    Box,
    Instance(Symbol),
    /// Its contents are the captures, and then the callee.
    Closure(Rc<Closure>),
}

pub(crate) struct Closure {
    pub(crate) substitutions: Vec<Ty>,
    /// How the callee takes each capture.
    pub(crate) conventions: Vec<Convention>,
    pub(crate) owns_captures: bool,
    /// Without OSSA, a closure that does not escape is a trivial value.
    pub(crate) is_counted: bool,
}

impl Memory {
    pub(crate) fn allocate(&mut self, kind: Kind, contents: Datum) -> ObjectId {
        self.objects.push(Object { kind, contents, reference_count: 1, is_deinitializing: false, is_freed: false });
        ObjectId(self.objects.len() - 1)
    }

    pub(crate) fn free(&mut self, id: ObjectId) -> Run<()> {
        let object = &mut self.objects[id.0];
        if object.is_freed {
            return fault("a double free");
        }
        object.is_freed = true;
        Ok(())
    }

    pub(crate) fn object(&self, id: ObjectId) -> Run<&Object> {
        let object = &self.objects[id.0];
        if object.is_freed { fault("a use after free") } else { Ok(object) }
    }

    pub(crate) fn object_mut(&mut self, id: ObjectId) -> Run<&mut Object> {
        self.object(id)?;
        Ok(&mut self.objects[id.0])
    }

    pub(crate) fn live_objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        let all = self.objects.iter().enumerate().map(|(index, object)| (ObjectId(index), object));
        all.filter(|(_, object)| !object.is_freed)
    }

    /// What is at an address, initialized or not.
    pub(crate) fn peek(&self, address: &Address) -> Run<&Datum> {
        let mut datum = &self.object(address.object)?.contents;
        for &projection in &address.path {
            datum = match (projection, datum) {
                (_, Datum::Uninitialized | Datum::Undef) => break,
                (Projection::Field { index, count }, Datum::Aggregate(parts)) if parts.len() == count => &parts[index],
                (Projection::Payload(wanted), Datum::Enum { case, payload, .. }) if *case == wanted => payload,
                (Projection::Opened, Datum::Existential(_, value)) => value,
                _ => return datum.is_not("what the address projects"),
            };
        }
        Ok(datum)
    }

    /// What is at an address, to be written. Memory takes the shape that the path asks for.
    pub(crate) fn place(&mut self, address: &Address) -> Run<&mut Datum> {
        let mut datum = &mut self.object_mut(address.object)?.contents;
        for &projection in &address.path {
            match (projection, &*datum) {
                (Projection::Field { count, .. }, Datum::Uninitialized | Datum::Undef) => {
                    *datum = Datum::Aggregate(vec![datum.clone(); count]);
                }
                (Projection::Payload(wanted), Datum::Enum { case, .. }) if *case == wanted => {}
                (Projection::Payload(case), _) => {
                    *datum = Datum::Enum { case, payload: Box::new(Datum::Uninitialized), is_tagged: false };
                }
                _ => {}
            }
            datum = match (projection, datum) {
                (Projection::Field { index, count }, Datum::Aggregate(parts)) => {
                    if parts.len() != count {
                        return fault("an address of another type than its memory");
                    }
                    &mut parts[index]
                }
                (Projection::Payload(_), Datum::Enum { payload, .. }) => payload,
                (Projection::Opened, Datum::Existential(_, value)) => value,
                (_, other) => return other.is_not("what the address projects"),
            };
        }
        Ok(datum)
    }

    pub(crate) fn read(&self, address: &Address) -> Run<Datum> {
        let datum = self.peek(address)?;
        let is_missing = |leaf: &&Datum| matches!(leaf, Datum::Uninitialized | Datum::Moved | Datum::Enum { .. });
        if datum.leaves().iter().any(is_missing) { fault("a read of uninitialized memory") } else { Ok(datum.clone()) }
    }

    pub(crate) fn take(&mut self, address: &Address) -> Run<Datum> {
        let datum = self.read(address)?;
        self.place(address)?.mark_moved();
        Ok(datum)
    }

    pub(crate) fn write(&mut self, address: &Address, datum: Datum) -> Run<()> {
        *self.place(address)? = datum;
        Ok(())
    }

    pub(crate) fn retain(&mut self, datum: &Datum) -> Run<()> {
        for id in datum.references() {
            self.object_mut(id)?.reference_count += 1;
        }
        Ok(())
    }

    /// A text for all that `data` reach, in which no address or reference count shows.
    pub(crate) fn describe(&self, data: &[Datum], depth: usize) -> Run<String> {
        if depth > MAX_DESCRIBED_DEPTH {
            return Err(Stop::Limit);
        }
        let inner = |datum: &Datum| self.describe(std::slice::from_ref(datum), depth + 1);
        let mut parts = Vec::new();
        for datum in data {
            parts.push(match datum {
                Datum::Integer(integer) => integer.signed().to_string(),
                Datum::Aggregate(parts) => format!("({})", self.describe(parts, depth + 1)?),
                Datum::Enum { case, payload, is_tagged: true } => format!(".{case} {}", inner(payload)?),
                Datum::Existential(ty, value) => format!("{ty} {}", inner(value)?),
                Datum::Metatype(ty) => format!("{ty}.self"),
                Datum::Address(address) => format!("&{}", inner(self.peek(address)?)?),
                Datum::Function(_) => "function".to_owned(),
                Datum::Reference(id) => match self.object(*id)? {
                    Object { kind: Kind::Closure(_), .. } => "function".to_owned(),
                    Object { kind: Kind::Instance(class), contents, .. } => format!("{class}{}", inner(contents)?),
                    Object { contents, .. } => format!("box {}", inner(contents)?),
                },
                other => return other.is_not("an argument"),
            });
        }
        Ok(parts.join(", "))
    }
}
