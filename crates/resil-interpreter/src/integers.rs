//! Integers of up to 128 bits, and the builtins on them.

use resil_ir::{Ty, TyKind};

use crate::trace::{Run, fault, unsupported};
use crate::value::Datum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Integer {
    pub(crate) bits: u128,
    width: u32,
}

impl Integer {
    pub(crate) fn new(bits: u128, width: u32) -> Integer {
        Integer { bits: bits & (u128::MAX >> (128 - width)), width }
    }

    pub(crate) fn signed(self) -> i128 {
        (self.bits << (128 - self.width)).cast_signed() >> (128 - self.width)
    }

    pub(crate) fn is_true(self) -> bool {
        self.bits != 0
    }
}

pub(crate) fn width_of(ty: Ty) -> Option<u32> {
    match ty.kind() {
        TyKind::Builtin { name, .. } => width_named(name),
        _ => None,
    }
}

fn width_named(name: &str) -> Option<u32> {
    match name {
        "Word" => Some(64),
        "IntLiteral" => Some(128),
        _ => name.strip_prefix("Int")?.parse().ok().filter(|width| (1..=128).contains(width)),
    }
}

pub(crate) fn flag(is_set: bool) -> Datum {
    Datum::Integer(Integer::new(is_set.into(), 1))
}

/// Evaluates a builtin such as `sadd_with_overflow_Int8` or `zext_Int8_Int64`.
pub(crate) fn builtin(name: &str, arguments: &[Datum]) -> Run<Datum> {
    let operation = name.split("_Int").next().and_then(|start| start.split("_Word").next()).unwrap_or(name);
    if arguments.iter().any(|argument| matches!(argument, Datum::Undef)) {
        return Ok(Datum::Undef);
    }
    let integers: Option<Vec<Integer>> = arguments.iter().map(|argument| argument.integer().ok()).collect();
    let result = match (integers.as_deref(), name.rsplit('_').next().and_then(width_named)) {
        (Some(&[only]), Some(width)) => unary(operation, only, width),
        (Some(&[left, right]), Some(_)) => binary(operation, left, right)?,
        (Some(&[left, right, _]), Some(_)) => with_overflow(operation, left, right),
        _ => None,
    };
    result.map_or_else(|| unsupported(format!("the builtin \"{name}\"")), Ok)
}

/// `width` is that of the result.
fn unary(operation: &str, value: Integer, width: u32) -> Option<Datum> {
    let cut = Integer::new(value.bits, width);
    let checked = |fits: bool| Some(Datum::Aggregate(vec![Datum::Integer(cut), flag(!fits)]));
    let bits = match operation {
        "trunc" | "truncOrBitCast" | "zext" | "zextOrBitCast" | "assumeNonNegative" => value.bits,
        "sext" | "sextOrBitCast" => value.signed().cast_unsigned(),
        "int_ctpop" => value.bits.count_ones().into(),
        "int_bswap" => value.bits.swap_bytes() >> (128 - width),
        "s_to_s_checked_trunc" => return checked(cut.signed() == value.signed()),
        "s_to_u_checked_trunc" => return checked(value.signed() >= 0 && cut.bits == value.bits),
        "u_to_s_checked_trunc" => return checked(cut.signed() >= 0 && cut.bits == value.bits),
        "u_to_u_checked_trunc" => return checked(cut.bits == value.bits),
        _ => return None,
    };
    Some(Datum::Integer(Integer::new(bits, width)))
}

fn binary(operation: &str, left: Integer, right: Integer) -> Run<Option<Datum>> {
    let width = left.width;
    let is_lowest = left.bits == 1 << (width - 1);
    let bits = match operation {
        "add" => left.bits.wrapping_add(right.bits),
        "sub" => left.bits.wrapping_sub(right.bits),
        "mul" => left.bits.wrapping_mul(right.bits),
        "and" => left.bits & right.bits,
        "or" => left.bits | right.bits,
        "xor" => left.bits ^ right.bits,
        "shl" | "lshr" | "ashr" if right.bits >= width.into() => return Ok(Some(Datum::Undef)),
        "shl" => left.bits << right.bits,
        "lshr" => left.bits >> right.bits,
        "ashr" => (left.signed() >> right.bits).cast_unsigned(),
        "udiv" | "urem" | "sdiv" | "srem" if right.bits == 0 => return fault("a division by zero"),
        "sdiv" | "srem" if is_lowest && right.signed() == -1 => return fault("a division that overflows"),
        "udiv" => left.bits / right.bits,
        "urem" => left.bits % right.bits,
        "sdiv" => (left.signed() / right.signed()).cast_unsigned(),
        "srem" => (left.signed() % right.signed()).cast_unsigned(),
        "int_expect" => left.bits,
        "int_ctlz" | "int_cttz" if left.bits == 0 && right.is_true() => return Ok(Some(Datum::Undef)),
        "int_ctlz" => (left.bits.leading_zeros() - (128 - width)).into(),
        "int_cttz" => left.bits.trailing_zeros().min(width).into(),
        _ => return Ok(comparison(operation, left, right).map(flag)),
    };
    Ok(Some(Datum::Integer(Integer::new(bits, width))))
}

fn comparison(operation: &str, left: Integer, right: Integer) -> Option<bool> {
    Some(match operation {
        "cmp_eq" => left.bits == right.bits,
        "cmp_ne" => left.bits != right.bits,
        "cmp_ult" => left.bits < right.bits,
        "cmp_ule" => left.bits <= right.bits,
        "cmp_ugt" => left.bits > right.bits,
        "cmp_uge" => left.bits >= right.bits,
        "cmp_slt" => left.signed() < right.signed(),
        "cmp_sle" => left.signed() <= right.signed(),
        "cmp_sgt" => left.signed() > right.signed(),
        "cmp_sge" => left.signed() >= right.signed(),
        _ => return None,
    })
}

fn with_overflow(operation: &str, left: Integer, right: Integer) -> Option<Datum> {
    let signed = |(wide, overflows): (i128, bool)| {
        let result = Integer::new(wide.cast_unsigned(), left.width);
        (result, overflows || result.signed() != wide)
    };
    let unsigned = |(wide, overflows): (u128, bool)| {
        let result = Integer::new(wide, left.width);
        (result, overflows || result.bits != wide)
    };
    let (result, overflows) = match operation.strip_suffix("_with_overflow")? {
        "sadd" => signed(left.signed().overflowing_add(right.signed())),
        "ssub" => signed(left.signed().overflowing_sub(right.signed())),
        "smul" => signed(left.signed().overflowing_mul(right.signed())),
        "uadd" => unsigned(left.bits.overflowing_add(right.bits)),
        "usub" => unsigned(left.bits.overflowing_sub(right.bits)),
        "umul" => unsigned(left.bits.overflowing_mul(right.bits)),
        _ => return None,
    };
    Some(Datum::Aggregate(vec![Datum::Integer(result), flag(overflows)]))
}
