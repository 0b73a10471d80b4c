//! Makes instructions. `Inst::store(...)` gives one, and `editor.at(place).store(...)` inserts it too.
//!
//! Each constructor lists the immediates in the order of the instruction's syntax, which the printer relies on.

use smallvec::SmallVec;

use crate::attr::AttrKind;
use crate::body::{BlockId, InstId, Value};
use crate::builtin::Builtin;
use crate::editor::{Editor, Place};
use crate::inst::{Imm, Inst, Member, Target};
use crate::intern::{List, Symbol};
use crate::opcode::Opcode;
use crate::ty::Ty;
use crate::view::{LoadQualifier, StoreQualifier};

/// Inserts instructions at a place, each after the one before.
pub struct Builder<'e, 'a> {
    editor: &'e mut Editor<'a>,
    place: Place,
}

impl<'a> Editor<'a> {
    pub fn at(&mut self, place: Place) -> Builder<'_, 'a> {
        Builder { editor: self, place }
    }
}

impl Builder<'_, '_> {
    /// Inserts an instruction that has a fixed number of results.
    pub fn insert(&mut self, inst: Inst) -> InstId {
        let result_count = inst.op.result_count().unwrap_or(0);
        self.insert_with_results(inst, result_count)
    }

    /// Inserts an instruction that has one result, and returns that.
    pub fn insert_value(&mut self, inst: Inst) -> Value {
        let id = self.insert_with_results(inst, 1);
        self.editor.result(id).expect("it was given a result")
    }

    fn insert_with_results(&mut self, inst: Inst, result_count: usize) -> InstId {
        let id = self.editor.insert_with_results(self.place, inst, result_count);
        self.place = Place::After(id);
        id
    }

    pub fn destructure_struct(&mut self, aggregate: Value, field_count: usize) -> Vec<Value> {
        let id = self.insert_with_results(unary(Opcode::DestructureStruct, aggregate), field_count);
        self.editor.results(id).collect()
    }

    pub fn destructure_tuple(&mut self, aggregate: Value, element_count: usize) -> Vec<Value> {
        let id = self.insert_with_results(unary(Opcode::DestructureTuple, aggregate), element_count);
        self.editor.results(id).collect()
    }
}

