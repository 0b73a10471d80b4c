//! SIL's text names a method without its argument labels. Where two overloads then look alike, the compiler reads back
//! whichever it finds first, so code with such a lookup must not be copied:
//!
//! ```text
//! witness_method $T, #BinaryInteger.init!allocator : <Self><U> (Self.Type) -> (U) -> Self
//! ```
//!
//! That may be `init(_:)`, `init(clamping:)` or `init(truncatingIfNeeded:)`. These three do agree where every value fits.
//! And for some of the standard library's functions, [`truncations`] knows which is meant.

pub(crate) mod truncations;

use resil_ir::{BuiltinType, Function, Inst, Linkage, Symbol, Traits, Ty};
use resil_types::Types;
use rustc_hash::FxHashSet;

use crate::arithmetic::builtin_type;
use crate::import::may_be_foreign;
use crate::{Declined, Origin, Program};

pub(crate) const AMBIGUOUS: Declined = "declined: the callee calls one of several overloads that are printed alike";

pub(crate) fn is_ambiguous_lookup(inst: &Inst, program: &dyn Program) -> bool {
    let method = inst.member().filter(|_| inst.op.dispatch().is_some());
    method.is_some_and(|method| program.visible_entries(method).is_ambiguous(inst.member_type()))
}

/// Whether it makes no difference to `call` which overload its `lookup` finds.
pub(crate) fn overloads_agree(lookup: &Inst, call: &Inst, types: &Types<'_>) -> bool {
    if is_conversion(lookup)
        && let [to, from] = *call.substitutions()
        && let Some(to) = integer_layout(to, types)
        && let Some(from) = integer_layout(from, types)
    {
        return match (from.is_signed, to.is_signed) {
            (true, false) => false,
            (false, true) => from.width < to.width,
            _ => from.width <= to.width,
        };
    }
    false
}

fn is_conversion(lookup: &Inst) -> bool {
    lookup.member().is_some_and(|method| method.text() == "BinaryInteger.init!allocator")
}

struct IntegerLayout {
    width: u32,
    is_signed: bool,
}

/// For one of the standard library's integers.
fn integer_layout(ty: Ty, types: &Types<'_>) -> Option<IntegerLayout> {
    let ty = types.canonical_formal(ty)?;
    types.declaration(ty).filter(|decl| decl.home.is_standard())?;
    let [Some(storage)] = *types.fields(ty)? else { return None };
    let BuiltinType::Int(width) = builtin_type(storage)? else { return None };
    Some(IntegerLayout { width, is_signed: types.conforms(ty, types.standard("SignedInteger", &[]))? })
}

/// A copy of the import `source`, if no lookup in it is in doubt now that its types are known.
pub(crate) fn unambiguous_copy(source: Symbol, copy: Function, program: &dyn Program) -> Result<Function, Declined> {
    let copy = truncations::resolve(source, &copy, program).unwrap_or(copy);
    let (body, types) = (copy.body.as_ref().ok_or(AMBIGUOUS)?, Types::within(program.declarations(), &copy));
    for inst in body.insts().map(|inst| &body[inst]) {
        for (index, operand) in inst.values().enumerate() {
            if let Some(lookup) = body.definition(operand).filter(|it| is_ambiguous_lookup(it, program))
                && !(index == 0 && inst.is(Traits::APPLY) && overloads_agree(lookup, inst, &types))
            {
                return Err(AMBIGUOUS);
            }
        }
    }
    Ok(copy)
}

/// Checks a body that the compiler may have brought into the file, with those that would be emitted along with it.
pub(crate) fn check_foreign_body(name: Symbol, program: &dyn Program) -> Result<(), Declined> {
    if !program.header(name).is_some_and(|header| may_be_foreign(&header)) {
        return Ok(());
    }
    let (mut seen, mut pending) = (FxHashSet::from_iter([name]), vec![name]);
    while let Some(next) = pending.pop() {
        let Some(definition) = program.function(next).filter(|it| it.origin == Origin::Source) else { continue };
        let Some(body) = &definition.function.body else { continue };
        for inst in body.insts().map(|inst| &body[inst]) {
            if is_ambiguous_lookup(inst, program) {
                return Err(AMBIGUOUS);
            }
            if let Some(callee) = inst.as_function_ref().map(|reference| reference.name())
                && program.header(callee).is_some_and(|header| header.linkage == Some(Linkage::Shared))
                && seen.insert(callee)
            {
                pending.push(callee);
            }
        }
    }
    Ok(())
}
