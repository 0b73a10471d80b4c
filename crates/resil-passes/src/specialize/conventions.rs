//! Makes a specialized function take and return loadable values directly.

use resil_ir::decl::DeclKind;
use resil_ir::ty::Contents;
use resil_ir::{
    Body, Convention, Editor, FunctionType, Header, Inst, InstId, List, Opcode, Ownership, Param, Place, Ty,
    TypeAttrKind, Value,
};
use resil_types::Types;

use crate::rewriter::Rewriter;

/// Whether a value of this type is trivial, if it is one to pass directly.
///
/// Tuples and functions stay in memory, because their direct forms are lowered differently, and so does an enum
/// without cases, because a function that returns one directly is taken never to return.
fn passable(ty: Ty, types: &Types<'_>) -> Option<bool> {
    let is_uninhabited = types.declaration(ty).is_some_and(|decl| decl.kind == DeclKind::Enum && decl.cases.is_empty());
    let is_plain = ty.as_tuple().is_none() && !ty.contains(Contents::FUNCTION) && !is_uninhabited;
    let is_movable = is_plain && !types.is_address_only(ty)? && types.is_copyable(ty)? && types.is_escapable(ty)?;
    if is_movable { types.is_trivial(ty) } else { None }
}

/// The new type and body of a function whose type is `ty`.
pub(super) fn pass_directly(header: Header, ty: &FunctionType, body: Body, types: &Types<'_>) -> (FunctionType, Body) {
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    // What a coroutine yields, or what a result depends on, may point into an argument's memory.
    let holds_addresses = |it: &Param| it.attrs.has(TypeAttrKind::Lifetime) || it.attrs.has(TypeAttrKind::Addressable);
    let is_fixed =
        ty.is_coroutine() || ty.lifetime.is_some() || ty.params.iter().chain(&*ty.results).any(holds_addresses);
    let direct = match rewriter.editor.first_inst(rewriter.editor.entry()) {
        Some(first) if !is_fixed => rewriter.convert_signature(ty, first),
        _ => *ty,
    };
    (direct, rewriter.finish_body())
}

impl Rewriter<'_, '_> {
    /// Gives each value that is now passed directly a stack slot, before `first`, in place of the caller's memory.
    fn convert_signature(&mut self, ty: &FunctionType, first: InstId) -> FunctionType {
        let mut direct = *ty;
        let arguments = self.editor[self.editor.entry()].args.clone();
        let exits = self.exits();
        let returned: Vec<Value> = exits.iter().filter_map(|&exit| self.editor[exit].only_operand()).collect();
        let mut slots = Vec::new();
        if let [result] = *ty.normal_results().collect::<Vec<_>>()
            && result.convention() == Convention::Out
            && let Some(position) = ty.arguments().position(|it| it == result)
            && let Some(is_trivial) = passable(result.ty, self.types)
        {
            slots.push(self.return_directly(arguments[position], result.ty, is_trivial, first, &exits));
            let returned = result.passed(if is_trivial { Convention::Unowned } else { Convention::Owned });
            direct.results = ty.results.into_iter().map(|it| if it == result { returned } else { it }).collect();
        }
        let mut params = ty.params.to_vec();
        for (param, &argument) in params.iter_mut().zip(&arguments[arguments.len() - ty.params.len()..]) {
            if let Some((direct_param, slot)) = self.take_directly(*param, argument, first, &exits) {
                *param = direct_param;
                slots.push(slot);
            }
        }
        direct.params = List::new(&params);
        self.facts.clear();
        for &exit in &exits {
            for &slot in slots.iter().rev() {
                self.editor.at(Place::Before(exit)).dealloc_stack(slot);
            }
        }
        // Only now, since the `()` that is no longer returned may be `first`.
        for unit in returned {
            self.remove_if_unused(unit, Opcode::Tuple);
        }
        direct
    }

    fn return_directly(&mut self, out: Value, ty: Ty, is_trivial: bool, first: InstId, exits: &[InstId]) -> Value {
        let slot = self.alloc_stack(Place::Before(first), ty);
        self.editor.replace_uses(out, slot);
        self.editor.remove_argument(out);
        for &exit in exits {
            if self.editor[exit].op == Opcode::Return {
                let mut direct = Inst::return_(self.load_take(Place::Before(exit), slot, is_trivial));
                if self.editor[exit].operands[0].stated.is_some() {
                    direct.operands[0].stated = Some(ty);
                }
                self.editor.rewrite(exit, direct);
            }
        }
        slot
    }

    /// Whether the function itself reads all of the value at `address`.
    ///
    /// A caller need initialize only what may be read. Passing the address on, or taking that of a part, proves nothing.
    fn reads_whole_value(&self, address: Value) -> bool {
        use Opcode::*;
        let mut worklist = vec![address];
        while let Some(address) = worklist.pop() {
            for (user, _) in self.editor.uses(address).filter(|&(_, index)| index == 0) {
                match self.editor[user].op {
                    Load | LoadBorrow | CopyAddr | ExplicitCopyAddr | DestroyAddr | FixLifetime => return true,
                    CheckedCastAddrBr | UnconditionalCheckedCastAddr => return true,
                    BeginAccess => worklist.extend(self.editor.result(user)),
                    _ => {}
                }
            }
        }
        false
    }

    /// The direct parameter, and the slot that stands for the old address.
    fn take_directly(
        &mut self,
        param: Param,
        argument: Value,
        first: InstId,
        exits: &[InstId],
    ) -> Option<(Param, Value)> {
        let is_consumed = match param.convention() {
            Convention::In => true,
            Convention::InGuaranteed => false,
            _ => return None,
        };
        if !self.reads_whole_value(argument) {
            return None;
        }
        let is_trivial = passable(param.ty, self.types)?;
        let (convention, ownership) = match (is_trivial, is_consumed) {
            (true, _) => (Convention::Unowned, Ownership::None),
            (false, true) => (Convention::Owned, Ownership::Owned),
            (false, false) => (Convention::Guaranteed, Ownership::Guaranteed),
        };
        let slot = self.alloc_stack(Place::Before(first), param.ty);
        self.editor.replace_uses(argument, slot);
        let attrs = if self.is_ossa { ownership.attrs() } else { List::EMPTY };
        self.editor.retype_argument(argument, param.ty, attrs);
        // `store_borrow` would spare this copy, but allows only some uses of its address.
        let needs_copy = self.is_ossa && ownership == Ownership::Guaranteed;
        let value = if needs_copy { self.editor.at(Place::Before(first)).copy_value(argument) } else { argument };
        self.store_init(Place::Before(first), value, slot, is_trivial);
        if needs_copy {
            for &exit in exits {
                self.editor.at(Place::Before(exit)).destroy_addr(slot);
            }
        }
        Some((param.passed(convention), slot))
    }
}