/// Defines each function on [`Inst`], and on [`Builder`] one that hands its instruction to `$insert`.
macro_rules! constructors {
    ($insert:ident -> $output:ty; $($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),*) $make:block)+) => {
        impl Inst {
            $($(#[$doc])* pub fn $name($($param: $ty),*) -> Inst $make)+
        }

        impl Builder<'_, '_> {
            $($(#[$doc])* pub fn $name(&mut self, $($param: $ty),*) -> $output {
                self.$insert(Inst::$name($($param),*))
            })+
        }
    };
}

constructors! { insert_value -> Value;
    // Memory
    fn alloc_stack(ty: Ty) { Inst::new(Opcode::AllocStack, &[], &[Imm::Type(ty)]) }
    fn alloc_ref(class: Ty) { Inst::new(Opcode::AllocRef, &[], &[Imm::Type(class)]) }
    fn alloc_box(box_type: Ty, attrs: &[AttrKind]) { attributed(Opcode::AllocBox, attrs, &[], &[Imm::Type(box_type)]) }
    fn project_box(boxed: Value, index: usize) { indexed(Opcode::ProjectBox, boxed, index) }
    fn load(address: Value, qualifier: LoadQualifier) {
        let attrs: &[AttrKind] = match qualifier {
            LoadQualifier::Unqualified => &[],
            LoadQualifier::Trivial => &[AttrKind::Trivial],
            LoadQualifier::Copy => &[AttrKind::Copy],
            LoadQualifier::Take => &[AttrKind::Take],
        };
        attributed(Opcode::Load, attrs, &[address], &[])
    }
    fn load_borrow(address: Value) { unary(Opcode::LoadBorrow, address) }
    fn store_borrow(source: Value, destination: Value) { Inst::new(Opcode::StoreBorrow, &[source, destination], &[]) }

    // Ownership
    fn copy_value(value: Value) { unary(Opcode::CopyValue, value) }
    fn move_value(value: Value, attrs: &[AttrKind]) { attributed(Opcode::MoveValue, attrs, &[value], &[]) }
    fn begin_borrow(value: Value) { unary(Opcode::BeginBorrow, value) }
    fn borrowed(phi: Value, enclosing: &[Value]) { Inst::new(Opcode::Borrowed, &prepend(phi, enclosing), &[]) }

    // Literals and symbols
    fn integer_literal(ty: Ty, value: i128) {
        let number = match i64::try_from(value) {
            Ok(small) => Imm::Int(small),
            Err(_) => Imm::Digits(Symbol::new(&value.to_string())),
        };
        Inst::new(Opcode::IntegerLiteral, &[], &[Imm::Type(ty), number])
    }
    fn float_literal(ty: Ty, bits: u128) {
        Inst::new(Opcode::FloatLiteral, &[], &[Imm::Type(ty), Imm::Digits(Symbol::new(&format!("{bits:#X}")))])
    }
    fn function_ref(name: Symbol, ty: Ty) { Inst::new(Opcode::FunctionRef, &[], &[Imm::Symbol(name), Imm::Type(ty)]) }
    fn metatype(ty: Ty) { Inst::new(Opcode::Metatype, &[], &[Imm::Type(ty)]) }

    // Calls
    fn apply(callee: Value, callee_type: Ty, substitutions: List<Ty>, arguments: &[Value]) {
        Inst::new(Opcode::Apply, &prepend(callee, arguments), &substituted(substitutions, callee_type))
    }
    fn partial_apply(callee: Value, callee_type: Ty, substitutions: List<Ty>, captures: &[Value], attrs: &[AttrKind]) {
        attributed(Opcode::PartialApply, attrs, &prepend(callee, captures), &substituted(substitutions, callee_type))
    }
    fn builtin(builtin: Builtin, substitutions: List<Ty>, arguments: &[Value], result_type: Ty) {
        let imms = prepend(Imm::String(builtin.name()), &substituted(substitutions, result_type));
        Inst::new(Opcode::BuiltinCall, arguments, &imms)
    }

    // Aggregates
    fn struct_(ty: Ty, fields: &[Value]) { Inst::new(Opcode::Struct, fields, &[Imm::Type(ty)]) }
    /// A tuple without labels.
    fn tuple(elements: &[Value]) { Inst::new(Opcode::Tuple, elements, &[]) }
    fn labelled_tuple(ty: Ty, elements: &[Value]) { Inst::new(Opcode::Tuple, elements, &[Imm::Type(ty)]) }
    fn struct_extract(aggregate: Value, field: Member) { with_member(Opcode::StructExtract, aggregate, field) }
    fn tuple_extract(aggregate: Value, index: usize) { indexed(Opcode::TupleExtract, aggregate, index) }
    fn struct_element_addr(base: Value, field: Member) { with_member(Opcode::StructElementAddr, base, field) }
    fn tuple_element_addr(base: Value, index: usize) { indexed(Opcode::TupleElementAddr, base, index) }
    fn ref_element_addr(object: Value, field: Member) { with_member(Opcode::RefElementAddr, object, field) }

    // Enums
    fn enum_(ty: Ty, case: Member, payload: Option<Value>) {
        Inst::new(Opcode::Enum, payload.as_slice(), &[Imm::Type(ty), Imm::Member(case)])
    }
    fn unchecked_enum_data(subject: Value, case: Member) { with_member(Opcode::UncheckedEnumData, subject, case) }
    fn init_enum_data_addr(address: Value, case: Member) { with_member(Opcode::InitEnumDataAddr, address, case) }
    fn unchecked_take_enum_data_addr(address: Value, case: Member) {
        with_member(Opcode::UncheckedTakeEnumDataAddr, address, case)
    }

    // Conversions
    /// Any instruction of the form `op %source to $ty`, such as `upcast`.
    fn convert(op: Opcode, source: Value, ty: Ty) {
        debug_assert!(op.info().syntax.replace("ATTRS", "") == "% to $", "{op:?} is not a conversion");
        Inst::new(op, &[source], &[Imm::Type(ty)])
    }
    fn pointer_to_address(pointer: Value, address_type: Ty, attrs: &[AttrKind]) {
        attributed(Opcode::PointerToAddress, attrs, &[pointer], &[Imm::Type(address_type)])
    }
}

constructors! { insert -> InstId;
    // Memory
    fn dealloc_stack(slot: Value) { unary(Opcode::DeallocStack, slot) }
    fn store(source: Value, destination: Value, qualifier: StoreQualifier) {
        let attrs: &[AttrKind] = match qualifier {
            StoreQualifier::Unqualified => &[],
            StoreQualifier::Trivial => &[AttrKind::Trivial],
            StoreQualifier::Init => &[AttrKind::Init],
            StoreQualifier::Assign => &[AttrKind::Assign],
        };
        attributed(Opcode::Store, attrs, &[source, destination], &[])
    }
    /// `attrs` are `Take`, `Init`, or both in that order.
    fn copy_addr(source: Value, destination: Value, attrs: &[AttrKind]) {
        attributed(Opcode::CopyAddr, attrs, &[source, destination], &[])
    }
    fn destroy_addr(address: Value) { unary(Opcode::DestroyAddr, address) }
    fn inject_enum_addr(address: Value, case: Member) { with_member(Opcode::InjectEnumAddr, address, case) }

    // Ownership
    fn destroy_value(value: Value) { unary(Opcode::DestroyValue, value) }
    fn end_borrow(borrow: Value) { unary(Opcode::EndBorrow, borrow) }
    fn retain_value(value: Value) { unary(Opcode::RetainValue, value) }
    fn release_value(value: Value) { unary(Opcode::ReleaseValue, value) }
    fn strong_retain(reference: Value) { unary(Opcode::StrongRetain, reference) }
    fn strong_release(reference: Value) { unary(Opcode::StrongRelease, reference) }

    fn cond_fail(condition: Value, message: Option<Symbol>) {
        Inst::new(Opcode::CondFail, &[condition], message.map(Imm::String).as_slice())
    }

    // Terminators
    fn unreachable() { Inst::new(Opcode::Unreachable, &[], &[]) }
    fn return_(value: Value) { unary(Opcode::Return, value) }
    fn throw(error: Value) { unary(Opcode::Throw, error) }
    fn throw_addr() { Inst::new(Opcode::ThrowAddr, &[], &[]) }
    fn branch(block: BlockId, arguments: &[Value]) { Inst::new(Opcode::Br, arguments, &[target(block, arguments)]) }
    fn cond_branch(condition: Value, if_true: (BlockId, &[Value]), if_false: (BlockId, &[Value])) {
        let ((true_block, true_arguments), (false_block, false_arguments)) = (if_true, if_false);
        let targets = [target(true_block, true_arguments), target(false_block, false_arguments)];
        Inst::new(Opcode::CondBr, &[&[condition], true_arguments, false_arguments].concat(), &targets)
    }
    fn switch_enum(subject: Value, cases: &[(Member, BlockId)], default: Option<BlockId>) {
        let mut imms = Vec::new();
        for &(case, block) in cases {
            imms.extend([Imm::Member(case), target(block, &[])]);
        }
        imms.extend(default.map(|block| target(block, &[])));
        Inst::new(Opcode::SwitchEnum, &[subject], &imms)
    }
    /// The call that the `apply` makes, with somewhere to go if it throws.
    fn try_apply(apply: Inst, normal: BlockId, error: BlockId) {
        debug_assert_eq!(apply.op, Opcode::Apply);
        let imms = apply.imms.into_iter().chain([target(normal, &[]), target(error, &[])]).collect();
        Inst { op: Opcode::TryApply, operands: apply.operands, imms }
    }
}

fn unary(op: Opcode, operand: Value) -> Inst {
    Inst::new(op, &[operand], &[])
}

fn indexed(op: Opcode, operand: Value, index: usize) -> Inst {
    Inst::new(op, &[operand], &[Imm::Int(index as i64)])
}

fn with_member(op: Opcode, operand: Value, member: Member) -> Inst {
    Inst::new(op, &[operand], &[Imm::Member(member)])
}

fn attributed(op: Opcode, attrs: &[AttrKind], operands: &[Value], rest: &[Imm]) -> Inst {
    let attrs = attrs.iter().map(|&kind| Imm::Attr(kind.into()));
    Inst::new(op, operands, &attrs.chain(rest.iter().copied()).collect::<SmallVec<[Imm; 4]>>())
}

/// The immediates of `SUBS(...) : $`. Like the parser, it leaves out an empty list, so that equal calls compare equal.
fn substituted(substitutions: List<Ty>, ty: Ty) -> SmallVec<[Imm; 2]> {
    let mut imms = SmallVec::new();
    if !substitutions.is_empty() {
        imms.push(Imm::Substitutions(substitutions));
    }
    imms.push(Imm::Type(ty));
    imms
}

fn target(block: BlockId, arguments: &[Value]) -> Imm {
    Imm::Target(Target { block, arg_count: arguments.len() as u32 })
}

fn prepend<T: Copy>(first: T, rest: &[T]) -> SmallVec<[T; 4]> {
    std::iter::once(first).chain(rest.iter().copied()).collect()
}
