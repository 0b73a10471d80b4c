//! Instructions with their parts named: `inst.as_store()?.destination()`.
//!
//! A view of another kind of instruction, or of one that lacks a part, is `None`. An instruction whose only part is its
//! operand has no view; [`Inst::only_operand`] gives that.

use crate::attr::AttrKind;
use crate::body::{BlockId, Value};
use crate::builtin::Builtin;
use crate::inst::{Imm, Inst, Member, Operand};
use crate::intern::{List, Symbol};
use crate::opcode::{Derivation, Dispatch, Opcode, Traits};
use crate::ty::{FunctionType, Ty};

/// Some neighbouring operands of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a>(&'a [Operand]);

impl<'a> Values<'a> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn get(self, index: usize) -> Option<Value> {
        self.0.get(index).map(|operand| operand.value)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + 'a {
        self.0.iter().map(|operand| operand.value)
    }

    pub fn to_vec(self) -> Vec<Value> {
        self.iter().collect()
    }
}

/// A block that a branch leads to, and what it passes.
#[derive(Clone, Copy, Debug)]
pub struct Successor<'a> {
    pub block: BlockId,
    pub arguments: Values<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadQualifier {
    /// Outside OSSA.
    Unqualified,
    Trivial,
    Copy,
    Take,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreQualifier {
    /// Outside OSSA.
    Unqualified,
    Trivial,
    Init,
    Assign,
}

/// What may be done through the address of an opened existential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExistentialAccess {
    Immutable,
    Mutable,
}

