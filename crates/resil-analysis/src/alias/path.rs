//! Access paths: the storage that an address points into, and the projections that lead there.

use resil_ir::{Member, Symbol, Ty, Value};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccessPath {
    pub base: Base,
    pub steps: SmallVec<[Step; 2]>,
}

/// An object, a box or a pointer is named by its [root](super::AliasAnalysis::root).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Stack(Value),
    /// An indirect argument that nothing else may change while the function runs.
    ExclusiveArgument(Value),
    /// An `@inout_aliasable` argument.
    Argument(Value),
    Global(Symbol),
    Box(Value, usize),
    /// A stored property of a class instance.
    Property(Value, Member),
    /// The tail elements of a class instance.
    Tail(Value),
    Pointer(Value),
    Unknown(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(Symbol),
    Element(usize),
    Payload(Symbol),
    /// The same address as that of this type.
    Cast(Ty),
    /// So many elements further, but not none.
    Offset(i64),
    /// As many elements further as a value says.
    Index(Value),
    /// Somewhere inside, such as in an existential. The value is the address.
    Within(Value),
}

impl AccessPath {
    pub fn new(base: Base) -> AccessPath {
        AccessPath { base, steps: SmallVec::new() }
    }

    #[must_use]
    pub fn then(&self, step: Step) -> AccessPath {
        let mut path = self.clone();
        path.steps.push(step);
        path
    }

    /// The fields and elements that lead from here to `part`, if it is this memory or certainly a part of it.
    pub fn steps_to<'a>(&self, part: &'a AccessPath) -> Option<&'a [Step]> {
        let rest = part.steps.strip_prefix(self.steps.as_slice())?;
        let is_part = rest.iter().all(|step| matches!(step, Step::Field(_) | Step::Element(_)));
        (self.base == part.base && is_part).then_some(rest)
    }
}

impl Step {
    fn stays_inside(self) -> bool {
        matches!(self, Step::Field(_) | Step::Element(_) | Step::Payload(_) | Step::Within(_))
    }
}

/// Whether two lists of steps from one address lead to memory that cannot overlap.
pub(super) fn are_disjoint(a: &[Step], b: &[Step]) -> bool {
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let stay_inside = |a: &[Step], b: &[Step]| a.iter().chain(b).all(|step| step.stays_inside());
    match (&a[shared..], &b[shared..]) {
        ([Step::Field(_), a @ ..], [Step::Field(_), b @ ..])
        | ([Step::Element(_), a @ ..], [Step::Element(_), b @ ..])
        | ([Step::Offset(_), a @ ..], [Step::Offset(_), b @ ..])
        | ([Step::Offset(_), a @ ..], b)
        | (a, [Step::Offset(_), b @ ..]) => stay_inside(a, b),
        _ => false,
    }
}
