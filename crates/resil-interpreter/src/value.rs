//! What a register or a piece of memory holds at run time.

use resil_ir::{Symbol, Ty};

use crate::integers::Integer;
use crate::trace::{Run, fault};

/// An allocation. No number is used twice, so a dangling reference stays one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ObjectId(pub(crate) usize);

#[derive(Clone, Debug)]
pub(crate) enum Datum {
    /// Memory that was never written.
    Uninitialized,
    /// Memory whose reference was taken or destroyed.
    Moved,
    /// It may be passed around, but nothing may depend on it.
    Undef,
    Integer(Integer),
    /// A struct or a tuple, or the fields of an object.
    Aggregate(Vec<Datum>),
    /// A case without a payload holds the empty tuple. In memory, the payload may be written before the tag.
    Enum {
        case: Symbol,
        payload: Box<Datum>,
        is_tagged: bool,
    },
    Existential(Ty, Box<Datum>),
    /// To an instance, a box or a closure.
    Reference(ObjectId),
    Function(Symbol),
    Metatype(Ty),
    /// An address or a raw pointer.
    Address(Address),
    /// Stands for a suspended coroutine.
    Token(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    pub(crate) object: ObjectId,
    pub(crate) path: Vec<Projection>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Projection {
    Field { index: usize, count: usize },
    Payload(Symbol),
    Opened,
}

impl Address {
    pub(crate) fn of(object: ObjectId) -> Address {
        Address { object, path: Vec::new() }
    }

    pub(crate) fn project(mut self, projection: Projection) -> Address {
        self.path.push(projection);
        self
    }
}

impl Datum {
    pub(crate) const UNIT: Datum = Datum::Aggregate(Vec::new());

    pub(crate) fn case(case: Symbol, payload: Datum) -> Datum {
        Datum::Enum { case, payload: Box::new(payload), is_tagged: true }
    }

    /// All that it holds directly, without following a reference.
    pub(crate) fn leaves(&self) -> Vec<&Datum> {
        let (mut leaves, mut pending) = (Vec::new(), vec![self]);
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Aggregate(parts) => pending.extend(parts.iter().rev()),
                Datum::Enum { payload, is_tagged: true, .. } | Datum::Existential(_, payload) => pending.push(payload),
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = ObjectId> {
        self.leaves().into_iter().filter_map(|leaf| leaf.reference().ok())
    }

    /// Trivial parts stay readable, as they do for the compiler.
    pub(crate) fn mark_moved(&mut self) {
        let mut pending = vec![self];
        while let Some(datum) = pending.pop() {
            match datum {
                Datum::Aggregate(parts) => pending.extend(parts),
                Datum::Enum { payload, .. } => pending.push(payload),
                Datum::Reference(_) | Datum::Existential(..) => *datum = Datum::Moved,
                _ => {}
            }
        }
    }

    pub(crate) fn integer(&self) -> Run<Integer> {
        match self {
            Datum::Integer(integer) => Ok(*integer),
            other => other.is_not("an integer"),
        }
    }

    pub(crate) fn reference(&self) -> Run<ObjectId> {
        match self {
            Datum::Reference(object) => Ok(*object),
            other => other.is_not("a reference"),
        }
    }

    pub(crate) fn address(&self) -> Run<Address> {
        match self {
            Datum::Address(address) => Ok(address.clone()),
            other => other.is_not("an address"),
        }
    }

    pub(crate) fn as_case(&self) -> Run<(Symbol, &Datum)> {
        match self {
            Datum::Enum { case, payload, is_tagged: true } => Ok((*case, payload)),
            other => other.is_not("an enum"),
        }
    }

    pub(crate) fn part(&self, index: usize) -> Run<Datum> {
        match self {
            Datum::Aggregate(parts) if index < parts.len() => Ok(parts[index].clone()),
            Datum::Undef => Ok(Datum::Undef),
            other => other.is_not("an aggregate with this part"),
        }
    }

    pub(crate) fn is_not<T>(&self, expected: &str) -> Run<T> {
        match self {
            Datum::Uninitialized | Datum::Moved | Datum::Enum { is_tagged: false, .. } => {
                fault("a read of uninitialized memory")
            }
            Datum::Undef => fault("a use of undef"),
            _ => fault(format!("a value that is not {expected}")),
        }
    }
}
