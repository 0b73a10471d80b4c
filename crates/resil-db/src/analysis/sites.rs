//! Gives the sites of a finding their places and names.

use resil_analysis::{Finding, Message, Site};
use resil_ir::tables::Loc;
use resil_ir::{Body, InstId, Symbol};
use resil_syntax::{SourceMap, TextRange};

use super::diagnostic::{Diagnostic, Place, Severity, Span};
use super::frames::own_position;
use crate::program::file::File;
use crate::program::index::Db;
use crate::source::item::{Item, ItemId};
use crate::source::parse::{body, parse};

pub(crate) struct Sites<'a> {
    file: File<'a>,
    item: ItemId,
    text: &'a str,
    map: &'a SourceMap,
    body: &'a Body,
    name: Option<Symbol>,
    follows_scopes: bool,
}

impl<'a> Sites<'a> {
    /// `body` is that of `item`, or what passes have made of it. A value that they have added has no name.
    pub(crate) fn new(db: &'a dyn Db, item: Item, body: &'a Body) -> Sites<'a> {
        let map = &parse(db, item).source_map;
        let (file, name) = (File::of(db, item), item.label(db).name);
        Sites { file, item: item.home(db).1, text: item.text(db), map, body, name, follows_scopes: false }
    }

    pub(crate) fn in_source(db: &'a dyn Db, item: Item) -> Option<Sites<'a>> {
        Some(Sites::new(db, item, body(db, item)?.body.as_ref()?))
    }

    /// Gives each site a position in the function's own Swift, rather than the `loc` that is written there.
    pub(crate) fn through_scopes(self) -> Sites<'a> {
        Sites { follows_scopes: true, ..self }
    }

    pub(crate) fn diagnostic(&self, finding: &Finding) -> Diagnostic {
        let render = |message: &Message| message.render(&|site| self.name(site));
        Diagnostic {
            severity: if finding.is_warning { Severity::Warning } else { Severity::Error },
            code: finding.code,
            message: render(&finding.message),
            span: self.span(finding.site),
            notes: finding.notes.iter().map(|(message, site)| (render(message), self.span(*site))).collect(),
            is_about_swift: false,
        }
    }

    /// The instruction of the text that `inst` stands for. For inlined code, that is the call.
    fn written(&self, inst: InstId) -> Option<InstId> {
        let mut position = self.body.origin(inst)?;
        while let Some(inlined) = self.body.lineage.inlined_call(position.frame) {
            position = inlined.call?;
        }
        Some(InstId::from_index(position.index as usize))
    }

    fn range(&self, site: Site) -> Option<TextRange> {
        match site {
            Site::Header | Site::Elsewhere(..) => None,
            Site::Inst(inst) => self.map.inst(self.written(inst)?),
            Site::Value(value) => self.map.value(value),
            Site::Block(block) => self.map.block(block),
        }
    }

    pub(crate) fn span(&self, site: Site) -> Span {
        if let Site::Elsewhere(name, inst) = site
            && let Some(item) = self.file.function_item(name)
            && let Some(other) = Sites::in_source(self.file.module.db, item)
        {
            return Sites { follows_scopes: self.follows_scopes, ..other }.span(Site::Inst(inst));
        }
        let inst = match site {
            Site::Inst(inst) => Some(inst),
            Site::Value(value) => self.body.defining_inst(value),
            Site::Header | Site::Block(_) | Site::Elsewhere(..) => None,
        };
        let written = inst.and_then(|inst| self.written(inst));
        let range = self.range(site).or_else(|| self.map.inst(written?));
        let source = if self.follows_scopes {
            self.own_position(site)
        } else {
            written.and_then(|inst| self.map.debug_info(inst).loc)
        };
        Span { item: self.item, place: range.map_or(Place::Name, |range| Place::Bytes(range.into())), source }
    }

    /// What is no instruction has the first position that lies in it.
    fn own_position(&self, site: Site) -> Option<Loc> {
        let body = self.body;
        let of_inst = |inst| own_position(self.file, self.name?, body, inst);
        match site {
            Site::Inst(inst) => of_inst(inst),
            Site::Value(value) => match body.defining_inst(value) {
                Some(inst) => of_inst(inst),
                None => body.block_insts(body.defining_block(value)?).find_map(of_inst),
            },
            Site::Block(block) => body.block_insts(block).find_map(of_inst),
            Site::Header | Site::Elsewhere(..) => body.insts().find_map(of_inst),
        }
    }

    fn name(&self, site: Site) -> String {
        match self.range(site) {
            Some(range) => self.text[range].to_owned(),
            None => unnamed(site),
        }
    }
}

pub(crate) fn unnamed(site: Site) -> String {
    if matches!(site, Site::Block(_)) { "bb?" } else { "%?" }.to_owned()
}
