//! Replaces the lookup of a derivative in a differentiability witness by a reference to that derivative.
//!
//! ```text
//! %0 = differentiability_witness_function [vjp] [reverse] [parameters 0] [results 0] @f   =>   %0 = function_ref @f_vjp
//! ```
//!
//! The witness must have the same kind, indices and generic signature, and its derivative must be visible.

use resil_ir::{Attr, AttrKind, Editor, Function, Generics, Header, Inst, Linkage, Opcode, Place, Symbol, Ty};
use resil_types::Types;
use rustc_hash::FxHashSet;

use crate::{Declined, Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "differentiability-witness-devirtualizer",
    activity: "devirtualize",
    needs: Needs::Nothing,
    adds_functions: true,
    run,
};

fn run(context: &mut PassContext<'_, '_>) {
    let (header, body) = (context.function.header, context.body);
    let lookups: Vec<_> = body.insts().filter(|&id| body[id].op == Opcode::DifferentiabilityWitnessFunction).collect();
    if lookups.is_empty() {
        return;
    }
    let mut editor = Editor::new(body);
    for lookup in lookups {
        let Derivative { name, ty, converted_to, is_declared } =
            match resolve(&body[lookup], context.function, context.program) {
                Ok(derivative) => derivative,
                Err(reason) => {
                    context.count(reason);
                    continue;
                }
            };
        let mut replacement = Inst::function_ref(name, ty);
        if let Some(wanted) = converted_to {
            let reference = editor.insert_value(Place::Before(lookup), replacement);
            replacement = Inst::convert(Opcode::ConvertFunction, reference, wanted);
            replacement.operands[0].stated = Some(ty);
        }
        editor.rewrite(lookup, replacement);
        context.count("lookups replaced");
        if !is_declared {
            context.add_function(Function { header: Header::declaration(name, ty), body: None, has_errors: false });
        }
    }
    if let Some(body) = editor.finish() {
        context.replace_function(Function { header, body: Some(body), has_errors: false });
    }
}

struct Derivative {
    name: Symbol,
    ty: Ty,
    /// The type that the lookup states, if that is another.
    converted_to: Option<Ty>,
    /// Whether the file has it, rather than only an import.
    is_declared: bool,
}

fn resolve(lookup: &Inst, caller: &Function, program: &dyn Program) -> Result<Derivative, Declined> {
    const UNDEFINED: &str = "left: no definition of the witness";
    let original = lookup.symbol().ok_or(UNDEFINED)?;
    let wanted = Configuration::new(lookup.attrs(), lookup.generics().unwrap_or_default());
    let witnesses = program.derivatives(original).into_iter();
    let mut matching = witnesses.filter(|it| Configuration::new(it.attrs.into_iter(), it.generics) == wanted);
    let derivative = if lookup.has(AttrKind::Jvp) {
        matching.find_map(|witness| witness.jvp)
    } else if lookup.has(AttrKind::Vjp) {
        matching.find_map(|witness| witness.vjp)
    } else {
        None
    };
    let (name, ty) = derivative.ok_or(UNDEFINED)?;

    let own = program.header(name);
    let is_visible = match own {
        Some(header) => !caller.header.is_serialized() || is_public(&header) || header.is_serialized(),
        None => program.function(name).is_some_and(|imported| is_public(&imported.function.header)),
    };
    if !is_visible {
        return Err("left: the derivative is not visible");
    }

    let types = Types::within(program.declarations(), caller);
    let stated = lookup.types().nth(1).filter(|&stated| types.canonical(stated) != types.canonical(ty));
    let is_convertible = |wanted: Ty| {
        let is_plain = |ty: Ty| ty.as_function().is_some_and(|function| function.generics.is_empty());
        is_plain(ty) && is_plain(wanted) && !types.differ(ty, wanted)
    };
    if own.is_some_and(|header| types.differ(header.ty, ty)) || stated.is_some_and(|wanted| !is_convertible(wanted)) {
        return Err("left: the derivative has another type");
    }
    Ok(Derivative { name, ty, converted_to: stated, is_declared: own.is_some() })
}

fn is_public(header: &Header) -> bool {
    matches!(header.linkage, None | Some(Linkage::Public | Linkage::PublicExternal))
}

/// What tells the witnesses of one function apart, whatever their generic parameters are called.
#[derive(PartialEq)]
struct Configuration {
    kind_and_indices: Vec<(AttrKind, Vec<&'static str>)>,
    parameter_count: usize,
    requirements: FxHashSet<resil_ir::ty::Requirement>,
}

impl Configuration {
    fn new(attrs: impl Iterator<Item = Attr>, generics: Generics) -> Configuration {
        use AttrKind::{Forward, Linear, Normal, Parameters, Results, Reverse};
        let distinguishing =
            attrs.filter(|attr| matches!(attr.kind(), Forward | Reverse | Normal | Linear | Parameters | Results));
        let names: Vec<Ty> = generics.params().map(|param| param.ty()).collect();
        let requirements = generics.requirements().map(|mut requirement| {
            requirement.subject = numbered(requirement.subject, &names);
            requirement.constraint = numbered(requirement.constraint, &names);
            requirement
        });
        Configuration {
            kind_and_indices: distinguishing
                .map(|attr| (attr.kind(), attr.argument().split_whitespace().collect()))
                .collect(),
            parameter_count: names.len(),
            requirements: requirements.collect(),
        }
    }
}

/// The type with each generic parameter named by its position.
fn numbered(ty: Ty, parameters: &[Ty]) -> Ty {
    match parameters.iter().position(|&parameter| parameter == ty) {
        Some(position) => Ty::named(&format!("τ_{position}"), &[]),
        None => ty.map_children(&mut |child| numbered(child, parameters)),
    }
}
