//! Forwarding thunks: methods that unpack a context and call a callee whose signature must stay.
//!
//! ```text
//! %c = partial_apply %public(%a, %b)   =>   %c = partial_apply %thunk(%context)
//!
//!                                           sil private @thunk : $@convention(method) (Int, Context) -> () {
//!                                             // load %a and %b from the context
//!                                             apply %public(%x, %a, %b)
//! ```

use resil_ir::{
    Attr, AttrKind, Convention, Function, FunctionType, Header, Inst, Linkage, List, Opcode, Param, Place, Ty,
    TypeAttrKind, Value,
};
use resil_types::Types;

use super::UNKNOWN_TYPE;
use super::context::Context;
use crate::forward::{body_with_arguments, tail_call};
use crate::program::new_name;
use crate::rewriter::Rewriter;
use crate::{Declined, Program};

/// The call that a thunk makes.
#[derive(Debug)]
pub(super) struct Target {
    /// The instruction that gives the callee anywhere. Without one, the callee is the last capture.
    lookup: Option<Inst>,
    callee_type: Ty,
    substitutions: List<Ty>,
    /// What the thunk would take if it had no context.
    pub(super) signature: FunctionType,
}

impl Rewriter<'_, '_> {
    /// `signature` is the callee's type after the closure's substitutions.
    pub(super) fn thunk_target(&self, closure: &Inst, mut signature: FunctionType) -> Result<Target, Declined> {
        let substitutions = closure.substitutions().into_iter().map(|ty| self.types.canonical_formal(ty));
        let substitutions: List<Ty> = substitutions.collect::<Option<_>>().ok_or(UNKNOWN_TYPE)?;
        let callee_type = closure.last_type().and_then(|ty| self.types.try_canonical(ty)).ok_or(UNKNOWN_TYPE)?;
        let lookup = closure.as_call().and_then(|call| self.editor.definition(call.callee()));
        let lookup = lookup.filter(|it| matches!(it.op, Opcode::FunctionRef | Opcode::WitnessMethod)).cloned();
        let is_closed = lookup.as_ref().is_none_or(|it| it.operands.is_empty());
        let looked_up = lookup.iter().filter(|it| it.op == Opcode::WitnessMethod).filter_map(Inst::first_type);
        let mut mentioned = substitutions.into_iter().chain(looked_up.map(|ty| self.types.canonical(ty)));
        let is_known = lookup.is_some() || self.is_concrete(callee_type);
        if !(is_closed && is_known && mentioned.all(|ty| self.is_concrete(ty))) {
            return Err("declined: the closure needs the enclosing generic environment");
        }
        if signature.attrs.has(TypeAttrKind::NoEscape) && !closure.has(AttrKind::OnStack) {
            return Err("declined: a non-escaping callee is in a heap closure");
        }
        if lookup.is_none() {
            if signature.attrs.has(TypeAttrKind::OtherConvention) {
                return Err("declined: the callee is a value that cannot be stored");
            }
            let convention = if signature.is_thin() {
                Convention::Unowned
            } else if signature.attrs.has(TypeAttrKind::CalleeOwned) {
                Convention::Owned
            } else {
                Convention::Guaranteed
            };
            signature.params = signature.params.into_iter().chain([Param::new(convention, callee_type)]).collect();
        }
        Ok(Target { lookup, callee_type, substitutions, signature })
    }
}

impl Target {
    pub(super) fn is_captured(&self) -> bool {
        self.lookup.is_none()
    }

    pub(super) fn thunk(
        &self,
        context: &Context,
        caller: &Header,
        types: &Types<'_>,
        program: &dyn Program,
    ) -> Result<Function, Declined> {
        let serialized = |kind| matches!(kind, AttrKind::Serialized | AttrKind::SerializedForPackage);
        let attrs = caller.attrs.without(|kind| !serialized(kind));
        let linkage = if attrs.is_empty() { Linkage::Private } else { Linkage::Shared };
        let attrs = attrs.with(AttrKind::Thunk);
        let header = |attrs: List<Attr>| {
            let callee = self.lookup.as_ref().and_then(Inst::symbol).map_or("dynamic", |name| name.as_str());
            let name = new_name(program, "closure", &format!("{self:?} {context:?} {attrs:?}"), callee);
            let declaration = Header::declaration(name, context.method_type(&self.signature, types));
            Header { linkage: Some(linkage), attrs, has_body: true, ..declaration }
        };
        // OSSA must state the ownership of every argument, which an unknown layout does not tell.
        if caller.is_ossa()
            && context.loaded_boxes().next().is_none()
            && let Ok(thunk) = self.build(header(attrs.with(AttrKind::Ossa)), context, types)
        {
            return Ok(thunk);
        }
        self.build(header(attrs), context, types)
    }

    fn build(&self, header: Header, context: &Context, types: &Types<'_>) -> Result<Function, Declined> {
        let plain = types.without_pattern(&self.signature).ok_or(UNKNOWN_TYPE)?;
        let mut editor = body_with_arguments(&plain, header.is_ossa(), types)?;
        let entry = editor.entry();
        let mut arguments: Vec<Value> = editor[entry].args.to_vec();
        let callee = match &self.lookup {
            Some(lookup) => editor.insert_value(Place::End(entry), lookup.clone()),
            None => arguments.pop().ok_or(UNKNOWN_TYPE)?,
        };
        let call = Inst::apply(callee, self.callee_type, self.substitutions, &arguments);
        tail_call(&mut editor, entry, call, &plain, header.is_ossa(), types)?;
        let mut rewriter = Rewriter::new(header, editor, types);
        rewriter.unpack(context);
        Ok(Function { header, body: Some(rewriter.finish_body()), has_errors: false })
    }
}
