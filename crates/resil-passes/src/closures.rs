//! Partial-apply simplification: each closure becomes a method with one explicit context.
//!
//! A private callee with a [`ClosurePlan`] takes the context itself. Any other is reached through a forwarding thunk.

mod context;
mod pack;
mod plan;
mod thunk;
mod unpack;

use resil_analysis::Cfg;
use resil_ir::{Editor, Function, Imm, Inst, InstId, Opcode, Ownership, Place, Symbol, TypeAttrKind};
use resil_types::{Declarations, Types};

use self::context::{Context, Shape, Storage};
pub use self::plan::{ClosurePlan, may_have_plan, plan_closures};
use crate::forward::function_ref;
use crate::rewriter::Rewriter;
use crate::{Declined, Rewrite};

const UNKNOWN_TYPE: Declined = "declined: a type in the closure cannot be resolved";

/// Makes the contexts of a function's closures explicit, and returns the thunks that it now needs.
/// `plan_of` must give every function the same answers, since a plan changes a callee and all its callers.
pub fn simplify_closures<'p>(
    function: &Function,
    declarations: &dyn Declarations,
    plan_of: &dyn Fn(Symbol) -> Option<&'p ClosurePlan>,
) -> (Rewrite, Vec<Function>) {
    let Some(body) = function.body.as_ref().filter(|_| !function.has_errors) else { return Default::default() };
    let own_plan = plan_of(function.header.name);
    let planned = |id: InstId| Some((id, plan_of(body[id].symbol().filter(|_| body[id].op == Opcode::FunctionRef)?)?));
    let references: Vec<(InstId, &ClosurePlan)> = body.insts().filter_map(planned).collect();
    let closures: Vec<InstId> = body.insts().filter(|&id| body[id].op == Opcode::PartialApply).collect();
    if own_plan.is_none() && references.is_empty() && closures.is_empty() {
        return Default::default();
    }
    let (types, cfg) = (Types::within(declarations, function), Cfg::new(body));
    let mut rewriter = Rewriter::new(function.header, Editor::new(body), &types);
    let mut thunks: Vec<Function> = Vec::new();
    for closure in closures {
        let callee = body[closure].operand(0).and_then(|callee| body.defining_inst(callee));
        if callee.and_then(planned).is_none() {
            let outcome = rewriter.forward_closure(closure, &cfg, &mut thunks);
            rewriter.counts.add(outcome.unwrap_or_else(|reason| reason));
        }
    }
    for (reference, plan) in references {
        rewriter.follow_plan(reference, plan, &cfg);
    }
    if let Some(plan) = own_plan {
        rewriter.unpack(&plan.context);
        rewriter.header = plan.header;
        rewriter.counts.add("signatures changed");
    }
    (rewriter.finish(), thunks)
}

impl Rewriter<'_, '_> {
    /// Points a closure at a thunk that takes a context. Returns what to count.
    fn forward_closure(
        &mut self,
        closure: InstId,
        cfg: &Cfg,
        thunks: &mut Vec<Function>,
    ) -> Result<&'static str, Declined> {
        let inst = self.editor[closure].clone();
        let shape = Shape::of(&inst)?;
        let (callee, stated) = inst.operand(0).zip(inst.callee_type()).ok_or(UNKNOWN_TYPE)?;
        let is_method = stated.attrs.has(TypeAttrKind::Method) && stated.generics.is_empty();
        let signature = self.types.instantiate(stated, &inst.substitutions()).ok_or(UNKNOWN_TYPE)?;
        if is_method && shape.is_bare(&self.types.without_pattern(&signature).ok_or(UNKNOWN_TYPE)?, self.types) {
            return Ok("closures that were simple already");
        }
        let target = self.thunk_target(&inst, signature)?;
        let mut captures: Vec<_> = inst.values().skip(1).collect();
        captures.extend(target.is_captured().then_some(callee));
        let shape = Shape { captures: captures.len(), ..shape };
        // Where a layout is unknown, the captured value's own ownership may say enough.
        let is_trivial = |index: usize| match self.is_ossa {
            true => self.ownership(captures[index]).map(|it| it == Ownership::None),
            false => Some(false),
        };
        let context = Context::new(&target.signature, shape, self.types, &is_trivial)?;
        let ends = self.context_ends(closure, &captures, &context, cfg)?;
        let thunk = target.thunk(&context, &self.header, self.types)?;

        let reference = self.editor.insert_value(Place::Before(closure), function_ref(&thunk.header));
        let packed = self.pack(closure, &captures, &context, &ends);
        let attrs = inst.attrs().map(Imm::Attr).chain([Imm::Type(thunk.header.ty)]).collect::<Vec<_>>();
        self.editor.rewrite(closure, Inst::new(Opcode::PartialApply, &[reference, packed], &attrs));
        self.remove_if_unused(callee, Opcode::FunctionRef);
        self.remove_if_unused(callee, Opcode::WitnessMethod);
        if thunks.iter().all(|known| known.header.name != thunk.header.name) {
            thunks.push(thunk);
        }
        Ok("closures given a thunk")
    }

    /// Adapts a `function_ref` and its calls to the callee's new signature.
    fn follow_plan(&mut self, reference: InstId, plan: &ClosurePlan, cfg: &Cfg) {
        let Some(callee) = self.editor.result(reference) else { return };
        for call in self.editor.users(callee) {
            let mut inst = self.editor[call].clone();
            let kept = inst.operands.len().saturating_sub(plan.context.captures.len());
            let captures: Vec<_> = inst.values().skip(kept).collect();
            // The plan has tried this on the same call in the source.
            let Ok(ends) = self.context_ends(call, &captures, &plan.context, cfg) else { continue };
            inst.operands.truncate(kept);
            inst.operands.push(self.pack(call, &captures, &plan.context, &ends).into());
            inst.map_imms(|imm| if let Imm::Type(_) = imm { Imm::Type(plan.header.ty) } else { imm });
            self.counts.add(match plan.context.storage {
                _ if inst.op != Opcode::PartialApply => "full calls adapted",
                Storage::Bare => "closures whose callee became a method",
                Storage::Stack => "closures whose callee takes a stack context",
                Storage::Box => "closures whose callee takes a box",
            });
            self.editor.rewrite(call, inst);
        }
        self.editor.rewrite(reference, function_ref(&plan.header));
    }
}