/// Each entry is `View as_view if condition { part: Type = how to read it, ... }`. A `?` there rejects the instruction.
macro_rules! views {
    ($inst:ident => $($(#[$doc:meta])* $view:ident $method:ident if $is_kind:expr => {
        $($(#[$part_doc:meta])* $part:ident: $ty:ty = $read:expr,)+
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $view<'a> {
            pub inst: &'a Inst,
            $($part: $ty,)+
        }

        impl<'a> $view<'a> {
            $($(#[$part_doc])* pub fn $part(self) -> $ty { self.$part })+
        }

        impl Inst {
            #[inline]
            pub fn $method(&self) -> Option<$view<'_>> {
                let $inst = self;
                if !$is_kind {
                    return None;
                }
                Some($view { inst: self, $($part: $read,)+ })
            }
        }
    )+};
}

views! { inst =>
    // Memory
    AllocStack as_alloc_stack if inst.op == Opcode::AllocStack => {
        /// The type of what the slot holds.
        ty: Ty = inst.first_type()?,
    }
    AllocBox as_alloc_box if inst.op == Opcode::AllocBox => {
        box_type: Ty = inst.first_type()?,
    }
    AllocRef as_alloc_ref if inst.op == Opcode::AllocRef => {
        class: Ty = inst.last_type()?,
        tail_counts: Values<'a> = Values(&inst.operands),
    }
    ProjectBox as_project_box if inst.op == Opcode::ProjectBox => {
        boxed: Value = inst.only_operand()?,
        index: usize = index(inst)?,
    }
    Load as_load if inst.op == Opcode::Load => {
        address: Value = inst.only_operand()?,
        qualifier: LoadQualifier = load_qualifier(inst),
    }
    Store as_store if inst.op == Opcode::Store => {
        source: Value = inst.operand(Store::SOURCE)?,
        destination: Value = inst.operand(Store::DESTINATION)?,
        qualifier: StoreQualifier = store_qualifier(inst),
    }
    StoreBorrow as_store_borrow if inst.op == Opcode::StoreBorrow => {
        source: Value = inst.operand(Store::SOURCE)?,
        destination: Value = inst.operand(Store::DESTINATION)?,
    }
    /// `copy_addr` or `explicit_copy_addr`.
    CopyAddr as_copy_addr if matches!(inst.op, Opcode::CopyAddr | Opcode::ExplicitCopyAddr) => {
        source: Value = inst.operand(Store::SOURCE)?,
        destination: Value = inst.operand(Store::DESTINATION)?,
        takes_source: bool = inst.has(AttrKind::Take),
        /// Whether the destination holds no value before.
        initializes: bool = inst.has(AttrKind::Init) || inst.has(AttrKind::Initialization),
    }
    BeginAccess as_begin_access if inst.op == Opcode::BeginAccess => {
        address: Value = inst.only_operand()?,
        is_read: bool = inst.has(AttrKind::Read),
        /// Whether exclusivity is checked at run time.
        is_dynamic: bool = inst.has(AttrKind::Dynamic),
    }
    /// `index_addr` or `index_raw_pointer`.
    Index as_index if matches!(inst.op, Opcode::IndexAddr | Opcode::IndexRawPointer) => {
        base: Value = inst.operand(0)?,
        index: Value = inst.operand(1)?,
    }

    // Ownership
    Borrowed as_borrowed if inst.op == Opcode::Borrowed => {
        phi: Value = inst.operand(0)?,
        enclosing: Values<'a> = after_first(inst)?,
    }
    MarkDependence as_mark_dependence if inst.op == Opcode::MarkDependence => {
        value: Value = inst.operand(0)?,
        base: Value = inst.operand(1)?,
    }

    // Literals and symbols
    IntegerLiteral as_integer_literal if inst.op == Opcode::IntegerLiteral => {
        ty: Ty = inst.first_type()?,
        /// The number as written, not cut to the type's width. `None` if it is too wide.
        value: Option<i128> = number(inst),
    }
    FloatLiteral as_float_literal if inst.op == Opcode::FloatLiteral => {
        ty: Ty = inst.first_type()?,
        /// `None` if they are too many.
        bits: Option<u128> = number(inst).and_then(|bits| u128::try_from(bits).ok()),
    }
    StringLiteral as_string_literal if inst.op == Opcode::StringLiteral => {
        encoding: Symbol = inst.word()?,
        /// With its escapes as written.
        text: Symbol = inst.string()?,
    }
    /// A `function_ref`, and not one of its dynamic kinds.
    FunctionRef as_function_ref if inst.op == Opcode::FunctionRef => {
        name: Symbol = inst.symbol()?,
        ty: Ty = inst.last_type()?,
    }
    GlobalAddr as_global_addr if inst.op == Opcode::GlobalAddr => {
        name: Symbol = inst.symbol()?,
        ty: Ty = inst.last_type()?,
    }
    Metatype as_metatype if inst.op == Opcode::Metatype => {
        ty: Ty = inst.first_type()?,
    }

    // Calls
    /// `class_method` or `super_method`.
    ClassMethod as_class_method if inst.op.dispatch() == Some(Dispatch::VTable) => {
        receiver: Value = inst.only_operand()?,
        method: Member = inst.member()?,
        ty: Ty = inst.last_type()?,
    }
    WitnessMethod as_witness_method if inst.op == Opcode::WitnessMethod => {
        conforming_type: Ty = inst.first_type()?,
        requirement: Member = inst.member()?,
        /// The opened existential whose type is the conforming one.
        opened: Option<Value> = inst.operand(0),
        ty: Ty = inst.types().nth(1)?,
    }
    /// `apply`, `try_apply`, `begin_apply` or `partial_apply`.
    Call as_call if inst.is(Traits::APPLY) => {
        callee: Value = inst.operand(Call::CALLEE)?,
        arguments: Values<'a> = after_first(inst)?,
        /// As the call states it, before substitution.
        callee_type: Ty = inst.last_type()?,
        substitutions: List<Ty> = inst.substitutions(),
    }
    BuiltinCall as_builtin if inst.op == Opcode::BuiltinCall => {
        builtin: Builtin = Builtin::new(inst.string()?),
        arguments: Values<'a> = Values(&inst.operands),
        substitutions: List<Ty> = inst.substitutions(),
        result_type: Ty = inst.last_type()?,
    }
    CondFail as_cond_fail if inst.op == Opcode::CondFail => {
        condition: Value = inst.only_operand()?,
        message: Option<Symbol> = inst.string(),
    }

    // Aggregates
    Struct as_struct if inst.op == Opcode::Struct => {
        ty: Ty = inst.first_type()?,
        fields: Values<'a> = Values(&inst.operands),
    }
    Tuple as_tuple if inst.op == Opcode::Tuple => {
        elements: Values<'a> = Values(&inst.operands),
    }
    StructExtract as_struct_extract if inst.op == Opcode::StructExtract => {
        aggregate: Value = inst.only_operand()?,
        field: Member = inst.member()?,
    }
    TupleExtract as_tuple_extract if inst.op == Opcode::TupleExtract => {
        aggregate: Value = inst.only_operand()?,
        index: usize = index(inst)?,
    }
    StructElementAddr as_struct_element_addr if inst.op == Opcode::StructElementAddr => {
        base: Value = inst.only_operand()?,
        field: Member = inst.member()?,
    }
    TupleElementAddr as_tuple_element_addr if inst.op == Opcode::TupleElementAddr => {
        base: Value = inst.only_operand()?,
        index: usize = index(inst)?,
    }
    RefElementAddr as_ref_element_addr if inst.op == Opcode::RefElementAddr => {
        object: Value = inst.only_operand()?,
        field: Member = inst.member()?,
    }

    // Enums
    Enum as_enum if inst.op == Opcode::Enum => {
        ty: Ty = inst.first_type()?,
        case: Member = inst.member()?,
        payload: Option<Value> = inst.operand(0),
    }
    UncheckedEnumData as_unchecked_enum_data if inst.op == Opcode::UncheckedEnumData => {
        subject: Value = inst.only_operand()?,
        case: Member = inst.member()?,
    }
    /// `init_enum_data_addr`, `inject_enum_addr` or `unchecked_take_enum_data_addr`.
    EnumAddr as_enum_addr
    if matches!(inst.op, Opcode::InitEnumDataAddr | Opcode::InjectEnumAddr | Opcode::UncheckedTakeEnumDataAddr) => {
        address: Value = inst.only_operand()?,
        case: Member = inst.member()?,
    }
    /// `select_enum` or `select_enum_addr`.
    SelectEnum as_select_enum if matches!(inst.op, Opcode::SelectEnum | Opcode::SelectEnumAddr) => {
        subject: Value = inst.operand(0)?,
        default: Option<Value> = Values(inst.operands.get(inst.members().count() + 1..)?).get(0),
        ty: Ty = inst.last_type()?,
    }

    // Existentials and conversions
    /// `init_existential_addr`, `init_existential_ref` or `init_existential_value`.
    InitExistential as_init_existential
    if matches!(inst.op, Opcode::InitExistentialAddr | Opcode::InitExistentialRef | Opcode::InitExistentialValue) => {
        /// The existential's address, or else the value to wrap.
        operand: Value = inst.only_operand()?,
        concrete_type: Ty = inst.first_type()?,
    }
    OpenExistentialAddr as_open_existential_addr if inst.op == Opcode::OpenExistentialAddr => {
        existential: Value = inst.only_operand()?,
        access: ExistentialAccess = existential_access(inst)?,
        opened_type: Ty = inst.last_type()?,
    }
    /// An instruction that gives its operand as the type after `to`.
    Conversion as_conversion
    if matches!(inst.op.info().derivation, Derivation::Conversion(_) | Derivation::FunctionConversion) => {
        source: Value = inst.only_operand()?,
        ty: Ty = inst.last_type().or(inst.first_formal())?,
    }

    // Terminators
    Branch as_branch if inst.op == Opcode::Br => {
        edge: Successor<'a> = successor(inst, 0)?,
    }
    CondBranch as_cond_branch if inst.op == Opcode::CondBr => {
        condition: Value = inst.operand(0)?,
        true_edge: Successor<'a> = successor(inst, 0)?,
        false_edge: Successor<'a> = successor(inst, 1)?,
    }
    /// `switch_enum` or `switch_enum_addr`.
    SwitchEnum as_switch_enum if matches!(inst.op, Opcode::SwitchEnum | Opcode::SwitchEnumAddr) => {
        subject: Value = inst.operand(0)?,
        default: Option<BlockId> = target(inst, inst.members().count()),
    }
    SwitchValue as_switch_value if inst.op == Opcode::SwitchValue => {
        subject: Value = inst.operand(0)?,
        default: Option<BlockId> = target(inst, after_first(inst)?.len()),
    }
    CheckedCastBranch as_checked_cast_branch if inst.op == Opcode::CheckedCastBr => {
        source: Value = inst.operand(0)?,
        target_type: Ty = inst.formals().nth(1)?,
        success: BlockId = target(inst, 0)?,
        failure: BlockId = target(inst, 1)?,
    }
    TryApply as_try_apply if inst.op == Opcode::TryApply => {
        call: Call<'a> = inst.as_call()?,
        normal: BlockId = target(inst, 0)?,
        error: BlockId = target(inst, 1)?,
    }
    Yield as_yield if inst.op == Opcode::Yield => {
        values: Values<'a> = Values(&inst.operands),
        resume: BlockId = target(inst, 0)?,
        unwind: BlockId = target(inst, 1)?,
    }
}

/// The indices by which use lists name the operands of `store`, and of `store_borrow`, `assign` and `copy_addr`.
impl Store<'_> {
    pub const SOURCE: usize = 0;
    pub const DESTINATION: usize = 1;
}

impl Call<'_> {
    /// The index by which use lists name the callee.
    pub const CALLEE: usize = 0;
    /// The index by which use lists name the first argument.
    pub const FIRST_ARGUMENT: usize = 1;

    /// The callee's type as a function type, unless an alias hides that.
    pub fn signature(self) -> Option<&'static FunctionType> {
        self.callee_type.as_function()
    }
}

