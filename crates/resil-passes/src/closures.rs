//! Partial-apply simplification: each closure becomes a method with one explicit context.
//!
//! ```text
//! %f = function_ref @body : $(Int, Int) -> ()      %f = function_ref @body : $@convention(method) ({ let (Int, Int) }) -> ()
//! %c = partial_apply %f(%a, %b)               =>   %box = alloc_box ${ let (Int, Int) }   // and store %a, %b
//!                                                  %c = partial_apply %f(%box)
//! ```
//!
//! A private callee with a [`ClosurePlan`] takes the context itself. All its users see the same plan, so they change
//! together. Any other callee is reached through a forwarding thunk.

mod context;
mod pack;
mod plan;
mod raw;
mod survey;
mod thunk;
mod unpack;
mod uses;

use std::sync::Arc;

use resil_ir::{Editor, Function, Imm, Inst, InstId, Opcode, Ownership, Place, Symbol, TypeAttrKind};
use rustc_hash::FxHashMap;

use self::context::{Context, Shape, Storage};
pub use self::plan::{ClosurePlan, plan_closures};
use self::survey::Survey;
pub use self::uses::{CalleeUses, find_callee_uses};
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "partial-apply-simplification",
    activity: "closures",
    needs: Needs::Users,
    adds_functions: true,
    run,
};

const UNKNOWN_TYPE: Declined = "declined: a type in the closure cannot be resolved";

fn run(context: &mut PassContext<'_, '_>) {
    let (header, body, program) = (context.function.header, context.body, context.program);
    let own_plan = plan_of(header.name, program);
    let mut references: Vec<InstId> = Vec::new();
    let mut plans: FxHashMap<InstId, Arc<ClosurePlan>> = FxHashMap::default();
    let mut closures: Vec<InstId> = Vec::new();
    for id in body.insts() {
        if body[id].op == Opcode::PartialApply {
            closures.push(id);
        } else if let Some(reference) = body[id].as_function_ref()
            && let Some(plan) = plan_of(reference.name(), program)
        {
            references.push(id);
            plans.insert(id, plan);
        }
    }
    if own_plan.is_none() && references.is_empty() && closures.is_empty() {
        return;
    }

    let types = context.types;
    let mut rewriter = Rewriter::new(header, Editor::new(body), types);
    let survey = Survey::new(&rewriter, program);
    for closure in closures {
        let callee = body[closure].as_call().and_then(|call| body.defining_inst(call.callee()));
        if callee.is_some_and(|reference| plans.contains_key(&reference)) {
            continue;
        }
        match rewriter.forward_closure(closure, &survey, program) {
            Ok(thunk) => {
                context.add_function(thunk);
                context.count("closures given a thunk");
            }
            Err(reason) => context.count(reason),
        }
    }
    for reference in references {
        rewriter.follow_plan(reference, &plans[&reference], &survey);
    }
    if let Some(plan) = own_plan {
        rewriter.unpack(&plan.context);
        rewriter.header = plan.header;
        context.count("signatures changed");
    }
    context.commit(rewriter.finish());
}

/// Asks for the header first, so that nothing depends on the uses of a function that could never have a plan.
fn plan_of(callee: Symbol, program: &dyn Program) -> Option<Arc<ClosurePlan>> {
    if plan::may_have_plan(&program.header(callee)?) { program.closure_plan(callee) } else { None }
}

impl Rewriter<'_, '_> {
    /// Points a closure at a thunk that takes a context, and returns that thunk.
    fn forward_closure(
        &mut self,
        closure: InstId,
        survey: &Survey,
        program: &dyn Program,
    ) -> Result<Function, Declined> {
        let inst = self.editor[closure].clone();
        let shape = Shape::of(&inst)?;
        let call = inst.as_call().ok_or(UNKNOWN_TYPE)?;
        let (callee, stated) = (call.callee(), call.signature().ok_or(UNKNOWN_TYPE)?);
        let is_method = stated.attrs.has(TypeAttrKind::Method) && stated.generics.is_empty();
        let signature = self.types.instantiate(stated, &inst.substitutions()).ok_or(UNKNOWN_TYPE)?;
        if is_method && shape.is_bare(&self.types.without_pattern(&signature).ok_or(UNKNOWN_TYPE)?, self.types) {
            return Err("closures that were simple already");
        }
        self.check_stage(closure, survey)?;
        let target = self.thunk_target(&inst, signature)?;
        let mut captures = call.arguments().to_vec();
        captures.extend(target.is_captured().then_some(callee));
        let shape = Shape { captures: captures.len(), ..shape };
        // Where a layout is unknown, the captured value's own ownership may say enough.
        let is_trivial = |index: usize| {
            if self.is_ossa { self.ownership(captures[index]).map(|it| it == Ownership::None) } else { Some(false) }
        };
        let context = Context::new(&target.signature, shape, self.types, &is_trivial)?;
        let ends = self.context_ends(closure, &captures, context.storage, survey)?;
        let thunk = target.thunk(&context, &self.header, self.types, program)?;

        let reference = self.editor.at(Place::Before(closure)).function_ref(thunk.header.name, thunk.header.ty);
        let packed = self.pack(closure, &captures, &context, &ends, survey);
        let attrs = inst.attrs().map(Imm::Attr).chain([Imm::Type(thunk.header.ty)]).collect::<Vec<_>>();
        self.editor.rewrite(closure, Inst::new(Opcode::PartialApply, &[reference, packed], &attrs));
        self.remove_if_unused(callee, Opcode::FunctionRef);
        self.remove_if_unused(callee, Opcode::WitnessMethod);
        Ok(thunk)
    }

    /// Adapts a `function_ref` and its calls to the callee's new signature.
    fn follow_plan(&mut self, reference: InstId, plan: &ClosurePlan, survey: &Survey) {
        let Some(callee) = self.editor.result(reference) else { return };
        for call in self.editor.users(callee) {
            let mut inst = self.editor[call].clone();
            let kept = inst.operands.len().saturating_sub(plan.context.captures.len());
            let captures: Vec<_> = inst.values().skip(kept).collect();
            // The plan has tried this on the same call in the source.
            let Ok(ends) = self.context_ends(call, &captures, plan.context.storage, survey) else { continue };
            inst.operands.truncate(kept);
            inst.operands.push(self.pack(call, &captures, &plan.context, &ends, survey).into());
            inst.map_imms(|imm| if let Imm::Type(_) = imm { Imm::Type(plan.header.ty) } else { imm });
            self.counts.add(match plan.context.storage {
                _ if inst.op != Opcode::PartialApply => "full calls adapted",
                Storage::Bare => "closures whose callee became a method",
                Storage::Stack => "closures whose callee takes a stack context",
                Storage::Box => "closures whose callee takes a box",
            });
            self.editor.rewrite(call, inst);
        }
        self.editor.rewrite(reference, Inst::function_ref(plan.header.name, plan.header.ty));
    }
}
