//! Which functions a function mentions, and which may be called although nothing in the file mentions them.

use resil_ir::{AttrKind, Function, Header, Imm, Linkage, Opcode, Symbol, TypeAttrKind};

/// Every function and global that a function names in its body or its attributes, sorted, each once.
///
/// A line with a syntax error is not in the IR, so for such a function its text must be searched too.
pub fn references(function: &Function) -> Vec<Symbol> {
    let mut names = Vec::new();
    for attr in function.header.attrs.iter().filter(|attr| attr.text().contains('"')) {
        // `[dynamic_replacement_for "f"]` and the like.
        names.extend(attr.text().split('"').skip(1).step_by(2).map(Symbol::new));
    }
    if let Some(body) = &function.body {
        for (_, inst) in body.unordered_insts() {
            inst.for_each_symbol(|name| names.push(name));
            if inst.op == Opcode::Unknown {
                for imm in inst.imms {
                    if let Imm::Verbatim(text) = imm {
                        names.extend(mentions(&text));
                    }
                }
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// Whatever follows an `@` in a text. That takes in attributes, which does no harm.
pub fn mentions(text: &str) -> impl Iterator<Item = Symbol> {
    text.split('@').skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches('"');
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$' || !c.is_ascii();
        let name = &rest[..rest.find(|c| !is_in_name(c)).unwrap_or(rest.len())];
        (!name.is_empty()).then(|| Symbol::new(name))
    })
}

/// Whether only a mention in the file can lead to this function. The runtime finds some private ones by itself, such
/// as Objective-C methods and dynamic replacements, so any attribute that is not known to be harmless says no.
pub fn is_only_used_by_name(header: &Header) -> bool {
    use AttrKind::*;
    let is_harmless = |kind| {
        matches!(
            kind,
            Ossa | Canonical
                | Serialized
                | SerializedForPackage
                | Transparent
                | Thunk
                | ReabstractionThunk
                | NoInline
                | AlwaysInline
                | Onone
                | ExactSelfClass
                | Semantics
                | GlobalInit
                | GlobalInitOnce
                | LazyGetter
                | ReadNone
                | ReadOnly
                | ReleaseNone
        )
    };
    let convention = header.function_type().and_then(|ty| ty.attrs.find(TypeAttrKind::OtherConvention));
    matches!(header.linkage, Some(Linkage::Private | Linkage::Shared))
        && header.attrs.iter().all(|attr| is_harmless(attr.kind()))
        && convention.is_none_or(|convention| convention.argument() != "objc_method")
}
