//! In a loop, asks the runtime to initialize a lazy global only on the first turn that needs it.
//!
//! ```text
//!                                                        cond_br %is_done, bb2, bb1
//! %token = builtin "once"(%flag, %initialize)          bb1: builtin "once"(%flag, %initialize)
//! %table = global_addr @table depends_on %token   =>        ...sets %is_done
//!                                                      bb2: %table = global_addr @table
//! ```
//!
//! Once the call has returned, this thread sees the global initialized for good. `-mem2reg` finishes the job.

use resil_ir::{BuiltinOp, Inst, InstId, Opcode, Place, StoreQualifier, Symbol, Ty, Value};
use rustc_hash::FxHashMap;

use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "lazy-global-opts",
    activity: "lazy_globals",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_once, run),
};

/// Each takes a register for as long as the function runs.
const MAX_GLOBALS: usize = 16;

fn is_once(inst: &Inst) -> bool {
    inst.as_builtin().is_some_and(|call| call.builtin().op() == BuiltinOp::Once)
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    if rewriter.is_ossa {
        return rewriter.counts.add("declined: the function is in OSSA");
    }
    let (body, loops) = (context.body, context.flow.loops());
    let calls: Vec<InstId> =
        body.insts().filter(|&inst| is_once(&body[inst]) && loops.depth(body.block_of(inst)) > 0).collect();
    let mut slots = FxHashMap::default();
    // From the end, so that splitting a block moves each instruction once.
    for call in calls.into_iter().rev() {
        match rewriter.flag_of(call) {
            Some(flag) if slots.len() < MAX_GLOBALS || slots.contains_key(&flag) => {
                let is_done = *slots.entry(flag).or_insert_with(|| rewriter.slot_for_false());
                rewriter.skip_if_done(call, is_done);
                rewriter.counts.add("initializations remembered");
            }
            _ => rewriter.counts.add("declined: the global is not known, or there are too many"),
        }
    }
}

impl Rewriter<'_, '_> {
    /// The global in which the runtime notes that a `once` has run, if only `global_addr`s wait for its token.
    fn flag_of(&self, call: InstId) -> Option<Symbol> {
        let users = self.editor.users(self.editor.result(call)?);
        if users.iter().any(|&user| self.editor[user].op != Opcode::GlobalAddr) {
            return None;
        }
        let pointer = self.defined_by(self.editor[call].operand(0)?, Opcode::AddressToPointer)?;
        self.defined_by(pointer.only_operand()?, Opcode::GlobalAddr)?.symbol()
    }

    fn slot_for_false(&mut self) -> Value {
        let slot = self.slot_for_whole_function(Ty::builtin("Int1"));
        if let Some(allocation) = self.editor.defining_inst(slot)
            && let Some(next) = self.editor.next_inst(allocation)
        {
            let mut builder = self.editor.at(Place::Before(next));
            let no = builder.integer_literal(Ty::builtin("Int1"), 0);
            builder.store(no, slot, StoreQualifier::Unqualified);
        }
        slot
    }

    fn skip_if_done(&mut self, call: InstId, is_done: Value) {
        for token in self.editor.results(call) {
            for user in self.editor.users(token) {
                let address = Inst { operands: Default::default(), ..self.editor[user].clone() };
                self.editor.rewrite(user, address);
            }
        }
        let done = self.load_take(Place::Before(call), is_done, true);
        let editor = &mut self.editor;
        let (head, tail) = (editor.block_of(call), editor.split_after(call));
        let [asking, skipping] = [(); 2].map(|()| editor.insert_block_after(head));
        let yes = editor.at(Place::Before(call)).integer_literal(Ty::builtin("Int1"), -1);
        let branch = editor.at(Place::Before(call)).cond_branch(done, (skipping, &[]), (asking, &[]));
        editor.move_inst(call, Place::End(asking));
        let new = [
            editor.at(Place::End(asking)).store(yes, is_done, StoreQualifier::Unqualified),
            editor.at(Place::End(asking)).branch(tail, &[]),
            editor.at(Place::End(skipping)).branch(tail, &[]),
        ];
        for inst in new {
            self.take_position(inst, branch);
        }
    }
}
