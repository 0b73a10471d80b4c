//! The printed file, kept member by member.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use resil_passes::{Definition, Origin};
use resil_syntax::split::Kind;
use resil_syntax::{self as syntax, ParsedItem};
use rustc_hash::FxHashMap;

use super::any_pass::AnyPass;
use super::job::{Job, Outcome, Start};
use super::level::{Entry, Level, Member, label};
use super::print::{Printed, number_scopes};
use super::stage::Stage;
use super::steps::Pipeline;
use crate::analysis::diagnostic::Diagnostic;
use crate::analysis::diagnostics::syntax_errors;
use crate::database::Database;
use crate::program::edit::first_like;
use crate::program::file::File;
use crate::source::document::Document;
use crate::source::item::{ItemId, Label};
use crate::source::log::running;
use crate::source::parse::parse;
use crate::sweep::{Pending, ask};

/// The text of an optimized file.
#[derive(Clone, Debug)]
pub struct Output {
    pub chunks: Vec<Arc<str>>,
    /// Where a tool's pass panicked, and so left a function as it was.
    pub failures: Vec<Diagnostic>,
    outcomes: Vec<Arc<Outcome>>,
}

/// How often each pass did each thing, or declined to.
pub type Statistics = FxHashMap<(AnyPass, &'static str), u64>;

/// The syntax errors of the items that have any.
pub(crate) type SyntaxErrors = FxHashMap<ItemId, Vec<Diagnostic>>;

/// The last level of a pipeline, in print.
#[derive(Default)]
pub(super) struct Printout {
    pub(super) pipeline: Pipeline,
    pub(super) pending: Pending<Member>,
    /// Boxed, since one thread enters them all.
    parts: FxHashMap<Member, Box<Part>>,
}

/// Where the functions to print come from.
#[derive(Clone, Copy)]
pub(super) struct Feed<'a> {
    pub(super) level: Level<'a>,
    /// A last stage that adds nothing. Nobody reads its level, so each function is printed while it is in cache.
    pub(super) last_stage: Option<&'a Stage>,
    /// Whether to parse each item here and drop the result, since a memo would only cost memory.
    pub(super) parses: bool,
}

#[derive(Default)]
struct Part {
    /// `None` for a function that has been dropped.
    printed: Option<Printed>,
    /// That of [`Feed::last_stage`], without the function.
    outcome: Option<Arc<Outcome>>,
    /// Only with [`Feed::parses`].
    syntax_errors: Vec<Diagnostic>,
}

impl Printout {
    pub(super) fn new(pipeline: &Pipeline) -> Printout {
        Printout { pipeline: pipeline.clone(), ..Printout::default() }
    }

    /// Returns the syntax errors that parsing found, if the feed parses.
    pub(super) fn refresh(&mut self, db: &Database, feed: Feed<'_>) -> SyntaxErrors {
        let pending = self.pending.take(|| feed.level.members());
        let _span = tracing::debug_span!("print", members = pending.len()).entered();
        let mut errors = SyntaxErrors::default();
        self.parts.reserve(pending.len().saturating_sub(self.parts.len()));
        for (member, part) in ask(db, &pending, |db, member| print(db, feed, member, &self.pipeline).map(Box::new)) {
            let Some(mut part) = part else {
                self.parts.remove(&member);
                continue;
            };
            if let Member::Item(id) = member
                && !part.syntax_errors.is_empty()
            {
                errors.insert(id, std::mem::take(&mut part.syntax_errors));
            }
            self.parts.insert(member, part);
        }
        errors
    }

    /// Every item, then the functions that passes added; or all of them by kind and name. `outcomes` are those of the
    /// published stages.
    pub(super) fn assemble(
        &self,
        document: &Document,
        mut outcomes: Vec<Arc<Outcome>>,
        failures: Vec<Diagnostic>,
    ) -> Output {
        let mut created = BTreeMap::new();
        let mut highest_scope = 0;
        for (member, part) in &self.parts {
            outcomes.extend(part.outcome.clone());
            highest_scope = highest_scope.max(part.printed.as_ref().map_or(0, |printed| printed.highest_scope));
            if let Member::Created(name) = *member {
                created.insert(name, &**part);
            }
        }
        let items = document.items().iter().map(|&id| (document.label(id), &*self.parts[&Member::Item(id)]));
        let created = created.into_iter().map(|(name, part)| (Label { kind: Kind::Function, name: Some(name) }, part));
        let mut parts: Vec<(Label, &Part)> = items.chain(created).collect();
        if self.pipeline.sorted {
            parts.sort_by_cached_key(|&(label, _)| sort_key(label));
        }
        let mut printed: Vec<(Label, &Printed)> =
            parts.iter().filter_map(|&(label, part)| Some((label, part.printed.as_ref()?))).collect();
        let external = external_globals(&printed);
        put_globals_first(&mut printed, &external);
        let chunks = number_scopes(printed.iter().map(|&(_, printed)| printed), highest_scope);
        Output { chunks, failures, outcomes }
    }
}

