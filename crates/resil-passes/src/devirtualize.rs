//! Replaces the lookup of a derivative in a differentiability witness by a reference to that derivative.

use resil_ir::tables::DifferentiabilityWitness;
use resil_ir::{Attr, AttrKind, Editor, Function, Generics, Header, Imm, Inst, Linkage, Opcode, Place, Symbol, Ty};
use resil_types::{Declarations, Types};
use rustc_hash::FxHashSet;

use crate::{Counts, Rewrite};

/// The differentiability witnesses of a file and of the modules that it imports.
pub trait Witnesses {
    fn declarations(&self) -> &dyn Declarations;
    fn own_witnesses(&self, original: Symbol) -> Vec<&DifferentiabilityWitness>;
    fn imported_witnesses(&self, original: Symbol) -> Vec<&DifferentiabilityWitness>;
    fn own_header(&self, name: Symbol) -> Option<Header>;
    fn imported_header(&self, name: Symbol) -> Option<Header>;
}

/// Also returns the declarations that the file lacks for the new references.
pub fn devirtualize_witnesses(function: &Function, module: &dyn Witnesses) -> (Rewrite, Vec<Function>) {
    let (mut counts, mut added) = (Counts::default(), Vec::new());
    let Some(body) = function.body.as_ref().filter(|_| !function.has_errors) else { return Default::default() };
    let lookups: Vec<_> = body.insts().filter(|&id| body[id].op == Opcode::DifferentiabilityWitnessFunction).collect();
    if lookups.is_empty() {
        return Default::default();
    }
    let mut editor = Editor::new(body);
    for lookup in lookups {
        let derivative = match resolve(&body[lookup], &function.header, module) {
            Ok(derivative) => derivative,
            Err(reason) => {
                counts.add(reason);
                continue;
            }
        };
        let Derivative { name, ty, converted_to, is_declared } = derivative;
        let mut replacement = Inst::new(Opcode::FunctionRef, &[], &[Imm::Symbol(name), Imm::Type(ty)]);
        if let Some(wanted) = converted_to {
            let reference = editor.insert_value(Place::Before(lookup), replacement);
            replacement = Inst::new(Opcode::ConvertFunction, &[reference], &[Imm::Type(wanted)]);
            replacement.operands[0].stated = Some(ty);
        }
        editor.rewrite(lookup, replacement);
        counts.add("lookups replaced");
        if !is_declared {
            added.push(Function { header: Header::declaration(name, ty), body: None, has_errors: false });
        }
    }
    let function =
        editor.finish().map(|body| Function { header: function.header, body: Some(body), has_errors: false });
    (Rewrite { function, counts }, added)
}

struct Derivative {
    name: Symbol,
    ty: Ty,
    converted_to: Option<Ty>,
    is_declared: bool,
}

fn resolve(lookup: &Inst, caller: &Header, module: &dyn Witnesses) -> Result<Derivative, &'static str> {
    const UNDEFINED: &str = "left: no definition of the witness";
    let original = lookup.symbol().ok_or(UNDEFINED)?;
    let wanted = Configuration::new(lookup.attrs(), lookup.generics().unwrap_or_default());
    let find = |witnesses: Vec<&DifferentiabilityWitness>| {
        let mut matching =
            witnesses.into_iter().filter(|it| Configuration::new(it.attrs.into_iter(), it.generics) == wanted);
        matching.find_map(|it| {
            it.jvp.filter(|_| lookup.has(AttrKind::Jvp)).or(it.vjp.filter(|_| lookup.has(AttrKind::Vjp)))
        })
    };
    let (name, ty) =
        find(module.own_witnesses(original)).or_else(|| find(module.imported_witnesses(original))).ok_or(UNDEFINED)?;

    let own = module.own_header(name);
    let is_visible = match own {
        Some(header) => !is_serialized(caller) || is_public(&header) || is_serialized(&header),
        None => module.imported_header(name).is_some_and(|header| is_public(&header)),
    };
    if !is_visible {
        return Err("left: the derivative is not visible");
    }

    let types = Types::new(module.declarations(), caller.function_type().map(|ty| ty.generics).unwrap_or_default());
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

fn is_serialized(header: &Header) -> bool {
    header.attrs.has(AttrKind::Serialized) || header.attrs.has(AttrKind::SerializedForPackage)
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
        let telling =
            attrs.filter(|attr| matches!(attr.kind(), Forward | Reverse | Normal | Linear | Parameters | Results));
        let names: Vec<Ty> = generics.params().map(|param| param.ty()).collect();
        let requirements = generics.requirements().map(|mut requirement| {
            requirement.subject = numbered(requirement.subject, &names);
            requirement.constraint = numbered(requirement.constraint, &names);
            requirement
        });
        Configuration {
            kind_and_indices: telling.map(|attr| (attr.kind(), attr.argument().split_whitespace().collect())).collect(),
            parameter_count: names.len(),
            requirements: requirements.collect(),
        }
    }
}

fn numbered(ty: Ty, parameters: &[Ty]) -> Ty {
    match parameters.iter().position(|&parameter| parameter == ty) {
        Some(position) => Ty::named(&format!("τ_{position}"), &[]),
        None => ty.map_children(&mut |child| numbered(child, parameters)),
    }
}
