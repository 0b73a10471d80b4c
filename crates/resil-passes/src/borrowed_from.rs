//! Keeps the `borrowed ... from` of guaranteed phis, which name the values that must outlive them.
//!
//! ```text
//!   %b = begin_borrow %x                    %b = begin_borrow %x
//!   br bb1(%b)                              br bb1(%b)
//! bb1(%p : @reborrow $C):           =>    bb1(%p : @reborrow $C):
//!                                           %q = borrowed %p from (%x)
//!   end_borrow %p                           end_borrow %q
//! ```

use std::collections::{BTreeMap, BTreeSet};

use resil_analysis::Cfg;
use resil_analysis::ownership::{UseKind, borrow_introducers, is_reborrow, receiver, through_borrowed};
use resil_ir::{Inst, InstId, Opcode, Ownership, Place, Value, ValueDef};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// Gives one to each guaranteed phi from `first_new` on that has none, and makes all name phis as the compiler does.
    pub(crate) fn update_borrowed_from(&mut self, first_new: usize) {
        let editor = &self.editor;
        let arguments = editor.blocks().skip(1).flat_map(|block| editor[block].args.iter().copied());
        let (mut lists, mut missing) = (Vec::new(), BTreeMap::new());
        for phi in arguments.filter(|&argument| self.is_guaranteed_phi(argument)) {
            match self.borrowed_from(phi) {
                Some(list) => lists.push(list),
                None if phi.index() >= first_new => {
                    missing.insert(phi, BTreeSet::new());
                }
                None => {}
            }
        }
        for list in lists {
            for (index, value) in self.editor[list].clone().values().enumerate().skip(1) {
                self.editor.set_operand(list, index, through_borrowed(&self.editor, value));
            }
        }
        if missing.is_empty() {
            return;
        }
        self.solve_enclosing_values(&mut missing);
        for (phi, enclosing) in missing {
            let Some(block) = self.editor.defining_block(phi) else { continue };
            let uses: Vec<_> = self.editor.uses(phi).collect();
            let borrowed = self.editor.at(Place::Start(block)).borrowed(phi, &Vec::from_iter(enclosing));
            for (user, index) in uses {
                if self.editor[user].op != Opcode::Borrowed {
                    self.editor.set_operand(user, index, borrowed);
                }
            }
        }
    }

    fn is_guaranteed_phi(&self, argument: Value) -> bool {
        let ValueDef::Argument { block, attrs, .. } = self.editor[argument] else { return false };
        Ownership::stated(attrs) == Ownership::Guaranteed
            && self.editor.incoming_edges(block).next().is_some_and(|edge| self.editor.passes_operands(edge))
    }

    pub(crate) fn borrowed_from(&self, phi: Value) -> Option<InstId> {
        let mut uses = self.editor.uses(phi);
        uses.find(|&(user, index)| index == 0 && self.editor[user].op == Opcode::Borrowed).map(|(user, _)| user)
    }

    /// A phi may be passed another whose list is still growing, so this goes on until none does.
    fn solve_enclosing_values(&self, lists: &mut BTreeMap<Value, BTreeSet<Value>>) {
        let (editor, cfg) = (&self.editor, Cfg::new(&self.editor));
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for phi in lists.keys().copied().collect::<Vec<_>>() {
                let (Some(block), Some(position)) = (editor.defining_block(phi), editor.position(phi)) else {
                    continue;
                };
                for edge in editor.incoming_edges(block) {
                    let Some(passed) = editor.edge_arguments(edge).get(position) else { continue };
                    let passed = through_borrowed(editor, passed.value);
                    let enclosing = if is_reborrow(editor, editor.use_lists(), phi) {
                        self.enclosing_values(&cfg, passed, lists)
                    } else {
                        self.owner_or_scopes(&cfg, passed)
                    };
                    for value in enclosing {
                        has_grown |= lists.entry(phi).or_default().insert(self.after_branch(edge.terminator, value));
                    }
                }
            }
        }
    }

    /// The values that must outlive a borrow scope.
    fn enclosing_values(&self, cfg: &Cfg, scope: Value, lists: &BTreeMap<Value, BTreeSet<Value>>) -> Vec<Value> {
        if let Some(list) = lists.get(&scope) {
            return list.iter().copied().collect();
        }
        if let Some(list) = self.borrowed_from(scope) {
            return self.editor[list].values().skip(1).collect();
        }
        match self.defined_by(scope, Opcode::BeginBorrow).and_then(Inst::only_operand) {
            Some(borrowed) => self.owner_or_scopes(cfg, borrowed),
            None => Vec::new(),
        }
    }

    /// An owned value itself, or the scopes of a guaranteed one.
    fn owner_or_scopes(&self, cfg: &Cfg, value: Value) -> Vec<Value> {
        if self.ownership(value) == Some(Ownership::Owned) {
            return vec![value];
        }
        borrow_introducers(&self.editor, cfg, self.editor.use_lists(), &self.facts, value).unwrap_or_default().to_vec()
    }

    /// The phi that takes over the lifetime of `value` at a branch, or else the value itself.
    fn after_branch(&self, branch: InstId, value: Value) -> Value {
        let passes_lifetime = |&(index, passed): &(usize, Value)| {
            through_borrowed(&self.editor, passed) == value
                && matches!(self.use_kind(branch, index), UseKind::Consume | UseKind::Reborrow)
        };
        let operand = self.editor[branch].values().enumerate().find(passes_lifetime);
        operand.and_then(|(index, _)| receiver(&self.editor, branch, index)).unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use resil_ir::{Editor, List, TypeAttr, TypeAttrKind};
    use resil_syntax::{Item, parse_item};
    use resil_types::{Module, Types};

    use super::*;

    const TEXT: &str = "sil [ossa] @f : $@convention(thin) (@owned Builtin.NativeObject) -> () {
bb0(%x : @owned $Builtin.NativeObject):
  %b = begin_borrow %x
  br bb1(%x)
bb1(%y : @owned $Builtin.NativeObject):
  br bb2
bb2:
  unreachable
}";

    #[test]
    fn new_reborrows_name_the_phi_that_owns_their_base() {
        let Item::Function(function) = parse_item(TEXT).item else { panic!("a function") };
        let (module, body) = (Module::new(Vec::new()), function.body.as_ref().unwrap());
        let types = Types::within(&module, &function);
        let mut rewriter = Rewriter::new(function.header, Editor::new(body), &types);
        let blocks: Vec<_> = body.blocks().collect();
        let borrow = body.result(body.first_inst(blocks[0]).unwrap()).unwrap();
        let (ty, attrs) = (rewriter.ty(borrow).unwrap(), List::<TypeAttr>::EMPTY.with(TypeAttrKind::Reborrow));
        let first = rewriter.editor.add_phi(blocks[1], ty, attrs, |_, _| borrow);
        let second = rewriter.editor.add_phi(blocks[2], ty, attrs, |_, _| first);
        let end = rewriter.editor.at(Place::Start(blocks[2])).end_borrow(second);

        let after = rewriter.finish().function.unwrap().body.unwrap();
        let list = |block| after.first_inst(block).unwrap();
        let owner = after[blocks[1]].args[0];
        assert_eq!(after[list(blocks[1])].values().collect::<Vec<_>>(), [first, owner]);
        assert_eq!(after[list(blocks[2])].values().collect::<Vec<_>>(), [second, owner]);
        assert_eq!(after[end].operand(0), after.result(list(blocks[2])));
    }
}
