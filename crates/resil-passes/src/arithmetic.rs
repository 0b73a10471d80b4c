//! Computes builtins on constants, bit for bit as the target would.
//!
//! What LLVM leaves undefined has no result here: a division by zero, a shift by the width or more, a float out of an
//! integer's range. Nor has what differs between targets: the bits of a NaN, or a `Word` whose size would matter.

mod floats;

use resil_ir::{Builtin, BuiltinOp, BuiltinType, Inst, Ty, TyKind};
use smallvec::SmallVec;

/// An integer, extended by its sign, or the bits of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub(crate) ty: BuiltinType,
    pub(crate) value: i128,
}

/// A builtin's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Computed {
    pub(crate) number: Number,
    /// The second element, for a builtin that gives a tuple.
    pub(crate) overflow: Option<bool>,
}

pub(crate) fn builtin_type(ty: Ty) -> Option<BuiltinType> {
    match *ty.kind() {
        TyKind::Builtin { name, .. } => BuiltinType::named(&name),
        _ => None,
    }
}

impl Number {
    pub(crate) fn of_literal(inst: &Inst) -> Option<Number> {
        if let Some(literal) = inst.as_float_literal() {
            return Some(Number { ty: builtin_type(literal.ty())?, value: literal.bits()?.try_into().ok()? });
        }
        let literal = inst.as_integer_literal()?;
        let (ty, value) = (builtin_type(literal.ty())?, literal.value()?);
        let width = width(ty, 64)?;
        Some(Number { ty, value: wrap(value, width) })
    }

    pub(crate) fn to_literal(self, ty: Ty) -> Inst {
        match self.ty {
            BuiltinType::Float(_) => Inst::float_literal(ty, self.value as u128),
            _ => Inst::integer_literal(ty, self.value),
        }
    }
}

/// `result` is the type of the result, or of its first element.
pub(crate) fn compute(builtin: Builtin, arguments: &[Number], result: BuiltinType) -> Option<Computed> {
    if builtin.types().first() != Some(&arguments.first()?.ty) {
        return None;
    }
    let is_float = |ty| matches!(ty, BuiltinType::Float(_));
    let on_target = |word: u32| {
        if is_float(result) || is_float(arguments[0].ty) {
            return Some((floats::compute(builtin.op(), arguments, result, word)?, None));
        }
        let integers: Option<SmallVec<[Integer; 3]>> = arguments.iter().map(|&it| Integer::new(it, word)).collect();
        let is_literal = arguments[0].ty == BuiltinType::IntLiteral;
        let (value, overflow) = compute_integer(builtin.op(), &integers?, width(result, word)?, is_literal)?;
        Some((wrap(value, width(result, word)?), overflow))
    };
    let (value, overflow) = on_target(64)?;
    let has_word = result == BuiltinType::Word || arguments.iter().any(|it| it.ty == BuiltinType::Word);
    if result == BuiltinType::IntLiteral || has_word && on_target(32) != Some((value, overflow)) {
        return None;
    }
    Some(Computed { number: Number { ty: result, value }, overflow })
}

/// In bits, where a `Word` has `word` of them. A `Builtin.IntLiteral` that could be read has at most 128 bits.
fn width(ty: BuiltinType, word: u32) -> Option<u32> {
    match ty {
        BuiltinType::Int(width @ 1..=128) => Some(width),
        BuiltinType::Word => Some(word),
        BuiltinType::IntLiteral => Some(128),
        _ => None,
    }
}

/// Keeps the low `width` bits, and extends their sign.
fn wrap(value: i128, width: u32) -> i128 {
    value << (128 - width) >> (128 - width)
}

/// The same bits, read in both ways.
#[derive(Clone, Copy)]
struct Integer {
    signed: i128,
    unsigned: u128,
    width: u32,
}

impl Integer {
    fn new(number: Number, word: u32) -> Option<Integer> {
        let width = width(number.ty, word)?;
        Some(Integer { signed: wrap(number.value, width), unsigned: number.value as u128 & mask(width), width })
    }
}

fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

fn fits_signed(value: i128, width: u32) -> bool {
    wrap(value, width) == value
}