impl<'a> SelectEnum<'a> {
    pub fn cases(self) -> impl Iterator<Item = (Member, Value)> + 'a {
        self.inst.members().zip(self.inst.values().skip(1))
    }
}

impl SwitchEnum<'_> {
    /// The position of a case here is the index of its edge.
    pub fn cases(self) -> impl Iterator<Item = (Member, BlockId)> + use<> {
        self.inst.members().zip(self.inst.targets().map(|target| target.block))
    }

    /// Where it jumps if the enum has this case.
    pub fn destination(self, case: Member) -> Option<BlockId> {
        let listed = self.cases().find(|(listed, _)| listed.name() == case.name());
        listed.map(|(_, block)| block).or(self.default)
    }
}

impl<'a> SwitchValue<'a> {
    pub fn cases(self) -> impl Iterator<Item = (Value, BlockId)> + 'a {
        self.inst.values().skip(1).zip(self.inst.targets().map(|target| target.block))
    }
}

fn after_first(inst: &Inst) -> Option<Values<'_>> {
    inst.operands.get(1..).map(Values)
}

fn index(inst: &Inst) -> Option<usize> {
    usize::try_from(inst.int()?).ok()
}

fn target(inst: &Inst, index: usize) -> Option<BlockId> {
    inst.targets().nth(index).map(|target| target.block)
}

