//! Replaces a call by the callee's body.
//!
//! ```text
//! bb0:                         bb0:
//!   %r = apply %f(%x)            ...the callee's entry block, with %x for its argument
//!   use %r                =>     br bb9              // in place of `return %value`
//!                              bb9:
//!                                use %value
//! ```
//!
//! Code of one block needs no branch. What a coroutine does before it yields takes the place of the `begin_apply`, and
//! what it does afterwards that of each `end_apply` or `abort_apply`. The copied code records the call that brought it,
//! for its scopes.

use resil_ir::{
    AttrKind, BlockId, Body, FrameShift, Header, Imm, Inst, InstId, Opcode, Ownership, Place, Position, Value, ValueDef,
};
use rustc_hash::FxHashSet;

use super::is_call;
use crate::clone::Cloner;
use crate::rewriter::Rewriter;

struct Splice<'s, 'r, 'd> {
    rewriter: &'s mut Rewriter<'r, 'd>,
    callee: &'s Body,
    cloner: Cloner<'s>,
    shift: FrameShift,
    call_site: Option<Position>,
    new_calls: Vec<InstId>,
}

impl Rewriter<'_, '_> {
    /// `callee` must be in the caller's types and form, and have at most one `return` and one `yield`. Returns the
    /// calls among the copies. Blocks may be left unreachable, and a coroutine may leave the stack out of order.
    pub(crate) fn inline(&mut self, call: InstId, header: &Header, callee: &Body) -> Vec<InstId> {
        let arguments = self.arguments_for(call, callee);
        let cloner = Cloner::new(callee, &arguments, &mut self.editor);
        let call_site = self.editor.origin(call);
        let shift = self.editor.body_mut().lineage.inline(header.name, header.ty, &callee.lineage, call_site);
        let ends = self.coroutine_ends(call);
        let mut splice = Splice { rewriter: self, callee, cloner, shift, call_site, new_calls: Vec::new() };
        let exit = splice.replace(call, callee.entry());
        if let Some(yielding) = exit.and_then(|exit| callee[exit].as_yield()) {
            for end in ends {
                let resumes = splice.rewriter.editor[end].op == Opcode::EndApply;
                splice.replace(end, if resumes { yielding.resume() } else { yielding.unwind() });
            }
        }
        splice.new_calls
    }

    /// The users of the token of a `begin_apply`.
    pub(crate) fn coroutine_ends(&self, call: InstId) -> Vec<InstId> {
        match self.editor.results(call).next_back() {
            Some(token) if self.editor[call].op == Opcode::BeginApply => self.editor.users(token).to_vec(),
            _ => Vec::new(),
        }
    }

    /// In OSSA, each argument gets the ownership that the callee expects, and a lifetime as long as the call gave it.
    fn arguments_for(&mut self, call: InstId, callee: &Body) -> Vec<Value> {
        let mut arguments = self.editor[call].as_call().map_or(Vec::new(), |call| call.arguments().to_vec());
        if !self.is_ossa {
            return arguments;
        }
        let ends = match self.editor[call].op {
            Opcode::BeginApply => self.coroutine_ends(call).into_iter().map(Place::After).collect(),
            _ => self.continuations(call).unwrap_or_default(),
        };
        for (argument, &parameter) in arguments.iter_mut().zip(&callee[callee.entry()].args) {
            let ValueDef::Argument { attrs, .. } = callee[parameter] else { continue };
            match Ownership::stated(attrs) {
                _ if self.is_trivial(*argument) == Some(true) => {}
                Ownership::Guaranteed if self.ownership(*argument) != Some(Ownership::Guaranteed) => {
                    let borrow = Inst::new(Opcode::BeginBorrow, &[*argument], &[Imm::Attr(AttrKind::Lexical.into())]);
                    *argument = self.editor.insert_value(Place::Before(call), borrow);
                    for &end in &ends {
                        self.editor.at(end).end_borrow(*argument);
                    }
                }
                Ownership::Owned => {
                    *argument = self.editor.at(Place::Before(call)).move_value(*argument, &[AttrKind::Lexical]);
                }
                _ => {}
            }
        }
        arguments
    }
}

