//! Points a function's generic calls at specializations.

use resil_ir::ty::Contents;
use resil_ir::view::Call;
use resil_ir::{
    AttrKind, Convention, FunctionType, Header, Imm, Inst, InstId, List, Opcode, Ownership, Place, Symbol, Traits, Ty,
    TyKind, Value,
};

use super::{Specialization, UNKNOWN_TYPE, growth};
use crate::import::is_from_import;
use crate::link::has_imported_code;
use crate::rewriter::Rewriter;
use crate::{Declined, PassContext, Program};

const NOT_CONCRETE: Declined = "declined: the generic arguments are not concrete";
const MISMATCH: Declined = "declined: a call does not match its callee";

pub(super) fn redirect_generic_calls(context: &mut PassContext<'_, '_>) {
    let (body, program) = (context.body, context.program);
    let is_generic_call = |&inst: &InstId| body[inst].is(Traits::APPLY) && !body[inst].substitutions().is_empty();
    let calls: Vec<InstId> = body.insts().filter(is_generic_call).collect();
    if calls.is_empty() && !has_imported_code(context) || is_from_import(&context.function.header, program) {
        return;
    }
    let types = context.types;
    let mut rewriter = Rewriter::new(context.function.header, context.editor(), types);
    for call in calls {
        let outcome = rewriter.specialize_call(call, context);
        context.count(outcome.err().unwrap_or("calls specialized"));
    }
    rewriter.link_references(context);
    context.commit(rewriter.finish());
}

impl Rewriter<'_, '_> {
    pub(crate) fn specialize_call(&mut self, call: InstId, context: &mut PassContext<'_, '_>) -> Result<(), Declined> {
        let request = self.request(call)?;
        growth::check(request, context.origin, context.program)?;
        let (name, request) = self.redirect(call, request, context.program)?;
        context.add_specialization(name, request);
        Ok(())
    }

    /// Whether a call could be pointed at a copy, once it calls `generic` with these arguments.
    pub(crate) fn check_specializable(
        &self,
        call: InstId,
        generic: Symbol,
        arguments: List<Ty>,
        context: &PassContext<'_, '_>,
    ) -> Result<(), Declined> {
        let (inst, request) = (&self.editor[call], Specialization { generic, arguments, is_thunk: false });
        let is_full = inst.callee_type().is_some_and(|ty| ty.arguments().count() + 1 == inst.operands.len());
        if !arguments.is_empty() && (inst.op == Opcode::PartialApply || !is_full) {
            return Err(MISMATCH);
        }
        if !arguments.iter().all(|&ty| self.is_concrete(ty)) {
            return Err(NOT_CONCRETE);
        }
        growth::check(request, context.origin, context.program)?;
        self.continuations(call)?;
        let copy = context.program.specialized(request)?;
        copy.function_type().filter(|ty| ty.generics.is_empty()).map(|_| ()).ok_or(NOT_CONCRETE)
    }

    fn request(&self, call: InstId) -> Result<Specialization, Declined> {
        let inst = &self.editor[call];
        let definition = inst.as_call().and_then(|call| self.editor.definition(call.callee()));
        let generic = definition.and_then(Inst::as_function_ref).ok_or("declined: the callee is not known")?.name();
        let canonical = inst.substitutions().into_iter().map(|ty| self.types.canonical_formal(ty));
        let arguments: List<Ty> =
            canonical.collect::<Option<_>>().ok_or("declined: a generic argument cannot be resolved")?;
        if arguments.iter().all(|&ty| self.is_concrete(ty)) {
            Ok(Specialization { generic, arguments, is_thunk: false })
        } else {
            Err(NOT_CONCRETE)
        }
    }

    /// In a generic function, a name without a declaration may be another spelling of one of its parameters.
    pub(crate) fn is_concrete(&self, ty: Ty) -> bool {
        let is_generic = self.header.function_type().is_some_and(|own| !own.generics.is_empty());
        let is_undeclared = |name: &str| !matches!(name, "Any" | "AnyObject") && self.types.declaration(ty).is_none();
        let hidden = Contents::LOCAL_ARCHETYPE | Contents::DYNAMIC_SELF | Contents::OPAQUE_RESULT | Contents::PACK;
        let mut is_concrete = !ty.contains(hidden)
            && !self.types.is_dependent(ty)
            && !matches!(ty.kind(), TyKind::Named { name, .. } if is_generic && is_undeclared(name));
        let _ = ty.map_children(&mut |child| {
            is_concrete = is_concrete && self.is_concrete(child);
            child
        });
        is_concrete
    }