fn successor(inst: &Inst, index: usize) -> Option<Successor<'_>> {
    let (block, range) = inst.edges().nth(index)?;
    Some(Successor { block, arguments: Values(inst.operands.get(range)?) })
}

fn number(inst: &Inst) -> Option<i128> {
    let text = match *inst.imms.last()? {
        Imm::Int(number) => return Some(number.into()),
        Imm::Digits(text) => text.replace('_', ""),
        _ => return None,
    };
    let (sign, magnitude) = text.split_at(usize::from(text.starts_with('-')));
    let (radix, digits) = match magnitude.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, magnitude),
    };
    i128::from_str_radix(&format!("{sign}{digits}"), radix).ok()
}

fn load_qualifier(inst: &Inst) -> LoadQualifier {
    match inst.first_attr().map(|attr| attr.kind()) {
        Some(AttrKind::Trivial) => LoadQualifier::Trivial,
        Some(AttrKind::Copy) => LoadQualifier::Copy,
        Some(AttrKind::Take) => LoadQualifier::Take,
        _ => LoadQualifier::Unqualified,
    }
}

fn store_qualifier(inst: &Inst) -> StoreQualifier {
    match inst.first_attr().map(|attr| attr.kind()) {
        Some(AttrKind::Trivial) => StoreQualifier::Trivial,
        Some(AttrKind::Init) => StoreQualifier::Init,
        Some(AttrKind::Assign) => StoreQualifier::Assign,
        _ => StoreQualifier::Unqualified,
    }
}

fn existential_access(inst: &Inst) -> Option<ExistentialAccess> {
    match inst.word()?.as_str() {
        "immutable_access" => Some(ExistentialAccess::Immutable),
        "mutable_access" => Some(ExistentialAccess::Mutable),
        _ => None,
    }
}
