//! Replaces an `apply` by the callee's body.
//!
//! ```text
//! bb0:                         bb0:
//!   %r = apply %f(%x)            ...the callee's entry block, with %x for its argument
//!   use %r                =>     br bb9(%value)      // for each `return %value`
//!                              bb9(%r):
//!                                use %r
//! ```
//!
//! A callee of one block needs no branch. The copied code records the call that brought it, for its scopes.

use resil_analysis::Cfg;
use resil_ir::{BlockId, Body, Header, InstId, List, Opcode, Ownership, Place, Ty, Value, ValueDef};

use crate::clone::Cloner;
use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// `callee` must be in the caller's types and form, and must not throw.
    pub(crate) fn inline(&mut self, call: InstId, header: &Header, callee: &Body) {
        let arguments = self.borrowed_arguments(call, callee);
        let result = self.editor.result(call);
        let continuation = (callee.blocks().len() > 1).then(|| self.continuation(call));
        let editor = &mut self.editor;
        let mut cloner = Cloner::new(callee, &arguments, editor);
        // In this order, each value is copied before its uses.
        let order = Cfg::new(callee).reverse_postorder();
        let (mut places, mut previous) = (vec![Place::Before(call)], editor.block_of(call));
        for &block in &order[1..] {
            previous = editor.insert_block_after(previous);
            cloner.map_block(block, previous, editor);
            places.push(Place::End(previous));
        }
        let call_site = editor.origin(call);
        let shift = editor.body_mut().lineage.inline(header.name, header.ty, &callee.lineage, call_site);
        for (&block, place) in order.iter().zip(places) {
            for inst in callee.block_insts(block) {
                let copy = if callee[inst].op == Opcode::Return
                    && let Some(returned) = callee[inst].only_operand()
                {
                    let returned = cloner.value(returned, editor);
                    let Some(continuation) = continuation else {
                        result.into_iter().for_each(|result| editor.replace_uses(result, returned));
                        continue;
                    };
                    editor.at(place).branch(continuation, &[returned])
                } else {
                    cloner.inst(inst, place, editor)
                };
                let origin = callee.origin(inst).map(|position| shift.apply(position));
                editor.body_mut().set_origin(copy, origin.or(call_site));
            }
        }
        editor.remove(call);
    }

    /// The call's arguments, with a borrow scope around the call for each that the callee takes as guaranteed.
    fn borrowed_arguments(&mut self, call: InstId, callee: &Body) -> Vec<Value> {
        let mut arguments = self.editor[call].as_call().map_or(Vec::new(), |call| call.arguments().to_vec());
        for (argument, &parameter) in arguments.iter_mut().zip(&callee[callee.entry()].args) {
            let ValueDef::Argument { attrs, .. } = callee[parameter] else { continue };
            let is_borrowed = self.ownership(*argument) == Some(Ownership::Guaranteed);
            if self.is_ossa && Ownership::stated(attrs) == Ownership::Guaranteed && !is_borrowed {
                *argument = self.editor.at(Place::Before(call)).begin_borrow(*argument);
                self.editor.at(Place::After(call)).end_borrow(*argument);
            }
        }
        arguments
    }

    /// Splits the block after `call`, and makes the call's result an argument of the second half.
    fn continuation(&mut self, call: InstId) -> BlockId {
        let tail = self.editor.split_after(call);
        if let Some(result) = self.editor.result(call) {
            let ty = self.ty(result).or_else(|| Some(self.editor[call].callee_type()?.return_type()));
            let attrs = self.ownership(result).map_or(List::EMPTY, Ownership::attrs);
            let argument = self.editor.add_argument(tail, ty.unwrap_or_else(Ty::unit), attrs);
            self.editor.replace_uses(result, argument);
        }
        tail
    }
}
