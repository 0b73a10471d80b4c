//! In a loop, asks the runtime whether a buffer is unique only if that may have changed since it last said so.
//!
//! ```text
//!                                               cond_br (%buffer == %known), bb1, bb2
//! (%u, %b) = begin_cow_mutation %buffer   =>  bb1: br bb3(true, %buffer)
//!                                             bb2: (%u, %b) = begin_cow_mutation %buffer
//!                                                  ...remembers %buffer as %known, if %u
//! ```
//!
//! The address is forgotten on entry to the loop, and wherever any reference may be retained or released. Until then no
//! other reference to the buffer can come to be, and no other buffer can take its address. `-mem2reg` finishes the job.

use resil_analysis::{Cfg, Loops};
use resil_ir::{
    BlockId, Body, Builtin, BuiltinEffects, Inst, InstId, List, LoadQualifier, Opcode, Place, StoreQualifier, Symbol,
    Traits, Ty, Value,
};
use rustc_hash::FxHashSet;

use crate::lifetime::Budget;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "cow-opts",
    activity: "uniqueness",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |inst| inst.op == Opcode::BeginCowMutation, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    if rewriter.is_ossa {
        return rewriter.counts.add("declined: the function is in OSSA");
    }
    let (body, cfg, loops) = (context.body, context.flow.cfg(), context.flow.loops());
    let mut changes_count = vec![false; body.block_count()];
    for block in body.blocks() {
        changes_count[block.index()] = body.block_insts(block).any(|inst| may_change_count(&body[inst]));
    }
    let mut budget = Budget::for_function(body.inst_count());
    let mut checks = Vec::new();
    for check in body.insts().filter(|&inst| body[inst].op == Opcode::BeginCowMutation) {
        let block = body.block_of(check);
        let Some(outermost) = std::iter::successors(loops.innermost(block), |&it| loops.parent(it)).last() else {
            continue;
        };
        let is_object = |buffer| rewriter.ty(buffer).and_then(|ty| rewriter.types.is_class_bound(ty)) == Some(true);
        budget.spend(loops.blocks(outermost).len());
        if budget.is_spent() || !body[check].only_operand().is_some_and(is_object) {
            rewriter.counts.add("declined: the loop is too large, or the buffer is no plain object");
        } else if comes_round_unchanged(block, outermost, &changes_count, cfg, loops) {
            let known = rewriter.slot_for_known_buffer(places_to_forget(body, outermost, cfg, loops));
            budget.spend(body.block_count());
            checks.push((check, known));
        } else {
            rewriter.counts.add("declined: a count may change on each turn of the loop");
        }
    }
    for (check, known) in checks.into_iter().rev() {
        rewriter.skip_if_known(check, known);
        rewriter.counts.add("checks remembered");
    }
}

fn may_change_count(inst: &Inst) -> bool {
    match inst.op {
        Opcode::BeginCowMutation => false,
        Opcode::BuiltinCall => inst.as_builtin().is_none_or(|it| it.builtin().op().effects() == BuiltinEffects::Other),
        Opcode::Yield | Opcode::HopToExecutor | Opcode::DeallocRef | Opcode::StoreWeak | Opcode::StoreUnowned => true,
        _ => inst.is(Traits::RETAINS | Traits::RELEASES | Traits::CALLS),
    }
}

/// Whether some cycle through `start` changes no count.
fn comes_round_unchanged(start: BlockId, header: BlockId, changes_count: &[bool], cfg: &Cfg, loops: &Loops) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(block) = pending.pop() {
        if !changes_count[block.index()] {
            pending.extend(cfg.successors(block).iter().filter(|&&it| loops.contains(header, it) && seen.insert(it)));
        }
    }
    seen.contains(&start) && !changes_count[start.index()]
}

/// A block that has a check changes no count, so one place in each other block is enough.
fn places_to_forget(body: &Body, header: BlockId, cfg: &Cfg, loops: &Loops) -> Vec<Place> {
    let entering = cfg.predecessors(header).iter().filter(|&&before| !loops.contains(header, before));
    let counting =
        loops.blocks(header).iter().filter(|&&it| body.block_insts(it).any(|inst| may_change_count(&body[inst])));
    entering.chain(counting).filter_map(|&block| body.last_inst(block)).map(Place::Before).collect()
}

impl Rewriter<'_, '_> {
    /// A slot for the address of the buffer that is known to be unique. It is zero if none is.
    fn slot_for_known_buffer(&mut self, places_to_forget: Vec<Place>) -> Value {
        let known = self.slot_for_whole_function(Ty::builtin("Word"));
        for place in places_to_forget {
            let none = self.editor.at(place).integer_literal(Ty::builtin("Word"), 0);
            self.editor.at(place).store(none, known, StoreQualifier::Unqualified);
        }
        known
    }

    fn skip_if_known(&mut self, check: InstId, known: Value) -> Option<()> {
        let (word, bit) = (Ty::builtin("Word"), Ty::builtin("Int1"));
        let buffer = self.editor[check].only_operand()?;
        let buffer_type = self.ty(buffer)?;
        let results: Vec<Value> = self.editor.results(check).collect();
        let [is_unique, checked] = *results else { return None };
        let editor = &mut self.editor;
        let (head, tail) = (editor.block_of(check), editor.split_after(check));
        for (result, ty) in [(is_unique, bit), (checked, buffer_type)] {
            let argument = editor.add_argument(tail, ty, List::EMPTY);
            editor.replace_uses(result, argument);
        }
        let [shared, unique, asking, skipping] = [(); 4].map(|()| editor.insert_block_after(head));

        let builtin = |name| Builtin::new(Symbol::new(name));
        let mut before = editor.at(Place::Before(check));
        let pointer = before.convert(Opcode::RefToRawPointer, buffer, Ty::builtin("RawPointer"));
        let address = before.builtin(builtin("ptrtoint_Word"), List::EMPTY, &[pointer], word);
        let remembered = before.load(known, LoadQualifier::Unqualified);
        let is_known = before.builtin(builtin("cmp_eq_Word"), List::EMPTY, &[address, remembered], bit);
        let (yes, no) = (before.integer_literal(bit, -1), before.integer_literal(bit, 0));
        let is_known = before.builtin(builtin("int_expect_Int1"), List::EMPTY, &[is_known, yes], bit);
        let branch = before.cond_branch(is_known, (skipping, &[]), (asking, &[]));
        editor.move_inst(check, Place::End(asking));
        editor.at(Place::End(asking)).cond_branch(is_unique, (unique, &[]), (shared, &[]));
        let new = [
            editor.at(Place::End(skipping)).branch(tail, &[yes, buffer]),
            editor.at(Place::End(unique)).store(address, known, StoreQualifier::Unqualified),
            editor.at(Place::End(unique)).branch(tail, &[yes, checked]),
            editor.at(Place::End(shared)).branch(tail, &[no, checked]),
        ];
        for inst in new {
            self.take_position(inst, branch);
        }
        Some(())
    }
}