/// The result and any overflow flag. `width` is the result's, and `is_literal` says that the first argument is an `IntLiteral`.
fn compute_integer(op: BuiltinOp, arguments: &[Integer], width: u32, is_literal: bool) -> Option<(i128, Option<bool>)> {
    use BuiltinOp::*;
    match *arguments {
        [a] if matches!(op, SToSCheckedTrunc | SToUCheckedTrunc | UToSCheckedTrunc | UToUCheckedTrunc) => {
            let fits = match op {
                _ if a.width <= width && !is_literal => return None,
                SToSCheckedTrunc => fits_signed(a.signed, width),
                SToUCheckedTrunc => a.signed >= 0 && a.unsigned <= mask(width),
                _ if is_literal => return None,
                UToSCheckedTrunc => a.unsigned <= mask(width) >> 1,
                _ => a.unsigned <= mask(width),
            };
            Some((a.signed, Some(!fits)))
        }
        [a] if op == IsNegative => Some(((a.signed < 0).into(), None)),
        _ if is_literal => None,
        [a] => Some((unary(op, a)?, None)),
        [a, zero_is_undefined] if matches!(op, LeadingZeros | TrailingZeros) => {
            if a.signed == 0 && zero_is_undefined.signed != 0 {
                return None;
            }
            let leading = a.unsigned.leading_zeros() - (128 - a.width);
            Some((if op == LeadingZeros { leading } else { a.unsigned.trailing_zeros().min(a.width) }.into(), None))
        }
        [a, b] if a.width == b.width => Some((binary(op, a, b)?, None)),
        [a, b, _] if a.width == b.width => {
            let signed = |(value, overflow): (i128, bool)| (value, Some(overflow || !fits_signed(value, a.width)));
            let unsigned = |(value, overflow): (u128, bool)| (value as i128, Some(overflow || value > mask(a.width)));
            Some(match op {
                SAddWithOverflow => signed(a.signed.overflowing_add(b.signed)),
                SSubWithOverflow => signed(a.signed.overflowing_sub(b.signed)),
                SMulWithOverflow => signed(a.signed.overflowing_mul(b.signed)),
                UAddWithOverflow => unsigned(a.unsigned.overflowing_add(b.unsigned)),
                USubWithOverflow => unsigned(a.unsigned.overflowing_sub(b.unsigned)),
                UMulWithOverflow => unsigned(a.unsigned.overflowing_mul(b.unsigned)),
                _ => return None,
            })
        }
        _ => None,
    }
}

fn unary(op: BuiltinOp, a: Integer) -> Option<i128> {
    use BuiltinOp::*;
    Some(match op {
        Trunc | TruncOrBitCast | SExt | SExtOrBitCast | BitCast => a.signed,
        ZExt | ZExtOrBitCast => a.unsigned as i128,
        AssumeNonNegative if a.signed >= 0 => a.signed,
        CountOnes => a.unsigned.count_ones().into(),
        ByteSwap if a.width.is_multiple_of(16) => (a.unsigned.swap_bytes() >> (128 - a.width)) as i128,
        BitReverse => (a.unsigned.reverse_bits() >> (128 - a.width)) as i128,
        _ => return None,
    })
}

fn binary(op: BuiltinOp, a: Integer, b: Integer) -> Option<i128> {
    use BuiltinOp::*;
    let shift = u32::try_from(b.unsigned).ok().filter(|&shift| shift < a.width);
    let quotient = a.signed.checked_div(b.signed).filter(|&quotient| fits_signed(quotient, a.width));
    Some(match op {
        Add => a.signed.wrapping_add(b.signed),
        Sub => a.signed.wrapping_sub(b.signed),
        Mul => a.signed.wrapping_mul(b.signed),
        And => a.signed & b.signed,
        Or => a.signed | b.signed,
        Xor => a.signed ^ b.signed,
        Expect => a.signed,
        Shl => a.signed << shift?,
        LShr => (a.unsigned >> shift?) as i128,
        AShr => a.signed >> shift?,
        SDiv => quotient?,
        SDivExact => quotient.filter(|_| a.signed % b.signed == 0)?,
        SRem => quotient.map(|_| a.signed % b.signed)?,
        UDiv => a.unsigned.checked_div(b.unsigned)? as i128,
        UDivExact if a.unsigned.checked_rem(b.unsigned)? == 0 => (a.unsigned / b.unsigned) as i128,
        URem => a.unsigned.checked_rem(b.unsigned)? as i128,
        _ => compare(op, a, b)?.into(),
    })
}

fn compare(op: BuiltinOp, a: Integer, b: Integer) -> Option<bool> {
    use BuiltinOp::*;
    Some(match op {
        CmpEq => a.signed == b.signed,
        CmpNe => a.signed != b.signed,
        CmpSlt => a.signed < b.signed,
        CmpSle => a.signed <= b.signed,
        CmpSgt => a.signed > b.signed,
        CmpSge => a.signed >= b.signed,
        CmpUlt => a.unsigned < b.unsigned,
        CmpUle => a.unsigned <= b.unsigned,
        CmpUgt => a.unsigned > b.unsigned,
        CmpUge => a.unsigned >= b.unsigned,
        _ => return None,
    })
}

