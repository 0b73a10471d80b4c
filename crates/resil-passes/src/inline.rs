//! Replaces an `apply` by the callee's body.

use resil_analysis::Cfg;
use resil_ir::{Body, Header, Inst, InstId, List, Opcode, Ownership, Place, Value, ValueDef};

use crate::clone::Cloner;
use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// `callee` must be in the caller's types and form, and must not throw.
    pub(crate) fn inline(&mut self, call: InstId, header: &Header, callee: &Body) {
        let mut arguments: Vec<Value> = self.editor[call].values().skip(1).collect();
        for (argument, &own) in arguments.iter_mut().zip(&callee[callee.entry()].args) {
            let is_guaranteed = matches!(callee[own], ValueDef::Argument { attrs, .. } if Ownership::stated(attrs) == Ownership::Guaranteed);
            if is_guaranteed && self.is_ossa && self.ownership(*argument) != Some(Ownership::Guaranteed) {
                *argument = self.unary(Place::Before(call), Opcode::BeginBorrow, *argument);
                self.statement(Place::After(call), Opcode::EndBorrow, *argument);
            }
        }
        let result = self.editor.result(call);
        let returned = (callee.layout.len() > 1).then(|| self.continuation(call));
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
                let value = callee[inst].operand(0).filter(|_| callee[inst].op == Opcode::Return);
                let copy = match (value.map(|value| cloner.value(value, editor)), returned) {
                    (None, _) => cloner.inst(inst, place, editor),
                    (Some(value), Some(tail)) => editor.insert(place, Inst::branch(tail, &[value])),
                    (Some(value), None) => {
                        result.into_iter().for_each(|result| editor.replace_uses(result, value));
                        continue;
                    }
                };
                let origin = callee.origin(inst).map(|position| shift.apply(position));
                editor.body_mut().set_origin(copy, origin.or(call_site));
            }
        }
        editor.remove(call);
    }

    /// Splits the block after `call`, and makes the call's result an argument of the second half.
    fn continuation(&mut self, call: InstId) -> resil_ir::BlockId {
        let tail = self.editor.split_after(call);
        if let Some(result) = self.editor.result(call) {
            let ty = self.ty(result).or_else(|| Some(self.editor[call].callee_type()?.return_type()));
            let attrs = self.ownership(result).map_or(List::EMPTY, Ownership::attrs);
            let argument = self.editor.body_mut().push_argument(tail, ty.unwrap_or_else(resil_ir::Ty::unit), attrs);
            self.editor.replace_uses(result, argument);
        }
        tail
    }
}
