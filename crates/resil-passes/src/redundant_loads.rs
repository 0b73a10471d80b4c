//! Replaces a load by the value that every path has last stored there, or loaded from there.
//!
//! ```text
//! bb1:                                   bb1:
//!                                          %c = copy_value %x
//!   store %x to [init] %a                  store %x to [init] %a
//!   br bb3                         =>      br bb3(%c)
//! bb3:                                   bb3(%v : @owned $C):
//!   %v = load [copy] %a
//! ```
//!
//! This is sound if nothing on those paths may write to the memory. A copy lives only while the memory holds the value
//! too, and is destroyed where a path turns away from the load. A `load [take]` moves up to its sources, and cancels those
//! that are stores, if every path from them leads to it or to a trap, and nothing between needs the memory.

mod search;

use resil_analysis::alias::Base;
use resil_ir::{BlockId, Inst, InstId, LoadQualifier, Opcode, Ownership, Place, StoreQualifier, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::search::{Available, Plan, Search, Source};
use crate::clobbers::Clobbers;
use crate::lifetime::Budget;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::ssa::Ssa;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "redundant-load-elimination",
    activity: "redundant_loads",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |inst| inst.op == Opcode::Load, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let (body, cfg) = (context.body, context.flow.cfg());
    let clobbers = Clobbers::new(context);
    // A load needs no search unless something else accesses the same base. The address is always the last operand.
    let base = |inst: InstId| Some(clobbers.aliases.path(body[inst].operands.last()?.value).base);
    let mut accesses: FxHashMap<Option<Base>, usize> = FxHashMap::default();
    for inst in body.insts().filter(|&it| matches!(body[it].op, Opcode::Load | Opcode::LoadBorrow | Opcode::Store)) {
        *accesses.entry(base(inst)).or_default() += 1;
    }
    let mut budget = Budget::new(20_000 + 64 * body.inst_count());
    let mut forwarder = None;
    let mut replaced = FxHashSet::default();
    for load in cfg.reverse_postorder().into_iter().flat_map(|block| body.block_insts(block)) {
        if body[load].op != Opcode::Load || accesses[&base(load)] < 2 {
            continue;
        }
        let mut search = Search { rewriter, clobbers: &clobbers, cfg, budget: &mut budget, replaced: &replaced, load };
        match search.plan() {
            Ok(plan) => {
                let forwarder = forwarder.get_or_insert_with(|| Forwarder::new(context));
                forwarder.replace(rewriter, load, plan);
                replaced.insert(load);
                rewriter.counts.add("loads removed");
            }
            Err(reason) => rewriter.counts.add(reason),
        }
    }
    if let Some(Forwarder { ssa, obsolete }) = forwarder {
        for inst in obsolete {
            rewriter.editor.remove(inst);
        }
        ssa.finish(&mut rewriter.editor);
    }
}

struct Forwarder<'a> {
    ssa: Ssa<'a>,
    /// These stay until the end, so that the search from a later load can stop at an earlier one.
    obsolete: Vec<InstId>,
}

impl<'a> Forwarder<'a> {
    fn new(context: &PassContext<'a, '_>) -> Self {
        Forwarder { ssa: Ssa::new(context.flow.dominators(), context.flow.frontiers()), obsolete: Vec::new() }
    }

    fn replace(&mut self, rewriter: &mut Rewriter<'_, '_>, load: InstId, plan: Plan) {
        let value = self.build(rewriter, load, plan);
        if let Some(result) = rewriter.editor.result(load) {
            self.ssa.replace_at_finish(result, value);
        }
        self.obsolete.push(load);
    }

    fn build(&mut self, rewriter: &mut Rewriter<'_, '_>, load: InstId, plan: Plan) -> Value {
        match plan {
            Plan::Whole(ty, available) => self.forward(rewriter, load, ty, &available),
            Plan::Parts(ty, parts) => {
                let parts: Vec<Value> = parts.into_iter().map(|part| self.build(rewriter, load, part)).collect();
                rewriter.assemble(Place::Before(load), ty, &parts)
            }
        }
    }

    /// Brings the value from its sources to the load.
    fn forward(&mut self, rewriter: &mut Rewriter<'_, '_>, load: InstId, ty: Ty, available: &Available) -> Value {
        let mut assigned: FxHashMap<BlockId, Option<Value>> = FxHashMap::default();
        for source in &available.sources {
            let value = self.value_at(rewriter, source, available);
            // The only source is in the load's own block.
            if available.live_in.is_empty() {
                return value;
            }
            assigned.insert(rewriter.editor.block_of(source.inst), Some(value));
        }
        let ownership = if available.is_owned { Ownership::Owned } else { Ownership::None };
        let mut variable = self.ssa.variable(ty, ownership, assigned, |block| available.live_in.contains(&block));
        let editor = &mut rewriter.editor;
        for &(from, to) in &available.exits {
            let reaching = self.ssa.at_end(&variable, from);
            let leaving = self.ssa.read(editor, &mut variable, reaching);
            editor.at(Place::Start(to)).destroy_value(leaving);
        }
        let reaching = self.ssa.at_start(&variable, editor.block_of(load));
        let value = self.ssa.read(editor, &mut variable, reaching);
        if available.is_owned && available.outlives_load {
            editor.at(Place::Before(load)).copy_value(value)
        } else {
            value
        }
    }

    /// What the load would give right after the source.
    fn value_at(&mut self, rewriter: &mut Rewriter<'_, '_>, source: &Source, available: &Available) -> Value {
        let editor = &mut rewriter.editor;
        let Some(store) = editor[source.inst].as_store() else {
            if available.takes
                && let Some(address) = editor[source.inst].only_operand()
            {
                rewriter.change_operation(source.inst, Inst::load(address, LoadQualifier::Take));
            }
            let next = rewriter.editor.next_inst(source.inst).unwrap_or(source.inst);
            return rewriter.read_part(Place::Before(next), source.value, &source.path, available.is_owned);
        };
        if !available.takes {
            return rewriter.read_part(Place::Before(source.inst), source.value, &source.path, available.is_owned);
        }
        // The value never enters the memory, but the old one must still go.
        if store.qualifier() == StoreQualifier::Assign {
            let destination = store.destination();
            editor.at(Place::Before(source.inst)).destroy_addr(destination);
        }
        self.obsolete.push(source.inst);
        source.value
    }
}
