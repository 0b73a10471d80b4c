//! The operations of the `builtin` instruction. A name is an operation and then its types: `trunc_Int64_Int32`.
//!
//! An instruction holds only the name. That is taken apart when a pass first asks, once for the whole process.

use smallvec::SmallVec;

use crate::intern::{Interned, Symbol, intern, pooled};

/// What a builtin does besides computing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinEffects {
    /// Nothing, and the same operands give the same result.
    Pure,
    /// It may stop the program, and does nothing else.
    Trapping,
    /// Anything.
    Other,
}

/// What an operand or a result of a builtin must be. The compiler asks less than a name suggests: it compiles an
/// `add_Int32` of two `Int64`s, since only an intrinsic of LLVM takes its types from the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinShape {
    /// The first type in its name.
    Named,
    /// An integer or a float as the first type in its name is, and as wide as the first operand.
    Number,
    Bit,
    Pointer,
    Executor,
    /// An actor, or a `Builtin.NativeObject`.
    Actor,
    /// Any value that is not an address.
    Object,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltinSignature {
    pub operands: &'static [BuiltinShape],
    pub result: BuiltinShape,
}

macro_rules! builtins {
    ($($effects:ident $(($($operand:expr),*) -> $result:ident)? { $($variant:ident $name:literal,)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BuiltinOp {
            $($($variant,)+)+
            /// One that resil does not know, or one with a suffix that is not a type.
            Unknown,
        }

        impl BuiltinOp {
            pub const KNOWN: &[BuiltinOp] = &[$($(BuiltinOp::$variant,)+)+];

            fn named(name: &str) -> BuiltinOp {
                match name { $($($name => BuiltinOp::$variant,)+)+ _ => BuiltinOp::Unknown }
            }

            pub fn effects(self) -> BuiltinEffects {
                match self {
                    $($(BuiltinOp::$variant)|+ => BuiltinEffects::$effects,)+
                    BuiltinOp::Unknown => BuiltinEffects::Other,
                }
            }

            /// `None` if it differs from one use or release to the next.
            pub fn signature(self) -> Option<BuiltinSignature> {
                use BuiltinShape::*;
                match self {
                    $($(BuiltinOp::$variant)|+ => {
                        None $(.or(Some(BuiltinSignature { operands: &[$($operand),*], result: $result })))?
                    })+
                    BuiltinOp::Unknown => None,
                }
            }
        }
    };
}

builtins! {
    // Arithmetic
    Pure (Number, Number) -> Any {
        Add "add", Sub "sub", Mul "mul", And "and", Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr",
        SDiv "sdiv", UDiv "udiv", SRem "srem", URem "urem", SDivExact "sdiv_exact", UDivExact "udiv_exact",
        Expect "int_expect", StringObjectOr "stringObjectOr",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
    }
    Pure (Number) -> Any { FNeg "fneg", AssumeNonNegative "assumeNonNegative", }
    Pure (Named, Named, Object) -> Any {
        SAddWithOverflow "sadd_with_overflow", UAddWithOverflow "uadd_with_overflow",
        SSubWithOverflow "ssub_with_overflow", USubWithOverflow "usub_with_overflow",
        SMulWithOverflow "smul_with_overflow", UMulWithOverflow "umul_with_overflow",
    }
    Pure (Named) -> Any {
        CountOnes "int_ctpop", ByteSwap "int_bswap", BitReverse "int_bitreverse",
        FAbs "int_fabs", Sqrt "int_sqrt", Floor "int_floor", Ceil "int_ceil", RoundTowardZero "int_trunc",
        Rint "int_rint", Round "int_round", IsNegative "isNegative", BitWidth "bitWidth",
    }
    Pure (Named, Bit) -> Any { LeadingZeros "int_ctlz", TrailingZeros "int_cttz", }
    Pure (Named, Named) -> Any { CopySign "int_copysign", }
    Pure (Named, Named, Named) -> Any { FunnelShl "int_fshl", FunnelShr "int_fshr", Fma "int_fma", }
    Pure (Named, Object) -> Any { WordAtIndex "wordAtIndex", }

    // Comparisons
    Pure (Number, Number) -> Any {
        CmpEq "cmp_eq", CmpNe "cmp_ne", CmpSlt "cmp_slt", CmpSle "cmp_sle", CmpSgt "cmp_sgt", CmpSge "cmp_sge",
        CmpUlt "cmp_ult", CmpUle "cmp_ule", CmpUgt "cmp_ugt", CmpUge "cmp_uge",
        FCmpOeq "fcmp_oeq", FCmpOne "fcmp_one", FCmpOlt "fcmp_olt", FCmpOle "fcmp_ole", FCmpOgt "fcmp_ogt",
        FCmpOge "fcmp_oge", FCmpOrd "fcmp_ord", FCmpUeq "fcmp_ueq", FCmpUne "fcmp_une", FCmpUlt "fcmp_ult",
        FCmpUle "fcmp_ule", FCmpUgt "fcmp_ugt", FCmpUge "fcmp_uge", FCmpUno "fcmp_uno",
    }

    // Conversions
    Pure (Number) -> Any {
        Trunc "trunc", ZExt "zext", SExt "sext",
        TruncOrBitCast "truncOrBitCast", ZExtOrBitCast "zextOrBitCast", SExtOrBitCast "sextOrBitCast",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp", FpTrunc "fptrunc", FpExt "fpext",
    }
    Pure (Object) -> Any { BitCast "bitcast", }
    Pure (Named) -> Any {
        IntToFpWithOverflow "itofp_with_overflow",
        SToSCheckedTrunc "s_to_s_checked_trunc", SToUCheckedTrunc "s_to_u_checked_trunc",
        UToSCheckedTrunc "u_to_s_checked_trunc", UToUCheckedTrunc "u_to_u_checked_trunc",
    }
    Pure (Pointer) -> Any { PtrToInt "ptrtoint", }
    Pure (Number) -> Any { IntToPtr "inttoptr", }

    // Vectors
    Pure (Object, Object) -> Any { ExtractElement "extractelement", }
    Pure (Object, Object, Object) -> Any { InsertElement "insertelement", ShuffleVector "shufflevector", Select "select", }

    // Questions about types and the build. The metatype operand of the first ones is optional.
    Pure {
        SizeOf "sizeof", StrideOf "strideof", AlignOf "alignof", IsPod "ispod", IsBitwiseTakable "isbitwisetakable",
        IsConcrete "isConcrete", CanBeClass "canBeClass",
    }
    Pure (Object, Object) -> Any { IsSameMetatype "is_same_metatype", }
    Pure () -> Any { AssertConfiguration "assert_configuration", }

    // Failures
    Trapping () -> Any { Trap "int_trap", Unreachable "unreachable", ConditionallyUnreachable "conditionallyUnreachable", }
    Trapping (Bit, Pointer) -> Any { CondFailMessage "condfail_message", }

    // The runtime
    Other (Object, Object) -> Any { Once "once", }
    Other (Object, Object, Object) -> Any { OnceWithContext "onceWithContext", }
    Other (Any) -> Any { WillThrow "willThrow", IsOptional "isOptional", }
    Other {
        StartAsyncLet "startAsyncLet", StartAsyncLetWithLocalBuffer "startAsyncLetWithLocalBuffer",
        EndAsyncLet "endAsyncLet", EndAsyncLetLifetime "endAsyncLetLifetime", FinishAsyncLet "finishAsyncLet",
        GetCurrentAsyncTask "getCurrentAsyncTask", StackAlloc "stackAlloc", UnprotectedStackAlloc "unprotectedStackAlloc",
        StackDealloc "stackDealloc", OnFastPath "onFastPath", GlobalStringTablePointer "globalStringTablePointer",
    }

    // Actors and executors
    Other () -> Object { GetCurrentExecutor "getCurrentExecutor", }
    Other (Actor) -> Any { InitializeDefaultActor "initializeDefaultActor", DestroyDefaultActor "destroyDefaultActor", }
    Other () -> Executor { BuildMainActorExecutorRef "buildMainActorExecutorRef", }
    Other (Object) -> Executor {
        BuildDefaultActorExecutorRef "buildDefaultActorExecutorRef",
        BuildOrdinarySerialExecutorRef "buildOrdinarySerialExecutorRef",
        BuildOrdinaryTaskExecutorRef "buildOrdinaryTaskExecutorRef",
        BuildComplexEqualitySerialExecutorRef "buildComplexEqualitySerialExecutorRef",
    }
}

impl BuiltinOp {
    pub fn is_pure(self) -> bool {
        self.effects() == BuiltinEffects::Pure
    }

    /// Whether the compiler's verifier holds it to its signature. Any other fails only in a pass or in code generation.
    pub fn is_verified(self) -> bool {
        use BuiltinOp::*;
        matches!(
            self,
            GetCurrentExecutor
                | InitializeDefaultActor
                | DestroyDefaultActor
                | BuildMainActorExecutorRef
                | BuildDefaultActorExecutorRef
                | BuildOrdinarySerialExecutorRef
                | BuildOrdinaryTaskExecutorRef
                | BuildComplexEqualitySerialExecutorRef
        )
    }

    /// Whether it can stand only in an `async` function.
    pub fn needs_task(self) -> bool {
        matches!(self, BuiltinOp::GetCurrentAsyncTask | BuiltinOp::GetCurrentExecutor)
    }

    pub fn starts_async_let(self) -> bool {
        matches!(self, BuiltinOp::StartAsyncLet | BuiltinOp::StartAsyncLetWithLocalBuffer)
    }

    /// Whether it takes room on the stack, which another builtin gives back.
    pub fn allocates_stack(self) -> bool {
        matches!(self, BuiltinOp::StackAlloc | BuiltinOp::UnprotectedStackAlloc) || self.starts_async_let()
    }

    pub fn ends_async_let(self) -> bool {
        matches!(self, BuiltinOp::EndAsyncLet | BuiltinOp::EndAsyncLetLifetime | BuiltinOp::FinishAsyncLet)
    }
}

/// A type in a builtin's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltinType {
    /// An integer of this many bits.
    Int(u32),
    /// An integer as wide as a pointer.
    Word,
    /// An integer of any size.
    IntLiteral,
    /// An IEEE number of this many bits.
    Float(u32),
    RawPointer,
    NativeObject,
    BridgeObject,
    /// A vector of this many lanes.
    Vector(u32),
}

impl BuiltinType {
    /// The type that is spelled `Builtin.` and `name`.
    pub fn named(name: &str) -> Option<BuiltinType> {
        match name {
            "Word" => Some(BuiltinType::Word),
            "IntLiteral" => Some(BuiltinType::IntLiteral),
            "RawPointer" => Some(BuiltinType::RawPointer),
            "NativeObject" => Some(BuiltinType::NativeObject),
            "BridgeObject" => Some(BuiltinType::BridgeObject),
            _ => {
                let (family, size) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
                match family {
                    "Int" => size.parse().ok().map(BuiltinType::Int),
                    "FPIEEE" => size.parse().ok().map(BuiltinType::Float),
                    "Vec" => size.split_once('x')?.0.parse().ok().map(BuiltinType::Vector),
                    _ => None,
                }
            }
        }
    }
}

/// A builtin's name, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Builtin(Interned<Parts>);

#[derive(Debug)]
struct Parts {
    name: Symbol,
    op: BuiltinOp,
    types: SmallVec<[BuiltinType; 2]>,
}

pooled!(Parts);

impl Parts {
    fn new(name: Symbol) -> Parts {
        let mut operation = name.as_str();
        let mut types = SmallVec::new();
        while let Some((rest, suffix)) = operation.rsplit_once('_')
            && let Some(ty) = BuiltinType::named(suffix)
        {
            types.insert(0, ty);
            operation = rest;
        }
        Parts { name, op: BuiltinOp::named(operation), types }
    }
}

impl Builtin {
    pub fn new(name: Symbol) -> Builtin {
        Builtin(Interned(intern(name, |parts: &Parts, name| parts.name == *name, Parts::new)))
    }

    /// The whole name, as it was written.
    pub fn name(self) -> Symbol {
        self.0.name
    }

    pub fn op(self) -> BuiltinOp {
        self.0.op
    }

    /// The types that end the name, in order.
    pub fn types(self) -> &'static [BuiltinType] {
        &self.0.get().types
    }
}

