//! Calls the function of a closure directly, where the closure is made in view.
//!
//! ```text
//! %c = partial_apply [callee_guaranteed] %f(%captured)
//! %r = apply %c(%x)                                      =>     %r = apply %f(%x, %captured)
//! ```
//!
//! The closure keeps its captures alive through the call, as before.

use resil_ir::view::Call;
use resil_ir::{AttrKind, Convention, FunctionType, Imm, Inst, InstId, List, Opcode, Param, Place, Ty, Value};
use smallvec::SmallVec;

use crate::rewriter::Rewriter;

/// Malformed SIL can chain conversions in a ring.
const MAX_CONVERSIONS: usize = 32;

#[derive(Clone)]
pub(crate) struct Closure {
    /// The `function_ref`.
    pub(crate) function: Value,
    pub(crate) substitutions: List<Ty>,
    pub(crate) captures: SmallVec<[Value; 4]>,
    pub(crate) is_on_stack: bool,
}

impl Rewriter<'_, '_> {
    /// What a function value is made of, if that is in view.
    pub(crate) fn closure(&self, mut value: Value) -> Option<Closure> {
        for _ in 0..MAX_CONVERSIONS {
            let inst = self.editor.definition(value)?;
            match inst.op {
                Opcode::FunctionRef => {
                    let (substitutions, captures) = Default::default();
                    return Some(Closure { function: value, substitutions, captures, is_on_stack: false });
                }
                Opcode::PartialApply => {
                    if inst.has(AttrKind::IsolatedAny) || !inst.has(AttrKind::CalleeGuaranteed) {
                        return None;
                    }
                    let call = inst.as_call()?;
                    self.defined_by(call.callee(), Opcode::FunctionRef)?;
                    return Some(Closure {
                        function: call.callee(),
                        substitutions: call.substitutions(),
                        captures: call.arguments().iter().collect(),
                        is_on_stack: inst.is_stack_closure(),
                    });
                }
                op if op.keeps_callee() => value = inst.operand(0)?,
                _ => return None,
            }
        }
        None
    }

    /// The parameters that receive a closure's captures, if the captured values can stand for what it holds.
    pub(crate) fn capture_parameters<'t>(&self, closure: &Closure, ty: &'t FunctionType) -> Option<&'t [Param]> {
        let captured = &ty.params[ty.params.len().checked_sub(closure.captures.len())?..];
        let is_at_hand = |param: &Param| match param.convention() {
            Convention::Inout | Convention::InoutAliasable => true,
            Convention::Unowned => self.types.is_trivial(param.ty) == Some(true),
            Convention::InGuaranteed => closure.is_on_stack,
            // In OSSA a closure on the heap has consumed it.
            Convention::Guaranteed => closure.is_on_stack || !self.is_ossa,
            Convention::Owned | Convention::In | Convention::Out => false,
        };
        captured.iter().all(is_at_hand).then_some(captured)
    }

    /// Returns the call that has taken the place of `call`.
    pub(crate) fn call_directly(&mut self, call: InstId) -> Option<InstId> {
        let view = self.editor[call].as_call()?;
        let callee = view.callee();
        let closure = self.closure(callee).filter(|closure| closure.function != callee)?;
        let stated = self.editor.definition(closure.function)?.last_type()?;
        let before = self.types.callee(view.callee_type(), &view.substitutions())?;
        let after = self.types.callee(stated, &closure.substitutions)?;
        self.capture_parameters(&closure, &after)?;
        let is_consumed = !before.is_thin() && !before.attrs.has(resil_ir::TypeAttrKind::CalleeGuaranteed);
        if is_consumed || !view.substitutions().is_empty() || !self.passes_alike(&before, &after, &closure) {
            return None;
        }
        let arguments: SmallVec<[Value; 8]> = view.arguments().iter().chain(closure.captures.iter().copied()).collect();
        let mut direct = Inst::apply(closure.function, stated, closure.substitutions, &arguments);
        let call = match (before.error(), after.error()) {
            (Some(error), None) => {
                // An error that is passed in memory comes after the indirect results.
                if error.convention().is_indirect() {
                    let position = before.arguments().position(|it| it.is_error())?;
                    direct.operands.remove(Call::FIRST_ARGUMENT + position);
                }
                self.call_without_error(call, direct)?
            }
            (None, Some(_)) => return None,
            _ => {
                let old = &self.editor[call];
                let attrs = old.attrs().map(Imm::Attr);
                let imms = attrs.chain(direct.imms).chain(old.targets().map(Imm::Target)).collect();
                self.editor.rewrite(call, Inst { op: old.op, operands: direct.operands, imms });
                call
            }
        };
        self.remove_unused(SmallVec::from_slice(&[callee]));
        Some(call)
    }

    /// Whether a call of type `before` has the arguments and results that the closure's function, `after`, has.
    fn passes_alike(&self, before: &FunctionType, after: &FunctionType, closure: &Closure) -> bool {
        let are_alike = |(a, b): (Param, Param)| {
            let is_trivial = || !a.convention().is_indirect() && self.types.is_trivial(a.ty) == Some(true);
            a.value_type() == b.value_type() && (a.convention() == b.convention() || is_trivial())
        };
        let results = |ty: &FunctionType| ty.results.into_iter().filter(|result| !result.is_error());
        before.params.len() + closure.captures.len() == after.params.len()
            && before.params.into_iter().zip(after.params).all(are_alike)
            && results(before).count() == results(after).count()
            && results(before).zip(results(after)).all(are_alike)
            && before.error().zip(after.error()).is_none_or(are_alike)
            && before.is_asynchronous() == after.is_asynchronous()
            && before.is_coroutine() == after.is_coroutine()
    }

    /// Puts `direct`, an `apply` of a function that does not throw, in the place of a call that allows for an error.
    fn call_without_error(&mut self, call: InstId, direct: Inst) -> Option<InstId> {
        if self.editor[call].op == Opcode::Apply && !self.editor[call].has(AttrKind::NoAsync) {
            self.editor.rewrite(call, direct);
            return Some(call);
        }
        let normal = self.editor[call].as_try_apply().filter(|it| !it.inst.has(AttrKind::NoAsync))?.normal();
        self.continuations(call).ok()?;
        let result = self.editor.insert_value(Place::Before(call), direct);
        self.editor.rewrite(call, Inst::branch(normal, &[result]));
        self.editor.defining_inst(result)
    }
}