/// Declarations of the globals that copied code names and the file lacks, in order of name.
fn external_globals(parts: &[(Label, &Printed)]) -> Vec<Printed> {
    let mut named: BTreeMap<_, _> = parts.iter().flat_map(|(_, printed)| printed.globals.iter().copied()).collect();
    for (label, _) in parts.iter().filter(|(label, _)| label.kind == Kind::Global) {
        label.name.and_then(|name| named.remove(&name));
    }
    named.into_iter().map(|(name, ty)| Printed::external_global(name, ty)).collect()
}

/// The compiler must have read a global before any code that names it, and inlining moves such code up.
fn put_globals_first<'a>(parts: &mut Vec<(Label, &'a Printed)>, external: &'a [Printed]) {
    let Some(first_user) = parts.iter().position(|(_, printed)| !printed.globals.is_empty()) else { return };
    let first_function = parts.iter().position(|(label, _)| label.kind == Kind::Function).unwrap_or(first_user);
    parts[first_user..].sort_by_key(|(label, _)| label.kind != Kind::Global);
    let label = Label { kind: Kind::Global, name: None };
    parts.splice(first_function..first_function, external.iter().map(|printed| (label, printed)));
}

/// `None` for a member that is gone.
fn print(db: &Database, feed: Feed<'_>, member: Member, pipeline: &Pipeline) -> Option<Part> {
    let Feed { level, last_stage, parses } = feed;
    let mut part = Part::default();
    let mut written: Option<(&str, Cow<'_, ParsedItem>)> = None;
    let entry = match member {
        Member::Created(_) => level.entry(db, member)?,
        Member::Item(id) if !level.document.contains(id) => return None,
        Member::Item(id) => {
            let item = level.document.data(id);
            let (entry, parsed) = if parses {
                let parsed = syntax::parse_item(&item.text);
                part.syntax_errors = syntax_errors(id, item.label, &parsed, first_like(db, level.document, item.label));
                (source_entry(&parsed), Cow::Owned(parsed))
            } else {
                (level.entry(db, member), Cow::Borrowed(parse(db, item.item)))
            };
            let Some(entry) = entry else {
                part.printed = (!level.has_dropped(db, id)).then(|| Printed::verbatim(item));
                return Some(part);
            };
            written = Some((&item.text, parsed));
            entry
        }
    };

    let mut definition = entry.definition.clone();
    if let Some(stage) = last_stage {
        let outcome = Job { stage, member, start: &Start::Entry(entry) }.outcome(db);
        if !outcome.counts.is_empty() {
            part.outcome = Some(Arc::new(Outcome { counts: outcome.counts.clone(), ..Outcome::default() }));
        }
        if outcome.is_removed {
            return Some(part);
        }
        definition = outcome.rewritten.clone().unwrap_or(definition);
    }
    let _span = running(db, "printed", || label(&definition));
    let file = File::new(db, level.document.file(), member.node(level.document.file()));
    let is_parsed =
        |parsed: &ParsedItem| matches!(&parsed.item, syntax::Item::Function(it) if *it == definition.function);
    let is_as_written = !pipeline.readable_types && written.as_ref().is_some_and(|(_, parsed)| is_parsed(parsed));
    let written = written.as_ref().map(|(text, parsed)| (*text, &parsed.source_map));
    if pipeline.readable_types {
        definition.function = Arc::new(resil_passes::with_readable_types(&definition.function, &file));
    }
    if !is_as_written && let Some(function) = resil_passes::with_separators(&definition.function) {
        definition.function = Arc::new(function);
    }
    part.printed = Some(Printed::function(file, &definition.function, written, pipeline.print_types));
    Some(part)
}

fn source_entry(parsed: &ParsedItem) -> Option<Entry> {
    let syntax::Item::Function(function) = &parsed.item else { return None };
    Some(Entry { definition: Definition { function: function.clone(), origin: Origin::Source }, version: None })
}

/// Kinds are declared in an order in which nothing is used before the compiler needs to have seen it.
fn sort_key(label: Label) -> (u8, Option<&'static str>) {
    let name = label.name.filter(|_| !matches!(label.kind, Kind::Import | Kind::Declaration));
    (label.kind as u8, name.map(|name| name.as_str()))
}

impl Output {
    pub fn statistics(&self) -> Statistics {
        let mut totals = Statistics::default();
        for (pass, counts) in self.outcomes.iter().flat_map(|outcome| &outcome.counts) {
            for (event, count) in counts.iter() {
                *totals.entry((pass.clone(), event)).or_default() += u64::from(count);
            }
        }
        totals
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chunks.iter().try_for_each(|chunk| formatter.write_str(chunk))
    }
}
