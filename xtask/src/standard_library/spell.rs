//! Spells declarations as one line of Swift.

use resil_ir::decl::{Decl, DeclKind};
use resil_ir::ty::{GenericParam, ParamKind, Relation, Requirement};

pub(super) fn declarations(decls: &[Decl]) -> String {
    decls.iter().map(declaration).collect::<Vec<_>>().join("; ")
}

fn declaration(decl: &Decl) -> String {
    let name = decl.name.as_str();
    let ty = decl.ty.map_or("", |ty| ty.spelling());
    let params = list("<", decl.generics.params.into_iter().map(parameter), ">");
    let inherits = list(": ", decl.inherits.iter().map(ToString::to_string), "");
    let value = list(" = ", decl.ty.iter().map(ToString::to_string), "");
    let head = match decl.kind {
        DeclKind::Struct => format!("struct {name}{params}{inherits}"),
        DeclKind::Class => format!("class {name}{params}{inherits}"),
        DeclKind::Actor => format!("actor {name}{params}{inherits}"),
        DeclKind::Enum => format!("enum {name}{params}{inherits}"),
        DeclKind::Protocol => format!("protocol {name}{params}{inherits}"),
        DeclKind::Extension => format!("extension {ty}{inherits}"),
        DeclKind::TypeAlias => format!("typealias {name}{params}{value}"),
        DeclKind::AssociatedType => format!("associatedtype {name}{inherits}{value}"),
        DeclKind::Case if decl.ty.is_some_and(|ty| ty.as_tuple().is_none()) => format!("case {name}({ty})"),
        DeclKind::Case => format!("case {name}{ty}"),
        DeclKind::Variable { mutable, .. } => format!("{} {name}: {ty}", if mutable { "var" } else { "let" }),
        DeclKind::Function if matches!(name, "init" | "subscript") => format!("{name}{params}{ty}"),
        DeclKind::Function => format!("func {name}{params}{ty}"),
        DeclKind::Deinit | DeclKind::Import | DeclKind::Unreadable | DeclKind::Other => name.to_owned(),
    };
    let modifiers: String = decl.modifiers.iter().map(|modifier| format!("{modifier} ")).collect();
    let requirements = list(" where ", decl.generics.requirements.into_iter().map(requirement), "");
    let has_members = decl.kind.is_nominal() || decl.kind == DeclKind::Extension;
    let members = if has_members { format!(" {{{}}}", declarations(&decl.members)) } else { String::new() };
    format!("{modifiers}{head}{requirements}{members}")
}

fn parameter(param: GenericParam) -> String {
    let introducer = match param.kind {
        ParamKind::Type => "",
        ParamKind::Pack => "each ",
        ParamKind::Value => "let ",
    };
    format!("{introducer}{}{}", param.name, list(": ", param.bound.iter().map(ToString::to_string), ""))
}

fn requirement(Requirement { subject, relation, constraint }: Requirement) -> String {
    format!("{subject}{} {constraint}", if relation == Relation::Same { " ==" } else { ":" })
}

/// Nothing at all for no items.
fn list(open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { String::new() } else { format!("{open}{}{close}", items.join(", ")) }
}
