//! The generic specializer. [`specialize`] makes one copy of a generic function, and [`redirect_generic_calls`] makes
//! one function call such copies. Whoever drives them redirects the calls in each new copy too.

mod calls;
mod conventions;
mod growth;
mod instantiate;

use resil_ir::{AttrKind, Function, FunctionType, Header, Linkage, List, Symbol, Ty, TypeAttrKind, stable_hash};
use resil_types::{Declarations, Types};

pub use self::calls::redirect_generic_calls;
use crate::Declined;
use crate::forward::forwarding_body;

/// A generic function with concrete, canonical arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub generic: Symbol,
    pub arguments: List<Ty>,
    /// Whether it is the thunk that keeps the generic function's conventions, for use in a closure.
    pub is_thunk: bool,
}

/// What the specializer asks about the rest of the module.
pub trait Generics {
    fn declarations(&self) -> &dyn Declarations;
    /// A function as it is before the pass.
    fn function(&self, name: Symbol) -> Option<&Function>;
    /// The header of what [`specialize`] gives.
    fn specialized(&self, specialization: Specialization) -> Result<Header, Declined>;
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
    /// The hash covers the signature, so one name never has two. The prefix keeps it from being a mangled name,
    /// which the compiler could give to something else, and would try to demangle.
    fn name(self, ty: Ty) -> Symbol {
        let kind = if self.is_thunk { "thunk" } else { "specialized" };
        let hash = stable_hash(&format!("{self} {ty}"));
        Symbol::new(&format!("{kind}_{hash:016x}_{}", self.generic))
    }

    fn header(self, generic: &Header, ty: FunctionType) -> Header {
        // Without a generic `Self`, there is no witness table to pass.
        let is_witness = |attr: resil_ir::TypeAttr| attr.argument().starts_with("witness_method");
        let attrs =
            ty.attrs.into_iter().map(|attr| if is_witness(attr) { TypeAttrKind::ThinFunction.into() } else { attr });
        // A header that states no convention is thin, but a reference to it has to say so.
        let implied = (!ty.is_lowered()).then(|| TypeAttrKind::ThinFunction.into());
        let ty = FunctionType { attrs: attrs.chain(implied).collect(), ..ty }.intern();
        let attrs = generic.attrs.without(|kind| !INHERITED.contains(&kind));
        Header { name: self.name(ty), linkage: Some(Linkage::Shared), attrs, ty, effects: List::EMPTY, ..*generic }
    }
}

/// The copy of a generic function for these arguments. Its own generic calls are not redirected yet.
pub fn specialize(request: Specialization, module: &dyn Generics) -> Result<Function, Declined> {
    let generic =
        module.function(request.generic).filter(|it| it.body.is_some()).ok_or("declined: the callee has no body")?;
    instantiate::check_eligible(generic, module.declarations())?;
    let types = Types::within_instance(module.declarations(), generic);
    let own = generic.header.function_type().ok_or(UNKNOWN_TYPE)?;
    let stated = types.instantiate(own, &request.arguments).ok_or(UNKNOWN_TYPE)?;
    let plain = types.without_pattern(&stated).ok_or(UNKNOWN_TYPE)?;
    if request.is_thunk {
        let header = request.header(&generic.header, stated);
        let header = Header { attrs: header.attrs.without(|kind| kind == AttrKind::Semantics), ..header };
        let body = forwarding_body(&header, &plain, &generic.header, request.arguments, &types)?;
        return Ok(Function { header, body: Some(body), has_errors: false });
    }
    let body = instantiate::substituted_body(generic, request.arguments, &types)?;
    let (ty, body) = conventions::pass_directly(request.header(&generic.header, plain), &plain, body, &types);
    // Effects lines go by the arguments' positions and paths, so they hold only while those stay.
    let effects = if ty == plain { generic.header.effects } else { List::EMPTY };
    Ok(Function {
        header: Header { effects, ..request.header(&generic.header, ty) },
        body: Some(body),
        has_errors: false,
    })
}