#[cfg(test)]
mod tests {
    use super::BuiltinType::*;
    use super::*;

    #[test]
    fn a_name_is_an_operation_and_its_types() {
        use BuiltinEffects::{Other, Pure, Trapping};
        let cases: &[(&str, BuiltinOp, &[BuiltinType], BuiltinEffects)] = &[
            ("sadd_with_overflow_Int64", BuiltinOp::SAddWithOverflow, &[Int(64)], Pure),
            ("cmp_slt_Word", BuiltinOp::CmpSlt, &[Word], Pure),
            ("trunc_Int64_Int32", BuiltinOp::Trunc, &[Int(64), Int(32)], Pure),
            ("int_trunc_FPIEEE32", BuiltinOp::RoundTowardZero, &[Float(32)], Pure),
            ("s_to_u_checked_trunc_IntLiteral_Int8", BuiltinOp::SToUCheckedTrunc, &[IntLiteral, Int(8)], Pure),
            ("fadd_Vec4xFPIEEE32", BuiltinOp::FAdd, &[Vector(4)], Pure),
            ("int_trap", BuiltinOp::Trap, &[], Trapping),
            ("once", BuiltinOp::Once, &[], Other),
            ("add_atomically_Int64", BuiltinOp::Unknown, &[Int(64)], Other),
            ("", BuiltinOp::Unknown, &[], Other),
        ];
        for &(name, op, types, effects) in cases {
            let builtin = Builtin::new(Symbol::new(name));
            assert_eq!((builtin.op(), builtin.types(), builtin.op().effects()), (op, types, effects), "{name}");
            assert_eq!(builtin.name(), name);
        }
    }
}
