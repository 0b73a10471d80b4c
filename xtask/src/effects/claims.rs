//! What one header's effects lines leave out of another's.

use resil_ir::{AttrKind, EffectKind, Header, Linkage, StatedEffect};

/// An effect that the compiler states and resil does not.
pub(super) struct Omission {
    pub(super) kind: EffectKind,
    pub(super) text: String,
}

/// Whether the compiler computes the function's effects from its body.
pub(super) fn is_computed(header: &Header) -> bool {
    let is_external =
        matches!(header.linkage, Some(Linkage::PublicExternal | Linkage::PackageExternal | Linkage::HiddenExternal));
    header.has_body && !is_external && !header.attrs.has(AttrKind::Onone) && !header.has_effects_attribute()
}

/// Without a global line, a header claims nothing.
fn has_global_line(header: &Header) -> bool {
    header.effects.iter().any(|line| line.argument.is_none())
}

pub(super) fn omissions(ours: &Header, theirs: &Header) -> Vec<Omission> {
    if !has_global_line(ours) {
        return Vec::new();
    }
    if !has_global_line(theirs) {
        return vec![Omission { kind: EffectKind::Other, text: "all that a function without lines may do".into() }];
    }
    let mut omitted = Vec::new();
    for line in theirs.effects {
        let own_lines = ours.effects.iter().filter(|own| own.argument == line.argument);
        let own_effects: Vec<StatedEffect> = own_lines.flat_map(|own| own.effects).collect();
        for effect in line.effects.iter().filter(|effect| effect.kind != EffectKind::Escaping) {
            if !own_effects.iter().any(|own| covers(own, effect)) {
                let subject = line.argument.map_or("global".into(), |position| format!("%{position}"));
                omitted.push(Omission { kind: effect.kind, text: format!("[{subject}: {}]", effect.text) });
            }
        }
    }
    omitted
}

fn covers(own: &StatedEffect, other: &StatedEffect) -> bool {
    match own.path() {
        _ if own.kind != other.kind => false,
        "**" => true,
        "v**" => other.stays_in_value(),
        path => path == other.path(),
    }
}