    fn redirect(
        &mut self,
        call: InstId,
        mut request: Specialization,
        program: &dyn Program,
    ) -> Result<(Symbol, Specialization), Declined> {
        let inst = &self.editor[call];
        let before =
            inst.callee_type().and_then(|ty| self.types.instantiate(ty, &request.arguments)).ok_or(UNKNOWN_TYPE)?;
        let mut callee = program.specialized(request)?;
        let keeps_type = |ty: &FunctionType| before.pattern.is_empty() && conventions(ty).eq(conventions(&before));
        if inst.op == Opcode::PartialApply && !callee.function_type().is_some_and(keeps_type) {
            request.is_thunk = true;
            callee = program.specialized(request)?;
        }
        if self.header.attrs.has(AttrKind::Serialized) && !callee.attrs.has(AttrKind::Serialized) {
            return Err("declined: the caller is serialized and the callee is not");
        }
        let continuations = self.continuations(call)?;
        let after = callee.function_type().ok_or(UNKNOWN_TYPE)?;
        let is_full = inst.op != Opcode::PartialApply;
        if is_full && inst.operands.len() != before.arguments().count() + 1 || before.params.len() != after.params.len()
        {
            return Err(MISMATCH);
        }
        self.call_instead(call, &callee, is_full.then_some((&before, after)), &continuations);
        Ok((callee.name, request))
    }

    /// For a full call, `signatures` are the callee's type before and after.
    fn call_instead(
        &mut self,
        call: InstId,
        callee: &Header,
        signatures: Option<(&FunctionType, &FunctionType)>,
        continuations: &[Place],
    ) {
        let mut inst = self.editor[call].clone();
        let generic = inst.operands[Call::CALLEE].value;
        inst.operands[Call::CALLEE] = self.editor.at(Place::Before(call)).function_ref(callee.name, callee.ty).into();
        let imms = inst.imms.into_iter().filter(|imm| !matches!(imm, Imm::Substitutions(_)));
        inst.imms = imms.map(|imm| if let Imm::Type(_) = imm { Imm::Type(callee.ty) } else { imm }).collect();
        let mut out = None;
        if let Some((before, after)) = signatures {
            let first_param = inst.operands.len() - after.params.len();
            for ((old, new), operand) in
                before.params.into_iter().zip(after.params).zip(&mut inst.operands[first_param..])
            {
                if old.convention().is_indirect() && !new.convention().is_indirect() {
                    *operand = self.load_argument(call, operand.value, new.convention(), continuations).into();
                }
            }
            if before.arguments().count() > after.arguments().count() {
                let position = before.arguments().position(|it| !it.is_error()).unwrap_or(0);
                if let Some(result) = after.direct_results().next() {
                    out = Some((inst.operands.remove(Call::FIRST_ARGUMENT + position).value, result));
                }
            }
        }
        self.editor.rewrite(call, inst);
        if let Some((address, result)) = out {
            self.store_result(call, address, result);
        }
        self.remove_if_unused(generic, Opcode::FunctionRef);
    }

    fn load_argument(
        &mut self,
        call: InstId,
        address: Value,
        convention: Convention,
        continuations: &[Place],
    ) -> Value {
        if self.is_ossa && convention == Convention::Guaranteed {
            let borrowed = self.editor.at(Place::Before(call)).load_borrow(address);
            for &place in continuations {
                self.editor.at(place).end_borrow(borrowed);
            }
            return borrowed;
        }
        self.load_take(Place::Before(call), address, convention == Convention::Unowned)
    }

    /// The call returned `()`, and now returns what belongs at `address`.
    fn store_result(&mut self, call: InstId, address: Value, result: resil_ir::Param) {
        let is_trivial = result.convention() == Convention::Unowned;
        let normal = self.editor[call].as_try_apply().map(|view| view.normal());
        let returned = normal.map_or(self.editor.result(call), |block| self.editor[block].args.first().copied());
        let Some(returned) = returned else { return };
        // After the borrows of the arguments have ended, since the result may be stored over one of them.
        let first = normal.map_or(self.editor.next_inst(call), |block| self.editor.first_inst(block));
        let mut later = std::iter::successors(first, |&inst| self.editor.next_inst(inst));
        let Some(place) =
            later.find(|&inst| !self.is_new(inst) || self.editor[inst].op != Opcode::EndBorrow).map(Place::Before)
        else {
            return;
        };
        if self.editor.is_used(returned) {
            let unit = self.editor.at(place).tuple(&[]);
            self.editor.replace_uses(returned, unit);
        }
        if normal.is_some() {
            let ownership = if self.is_ossa && !is_trivial { Ownership::Owned } else { Ownership::None };
            self.editor.retype_argument(returned, result.ty, ownership.attrs());
        }
        self.store_init(place, returned, address, is_trivial);
    }
}

fn conventions(ty: &FunctionType) -> impl Iterator<Item = Convention> + use<> {
    ty.params.into_iter().chain(ty.results).map(|param| param.convention())
}
