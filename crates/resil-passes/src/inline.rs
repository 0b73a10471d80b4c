//! The inliner: replaces the calls that are worth it by their callees' bodies.
//!
//! ```text
//! %f = function_ref @twice
//! %r = apply %f(%x)                =>      %r = builtin "add_Int64"(%x, %x)
//! ```
//!
//! In a bottom-up group a callee has been through the inliner already, so the calls that it brings along are left,
//! unless they call or are passed a closure that is now in view.

mod callee;
mod splice;

use std::rc::Rc;

use resil_ir::{Inst, InstId, Opcode, Position, Symbol, Traits};
use rustc_hash::FxHashMap;

use self::callee::Callee;
use crate::import::is_from_import;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "inline",
    activity: "inline",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_call, run),
};

/// The costs up to which a callee is inlined: anywhere, and wherever the function may still return.
const TRIVIAL: usize = 4;
const SMALL: usize = 30;
/// What is added to the latter in a loop, for a coroutine, and if the callee is or is passed a known closure.
const LOOP_BONUS: usize = 90;
const COROUTINE_BONUS: usize = 250;
const CLOSURE_BONUS: usize = 1200;
/// How many instructions may be inlined into a function, and how many more for each of its own.
const GROWTH: usize = 6000;
const GROWTH_PER_INST: usize = 8;
/// How often a call in inlined code may lead to another.
const MAX_DEPTH: usize = 8;

fn is_call(inst: &Inst) -> bool {
    inst.is(Traits::APPLY) && inst.is(Traits::CALLS)
}

#[derive(Clone, Copy)]
struct Site {
    call: InstId,
    is_in_loop: bool,
    /// Whether the function can no longer return.
    is_cold: bool,
    /// How many inlined calls have brought it here, in this run.
    depth: usize,
}

struct Inliner<'i, 'r, 'd> {
    rewriter: &'i mut Rewriter<'r, 'd>,
    program: &'i dyn Program,
    callees: FxHashMap<Symbol, Result<Rc<Callee>, Declined>>,
    /// How many more instructions may be inlined.
    room: usize,
    has_unusual_allocation: bool,
    has_inlined_coroutine: bool,
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let (body, cfg) = (context.body, context.flow.cfg());
    if body.insts().any(|inst| body[inst].awaits_diagnostics()) {
        return rewriter.counts.add("declined: the compiler has yet to check the function");
    }
    if is_from_import(&rewriter.header, context.program) {
        return;
    }
    // There the parameter would hide a type that the callee names.
    let generics = rewriter.header.function_type().map(|ty| ty.generics).unwrap_or_default();
    if generics.params().any(|param| rewriter.types.names_type(param.name)) {
        return rewriter.counts.add("declined: a generic parameter has the name of a type");
    }
    let (dead_ends, mut sites) = (cfg.dead_ends(), Vec::new());
    for block in cfg.reverse_postorder() {
        for call in body.block_insts(block).filter(|&inst| is_call(&body[inst])) {
            // Most functions have one block, and need no analysis of loops.
            let is_in_loop = body.blocks().len() > 1 && context.flow.loops().depth(block) > 0;
            sites.push(Site { call, is_in_loop, is_cold: dead_ends[block.index()] && !is_in_loop, depth: 0 });
        }
    }
    let mut inliner = Inliner {
        has_unusual_allocation: rewriter.has_unusual_allocation(),
        rewriter,
        program: context.program,
        callees: FxHashMap::default(),
        room: GROWTH + GROWTH_PER_INST * body.inst_count(),
        has_inlined_coroutine: false,
    };
    // From the end, so that splitting a block moves each instruction once.
    while let Some(site) = sites.pop() {
        inliner.visit(site, &mut sites);
    }
    let has_inlined_coroutine = inliner.has_inlined_coroutine;
    if rewriter.editor.is_changed() {
        rewriter.editor.remove_unreachable_blocks();
        rewriter.editor.merge_straight_blocks();
    }
    if has_inlined_coroutine {
        rewriter.restore_stack_order();
    }
}

