//! Builds calls that pass their arguments on and return, or throw, what the callee does.

use resil_ir::{
    BlockId, Body, Convention, Editor, FunctionType, Header, Inst, List, Ownership, Param, Place, Ty, TypeAttr,
};
use resil_types::Types;

use crate::Declined;
use crate::aggregate::UNKNOWN_LAYOUT;
use crate::rewriter::Rewriter;

/// The attributes of a block argument that receives `param`.
pub(crate) fn argument_attrs(param: Param, is_ossa: bool, types: &Types<'_>) -> Result<List<TypeAttr>, Declined> {
    let ownership = match param.convention() {
        convention if !is_ossa || convention.is_indirect() => Ownership::None,
        _ if types.is_trivial(param.ty) == Some(true) => Ownership::None,
        Convention::Owned => Ownership::Owned,
        Convention::Guaranteed => Ownership::Guaranteed,
        _ if types.is_trivial(param.ty).ok_or(UNKNOWN_LAYOUT)? => Ownership::None,
        _ => Ownership::Unowned,
    };
    Ok(ownership.attrs())
}

/// An empty body whose entry block has the arguments of `ty`.
pub(crate) fn body_with_arguments(
    ty: &FunctionType,
    is_ossa: bool,
    types: &Types<'_>,
) -> Result<Editor<'static>, Declined> {
    let mut body = Body::default();
    let entry = body.new_block();
    body.append_block(entry);
    for param in ty.arguments() {
        body.push_argument(entry, param.value_type(), argument_attrs(param, is_ossa, types)?);
    }
    Ok(Editor::owning(body))
}

/// Ends `block` with `call`, an `apply` whose instantiated type is `ty`, and returns or throws its outcome.
/// The function's exits are left as the last instructions of their blocks, for clean-ups to go before.
pub(crate) fn tail_call(
    editor: &mut Editor<'_>,
    block: BlockId,
    call: Inst,
    ty: &FunctionType,
    is_ossa: bool,
    types: &Types<'_>,
) -> Result<(), Declined> {
    if ty.is_coroutine() {
        return Err("declined: a coroutine would need a thunk");
    }
    let Some(error) = ty.error() else {
        let result = editor.insert_value(Place::End(block), call);
        editor.at(Place::End(block)).return_(result);
        return Ok(());
    };
    let normal = editor.insert_block_after(block);
    let failure = editor.insert_block_after(normal);
    let is_owned = ty.direct_results().any(|result| result.convention() == Convention::Owned);
    let returned = Param::new(if is_owned { Convention::Owned } else { Convention::Unowned }, ty.return_type());
    let result = editor.add_argument(normal, returned.ty, argument_attrs(returned, is_ossa, types)?);
    editor.at(Place::End(normal)).return_(result);
    if error.convention().is_indirect() {
        editor.at(Place::End(failure)).throw_addr();
    } else {
        let thrown = editor.add_argument(failure, error.ty, argument_attrs(error, is_ossa, types)?);
        editor.at(Place::End(failure)).throw(thrown);
    }
    editor.at(Place::End(block)).try_apply(call, normal, failure);
    Ok(())
}

/// The body of a function of type `ty` that only calls `callee` with `substitutions`.
pub(crate) fn forwarding_body(
    header: &Header,
    ty: &FunctionType,
    callee: &Header,
    substitutions: List<Ty>,
    types: &Types<'_>,
) -> Result<Body, Declined> {
    let mut editor = body_with_arguments(ty, header.is_ossa(), types)?;
    let entry = editor.entry();
    let reference = editor.at(Place::End(entry)).function_ref(callee.name, callee.ty);
    let call = Inst::apply(reference, callee.ty, substitutions, &editor[entry].args);
    tail_call(&mut editor, entry, call, ty, header.is_ossa(), types)?;
    Ok(Rewriter::new(*header, editor, types).finish_body())
}
