//! What the default of a switch over an enum stands for. In OSSA that decides what its block takes.

use resil_ir::view::SwitchEnum;
use resil_ir::{Member, Symbol, Ty};
use resil_types::Types;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultCases {
    /// The block is like one for this case: it takes the payload, if there is one.
    One { case: Member, has_payload: bool },
    /// The block takes the enum.
    Other,
}

/// `ty` is the canonical type of the subject. `None` if its cases are not known for certain.
pub fn default_cases(types: &Types<'_>, ty: Ty, switch: SwitchEnum<'_>) -> Option<DefaultCases> {
    let (owner, mut cases) = if ty.optional_payload().is_some() {
        ("Optional".to_owned(), vec![(Symbol::new("none"), false), (Symbol::new("some"), true)])
    } else {
        let declaration = types.declaration(ty).filter(|it| it.is_complete && !it.is_resilient())?;
        (ty.path()?.to_string(), declaration.cases.iter().map(|case| (case.name, case.payload.is_some())).collect())
    };
    // An enum of C has no payloads, and may hold a value that none of its cases names.
    let may_be_open = cases.iter().all(|&(_, has_payload)| !has_payload);
    let listed: FxHashSet<Symbol> = switch.cases().map(|(case, _)| case.name()).collect();
    cases.retain(|(name, _)| !listed.contains(name));
    match cases[..] {
        [_] if may_be_open => None,
        [(name, has_payload)] => {
            let is_identifier = name.chars().all(|letter| letter == '_' || letter.is_alphanumeric());
            is_identifier
                .then(|| DefaultCases::One { case: Member::new(&format!("{owner}.{name}!enumelt")), has_payload })
        }
        _ => Some(DefaultCases::Other),
    }
}
