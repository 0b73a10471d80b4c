//! Which instructions are costs, and what each is about.

use resil_ir::opcode::Projection;
use resil_ir::{AttrKind, Opcode, Traits};

use super::{CostKind, callee_name};
use crate::ir::{Instruction, Type, Value};

/// A limit is needed, since in unreachable code a chain of definitions can be a cycle.
const LONGEST_CHAIN: usize = 64;

pub(super) fn cost_of(inst: Instruction<'_>) -> Option<(CostKind, String)> {
    let data = inst.data();
    let of_operand = |kind, index| Some((kind, inst.operand(index).map(value_name).unwrap_or_default()));
    let of_contents = |kind, index| {
        let is_trivial = inst.operand(index)?.ty().and_then(Type::is_trivial) == Some(true);
        if is_trivial { None } else { of_operand(kind, index) }
    };
    let is_dynamic = || inst.attributes().any(|attribute| attribute == "dynamic");
    match data.op {
        Opcode::PartialApply if data.is_stack_closure() => None,
        Opcode::PartialApply => {
            let callee = callee_reference(inst.operand(0)?).and_then(Instruction::symbol);
            Some((CostKind::Allocation, format!("context of {}", callee.map_or("a closure".to_owned(), callee_name))))
        }
        _ if data.is(Traits::CALLS) => call_cost(inst),
        Opcode::AllocRef | Opcode::AllocRefDynamic if data.has(AttrKind::Stack) => None,
        Opcode::AllocRef | Opcode::AllocRefDynamic | Opcode::AllocExistentialBox | Opcode::KeyPath => {
            Some((CostKind::Allocation, inst.result()?.ty().map(type_name).unwrap_or_default()))
        }
        Opcode::AllocBox => {
            let contents = inst.variable().map(str::to_owned).or_else(|| inst.types().next().map(type_name))?;
            Some((CostKind::Allocation, format!("box for {contents}")))
        }
        Opcode::CopyBlock | Opcode::CopyBlockWithoutEscaping => Some((CostKind::Allocation, "block".to_owned())),
        Opcode::BuiltinCall if inst.string() == Some("allocRaw") => {
            Some((CostKind::Allocation, "raw memory".to_owned()))
        }
        Opcode::UnconditionalCheckedCast
        | Opcode::UnconditionalCheckedCastAddr
        | Opcode::CheckedCastBr
        | Opcode::CheckedCastAddrBr => Some((CostKind::Cast, format!("to {}", type_name(inst.types().last()?)))),
        Opcode::BeginAccess | Opcode::BeginUnpairedAccess if is_dynamic() => {
            Some((CostKind::ExclusivityCheck, variable_name(inst.operand(0)?)))
        }
        Opcode::CopyAddr | Opcode::ExplicitCopyAddr if !data.has(AttrKind::Take) => of_contents(CostKind::Copy, 1),
        Opcode::CopyAddr | Opcode::Store if !data.has(AttrKind::Init) => {
            // Either writes over a value, unless it is a `store` outside ownership SSA.
            let overwrites = data.op == Opcode::CopyAddr || data.has(AttrKind::Assign);
            if overwrites { of_contents(CostKind::Release, 1) } else { None }
        }
        Opcode::Load if data.has(AttrKind::Copy) => of_operand(CostKind::Retain, 0),
        Opcode::DestroyAddr | Opcode::ReleaseValueAddr => of_contents(CostKind::Release, 0),
        // These only mark where ownership changes, test a count, or copy as a part of other work.
        Opcode::EndLifetime | Opcode::UncheckedOwnershipConversion | Opcode::Unknown | Opcode::Invalid => None,
        Opcode::CopyAddr | Opcode::ExplicitCopyAddr | Opcode::MarkUnresolvedMoveAddr | Opcode::Thunk => None,
        _ if data.is(Traits::RETAINS) => of_operand(CostKind::Retain, 0),
        _ if data.is(Traits::RELEASES) && !data.is(Traits::WRITES) => of_operand(CostKind::Release, 0),
        _ => None,
    }
}

