//! What a row of the instruction table says. The rows are in `opcode/table.rs`.

mod table;

pub use table::Opcode;

/// Everything that resil knows about one kind of instruction.
#[derive(Debug)]
pub struct OpcodeInfo {
    pub name: &'static str,
    /// What follows the name. Lower-case words and punctuation stand for themselves, and:
    ///
    /// | | |
    /// |---|---|
    /// | `%`, `~` | a value that may have its type after it; one that never has |
    /// | `%*`, `~*` | any number of those, with commas |
    /// | `$`, `FORMAL`, `$FORMAL` | a SIL type; a Swift type; a Swift type that is written and held as a SIL type is |
    /// | `#`, `METHOD`, `FIELD` | a member; one that may have its Swift type after it; a stored property |
    /// | `@`, `^` | a function or global; a block with its arguments |
    /// | `ATTRS`, `TAKE` | any attributes in brackets; only `[take]` |
    /// | `INT`, `STRING`, `WORD`, `OWNERSHIP` | one such token |
    /// | `ARCHETYPE` | `uuid "..."`, or `id 1` |
    /// | `SUBS`, `GENERICS`, `VARIABLE`, `KEYPATH` | substitutions, a signature, debug information, a pattern |
    /// | `VALUES`, `ELEMENTS` | one value, or any number in parentheses; the operands of `object` |
    /// | `<...>?`, `<...>*`, `a\|b` | optional, repeated, either |
    pub syntax: &'static str,
    pub typing: Typing,
    pub produces: Produces,
    /// How each operand is used. The last entry covers any further ones.
    pub uses: &'static [Use],
    pub traits: Traits,
    pub region: Region,
    /// What each operand must be. The last entry covers any further ones.
    pub operand_types: &'static [OperandType],
    pub derivation: Derivation,
    pub projection: Projection,
    pub summary: &'static str,
}

/// How the result's type follows from the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    NoResult,
    /// The last `$` type.
    Stated,
    StatedFirst,
    /// The address of the first `$` type.
    StatedAddress,
    /// The last Swift type, lowered.
    Lowered,
    /// The type of the operand at this index.
    Like(u8),
    /// What the first operand points to.
    Pointee,
    Builtin(&'static str),
    /// The field that the member names, as an address if the operand is one.
    Field,
    FieldAddress,
    /// The tuple element at the index, as an address if the operand is one.
    Element,
    /// The payload of the case that the member names, as an address if the operand is one.
    Payload,
    /// The address of the payload of the first `$` type, at the abstraction of an existential.
    ExistentialPayload,
    TupleOfOperands,
    /// One result for each field or element.
    Parts,
    BoxField,
    /// The callee's direct results.
    CallResult,
    Closure,
    /// The callee's yields, then a token.
    Yields,
    /// A uniqueness flag, then the operand.
    FlagAndOperand,
    /// The operand without its outer storage attribute, such as `@sil_weak`.
    Unwrapped,
    /// The operand inside this attribute.
    Wrapped(&'static str),
    /// The referent of the reference storage that the operand points to.
    LoadedReferent,
    /// The box's field without `@moveOnly`.
    CopyableBox,
    /// The operand's function type with this attribute.
    Differentiable(&'static str),
    /// The original or a derivative of the function operand or of the stated function type.
    Derivative,
    /// `Optional<any Actor>`
    OptionalActor,
    /// The element of a fixed array, as an address if the operand is one.
    VectorElement,
    /// The fixed array that holds the operands.
    VectorOfOperands,
    /// `(Builtin.Int1, Builtin.Int1)`
    TwoFlags,
    /// The `Builtin.Borrow` of the operand, or of what it points to.
    BorrowOf,
    /// What a `Builtin.Borrow` refers to.
    Referent,
    ReferentAddress,
    /// It has results, of which resil knows nothing.
    Opaque,
}

/// The ownership of a result that is not trivial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Produces {
    Trivial,
    Owned,
    Guaranteed,
    Unowned,
    /// The ownership of the operands that it forwards.
    Forwarded,
    /// Decided by its attributes or by the callee's conventions.
    Varies,
}

/// What an instruction does with an operand, in ownership SSA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// The operand must be an address.
    Address,
    /// The operand is an object that needs to be alive only here.
    Instant,
    /// Like `Instant`, but it may be an address too.
    Any,
    /// The operand is only named, and need not be alive.
    Mention,
    Consume,
    /// Passes its ownership on to the result: consumes an owned value, and extends a guaranteed one's uses.
    Forward,
    /// The result is a part of the guaranteed operand.
    Project,
    Borrow,
    EndBorrow,
    /// The result is an address inside the operand.
    Interior,
    /// The result depends on the operand in a way that ownership does not track.
    Escape,
    /// The result holds the operand's bits, and keeps nothing alive.
    Bits,
    /// Decided by the callee's conventions, or by the argument that receives it.
    ByConvention,
}

/// What an instruction does to the regions of its non-Sendable operands and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Ignore,
    /// The result starts a region of its own.
    Fresh,
    /// The operands' regions merge, and the results join them.
    Assign,
    /// The result is the first operand under another name, or a part of it.
    Alias,
    /// The first operand is written to the second.
    Store,
    /// The operands' regions merge.
    Merge,
    /// The operands must not have been sent.
    Require,
    Call,
    /// The operands become the arguments of the successors.
    Phi,
}

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandType {
    pub category: Category,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Object,
    Address,
    Either,
}

/// The outermost structure that an operand's type must have, whether it is an object or an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Any,
    Struct,
    Tuple,
    Enum,
    Class,
    ClassOrMetatype,
    /// A class, a metatype, or an optional of one.
    Upcastable,
    /// Anything that may be represented as one reference.
    Reference,
    Function,
    Existential,
    Metatype,
    /// A metatype, existential or not.
    AnyMetatype,
    Box,
    Integer,
    RawPointer,
}

