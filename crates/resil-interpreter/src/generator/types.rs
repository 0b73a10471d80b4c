//! The types of generated values, as prelude.sil declares them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Integer(u32),
    Point,
    Pair,
    Nest,
    Failure,
    Tuple,
    Node,
    Holder,
    OptionalNode,
    OptionalInt,
    Choice,
    Light,
    Closure,
    IntBox,
    PairBox,
}

pub(super) const BOOL: Type = Type::Integer(1);
pub(super) const INT: Type = Type::Integer(64);
pub(super) const ENUMS: [Type; 4] = [Type::OptionalNode, Type::OptionalInt, Type::Choice, Type::Light];
pub(super) const TYPES: [Type; 20] = {
    use Type::*;
    [
        INT,
        BOOL,
        Integer(8),
        Integer(16),
        Integer(32),
        Integer(128),
        Point,
        Pair,
        Nest,
        Failure,
        Tuple,
        Node,
        Holder,
        OptionalNode,
        OptionalInt,
        Choice,
        Light,
        Closure,
        IntBox,
        PairBox,
    ]
};

impl Type {
    pub(super) fn is_trivial(self) -> bool {
        matches!(self, Type::Integer(_) | Type::Point | Type::Failure | Type::OptionalInt | Type::Light)
    }

    /// Whether it is the same type as a generic argument. A function is not, and a box is no Swift type.
    pub(super) fn is_formal(self) -> bool {
        !matches!(self, Type::Closure | Type::IntBox | Type::PairBox)
    }

    pub(super) fn is_reference(self) -> bool {
        matches!(self, Type::Node | Type::Holder) || !self.is_formal()
    }

    /// The parts of a struct or tuple, as its projections name them.
    pub(super) fn parts(self) -> &'static [(&'static str, Type)] {
        match self {
            Type::Point => &[("#Point.x", INT), ("#Point.y", INT)],
            Type::Pair => &[("#Pair.node", Type::Node), ("#Pair.number", INT)],
            Type::Nest => &[
                ("#Nest.pair", Type::Pair),
                ("#Nest.both", Type::Tuple),
                ("#Nest.point", Type::Point),
                ("#Nest.small", Type::Integer(8)),
            ],
            Type::Failure => &[("#Failure.code", INT)],
            Type::Tuple => &[("0", Type::Node), ("1", INT)],
            _ => &[],
        }
    }

    /// How the names of instructions on this aggregate start or end.
    pub(super) fn aggregate(self) -> &'static str {
        if self == Type::Tuple { "tuple" } else { "struct" }
    }

    /// The variables in a class or a box.
    pub(super) fn variables(self) -> &'static [(&'static str, Type)] {
        match self {
            Type::Node => &[("#Node.count", INT), ("#Node.point", Type::Point)],
            Type::Holder => &[("#Holder.pair", Type::Pair), ("#Holder.next", Type::OptionalNode)],
            Type::IntBox => &[("0", INT)],
            Type::PairBox => &[("0", Type::Pair)],
            _ => &[],
        }
    }

    pub(super) fn cases(self) -> &'static [(&'static str, Option<Type>)] {
        match self {
            Type::OptionalNode => &[("#Optional.some!enumelt", Some(Type::Node)), ("#Optional.none!enumelt", None)],
            Type::OptionalInt => &[("#Optional.some!enumelt", Some(INT)), ("#Optional.none!enumelt", None)],
            Type::Choice => &[
                ("#Choice.nothing!enumelt", None),
                ("#Choice.number!enumelt", Some(INT)),
                ("#Choice.node!enumelt", Some(Type::Node)),
                ("#Choice.both!enumelt", Some(Type::Tuple)),
            ],
            Type::Light => {
                &[("#Light.red!enumelt", None), ("#Light.amber!enumelt", None), ("#Light.green!enumelt", None)]
            }
            _ => &[],
        }
    }

    /// As a direct parameter or result. Trivial types have no convention.
    pub(super) fn passed(self, convention: &str) -> String {
        if self.is_trivial() { self.to_string() } else { format!("{convention} {self}") }
    }

    /// The opaque function that shows a value of this type.
    pub(super) fn observer(self) -> String {
        format!("observe_{self:?}").replace(['(', ')'], "")
    }

    pub(super) fn observer_type(self) -> String {
        format!("$@convention(thin) ({}) -> ()", self.passed("@guaranteed"))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Integer(width) => write!(formatter, "Builtin.Int{width}"),
            Type::Tuple => write!(formatter, "(Node, {INT})"),
            Type::OptionalNode => write!(formatter, "Optional<Node>"),
            Type::OptionalInt => write!(formatter, "Optional<{INT}>"),
            Type::Closure => write!(formatter, "@callee_guaranteed ({INT}) -> {INT}"),
            Type::IntBox => write!(formatter, "{{ var {INT} }}"),
            Type::PairBox => write!(formatter, "{{ var Pair }}"),
            named => write!(formatter, "{named:?}"),
        }
    }
}
