//! Says where a race could be neither shown nor ruled out, because a declaration is missing.
//!
//! The function is analysed a second time, with the worst assumed of whatever is unknown. What only that finds is reported.

use resil_analysis::{Finding, Message, message};
use resil_ir::{Ty, Value};
use resil_types::Sendability;

use crate::context::Context;
use crate::explain::{ISOLATED_CONFORMANCE, Race};

pub(crate) fn warnings(cx: &Context<'_, '_>, known: &[Finding], at_worst: Vec<Race>) -> Vec<Finding> {
    let mut warnings: Vec<Finding> = Vec::new();
    for Race { finding, values, .. } in at_worst {
        if finding.code == ISOLATED_CONFORMANCE || known.iter().chain(&warnings).any(|other| other.site == finding.site)
        {
            continue;
        }
        let doubt = match values.iter().find_map(|&value| unknown_type(cx, value)) {
            Some(ty) => format!("whether `{ty}` is `Sendable`"),
            None => "the declarations involved".to_owned(),
        };
        let text = message!["this was not checked for a data race, because resil does not know ", doubt, remedy(cx)];
        let warning = Finding { is_warning: true, ..Finding::error("unjudged-send", finding.site, text) };
        warnings.push(warning.note(finding.site, message!["at worst, ", finding.message]));
    }
    warnings
}

fn unknown_type(cx: &Context<'_, '_>, value: Value) -> Option<Ty> {
    let ty = cx.content_type(value)?.object();
    (cx.input.types.sendability(ty) == Sendability::Unknown).then_some(ty)
}

fn remedy(cx: &Context<'_, '_>) -> Message {
    let missing: Vec<String> = cx.input.types.declarations().modules().missing().map(|it| format!("`{it}`")).collect();
    match missing.as_slice() {
        [] => ": a declaration is missing, or two types have one name".into(),
        [one] => format!(": the module {one} was not found; supply its SIL or .swiftinterface with `-I DIR`").into(),
        _ => format!(
            ": the modules {} were not found; supply their SIL or .swiftinterface with `-I DIR`",
            missing.join(", ")
        )
        .into(),
    }
}
