//! Integer builtins, on constants near the edges and on inputs. What would be undefined is guarded.

use super::Generator;
use super::types::{BOOL, ENUMS, INT, Type};
use super::values::Hold;

const WIDTHS: [u32; 7] = [64, 64, 8, 8, 16, 32, 128];

fn lowest(width: u32) -> i128 {
    i128::MIN >> (128 - width)
}

impl Generator<'_, '_> {
    pub(super) fn literal(&mut self, width: u32, value: i128) -> String {
        self.define(format!("integer_literal $Builtin.Int{width}, {value}"))
    }

    fn edge_value(&mut self, width: u32) -> i128 {
        let (low, half) = (lowest(width), 1 << (width / 2));
        match width {
            1 => self.choices.pick(&[0, -1]),
            _ => self.choices.pick(&[0, 0, 1, 1, 2, 3, -1, -2, low, low + 1, !low, !low - 1, half, half - 1, -half]),
        }
    }

    pub(super) fn new_integer(&mut self, width: u32) -> String {
        if !self.choices.one_in(3) {
            let value = self.edge_value(width);
            return self.literal(width, value);
        }
        let input = self.call("input", "()");
        self.convert(input, 64, width)
    }

    /// An operation whose result has the type of its operands.
    pub(super) fn binary(&mut self, operation: &str, width: u32, left: &str, right: &str) -> String {
        self.define(format!("builtin \"{operation}_Int{width}\"({left}, {right}) : $Builtin.Int{width}"))
    }

    pub(super) fn compare(&mut self, predicate: &str, width: u32, left: &str, right: &str) -> String {
        self.define(format!("builtin \"cmp_{predicate}_Int{width}\"({left}, {right}) : ${BOOL}"))
    }