fn call_cost(call: Instruction<'_>) -> Option<(CostKind, String)> {
    let callee = call.operand(0)?;
    let Some(reference) = callee_reference(callee) else { return Some((CostKind::DynamicCall, "closure".to_owned())) };
    let Some(symbol) = reference.symbol() else { return Some((CostKind::DynamicCall, member_name(reference)?)) };
    if reference.data().op != Opcode::FunctionRef {
        return Some((CostKind::DynamicCall, callee_name(symbol)));
    }
    let is_generic = definitions(callee).chain([call]).any(|inst| inst.substitutions().next().is_some());
    is_generic.then(|| (CostKind::GenericCall, callee_name(symbol)))
}

/// The definition of a value, then that of its first operand, and so on.
pub(super) fn definitions(value: Value<'_>) -> impl Iterator<Item = Instruction<'_>> {
    std::iter::successors(value.definition(), |inst| inst.operand(0)?.definition()).take(LONGEST_CHAIN)
}

/// The instruction that names the function, or looks up the method, which a value calls.
fn callee_reference(callee: Value<'_>) -> Option<Instruction<'_>> {
    let passes_on = |op: Opcode| op.keeps_callee() || op == Opcode::PartialApply;
    let origin = definitions(callee).find(|inst| !passes_on(inst.data().op))?;
    let op = origin.data().op;
    let names_function =
        matches!(op, Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef);
    (names_function || op.dispatch().is_some()).then_some(origin)
}

fn member_name(inst: Instruction<'_>) -> Option<String> {
    let member = inst.members().next()?;
    Some(member.replace('!', ".").replace('"', ""))
}

/// The property or the global that an address is in.
fn variable_name(address: Value<'_>) -> String {
    let name = |inst: Instruction<'_>| match inst.data().op {
        Opcode::RefElementAddr => member_name(inst),
        Opcode::AllocBox => inst.variable().map(str::to_owned),
        _ => inst.symbol().map(callee_name),
    };
    let is_part = |inst: &Instruction<'_>| inst.data().op != Opcode::RefElementAddr && takes_part(*inst);
    definitions(address).find(|inst| !is_part(inst)).and_then(name).unwrap_or_else(|| value_name(address))
}

/// The optimizer counts the references in a value, such as a `Builtin.BridgeObject`. A reader knows the `String` around it.
fn value_name(value: Value<'_>) -> String {
    let own = value.ty().map(type_name);
    let wholes = definitions(value).take_while(|&inst| takes_part(inst)).filter_map(|inst| {
        let owner = || Some(inst.data().members().next()?.owner()?.to_string());
        inst.operand(0)?.ty().map(type_name).or_else(owner)
    });
    let is_familiar = |name: &String| !name.starts_with(['_', '(']) && !name.starts_with("Builtin.");
    let mut names: Vec<String> = own.into_iter().chain(wholes).collect();
    match names.iter().position(is_familiar) {
        Some(index) => names.swap_remove(index),
        None => names.into_iter().next().unwrap_or_default(),
    }
}

/// Whether the result is the first operand, or a part of it, or what it points to.
fn takes_part(inst: Instruction<'_>) -> bool {
    let op = inst.data().op;
    let extracts = matches!(
        op,
        Opcode::StructExtract
            | Opcode::TupleExtract
            | Opcode::UncheckedEnumData
            | Opcode::DestructureStruct
            | Opcode::DestructureTuple
            | Opcode::Load
            | Opcode::LoadBorrow
            | Opcode::UncheckedRefCast
            | Opcode::Upcast
            | Opcode::EndCowMutation
    );
    extracts || op.keeps_variable() || matches!(op.info().projection, Projection::Access | Projection::Subobject)
}

fn type_name(ty: Type<'_>) -> String {
    if ty.is_function() { "closure".to_owned() } else { ty.object().to_string() }
}