/// The result of an integer comparison of a value with itself.
pub(crate) fn compare_with_itself(op: BuiltinOp) -> Option<bool> {
    let any = Integer { signed: 0, unsigned: 0, width: 1 };
    compare(op, any, any)
}

/// The result of a comparison between a constant and an unknown value, if no value could change it.
pub(crate) fn compare_with_any(
    op: BuiltinOp,
    constant: Number,
    is_constant_first: bool,
    is_non_negative: bool,
) -> Option<bool> {
    let is_equality = matches!(op, BuiltinOp::CmpEq | BuiltinOp::CmpNe);
    if constant.ty == BuiltinType::IntLiteral || is_equality && !(is_non_negative && constant.value < 0) {
        return None;
    }
    let on_target = |word: u32| {
        let constant = Integer::new(constant, word)?;
        if is_equality && constant.signed >= 0 {
            return None;
        }
        // The bounds of the unknown value, in both orders at once. A comparison is monotonic between them.
        let width = constant.width;
        let largest = (mask(width) >> 1) as i128;
        let mut least = Integer { signed: -largest - 1, unsigned: 0, width };
        let mut greatest = Integer { signed: largest, unsigned: mask(width), width };
        if is_non_negative {
            least.signed = 0;
            greatest.unsigned = largest as u128;
        }
        let with = |other| if is_constant_first { compare(op, constant, other) } else { compare(op, other, constant) };
        if with(least) == with(greatest) { with(least) } else { None }
    };
    on_target(64).filter(|&result| on_target(32) == Some(result))
}

#[cfg(test)]
mod tests {
    use resil_ir::Symbol;

    use super::*;

    fn byte(value: i8) -> Number {
        Number { ty: BuiltinType::Int(8), value: value.into() }
    }

    fn builtin(name: &str) -> Builtin {
        Builtin::new(Symbol::new(name))
    }

    #[test]
    fn agrees_with_the_machine_on_all_bytes() {
        let flag = Number { ty: BuiltinType::Int(1), value: -1 };
        for (a, b) in (i8::MIN..=i8::MAX).flat_map(|a| (i8::MIN..=i8::MAX).step_by(3).map(move |b| (a, b))) {
            let (x, y) = (a as u8, b as u8);
            let plain = [
                ("sdiv_Int8", a.checked_div(b)),
                ("srem_Int8", a.checked_rem(b)),
                ("udiv_Int8", x.checked_div(y).map(u8::cast_signed)),
                ("shl_Int8", a.checked_shl(y.into())),
                ("ashr_Int8", a.checked_shr(y.into())),
                ("lshr_Int8", x.checked_shr(y.into()).map(u8::cast_signed)),
                ("mul_Int8", Some(a.wrapping_mul(b))),
            ];
            for (name, expected) in plain {
                let computed = compute(builtin(name), &[byte(a), byte(b)], BuiltinType::Int(8));
                assert_eq!(
                    computed,
                    expected.map(|value| Computed { number: byte(value), overflow: None }),
                    "{name} {a} {b}"
                );
            }
            let signed = |(value, overflow): (u8, bool)| (value.cast_signed(), overflow);
            let checked = [
                ("sadd_with_overflow_Int8", a.overflowing_add(b)),
                ("smul_with_overflow_Int8", a.overflowing_mul(b)),
                ("usub_with_overflow_Int8", signed(x.overflowing_sub(y))),
                ("umul_with_overflow_Int8", signed(x.overflowing_mul(y))),
            ];
            for (name, (value, overflow)) in checked {
                let computed = compute(builtin(name), &[byte(a), byte(b), flag], BuiltinType::Int(8));
                assert_eq!(
                    computed,
                    Some(Computed { number: byte(value), overflow: Some(overflow) }),
                    "{name} {a} {b}"
                );
            }
        }
    }

    #[test]
    fn a_comparison_is_decided_only_if_every_value_agrees() {
        for name in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"] {
            let comparison = builtin(&format!("cmp_{name}_Int8"));
            for (constant, least) in (i8::MIN..=i8::MAX).flat_map(|constant| [(constant, 0), (constant, i8::MIN)]) {
                let with = |other| compute(comparison, &[byte(other), byte(constant)], BuiltinType::Int(1));
                let is_constant = (least..=i8::MAX).all(|other| with(other) == with(0));
                let expected = with(0).filter(|_| is_constant).map(|result| result.number.value != 0);
                assert_eq!(compare_with_any(comparison.op(), byte(constant), false, least == 0), expected, "{name}");
            }
        }
    }
}