    fn convert(&mut self, value: String, from: u32, to: u32) -> String {
        let operation = match from.cmp(&to) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => self.choices.pick(&["zext", "sext", "zextOrBitCast", "sextOrBitCast"]),
            std::cmp::Ordering::Greater => self.choices.pick(&["trunc", "truncOrBitCast"]),
        };
        self.define(format!("builtin \"{operation}_Int{from}_Int{to}\"({value}) : $Builtin.Int{to}"))
    }

    /// Often one that an earlier branch has tested.
    pub(super) fn condition(&mut self) -> String {
        let condition = match self.choices.below(8) {
            0..3 => return self.read(BOOL),
            3 => {
                let (operation, left, right) =
                    (self.choices.pick(&["xor", "and", "or"]), self.read(BOOL), self.read(BOOL));
                self.binary(operation, 1, &left, &right)
            }
            4 => self.select_enum(BOOL),
            5 if self.choices.one_in(2) => {
                let (condition, expected) = (self.read(BOOL), self.edge_value(1));
                let expected = self.literal(1, expected);
                self.binary("int_expect", 1, &condition, &expected)
            }
            _ => {
                let width = if self.choices.one_in(8) { 1 } else { self.choices.pick(&WIDTHS) };
                let (left, right) = (self.read(Type::Integer(width)), self.operand(width));
                let predicates = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
                let predicate = self.choices.pick(&predicates);
                self.compare(predicate, width, &left, &right)
            }
        };
        self.keep_trivial(condition, BOOL)
    }

    fn keep_trivial(&mut self, name: String, ty: Type) -> String {
        self.keep(name, ty, Hold::Guaranteed)
    }

    fn select_enum(&mut self, result: Type) -> String {
        let ty = self.choices.pick(&ENUMS);
        let cases = self.selection(ty, result);
        let subject = self.read(ty);
        self.define(format!("select_enum {subject}{cases}"))
    }

    /// What follows the subject of a `select_enum` or `select_enum_addr`.
    pub(super) fn selection(&mut self, ty: Type, result: Type) -> String {
        let listed = 1 + self.choices.below(ty.cases().len());
        let mut text = String::new();
        for (case, _) in &ty.cases()[..listed] {
            text += &format!(", case {case}: {}", self.read(result));
        }
        if listed < ty.cases().len() {
            text += &format!(", default {}", self.read(result));
        }
        format!("{text} : ${result}")
    }

    /// As often a new number as a known one, since few of each width are known.
    fn operand(&mut self, width: u32) -> String {
        let ty = Type::Integer(width);
        if self.choices.one_in(2) { self.construct(ty) } else { self.read(ty) }
    }

    pub(super) fn arithmetic(&mut self) {
        let width = self.choices.pick(&WIDTHS);
        let ty = Type::Integer(width);
        let left = self.operand(width);
        let result = match self.choices.below(16) {
            0..3 => {
                let (operation, right) =
                    (self.choices.pick(&["add", "sub", "mul", "and", "or", "xor"]), self.operand(width));
                self.binary(operation, width, &left, &right)
            }
            3..6 => {
                let operation = self.choices.pick(&["sadd", "ssub", "smul", "uadd", "usub", "umul"]);
                let (right, is_checked) = (self.operand(width), self.choices.one_in(8));
                let reports = self.literal(1, -i128::from(is_checked));
                let call = format!("\"{operation}_with_overflow_Int{width}\"({left}, {right}, {reports})");
                self.with_overflow(&call, ty, is_checked)
            }
            6..8 => self.shift(width, &left),
            8..10 => self.divide(width, &left),
            10 => {
                let from = if self.choices.one_in(4) { 1 } else { self.choices.pick(&WIDTHS) };
                let source = self.operand(from);
                self.convert(source, from, width)
            }
            11 | 12 => self.checked_truncation(width),
            13 => match self.choices.pick(&["ctpop", "ctlz", "cttz"]) {
                "ctpop" => self.define(format!("builtin \"int_ctpop_Int{width}\"({left}) : ${ty}")),
                count => {
                    let zero_is_undefined = self.literal(1, 0);
                    self.binary(&format!("int_{count}"), width, &left, &zero_is_undefined)
                }
            },
            14 => self.select_enum(ty),
            _ => {
                // Two conditions at once are seldom true, so most runs go on.
                let (first, second) = (self.condition(), self.condition());
                let both = self.binary("and", 1, &first, &second);
                return self.line(format!("cond_fail {both}, \"both\""));
            }
        };
        if !self.choices.one_in(3) {
            self.observe(&result, ty);
        }
        self.keep_trivial(result, ty);
    }

    fn with_overflow(&mut self, call: &str, ty: Type, is_checked: bool) -> String {
        let pair = self.define(format!("builtin {call} : $({ty}, {BOOL})"));
        let (result, overflow) = if self.is_ossa && self.choices.one_in(2) {
            let (result, overflow) = (self.fresh("%"), self.fresh("%"));
            self.line(format!("({result}, {overflow}) = destructure_tuple {pair}"));
            (result, overflow)
        } else {
            (self.define(format!("tuple_extract {pair}, 0")), self.define(format!("tuple_extract {pair}, 1")))
        };
        if is_checked {
            self.line(format!("cond_fail {overflow}, \"overflow\""));
        } else if self.choices.one_in(2) {
            self.observe(&overflow, BOOL);
        }
        self.keep_trivial(overflow, BOOL);
        result
    }

    fn checked_truncation(&mut self, width: u32) -> String {
        let (signs, source, name) = match self.choices.any(WIDTHS.into_iter().filter(|&from| from > width)) {
            Some(from) if !self.choices.one_in(4) => {
                let signs = self.choices.pick(&["s_to_s", "s_to_u", "u_to_s", "u_to_u"]);
                (signs, self.operand(from), format!("Int{from}"))
            }
            _ => {
                let value = self.edge_value(width).saturating_mul(self.choices.pick(&[1, 1, 2]));
                let literal = self.define(format!("integer_literal $Builtin.IntLiteral, {value}"));
                (self.choices.pick(&["s_to_s", "s_to_u"]), literal, "IntLiteral".to_owned())
            }
        };
        let is_checked = self.choices.one_in(10);
        let call = format!("\"{signs}_checked_trunc_{name}_Int{width}\"({source})");
        self.with_overflow(&call, Type::Integer(width), is_checked)
    }

    fn shift(&mut self, width: u32, left: &str) -> String {
        let (operation, amount) = (self.choices.pick(&["shl", "lshr", "ashr"]), self.operand(width));
        let largest = self.literal(width, i128::from(width) - 1);
        if self.choices.one_in(3) {
            let is_small = self.compare("ule", width, &amount, &largest);
            return self.if_defined(&is_small, operation, width, [left, &amount]);
        }
        let masked = self.binary("and", width, &amount, &largest);
        self.binary(operation, width, left, &masked)
    }

    fn divide(&mut self, width: u32, left: &str) -> String {
        let (operation, right) = (self.choices.pick(&["sdiv", "srem", "udiv", "urem"]), self.operand(width));
        let [zero, minus_one, low] = [0, -1, lowest(width)].map(|value| self.literal(width, value));
        let mut is_undefined = self.compare("eq", width, &right, &zero);
        if operation.starts_with('s') {
            let (is_low, negates) =
                (self.compare("eq", width, left, &low), self.compare("eq", width, &right, &minus_one));
            let overflows = self.binary("and", 1, &is_low, &negates);
            is_undefined = self.binary("or", 1, &is_undefined, &overflows);
        }
        if self.choices.one_in(6) {
            self.line(format!("cond_fail {is_undefined}, \"division\""));
            return self.binary(operation, width, left, &right);
        }
        let all = self.literal(1, -1);
        let is_defined = self.binary("xor", 1, &is_undefined, &all);
        self.if_defined(&is_defined, operation, width, [left, &right])
    }

    /// The operation where the condition holds, and else its left operand.
    fn if_defined(&mut self, condition: &str, operation: &str, width: u32, [left, right]: [&str; 2]) -> String {
        let [defined, undefined, join] = [(); 3].map(|()| self.fresh("bb"));
        self.line(format!("cond_br {condition}, {defined}, {undefined}"));
        self.label(&defined, &[]);
        let result = self.binary(operation, width, left, right);
        self.line(format!("br {join}({result})"));
        self.label(&undefined, &[]);
        self.line(format!("br {join}({left})"));
        self.start(&join, &[Type::Integer(width)]).remove(0)
    }

    /// A number from 0 to 3.
    pub(super) fn small_number(&mut self) -> String {
        if self.choices.one_in(2) {
            let value = self.choices.pick(&[0, 1, 2, 3]);
            return self.literal(64, value);
        }
        let (number, mask) = (self.read(INT), self.literal(64, 3));
        self.binary("and", 64, &number, &mask)
    }
}
