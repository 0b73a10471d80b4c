//! What one instruction must satisfy apart from types: its form, its qualifier, and its operands' ownership.

use resil_ir::tables::Stage;
use resil_ir::{AttrKind, FunctionType, InstId, Opcode, Ownership, Traits, TypeAttrKind, Value, ValueDef};

use super::Verifier;
use crate::message;
use crate::ownership::{UseKind, begins_borrow, receiver, through_borrowed, use_kind};

impl Verifier<'_, '_> {
    pub(super) fn check_qualifiers(&mut self, id: InstId) {
        let inst = &self.body[id];
        if let Some(rule) = self.misplacement(id) {
            return self.report("misplaced-instruction", id, message![inst.op, rule]);
        }
        self.check_triviality(id);
        self.check_scope_end(id);
        if self.checks_ownership {
            (0..inst.operands.len()).for_each(|index| self.check_ownership(id, index));
        }
    }

    /// Why the instruction cannot stand in this function, as the rest of a sentence about it.
    fn misplacement(&self, id: InstId) -> Option<&'static str> {
        let inst = &self.body[id];
        if self.is_ossa && inst.is(Traits::NOT_IN_OSSA) {
            Some(" cannot stand in an `[ossa]` function")
        } else if !self.is_ossa && inst.is(Traits::OSSA_ONLY) {
            Some(" can stand only in an `[ossa]` function")
        } else if inst.is(Traits::RAW_ONLY) && self.module.stage().is_some_and(|stage| stage != Stage::Raw) {
            Some(" can stand only in raw SIL")
        } else {
            None
        }
    }

    fn check_triviality(&mut self, id: InstId) -> Option<()> {
        let inst = &self.body[id];
        let choices = match inst.op {
            Opcode::Load => "`[copy]` or `[take]`",
            Opcode::Store => "`[init]` or `[assign]`",
            Opcode::CopyValue | Opcode::DestroyValue => "",
            _ => return None,
        };
        if !choices.is_empty() && inst.first_attr().is_some() != self.is_ossa {
            let message = if self.is_ossa {
                message![inst.op, " needs `[trivial]`, ", choices, " in an `[ossa]` function"]
            } else {
                message![inst.op, " takes a qualifier only in an `[ossa]` function"]
            };
            self.report("qualifier", id, message);
            return None;
        }
        let (value, ty) = (inst.operand(0)?, self.operand_type(id, 0).filter(|_| self.is_ossa)?.object());
        let message = match (self.types.is_trivial(ty)?, inst.has(AttrKind::Trivial)) {
            (true, _) if choices.is_empty() => {
                message![value, " has the trivial type ", ty, ", so it needs no ", inst.op]
            }
            (true, false) => message![ty, " is trivial, so ", inst.op, " needs `[trivial]`"],
            // An enum case without a payload may be stored as trivial.
            (false, true) if inst.op == Opcode::Load || self.ownership(value)? != Ownership::None => {
                message![ty, " is not trivial, so ", inst.op, " needs ", choices]
            }
            _ => return None,
        };
        self.report_use("qualifier", id, value, message);
        None
    }

    /// An instruction that ends a scope must name the value that began it.
    fn check_scope_end(&mut self, id: InstId) -> Option<()> {
        let (body, op) = (self.body, self.body[id].op);
        let value = body[id].operand(0)?;
        let origin = body.definition(value).map(|inst| inst.op);
        let (is_right, wanted) = match op {
            _ if matches!(origin, Some(Opcode::Unknown | Opcode::Invalid)) => return None,
            _ if matches!(body[value], ValueDef::Undef(_) | ValueDef::Missing) => return None,
            Opcode::EndAccess => (origin == Some(Opcode::BeginAccess), "the result of a `begin_access`"),
            Opcode::EndApply | Opcode::AbortApply => {
                (origin == Some(Opcode::BeginApply), "the token of a `begin_apply`")
            }
            Opcode::EndBorrow if origin != Some(Opcode::BeginApply) && self.ownership(value)? != Ownership::None => {
                (self.may_end_borrow(value), "a value that begins a borrow scope")
            }
            Opcode::DeallocStack => (
                matches!(
                    origin,
                    Some(
                        Opcode::AllocStack
                            | Opcode::AllocVector
                            | Opcode::PartialApply
                            | Opcode::BeginApply
                            | Opcode::BuiltinCall
                    )
                ),
                "a stack allocation",
            ),
            _ => return None,
        };
        if !is_right {
            self.report_use("scope", id, value, message![op, " takes ", wanted, ", which ", value, " is not"]);
        }
        None
    }

    fn may_end_borrow(&self, value: Value) -> bool {
        let value = through_borrowed(self.body, value);
        match self.body.defining_inst(value) {
            Some(_) => self.begins_borrow(value),
            None => self.body.defining_block(value) != Some(self.body.entry()),
        }
    }

    pub(super) fn begins_borrow(&self, value: Value) -> bool {
        match self.body.defining_inst(value) {
            Some(_) => begins_borrow(self.body, self.uses, value),
            None => self.reborrows.contains(&value),
        }
    }

    /// Like [`use_kind`], with what only the function as a whole can tell.
    pub(super) fn use_kind(&self, user: InstId, index: usize) -> UseKind {
        let known = match self.body[user].op {
            Opcode::Yield => self
                .own_type
                .and_then(|own| own.yields().nth(index))
                .map(|param| if param.convention().is_consumed() { UseKind::Consume } else { UseKind::Instant }),
            // Any other result is owned, even one that states no convention.
            Opcode::Return if self.own_type.is_some_and(lends_result) => Some(UseKind::Instant),
            Opcode::Br => self
                .guaranteed_receiver(user, index)
                .map(|argument| if self.reborrows.contains(&argument) { UseKind::Reborrow } else { UseKind::Project }),
            _ => None,
        };
        known.unwrap_or_else(|| use_kind(self.body, self.uses, self.values, user, index))
    }

    fn guaranteed_receiver(&self, branch: InstId, index: usize) -> Option<Value> {
        let argument = receiver(self.body, branch, index)?;
        let ValueDef::Argument { attrs, .. } = self.body[argument] else { return None };
        (Ownership::stated(attrs) == Ownership::Guaranteed).then_some(argument)
    }

    fn check_ownership(&mut self, id: InstId, index: usize) {
        let (op, value) = (self.body[id].op, self.body[id].operands[index].value);
        let Some(actual) = self.ownership(value).filter(|&actual| actual != Ownership::None) else { return };
        let (wanted, hint) = match self.use_kind(id, index) {
            UseKind::Consume if op == Opcode::Return && actual == Ownership::Unowned => return,
            UseKind::Consume => (Ownership::Owned, "; make one with `copy_value`"),
            UseKind::Interior if op == Opcode::ProjectBox => return,
            UseKind::Project | UseKind::Interior | UseKind::Reborrow if actual == Ownership::Owned => {
                (Ownership::Guaranteed, "; make one with `begin_borrow`")
            }
            _ => return,
        };
        if actual != wanted {
            let target = receiver(self.body, id, index).and_then(|arg| self.body.defining_block(arg));
            let taker = target.map_or(message![op], |block| message![block]);
            let article = if wanted == Ownership::Owned { "an" } else { "a" };
            let rest = format!(" takes {article} {} value{hint}", wanted.name());
            self.report_use(
                "ownership-mismatch",
                id,
                value,
                message![value, " is ", actual.name(), ", but ", taker, rest],
            );
        }
    }
}

fn lends_result(function: FunctionType) -> bool {
    function.returns_borrow()
        || function.direct_results().any(|result| result.attrs.has(TypeAttrKind::UnownedInnerPointer))
}
