//! Points a function's generic calls at specializations.

use resil_analysis::Cfg;
use resil_ir::ty::Contents;
use resil_ir::{
    AttrKind, Convention, Editor, Function, FunctionType, Header, Imm, Inst, InstId, List, Opcode, Ownership, Place,
    Traits, Ty, TyKind, Value, ValueDef,
};
use resil_types::Types;

use super::{Generics, Specialization, UNKNOWN_TYPE, growth};
use crate::forward::function_ref;
use crate::rewriter::Rewriter;
use crate::{Declined, Rewrite};

/// Redirects every call whose generic arguments are concrete, and lists the specializations that are now called.
/// `origin` is what `function` is, if it is a specialization itself.
pub fn redirect_generic_calls(
    function: &Function,
    origin: Option<Specialization>,
    module: &dyn Generics,
) -> (Rewrite, Vec<Specialization>) {
    let Some(body) = function.body.as_ref().filter(|_| !function.has_errors) else { return Default::default() };
    let is_generic_call = |&inst: &InstId| body[inst].is(Traits::APPLY) && !body[inst].substitutions().is_empty();
    let calls: Vec<InstId> = body.insts().filter(is_generic_call).collect();
    if calls.is_empty() {
        return Default::default();
    }
    let (types, cfg) = (Types::within(module.declarations(), function), Cfg::new(body));
    let mut rewriter = Rewriter::new(function.header, Editor::new(body), &types);
    let mut called = Vec::new();
    for call in calls {
        let outcome = rewriter.request(call).and_then(|request| {
            growth::check(request, origin, module)?;
            rewriter.redirect(call, request, module, &cfg)
        });
        called.extend(outcome.ok().filter(|request| !called.contains(request)));
        rewriter.counts.add(outcome.err().unwrap_or("calls specialized"));
    }
    (rewriter.finish(), called)
}

impl Rewriter<'_, '_> {
    fn request(&self, call: InstId) -> Result<Specialization, Declined> {
        let inst = &self.editor[call];
        let reference = inst.operand(0).and_then(|callee| self.defined_by(callee, Opcode::FunctionRef));
        let generic = reference.and_then(Inst::symbol).ok_or("declined: the callee is not known")?;
        let canonical = inst.substitutions().into_iter().map(|ty| self.types.canonical_formal(ty));
        let arguments: List<Ty> =
            canonical.collect::<Option<_>>().ok_or("declined: a generic argument cannot be resolved")?;
        if arguments.iter().all(|&ty| self.is_concrete(ty)) {
            Ok(Specialization { generic, arguments, is_thunk: false })
        } else {
            Err("declined: the generic arguments are not concrete")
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
        module: &dyn Generics,
        cfg: &Cfg,
    ) -> Result<Specialization, Declined> {
        let inst = &self.editor[call];
        let before =
            inst.callee_type().and_then(|ty| self.types.instantiate(ty, &request.arguments)).ok_or(UNKNOWN_TYPE)?;
        let mut callee = module.specialized(request)?;
        let keeps_type = |ty: &FunctionType| before.pattern.is_empty() && conventions(ty).eq(conventions(&before));
        if inst.op == Opcode::PartialApply && !callee.function_type().is_some_and(keeps_type) {
            request.is_thunk = true;
            callee = module.specialized(request)?;
        }
        if self.header.attrs.has(AttrKind::Serialized) && !callee.attrs.has(AttrKind::Serialized) {
            return Err("declined: the caller is serialized and the callee is not");
        }
        let continuations: Vec<Place> = match inst.op {
            Opcode::TryApply if inst.targets().any(|target| cfg.predecessors(target.block).len() != 1) => {
                return Err("declined: a call has a critical edge");
            }
            Opcode::TryApply => inst.targets().map(|target| Place::Start(target.block)).collect(),
            _ => vec![Place::After(call)],
        };
        let after = callee.function_type().ok_or(UNKNOWN_TYPE)?;
        let is_full = inst.op != Opcode::PartialApply;
        if is_full && inst.operands.len() != before.arguments().count() + 1 || before.params.len() != after.params.len()
        {
            return Err("declined: a call does not match its callee");
        }
        self.call_instead(call, &callee, is_full.then_some((&before, after)), &continuations);
        Ok(request)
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
        let generic = inst.operands[0].value;
        inst.operands[0] = self.editor.insert_value(Place::Before(call), function_ref(callee)).into();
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
                out = after.direct_results().next().map(|result| (inst.operands.remove(position + 1).value, result));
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
            let borrowed = self.unary(Place::Before(call), Opcode::LoadBorrow, address);
            continuations.iter().for_each(|&place| self.statement(place, Opcode::EndBorrow, borrowed));
            return borrowed;
        }
        self.load_take(Place::Before(call), address, convention == Convention::Unowned)
    }

    /// The call returned `()`, and now returns what belongs at `address`.
    fn store_result(&mut self, call: InstId, address: Value, result: resil_ir::Param) {
        let is_trivial = result.convention() == Convention::Unowned;
        let normal = self.editor[call].first_target().map(|target| target.block);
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
            let unit = self.editor.insert_value(place, Inst::new(Opcode::Tuple, &[], &[]));
            self.editor.replace_uses(returned, unit);
        }
        if let Some(block) = normal {
            let ownership = if self.is_ossa && !is_trivial { Ownership::Owned } else { Ownership::None };
            self.editor.body_mut()[returned] = ValueDef::Argument { block, ty: result.ty, attrs: ownership.attrs() };
        }
        self.store_init(place, returned, address, is_trivial);
    }
}

fn conventions(ty: &FunctionType) -> impl Iterator<Item = Convention> + use<> {
    ty.params.into_iter().chain(ty.results).map(|param| param.convention())
}