/// What the result is to the first operand. Each analysis looks through the kinds that keep what it asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// Another value, or no result at all.
    Computed,
    /// The same value with another lifetime: a copy, a borrow or a move.
    Copy,
    /// The same value, valid only while another is alive. It cannot stand in for its operand.
    Dependence,
    /// The same value or address, marked for a checker. The optimizer does not look through it.
    Marker,
    /// The address of the variable that a box holds.
    BoxContents,
    /// The same function under another type.
    FunctionConversion,
    /// The operand as the stated type. It undoes these instructions, if the types come out the same.
    Conversion(&'static [Opcode]),
    /// A method, found at run time.
    Lookup(Dispatch),
}

/// Where a method is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    VTable,
    WitnessTable,
    ObjectiveC,
}

/// How an address result follows from the operand that it points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    NoProjection,
    /// The same address, within an access scope.
    Access,
    /// A field, an element or a payload, which lies within the operand's own memory.
    Subobject,
    /// An element of an array, which may lie beyond the value that the operand points to.
    Offset,
    /// The same address as that of another type.
    Cast,
    /// What an existential or a block holds, which may be stored elsewhere.
    Contents,
    /// The element of the second operand that the first selects.
    PackElement,
    /// Memory in the object or box that the operand refers to.
    Heap,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Two identical instances give the same result.
        const MERGEABLE = 1;
        const READS = 1 << 1;
        /// It may change memory, or state of the runtime such as an unowned count.
        const WRITES = 1 << 2;
        const RETAINS = 1 << 3;
        /// It may give up a reference, and so run any code. A checked cast may, since it can unwrap or bridge its operand.
        const RELEASES = 1 << 4;
        const ALLOCATES = 1 << 5;
        const TRAPS = 1 << 6;
        /// It must stay even if nothing uses it, although it has no effect at run time.
        const PINNED = 1 << 7;
        /// Its first operand is a callee and the others are arguments.
        const APPLY = 1 << 8;
        /// It runs its callee.
        const CALLS = 1 << 9;
        const TERMINATOR = 1 << 10;
        /// It leaves the function.
        const EXITS = 1 << 11;
        const STACK = 1 << 12;
        const FREES_STACK = 1 << 13;
        /// It binds a local archetype.
        const OPENS = 1 << 14;
        const OSSA_ONLY = 1 << 15;
        const NOT_IN_OSSA = 1 << 16;
        /// It ends the scope that its operand began.
        const ENDS_SCOPE = 1 << 17;
        /// It can stand only in raw SIL.
        const RAW_ONLY = 1 << 18;
        /// It passes operands to its successors' arguments. Any other terminator makes those values itself.
        const BRANCH = 1 << 19;
    }
}

impl Opcode {
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The number of results, unless it varies.
    pub fn result_count(self) -> Option<usize> {
        match self.info().typing {
            Typing::NoResult => Some(0),
            Typing::FlagAndOperand => Some(2),
            Typing::Parts | Typing::Yields | Typing::Opaque => None,
            _ => Some(1),
        }
    }

    pub fn operand_use(self, index: usize) -> Use {
        let uses = self.info().uses;
        uses.get(index).or(uses.last()).copied().unwrap_or(Use::Any)
    }

    /// What the operand at `index` must be, if the instruction takes operands.
    pub fn operand_type(self, index: usize) -> Option<OperandType> {
        let types = self.info().operand_types;
        types.get(index).or(types.last()).copied()
    }

    /// Whether the `$` type at this position among the instruction's `$` types is a Swift type, not a lowered one.
    pub fn has_formal_type_at(self, position: usize) -> bool {
        self.info().syntax.split('$').nth(position + 1).is_some_and(|rest| rest.starts_with("FORMAL"))
    }

    /// Whether the result is a copy, a borrow or a move of the operand.
    pub fn is_copy(self) -> bool {
        matches!(self.info().derivation, Derivation::Copy)
    }

    /// Whether the result stands for the same Swift value or variable as the first operand.
    pub fn keeps_variable(self) -> bool {
        match self.info().derivation {
            Derivation::Copy | Derivation::Dependence | Derivation::Marker | Derivation::BoxContents => true,
            Derivation::Computed | Derivation::FunctionConversion => false,
            Derivation::Conversion(_) | Derivation::Lookup(_) => false,
        }
    }

    pub fn is_function_conversion(self) -> bool {
        matches!(self.info().derivation, Derivation::FunctionConversion)
    }

    /// Whether calling the result runs the same function as calling the first operand.
    pub fn keeps_callee(self) -> bool {
        match self.info().derivation {
            Derivation::Copy | Derivation::Dependence | Derivation::FunctionConversion => true,
            Derivation::Computed | Derivation::Marker | Derivation::BoxContents => false,
            Derivation::Conversion(_) | Derivation::Lookup(_) => false,
        }
    }

    /// Whether the result is the first operand's closure, and takes over its lifetime.
    pub fn forwards_closure(self) -> bool {
        self.keeps_callee() && matches!(self.operand_use(0), Use::Forward | Use::Consume)
    }

    /// Where it looks a method up, if it does.
    pub fn dispatch(self) -> Option<Dispatch> {
        match self.info().derivation {
            Derivation::Lookup(dispatch) => Some(dispatch),
            _ => None,
        }
    }

    /// Whether this conversion gives back the operand of `earlier`, if the types come out the same.
    pub fn undoes(self, earlier: Opcode) -> bool {
        matches!(self.info().derivation, Derivation::Conversion(inverses) if inverses.contains(&earlier))
    }
}
