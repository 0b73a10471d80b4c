//! Answers the builtins that ask about a type, or about the build.
//!
//! ```text
//! %same = builtin "is_same_metatype"(%int, %string)    =>    %same = integer_literal $Builtin.Int1, 0
//! ```

use resil_ir::decl::DeclKind;
use resil_ir::{BuiltinOp, Inst, InstId, Opcode, Ty, TyKind, Value};
use smallvec::SmallVec;

use crate::rewriter::Rewriter;

/// What `assert_configuration` is under `-O`: preconditions are checked, and assertions are not.
const RELEASE_CONFIGURATION: i128 = 1;
/// `canBeClass` has three answers.
const IS_NO_CLASS: i128 = 0;

/// The literal of a `Builtin.Int1`.
fn bit(is_set: bool) -> i128 {
    -i128::from(is_set)
}

impl Rewriter<'_, '_> {
    pub(crate) fn answer_type_question(&mut self, id: InstId) -> Option<()> {
        let call = self.editor[id].as_builtin()?;
        let subject = || self.types.canonical_formal(*call.substitutions().first()?).filter(|&it| self.is_concrete(it));
        let answer = match call.builtin().op() {
            // A serialized body is built as each module that uses it is.
            BuiltinOp::AssertConfiguration if !self.header.is_serialized() => RELEASE_CONFIGURATION,
            BuiltinOp::IsConcrete if subject().is_some() => bit(true),
            BuiltinOp::IsPod => bit(self.types.is_trivial(self.types.lower_opaquely(subject()?)?)?),
            BuiltinOp::CanBeClass if self.is_value_type(subject()?) => IS_NO_CLASS,
            BuiltinOp::IsSameMetatype => {
                let [first, second] = [0, 1].map(|index| self.exact_instance_type(call.arguments().get(index)?));
                bit(self.are_same_type(first?, second?)?)
            }
            _ => return None,
        };
        let (ty, operands): (Ty, SmallVec<_>) = (call.result_type(), call.arguments().iter().collect());
        self.editor.rewrite(id, Inst::integer_literal(ty, answer));
        self.remove_unused(operands);
        Some(())
    }

    /// Whether a canonical type is a struct, an enum or a tuple.
    pub(super) fn is_value_type(&self, ty: Ty) -> bool {
        let kind = self.types.declaration(ty).map(|decl| decl.kind);
        ty.as_tuple().is_some()
            || !self.types.is_dependent(ty) && matches!(kind, Some(DeclKind::Struct | DeclKind::Enum))
    }

    /// For canonical types.
    pub(super) fn are_same_type(&self, first: Ty, second: Ty) -> Option<bool> {
        if !self.is_concrete(first) || !self.is_concrete(second) {
            None
        } else if first == second {
            Some(true)
        } else if self.types.differ(first, second) {
            Some(false)
        } else {
            None
        }
    }

    /// The type that a metatype value stands for, where no subclass can be meant.
    pub(super) fn exact_instance_type(&self, mut metatype: Value) -> Option<Ty> {
        if let Some(wrapped) = self.defined_by(metatype, Opcode::InitExistentialMetatype) {
            metatype = wrapped.only_operand()?;
        }
        let TyKind::Metatype { instance, .. } = *self.ty(metatype)?.kind() else { return None };
        (self.is_value_type(instance) || self.defined_by(metatype, Opcode::Metatype).is_some()).then_some(instance)
    }
}
