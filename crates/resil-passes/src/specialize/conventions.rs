//! Makes a specialized function take and return loadable values directly.

use resil_ir::decl::DeclKind;
use resil_ir::ty::Contents;
use resil_ir::{
    Body, Convention, Editor, FunctionType, Header, InstId, List, Opcode, Ownership, Param, Place, Ty, TypeAttrKind,
    Value, ValueDef,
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
    types.is_trivial(ty).filter(|_| is_movable)
}

/// The new type and body of a function whose type is `ty`.
pub(super) fn pass_directly(header: Header, ty: &FunctionType, body: Body, types: &Types<'_>) -> (FunctionType, Body) {
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    let mut direct = *ty;
    // What a coroutine yields, or what a result depends on, may point into an argument's memory.
    let holds_addresses = |it: &Param| it.attrs.has(TypeAttrKind::Lifetime) || it.attrs.has(TypeAttrKind::Addressable);
    let is_fixed =
        ty.is_coroutine() || ty.lifetime.is_some() || ty.params.iter().chain(&*ty.results).any(holds_addresses);
    let entry = rewriter.editor.entry();
    if let Some(first) = rewriter.editor.first_inst(entry).filter(|_| !is_fixed) {
        let (arguments, exits) = (rewriter.editor[entry].args.clone(), rewriter.exits());
        let returned: Vec<Value> = exits.iter().filter_map(|&exit| rewriter.editor[exit].operand(0)).collect();
        let mut slots = Vec::new();
        if let [result] = *ty.normal_results().collect::<Vec<_>>()
            && let Some(position) =
                ty.arguments().position(|it| it == result).filter(|_| result.convention() == Convention::Out)
            && let Some(is_trivial) = passable(result.ty, types)
        {
            slots.push(rewriter.return_directly(arguments[position], result.ty, is_trivial, first, &exits));
            let returned = result.passed(if is_trivial { Convention::Unowned } else { Convention::Owned });
            direct.results = ty.results.into_iter().map(|it| if it == result { returned } else { it }).collect();
        }
        let parameters = ty.params.into_iter().zip(arguments[arguments.len() - ty.params.len()..].iter().copied());
        let convert = |(param, argument)| match rewriter.take_directly(param, argument, first, &exits) {
            Some((param, slot)) => {
                slots.push(slot);
                param
            }
            None => param,
        };
        direct.params = parameters.map(convert).collect();
        for (&exit, &slot) in exits.iter().flat_map(|exit| slots.iter().rev().map(move |slot| (exit, slot))) {
            rewriter.statement(Place::Before(exit), Opcode::DeallocStack, slot);
        }
        // Only now, since the `()` that is no longer returned may be `first`.
        returned.into_iter().for_each(|unit| rewriter.remove_if_unused(unit, Opcode::Tuple));
    }
    (direct, rewriter.finish_body())
}

impl Rewriter<'_, '_> {
    fn return_directly(&mut self, out: Value, ty: Ty, is_trivial: bool, first: InstId, exits: &[InstId]) -> Value {
        let (slot, entry) = (self.alloc_stack(Place::Before(first), ty), self.editor.entry());
        self.editor.replace_uses(out, slot);
        self.editor.body_mut()[entry].args.retain(|argument| *argument != out);
        for &exit in exits {
            if self.editor[exit].op == Opcode::Return {
                let (unit, value) =
                    (self.editor[exit].operands[0], self.load_take(Place::Before(exit), slot, is_trivial));
                self.editor.set_operand(exit, 0, value);
                self.editor.body_mut()[exit].operands[0].stated = unit.stated.map(|_| ty);
            }
        }
        slot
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
        // A caller need not initialize what the callee never reads.
        let is_read = self.editor.uses(argument).any(|(user, _)| self.editor[user].op != Opcode::DebugValue);
        let is_trivial = passable(param.ty, self.types).filter(|_| is_read)?;
        let (convention, ownership) = match (is_trivial, is_consumed) {
            (true, _) => (Convention::Unowned, Ownership::None),
            (false, true) => (Convention::Owned, Ownership::Owned),
            (false, false) => (Convention::Guaranteed, Ownership::Guaranteed),
        };
        let slot = self.alloc_stack(Place::Before(first), param.ty);
        self.editor.replace_uses(argument, slot);
        let attrs = if self.is_ossa { ownership.attrs() } else { List::EMPTY };
        self.editor.body_mut()[argument] = ValueDef::Argument { block: self.editor.entry(), ty: param.ty, attrs };
        self.facts.clear();
        // `store_borrow` would spare this copy, but allows only some uses of its address.
        let needs_copy = self.is_ossa && ownership == Ownership::Guaranteed;
        let value = if needs_copy { self.unary(Place::Before(first), Opcode::CopyValue, argument) } else { argument };
        self.store_init(Place::Before(first), value, slot, is_trivial);
        for &exit in exits.iter().filter(|_| needs_copy) {
            self.statement(Place::Before(exit), Opcode::DestroyAddr, slot);
        }
        Some((param.passed(convention), slot))
    }
}
