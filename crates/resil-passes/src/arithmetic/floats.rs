//! Builtins that take or give a float. Single and double precision are computed; `Float80` is only narrowed.

use std::cmp::Ordering;

use resil_ir::{BuiltinOp, BuiltinType};

use super::{Integer, Number, mask, width, wrap};

const SINGLE: BuiltinType = BuiltinType::Float(32);
const DOUBLE: BuiltinType = BuiltinType::Float(64);
const EXTENDED: BuiltinType = BuiltinType::Float(80);

pub(super) fn compute(op: BuiltinOp, arguments: &[Number], result: BuiltinType, word: u32) -> Option<i128> {
    use BuiltinOp::*;
    match (op, arguments) {
        (SiToFp | IntToFpWithOverflow, &[a]) => {
            let signed = Integer::new(a, word)?.signed;
            from_integer(signed < 0, signed.unsigned_abs(), result)
        }
        (UiToFp, &[a]) => from_integer(false, Integer::new(a, word)?.unsigned, result),
        (FpToSi | FpToUi, &[a]) => {
            let (whole, width) = (to_double(a)?.trunc(), width(result, word)?);
            let bound = 2f64.powi(width as i32 - i32::from(op == FpToSi));
            match op {
                FpToSi if (-bound..bound).contains(&whole) => Some(whole as i128),
                FpToUi if (0.0..bound).contains(&whole) => Some(wrap(whole as u128 as i128, width)),
                _ => None,
            }
        }
        (BitCast, &[a]) => match (a.ty, result) {
            (BuiltinType::Int(from @ (32 | 64)), BuiltinType::Float(to)) if from == to => {
                let bits = (a.value as u128 & mask(to)) as i128;
                to_double(Number { ty: result, value: bits }).filter(|float| !float.is_nan()).and(Some(bits))
            }
            (BuiltinType::Float(from @ (32 | 64)), BuiltinType::Int(to)) if from == to => Some(wrap(a.value, to)),
            _ => None,
        },
        (FpTrunc, &[a]) if a.ty == EXTENDED => from_extended(a.value as u128, result),
        (FpTrunc | FpExt, &[a]) => from_double(to_double(a)?, result),
        (FNeg, &[a]) => from_double(-to_double(a)?, result),
        (FAbs, &[a]) => from_double(to_double(a)?.abs(), result),
        // A double has over twice the digits of a single, so that rounding twice does no harm.
        (FAdd, &[a, b]) => from_double(to_double(a)? + to_double(b)?, result),
        (FSub, &[a, b]) => from_double(to_double(a)? - to_double(b)?, result),
        (FMul, &[a, b]) => from_double(to_double(a)? * to_double(b)?, result),
        (FDiv, &[a, b]) => from_double(to_double(a)? / to_double(b)?, result),
        (_, &[a, b]) => Some(-i128::from(compare(op, to_double(a)?.partial_cmp(&to_double(b)?))?)),
        _ => None,
    }
}

fn compare(op: BuiltinOp, ordering: Option<Ordering>) -> Option<bool> {
    use BuiltinOp::*;
    let (holds, if_unordered): (fn(Ordering) -> bool, bool) = match op {
        FCmpOeq | FCmpUeq => (Ordering::is_eq, op == FCmpUeq),
        FCmpOne | FCmpUne => (Ordering::is_ne, op == FCmpUne),
        FCmpOlt | FCmpUlt => (Ordering::is_lt, op == FCmpUlt),
        FCmpOle | FCmpUle => (Ordering::is_le, op == FCmpUle),
        FCmpOgt | FCmpUgt => (Ordering::is_gt, op == FCmpUgt),
        FCmpOge | FCmpUge => (Ordering::is_ge, op == FCmpUge),
        FCmpOrd => (|_| true, false),
        FCmpUno => (|_| false, true),
        _ => return None,
    };
    Some(ordering.map_or(if_unordered, holds))
}

fn to_double(number: Number) -> Option<f64> {
    match number.ty {
        SINGLE => Some(f32::from_bits(number.value.try_into().ok()?).into()),
        DOUBLE => Some(f64::from_bits(number.value.try_into().ok()?)),
        _ => None,
    }
}

fn from_double(value: f64, ty: BuiltinType) -> Option<i128> {
    match ty {
        _ if value.is_nan() => None,
        SINGLE => Some((value as f32).to_bits().into()),
        DOUBLE => Some(value.to_bits().into()),
        _ => None,
    }
}

/// The nearest float of this type, rounded once, as a double.
fn rounded(magnitude: u128, ty: BuiltinType) -> f64 {
    if ty == SINGLE { (magnitude as f32).into() } else { magnitude as f64 }
}

fn from_integer(is_negative: bool, magnitude: u128, ty: BuiltinType) -> Option<i128> {
    let magnitude = rounded(magnitude, ty);
    from_double(if is_negative { -magnitude } else { magnitude }, ty)
}

/// Only zero and the numbers that stay normal, which round as their significands do.
fn from_extended(bits: u128, ty: BuiltinType) -> Option<i128> {
    let (is_negative, exponent, significand) = (bits >> 79 == 1, (bits >> 64 & 0x7FFF) as i32 - 16383, bits & mask(64));
    if bits & mask(79) == 0 {
        return from_integer(is_negative, 0, ty);
    }
    let largest = if ty == SINGLE { f32::MAX_EXP } else { f64::MAX_EXP } - 2;
    if significand >> 63 == 0 || exponent.abs() > largest {
        return None;
    }
    let power_of_two = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
    let magnitude = rounded(significand, ty) * power_of_two(-63) * power_of_two(exponent);
    from_double(if is_negative { -magnitude } else { magnitude }, ty)
}
