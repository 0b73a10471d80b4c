//! The types of differentiable functions and of what is extracted from them.

use resil_ir::{AttrKind, FunctionType, Inst, List, Param, Ty, TypeAttr, TypeAttrKind};

fn indices(inst: &Inst, kind: AttrKind) -> Option<Vec<usize>> {
    inst.attr(kind)?.argument().split_whitespace().map(|index| index.parse().ok()).collect()
}

/// The type that `differentiable_function` or `linear_function` makes of `original`.
pub(crate) fn bundled(original: &FunctionType, attribute: &str, inst: &Inst) -> Option<Ty> {
    let mark = |list: List<Param>, wanted: Option<Vec<usize>>| -> List<Param> {
        let is_left_out = |index| wanted.as_ref().is_some_and(|wanted| !wanted.contains(&index));
        let marked = |(index, param): (usize, Param)| {
            if !is_left_out(index) || param.is_error() {
                return param;
            }
            Param { attrs: [TypeAttrKind::NoDerivative.into()].into_iter().chain(param.attrs).collect(), ..param }
        };
        list.into_iter().enumerate().map(marked).collect()
    };
    let bundled = FunctionType {
        attrs: [TypeAttr::new(attribute)].into_iter().chain(original.attrs).collect(),
        params: mark(original.params, Some(indices(inst, AttrKind::Parameters)?)),
        results: mark(original.results, indices(inst, AttrKind::Results)),
        ..*original
    };
    Some(bundled.intern())
}

/// The type of the original function in a bundle.
pub(crate) fn original(bundle: &FunctionType) -> Ty {
    let unmarked = |list: List<Param>| {
        list.into_iter()
            .map(|it| Param { attrs: it.attrs.without(|kind| kind == TypeAttrKind::NoDerivative), ..it })
            .collect()
    };
    let attrs = bundle.attrs.without(|kind| kind == TypeAttrKind::Differentiable);
    FunctionType { attrs, params: unmarked(bundle.params), results: unmarked(bundle.results), ..*bundle }.intern()
}
