//! Diagnostics with item-relative positions. These queries follow the text; the analyses behind them do not.

use std::ops::Range;

use resil_analysis::{Finding, Message, Site};
use resil_ir::Body;
use resil_ir::tables::Loc;
use resil_syntax::{ParsedItem, SourceMap, TextRange};

use crate::isolation::isolation;
use crate::module::unique_key;
use crate::queries::{function, parse, verify};
use crate::{Aspect, Db, Item, ItemId, Module, Origin, Version};

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is wrong.
    Error,
    /// Something that resil cannot judge.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    pub notes: Vec<(String, Span)>,
    /// Whether the fault is in the Swift program rather than in its SIL.
    pub is_about_swift: bool,
}

/// A place in an item. Only the document knows where that is in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub item: ItemId,
    pub place: Place,
    /// The Swift source of the instruction there.
    pub source: Option<Loc>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Bytes(Range<usize>),
    /// Wherever the item's name is. This points into another item without depending on its text.
    Name,
}

/// What is wrong with an item's text.
#[salsa::tracked(returns(deref))]
pub(crate) fn diagnostics<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Diagnostic> {
    let item = version.item(db);
    let first = |key| Module::seen_from(db, item).definitions(key, Aspect::Header).first().copied();
    syntax_diagnostics(db, item, parse(db, item), unique_key(item.label(db)).and_then(first))
}

/// `first` is the first item with the same unique key.
pub(crate) fn syntax_diagnostics(db: &dyn Db, item: Item, parsed: &ParsedItem, first: Option<Item>) -> Vec<Diagnostic> {
    let redefinition = first.and_then(|first| redefinition(db, item, first));
    let syntax_errors = parsed.errors.iter().map(|error| Diagnostic {
        severity: if error.is_warning { Severity::Warning } else { Severity::Error },
        code: error.code,
        message: error.message.clone(),
        span: Span { item: item.home(db).1, place: Place::Bytes(error.range.into()), source: None },
        notes: Vec::new(),
        is_about_swift: false,
    });
    redefinition.into_iter().chain(syntax_errors).collect()
}

/// The compiler takes one `sil` item for a name, whether or not it has a body.
fn redefinition(db: &dyn Db, item: Item, first: Item) -> Option<Diagnostic> {
    let name_of = |item: Item| Span { item: item.home(db).1, place: Place::Name, source: None };
    (first != item).then(|| Diagnostic {
        severity: Severity::Error,
        code: "redefinition",
        message: match item.label(db).function_name() {
            Some(name) => format!("`@{}` is declared more than once", name.as_str()),
            None => "`sil_stage` is stated more than once".to_owned(),
        },
        span: name_of(item),
        notes: vec![("the first one is here".to_owned(), name_of(first))],
        is_about_swift: false,
    })
}

/// What the verifier finds in a function at any stage, placed in the source.
#[salsa::tracked(returns(deref))]
pub(crate) fn verifier_diagnostics<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Diagnostic> {
    verify(db, version).iter().filter_map(|finding| Some(Sites::new(db, version)?.diagnostic(finding))).collect()
}

/// The races in a function, placed in the source.
#[salsa::tracked(returns(deref))]
pub(crate) fn isolation_diagnostics<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Diagnostic> {
    let place = |finding| Some(Diagnostic { is_about_swift: true, ..Sites::new(db, version)?.diagnostic(finding) });
    isolation(db, version).iter().filter_map(place).collect()
}

/// Gives a function's sites their places and names. What a pass has made has neither of its own.
struct Sites<'db> {
    module: Module<'db>,
    item: ItemId,
    text: &'db str,
    map: &'db SourceMap,
    body: &'db Body,
    /// What a message starts with, to say which pass is to blame.
    stage: String,
}

impl<'db> Sites<'db> {
    fn new(db: &'db dyn Db, version: Version<'db>) -> Option<Sites<'db>> {
        let item = version.item(db);
        Some(Sites {
            module: Module::seen_from(db, item),
            item: item.home(db).1,
            text: item.text(db),
            map: &parse(db, item).source_map,
            body: function(db, version)?.body.as_ref()?,
            stage: match version.origin(db) {
                Origin::Source(_) => String::new(),
                Origin::After(pass, _) => format!("after -{}: ", pass.flag()),
                Origin::Specialized(request, _) => format!("in the specialization {request}: "),
                Origin::Added(name, _) => format!("in the new function @{name}: "),
            },
        })
    }

    fn diagnostic(&self, finding: &Finding) -> Diagnostic {
        let render = |message: &Message| message.render(&|site| self.name(site));

        Diagnostic {
            severity: if finding.is_warning { Severity::Warning } else { Severity::Error },
            code: finding.code,
            message: self.stage.clone() + &render(&finding.message),
            span: self.span(finding.site),
            notes: finding.notes.iter().map(|(message, site)| (render(message), self.span(*site))).collect(),
            is_about_swift: false,
        }
    }

    fn range(&self, site: Site) -> Option<TextRange> {
        match site {
            Site::Header | Site::Elsewhere(..) => None,
            Site::Inst(inst) => self.map.inst(inst),
            Site::Value(value) => self.map.value(value),
            Site::Block(block) => self.map.block(block),
        }
    }

    fn span(&self, site: Site) -> Span {
        if let Site::Elsewhere(name, inst) = site
            && let Some(other) = self.module.version(name, Aspect::Body).and_then(|it| Sites::new(self.module.db, it))
        {
            return other.span(Site::Inst(inst));
        }
        let inst = match site {
            Site::Inst(inst) => Some(inst),
            Site::Value(value) => self.body.defining_inst(value),
            Site::Header | Site::Block(_) | Site::Elsewhere(..) => None,
        };
        let range = self.range(site).or_else(|| self.map.inst(inst?));
        Span {
            item: self.item,
            place: range.map_or(Place::Name, |range| Place::Bytes(range.into())),
            source: inst.and_then(|inst| self.map.debug_info(inst).loc),
        }
    }

    fn name(&self, site: Site) -> String {
        let unnamed = if matches!(site, Site::Block(_)) { "bb?" } else { "%?" };
        self.range(site).map_or(unnamed, |range| &self.text[range]).to_owned()
    }
}