impl Splice<'_, '_, '_> {
    /// Puts the callee's code, from `start` up to its exits, in the place of `anchor`. Returns the `return`, `yield` or
    /// `unwind` after which the caller goes on.
    fn replace(&mut self, anchor: InstId, start: BlockId) -> Option<InstId> {
        let (callee, order) = (self.callee, region(self.callee, start));
        let goes_on = |inst: InstId| matches!(callee[inst].op, Opcode::Return | Opcode::Yield | Opcode::Unwind);
        let editor = &mut self.rewriter.editor;
        let try_apply = editor[anchor].as_try_apply().map(|call| (call.normal(), call.error()));
        let is_straight = callee.last_inst(start).is_some_and(goes_on);
        // The block that control comes back to, where the copy needs a branch to get there.
        let tail = (try_apply.is_none() && !is_straight).then(|| editor.split_after(anchor));

        let (mut places, mut previous) = (vec![Place::Before(anchor)], editor.block_of(anchor));
        for &block in &order[1..] {
            previous = editor.insert_block_after(previous);
            self.cloner.map_block(block, previous, editor);
            places.push(Place::End(previous));
        }
        let mut exit = None;
        for (&block, place) in order.iter().zip(places) {
            for inst in callee.block_insts(block) {
                let copy = match (callee[inst].op, try_apply) {
                    (Opcode::Return, Some((normal, _))) => self.jump(inst, place, normal),
                    (Opcode::Throw | Opcode::ThrowAddr, Some((_, error))) => self.jump(inst, place, error),
                    // The call says that it does not throw.
                    (Opcode::Throw | Opcode::ThrowAddr, None) => self.rewriter.editor.at(place).unreachable(),
                    _ if goes_on(inst) => {
                        exit = Some(inst);
                        self.hand_over(inst, place, anchor);
                        let Some(tail) = tail else { continue };
                        self.rewriter.editor.at(place).branch(tail, &[])
                    }
                    _ => self.cloner.inst(inst, place, &mut self.rewriter.editor),
                };
                let origin = callee.origin(inst).map(|position| self.shift.apply(position));
                self.rewriter.editor.body_mut().set_origin(copy, origin.or(self.call_site));
                if is_call(&self.rewriter.editor[copy]) {
                    self.new_calls.push(copy);
                }
            }
        }
        self.rewriter.editor.remove(anchor);
        exit
    }

    fn jump(&mut self, exit: InstId, place: Place, target: BlockId) -> InstId {
        let editor = &mut self.rewriter.editor;
        let taken = self.callee[exit].values().take(editor[target].args.len());
        let passed: Vec<Value> = taken.map(|value| self.cloner.value(value, editor)).collect();
        editor.at(place).branch(target, &passed)
    }

    /// Gives the users of the anchor's results what is returned or yielded.
    fn hand_over(&mut self, exit: InstId, place: Place, anchor: InstId) {
        let rewriter = &mut *self.rewriter;
        for (result, value) in rewriter.editor.results(anchor).zip(self.callee[exit].values()) {
            let mut value = self.cloner.value(value, &mut rewriter.editor);
            // A case without a payload, say, has no ownership, and what forwards it would then have none either.
            if rewriter.ownership(result) == Some(Ownership::Owned)
                && rewriter.ownership(value) != Some(Ownership::Owned)
            {
                value = rewriter.editor.at(place).move_value(value, &[]);
            }
            rewriter.editor.replace_uses(result, value);
        }
    }
}

/// The blocks that `start` leads to without a `yield`, in reverse postorder, so that each value precedes its uses.
fn region(body: &Body, start: BlockId) -> Vec<BlockId> {
    let successors = |block: BlockId| {
        let last = body.last_inst(block).filter(|&last| body[last].op != Opcode::Yield);
        last.into_iter().flat_map(|last| body[last].targets()).map(|target| target.block).rev()
    };
    let mut seen = FxHashSet::from_iter([start]);
    let (mut order, mut stack) = (Vec::new(), vec![(start, successors(start))]);
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
