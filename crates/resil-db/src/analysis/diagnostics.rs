//! What is wrong with an item as it is written. These queries follow the text; the analyses behind them do not.

use resil_analysis::{Finding, VerifyInput};
use resil_syntax::split::Kind;
use resil_syntax::{ParsedItem, parse_item, pass_log};
use resil_types::Types;

use super::diagnostic::{Diagnostic, Place, Severity, Span};
use super::isolation::isolation;
use super::queries::{cfg, dominators, types};
use super::sites::Sites;
use super::version::Version;
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::item::{Item, ItemId, Label};
use crate::source::log::running;
use crate::source::parse::{body, parse};

#[salsa::tracked(returns(deref))]
pub(crate) fn syntax_diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let _span = running(db, "diagnostics", || item.label(db));
    let (label, file) = (item.label(db), File::of(db, item));
    if !file.is_pass_log() {
        return syntax_errors(item.home(db).1, label, parse(db, item), file.first_like(label));
    }
    // A log repeats its functions, and has the compiler's messages between them.
    let Some(sil) = pass_log::without_messages(label.kind, item.text(db)) else { return Vec::new() };
    if sil.len() == item.text(db).len() {
        syntax_errors(item.home(db).1, label, parse(db, item), None)
    } else {
        syntax_errors(item.home(db).1, label, &parse_item(sil), None)
    }
}

/// `first` is the first item of the file that is the same function or global, or that also states the stage.
pub(crate) fn syntax_errors(item: ItemId, label: Label, parsed: &ParsedItem, first: Option<ItemId>) -> Vec<Diagnostic> {
    let errors = parsed.errors.iter().map(|error| Diagnostic {
        severity: if error.is_warning { Severity::Warning } else { Severity::Error },
        code: error.code,
        message: error.message.clone(),
        span: Span { item, place: Place::Bytes(error.range.into()), source: None },
        notes: Vec::new(),
        is_about_swift: false,
    });
    redefinition(item, label, first).into_iter().chain(errors).collect()
}

/// The compiler takes one `sil` or `sil_global` item for a name, whether or not it has a body.
fn redefinition(item: ItemId, label: Label, first: Option<ItemId>) -> Option<Diagnostic> {
    let first = first.filter(|&first| first != item)?;
    Some(Diagnostic {
        severity: Severity::Error,
        code: "redefinition",
        message: match label.name {
            Some(name) if label.kind != Kind::Stage => format!("`@{name}` is declared more than once"),
            _ => "`sil_stage` is stated more than once".to_owned(),
        },
        span: Span::name_of(item),
        notes: vec![("the first one is here".to_owned(), Span::name_of(first))],
        is_about_swift: false,
    })
}

/// Its findings hold no position or name.
#[salsa::tracked(returns(as_deref))]
fn verify(db: &dyn Db, item: Item) -> Option<Vec<Finding>> {
    let _span = running(db, "verify", || item.label(db));
    let (function, version, file) = (body(db, item)?, Version::Source(item), File::of(db, item));
    Some(resil_analysis::verify(VerifyInput {
        function,
        cfg: cfg(db, version)?,
        dominators: dominators(db, version)?,
        values: types(db, version)?,
        types: &Types::within(&file, function),
        module: &file,
    }))
}

#[salsa::tracked(returns(deref))]
pub(crate) fn verifier_diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let _span = running(db, "verifier_diagnostics", || item.label(db));
    place(db, item, verify(db, item).unwrap_or_default())
}

#[salsa::tracked(returns(deref))]
pub(crate) fn isolation_diagnostics(db: &dyn Db, item: Item) -> Vec<Diagnostic> {
    let _span = running(db, "isolation_diagnostics", || item.label(db));
    let races = place(db, item, isolation(db, item));
    races.into_iter().map(|race| Diagnostic { is_about_swift: true, ..race }).collect()
}

/// Reads the text only if there is something to place.
fn place(db: &dyn Db, item: Item, findings: &[Finding]) -> Vec<Diagnostic> {
    findings.iter().filter_map(|finding| Some(Sites::in_source(db, item)?.diagnostic(finding))).collect()
}
