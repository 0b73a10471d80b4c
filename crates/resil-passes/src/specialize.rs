//! The generic specializer: points each call with concrete generic arguments at a copy of its callee.
//!
//! ```text
//! %f = function_ref @first : $<T> (@in T) -> ()        %f = function_ref @specialized_..._first : $(Int) -> ()
//! apply %f<Int>(%slot)                            =>   %value = load %slot
//!                                                      apply %f(%value)
//! ```
//!
//! [`specialize`] makes one copy. The pass then runs on that copy too.

mod calls;
mod conventions;
mod growth;
mod instantiate;

use resil_ir::{AttrKind, Editor, Function, FunctionType, Header, Linkage, List, Symbol, Ty, TypeAttrKind};
use resil_types::Types;

pub use self::growth::find_generic_components;
pub(crate) use self::growth::measure;
use crate::forward::forwarding_body;
use crate::import::{NO_BODY, import_with_needs, own_definition};
use crate::overloads::{check_foreign_body, unambiguous_copy};
use crate::program::new_name;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "generic-specializer",
    activity: "specializer",
    needs: Needs::Nothing,
    adds_functions: true,
    run: calls::redirect_generic_calls,
};

/// A generic function with concrete, canonical arguments. Without any, a plain copy of an imported function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub generic: Symbol,
    pub arguments: List<Ty>,
    /// Whether it is the thunk that keeps the generic function's conventions, for use in a closure.
    pub is_thunk: bool,
}

const UNKNOWN_TYPE: Declined = "declined: a type in the callee cannot be resolved";

/// Attributes that still hold of a copy.
const INHERITED: &[AttrKind] = &[
    AttrKind::Transparent,
    AttrKind::Serialized,
    AttrKind::Thunk,
    AttrKind::ReabstractionThunk,
    AttrKind::NoInline,
    AttrKind::AlwaysInline,
    AttrKind::Semantics,
    AttrKind::Canonical,
    AttrKind::Ossa,
];

impl std::fmt::Display for Specialization {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let arguments: Vec<&str> = self.arguments.iter().map(|ty| ty.spelling()).collect();
        write!(f, "{}<{}>{}", self.generic, arguments.join(", "), if self.is_thunk { " thunk" } else { "" })
    }
}

impl Specialization {
    fn header(self, generic: &Header, ty: FunctionType, types: &Types<'_>, program: &dyn Program) -> Header {
        // Without a generic `Self`, there is no witness table to pass.
        let is_witness = |attr: resil_ir::TypeAttr| attr.is_witness_convention() && !self.arguments.is_empty();
        let attrs =
            ty.attrs.into_iter().map(|attr| if is_witness(attr) { TypeAttrKind::ThinFunction.into() } else { attr });
        // A header that states no convention is thin, but a reference to it has to say so.
        let implied = (!ty.is_lowered()).then(|| TypeAttrKind::ThinFunction.into());
        let ty = types.readable(FunctionType { attrs: attrs.chain(implied).collect(), ..ty }.intern());
        let attrs = generic.attrs.without(|kind| !INHERITED.contains(&kind));
        let kind = if self.is_thunk { "thunk" } else { "specialized" };
        // The name covers the signature, so that it never stands for two.
        let name = new_name(program, kind, &format!("{self} {ty}"), &self.generic);
        Header { name, linkage: Some(Linkage::Shared), attrs, ty, effects: List::EMPTY, is_pure: false, ..*generic }
    }
}

/// The copy of a generic function for these arguments. Its own generic calls are not redirected yet.
pub fn specialize(request: Specialization, program: &dyn Program) -> Result<Function, Declined> {
    if own_definition(request.generic, program).is_some() {
        check_foreign_body(request.generic, program)?;
        return instance(request, &program.function(request.generic).ok_or(NO_BODY)?.function, program);
    }
    let import = import_with_needs(request.generic, program)?;
    let make = if request.arguments.is_empty() { plain_copy } else { instance };
    let copy = make(request, &import.function, program)?;
    if import.has_ambiguous_lookup { unambiguous_copy(request.generic, copy, program) } else { Ok(copy) }
}

fn instance(request: Specialization, generic: &Function, program: &dyn Program) -> Result<Function, Declined> {
    instantiate::check_eligible(generic, program.declarations())?;
    let types = Types::within_instance(program.declarations(), generic);
    let own = generic.header.function_type().ok_or(UNKNOWN_TYPE)?;
    let stated = types.instantiate(own, &request.arguments).ok_or(UNKNOWN_TYPE)?;
    let plain = types.without_pattern(&stated).ok_or(UNKNOWN_TYPE)?;
    if request.is_thunk {
        let header = request.header(&generic.header, stated, &types, program);
        let header = Header { attrs: header.attrs.without(|kind| kind == AttrKind::Semantics), ..header };
        let body = forwarding_body(&header, &plain, &generic.header, request.arguments, &types)?;
        return Ok(Function { header, body: Some(body), has_errors: false });
    }
    let body = instantiate::substituted_body(generic, request.arguments, &types)?;
    let (ty, body) = conventions::pass_directly(Header { ty: plain.intern(), ..generic.header }, &plain, body, &types);
    let mut header = request.header(&generic.header, ty, &types, program);
    // Effects go by the arguments' positions and paths, so they hold only while those stay.
    if ty == plain {
        header.effects = generic.header.effects;
        header.is_pure = generic.header.is_pure;
    }
    Ok(Function { header, body: Some(body), has_errors: false })
}

fn plain_copy(request: Specialization, original: &Function, program: &dyn Program) -> Result<Function, Declined> {
    let types = Types::within(program.declarations(), original);
    let ty = original.header.function_type().ok_or(UNKNOWN_TYPE)?;
    let header = request.header(&original.header, *ty, &types, program);
    let mut body = original.body.clone().ok_or(NO_BODY)?;
    body.lineage.copy_of.get_or_insert(original.header.name);
    let body = Rewriter::new(header, Editor::owning(body), &types).finish_body();
    Ok(Function { header, body: Some(body), has_errors: false })
}
