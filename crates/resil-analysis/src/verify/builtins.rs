//! The operands and results of builtins, against the signatures in their table.
//!
//! The compiler's verifier checks only a few builtins. A fault in any other crashes its code generator instead, and
//! only if the code gets that far, so that is a warning.

use resil_ir::decl::DeclKind;
use resil_ir::view::BuiltinCall;
use resil_ir::{BuiltinShape, BuiltinType, InstId, Ty, TyKind};

use super::{Verifier, counted};
use crate::{Finding, Message, message};

impl Verifier<'_, '_> {
    pub(super) fn check_builtins(&mut self) {
        let body = self.body;
        for id in body.insts() {
            let fault = body[id].as_builtin().and_then(|call| self.builtin_fault(id, call));
            self.findings.extend(fault);
        }
    }

    fn builtin_fault(&self, id: InstId, call: BuiltinCall<'_>) -> Option<Finding> {
        let builtin = call.builtin();
        let name = || format!("`{}`", builtin.name());
        if builtin.op().needs_task() && self.own_type.is_some_and(|own| !own.is_asynchronous()) {
            let message = message![name(), " can stand only in an `@async` function"];
            return Some(Finding::error("misplaced-instruction", id, message));
        }
        let signature = builtin.op().signature()?;
        if !builtin.types().is_empty() && !call.substitutions().is_empty() {
            return Some(Finding::error("argument-count", id, message![name(), " takes no generic arguments"]));
        }
        let fault = |code, message: Message| {
            if builtin.op().is_verified() {
                Finding::error(code, id, message)
            } else {
                Finding { is_warning: true, ..Finding::error("builtin-signature", id, message) }
            }
        };

        let (takes, given) = (signature.operands.len(), call.arguments().len());
        if takes != given {
            let rest = format!(" takes {}, but is given {given}", counted(takes, "argument"));
            return Some(fault("argument-count", message![name(), rest]));
        }
        for (value, &shape) in call.arguments().iter().zip(signature.operands) {
            let Some(ty) = self.ty(value) else { continue };
            if let Some(wanted) = self.unmet_shape(call, shape, ty) {
                let message = message![value, " has type ", ty, ", but ", name(), " takes ", wanted];
                return Some(fault("type-mismatch", message));
            }
        }
        let stated = self.types.canonical(call.result_type());
        let wanted = self.unmet_shape(call, signature.result, stated)?;
        Some(fault("type-mismatch", message!["the result is written as ", stated, ", but ", name(), " gives ", wanted]))
    }

    /// What a value of this shape must be, if `ty` is surely not that.
    fn unmet_shape(&self, call: BuiltinCall<'_>, shape: BuiltinShape, ty: Ty) -> Option<String> {
        let named = call.builtin().types().first().copied();
        let wanted = match shape {
            BuiltinShape::Any => return None,
            _ if ty.is_address() => return Some("an object".into()),
            BuiltinShape::Object => return None,
            BuiltinShape::Actor => return self.is_no_actor(ty).then(|| "an actor".into()),
            BuiltinShape::Executor => {
                return self.types.differ(ty, Ty::builtin("Executor")).then(|| "an executor".into());
            }
            BuiltinShape::Bit => BuiltinType::Int(1),
            BuiltinShape::Pointer => BuiltinType::RawPointer,
            BuiltinShape::Named => named?,
            BuiltinShape::Number => match (named?, machine_type(ty)?) {
                (BuiltinType::Float(_), BuiltinType::Int(_) | BuiltinType::Word) => return Some("a float".into()),
                (BuiltinType::Int(_) | BuiltinType::Word, BuiltinType::Float(_)) => return Some("an integer".into()),
                (_, own) => {
                    let first = self.ty(call.arguments().get(0)?)?;
                    return (!may_agree(own, machine_type(first)?)).then(|| format!("a second `${first}`"));
                }
            },
        };
        (!may_agree(machine_type(ty)?, wanted)).then(|| describe(wanted))
    }

    fn is_no_actor(&self, ty: Ty) -> bool {
        match *ty.kind() {
            TyKind::Builtin { name, .. } => name != "NativeObject",
            TyKind::Named { .. } => self.types.declaration(ty).is_some_and(|decl| decl.kind != DeclKind::Actor),
            _ => false,
        }
    }
}

/// `None` for any other type. A struct such as `Int` will do for a builtin, since code generation takes it apart.
fn machine_type(ty: Ty) -> Option<BuiltinType> {
    match *ty.kind() {
        TyKind::Builtin { name, .. } => BuiltinType::named(&name),
        _ => None,
    }
}

/// Whether the two are one type to LLVM, on some target.
fn may_agree(first: BuiltinType, second: BuiltinType) -> bool {
    use BuiltinType::*;
    match (first, second) {
        (Word, Int(32 | 64)) | (Int(32 | 64), Word) => true,
        (RawPointer | NativeObject | BridgeObject, RawPointer | NativeObject | BridgeObject) => true,
        _ => first == second,
    }
}

fn describe(ty: BuiltinType) -> String {
    match ty {
        BuiltinType::Int(bits) => format!("an integer of {}", counted(bits as usize, "bit")),
        BuiltinType::Float(bits) => format!("a float of {bits} bits"),
        BuiltinType::Vector(lanes) => format!("a vector of {lanes} lanes"),
        BuiltinType::Word => "a word".into(),
        BuiltinType::IntLiteral => "an integer literal".into(),
        BuiltinType::RawPointer | BuiltinType::NativeObject | BuiltinType::BridgeObject => "a pointer".into(),
    }
}