impl Inliner<'_, '_, '_> {
    fn visit(&mut self, mut site: Site, sites: &mut Vec<Site>) {
        let direct = self.rewriter.call_directly(site.call);
        if let Some(call) = direct {
            self.rewriter.counts.add("closures called directly");
            site.call = call;
        }
        let editor = &self.rewriter.editor;
        let Some(call) = editor[site.call].as_call() else { return };
        let reference = call.callee();
        let Some(name) = editor.definition(reference).and_then(Inst::as_function_ref).map(|it| it.name()) else {
            return;
        };
        let has_closure = direct.is_some() || call.arguments().iter().any(|it| self.rewriter.closure(it).is_some());
        if site.depth > 0 && !has_closure {
            return;
        }
        match self.choose(site, name, has_closure) {
            Ok(callee) => {
                let Some(body) = &callee.function.body else { return };
                self.room = self.room.saturating_sub(callee.size);
                self.has_unusual_allocation |= callee.has_unusual_allocation;
                self.has_inlined_coroutine |= self.rewriter.editor[site.call].op == Opcode::BeginApply;
                let calls = self.rewriter.inline(site.call, &callee.function.header, body);
                sites.extend(calls.into_iter().map(|call| Site { call, depth: site.depth + 1, ..site }));
                self.rewriter.remove_if_unused(reference, Opcode::FunctionRef);
                self.rewriter.counts.add("calls inlined");
            }
            Err(reason) => self.rewriter.counts.add(reason),
        }
    }

    fn choose(&mut self, site: Site, name: Symbol, has_closure: bool) -> Result<Rc<Callee>, Declined> {
        if site.depth > MAX_DEPTH || self.is_recursive(site.call, name) {
            return Err("declined: the call is recursive");
        }
        let (caller, program) = (&self.rewriter.header, self.program);
        let callee =
            self.callees.entry(name).or_insert_with(|| Callee::new(name, caller, program).map(Rc::new)).clone()?;
        self.check_call(site.call, &callee)?;
        if !callee.is_forced() && callee.cost > self.cost_limit(site, has_closure) {
            return Err("declined: the callee is too large");
        }
        if callee.cost > TRIVIAL && callee.size > self.room {
            return Err("declined: the code would grow too much");
        }
        Ok(callee)
    }

    fn cost_limit(&self, site: Site, has_closure: bool) -> usize {
        if site.is_cold {
            return TRIVIAL;
        }
        let mut limit = SMALL;
        if site.is_in_loop {
            limit += LOOP_BONUS;
        }
        if self.rewriter.editor[site.call].op == Opcode::BeginApply {
            limit += COROUTINE_BONUS;
        }
        if has_closure {
            limit += CLOSURE_BONUS;
        }
        limit
    }

    /// Whether the call stands in the callee itself, or in code that was inlined from it.
    fn is_recursive(&self, call: InstId, callee: Symbol) -> bool {
        let editor = &self.rewriter.editor;
        let frame_of = |position: Option<Position>| editor.lineage.inlined_call(position?.frame);
        let mut frames = std::iter::successors(frame_of(editor.origin(call)), |frame| frame_of(frame.call));
        callee == self.rewriter.header.name || frames.any(|frame| frame.callee == callee)
    }

    fn check_call(&self, call: InstId, callee: &Callee) -> Result<(), Declined> {
        const MISMATCH: Declined = "declined: a call does not match its callee";
        let (rewriter, editor) = (&*self.rewriter, &self.rewriter.editor);
        let (inst, body) = (&editor[call], callee.function.body.as_ref().ok_or(MISMATCH)?);
        if inst.operands.len() != body[body.entry()].args.len() + 1 {
            return Err(MISMATCH);
        }
        rewriter.continuations(call)?;
        if editor.results(call).any(|result| rewriter.ownership(result).is_none()) {
            return Err(crate::aggregate::UNKNOWN_LAYOUT);
        }
        let is_coroutine = inst.op == Opcode::BeginApply;
        let is_end = |end: &InstId| matches!(editor[*end].op, Opcode::EndApply | Opcode::AbortApply);
        if !rewriter.coroutine_ends(call).iter().all(is_end) {
            return Err("declined: a value depends on the coroutine");
        }
        let has_unusual_allocation = self.has_unusual_allocation || callee.has_unusual_allocation;
        if has_unusual_allocation && (is_coroutine || self.has_inlined_coroutine) {
            return Err("declined: the stack could not be put in order");
        }
        Ok(())
    }
}
