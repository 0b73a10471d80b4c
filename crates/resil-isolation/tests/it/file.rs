//! A parsed SIL file that stands in for the database.

use std::fmt::Write;
use std::sync::Arc;

use resil_analysis::{Cfg, Finding, Message, Site, Symbols};
use resil_ir::tables::Stage;
use resil_ir::{Function, Header, InstId, Symbol};
use resil_isolation::{Input, Neighbours, Summary, check, summarize};
use resil_syntax::split::split;
use resil_syntax::{Item, SourceMap, TextRange, parse_item};
use resil_types::{Module, Types, ValueTypes};

pub(crate) struct Source<'a> {
    pub(crate) function: Arc<Function>,
    first_line: usize,
    text: &'a str,
    map: SourceMap,
}

pub(crate) struct File<'a> {
    pub(crate) functions: Vec<Source<'a>>,
    stage: Option<Stage>,
    module: Module,
}

impl Symbols for File<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        Some(self.named(name)?.function.header)
    }

    fn stage(&self) -> Option<Stage> {
        self.stage
    }
}

impl Neighbours for File<'_> {
    fn summary(&self, name: Symbol) -> Option<Summary> {
        self.analyse(self.named(name)?, &[], summarize)
    }
}

impl Source<'_> {
    fn range(&self, site: Site) -> TextRange {
        let range = match site {
            Site::Inst(inst) | Site::Elsewhere(_, inst) => self.map.inst(inst),
            Site::Value(value) => self.map.value(value),
            Site::Header | Site::Block(_) => None,
        };
        range.unwrap_or(self.map.name)
    }

    fn unsafe_variables(&self, swift: &str) -> Vec<InstId> {
        let Some(body) = self.function.body.as_ref().filter(|_| !swift.is_empty()) else { return Vec::new() };
        let is_unsafe = |&id: &InstId| {
            let Some(name) = body[id].variable().and_then(|variable| variable.name) else { return false };
            let line = swift.lines().nth(self.line(Site::Inst(id)).saturating_sub(1)).unwrap_or_default();
            line.contains(&format!("nonisolated(unsafe) let {name} ="))
        };
        body.insts().filter(is_unsafe).collect()
    }

    pub(crate) fn render(&self, message: &Message) -> String {
        message.render(&|site| self.text[self.range(site)].to_owned())
    }

    /// The line in the Swift source, or else in the SIL.
    pub(crate) fn line(&self, site: Site) -> usize {
        let inst = match site {
            Site::Inst(inst) | Site::Elsewhere(_, inst) => Some(inst),
            Site::Value(value) => self.function.body.as_ref().and_then(|body| body.defining_inst(value)),
            Site::Header | Site::Block(_) => None,
        };
        let in_sil = || self.first_line + self.text[..self.range(site).start().into()].matches('\n').count();
        inst.and_then(|inst| self.map.debug_info(inst).loc).map_or_else(in_sil, |loc| loc.line as usize)
    }
}

impl<'a> File<'a> {
    pub(crate) fn new(whole: &'a str) -> File<'a> {
        let (mut functions, mut decls, mut stage) = (Vec::new(), Vec::new(), None);
        let (mut first_line, mut counted) = (1, 0);
        for piece in split(whole) {
            let text = &whole[piece.range.clone()];
            let start = text.as_ptr().addr() - whole.as_ptr().addr();
            first_line += whole[std::mem::replace(&mut counted, start)..start].matches('\n').count();
            let parsed = parse_item(text);
            match parsed.item {
                Item::Function(function) => {
                    functions.push(Source { function, first_line, text, map: parsed.source_map });
                }
                Item::Declarations(more) => decls.extend(more),
                Item::Stage(stated) => stage = Some(stated),
                _ => {}
            }
        }
        File { functions, stage, module: Module::new(decls) }
    }

    pub(crate) fn named(&self, name: Symbol) -> Option<&Source<'a>> {
        self.functions.iter().find(|source| source.function.header.name == name)
    }

    pub(crate) fn analyse<T>(&self, source: &Source<'_>, exempt: &[InstId], run: fn(Input<'_, '_>) -> T) -> Option<T> {
        let function = &*source.function;
        let cfg = &Cfg::new(function.body.as_ref()?);
        let types = &Types::within(&self.module, function);
        let values = &ValueTypes::infer(function, types);
        Some(run(Input { function, cfg, values, types, module: self, unsafe_variables: exempt, imports: None }))
    }

    /// Each finding with its notes, as `line: text`.
    pub(crate) fn report(&self) -> String {
        self.report_with_source("")
    }

    /// The Swift source tells which locals are `nonisolated(unsafe)`.
    pub(crate) fn report_with_source(&self, swift: &str) -> String {
        let mut out = String::new();
        for source in &self.functions {
            let line = |site| match site {
                Site::Elsewhere(name, _) => self.named(name).unwrap().line(site),
                _ => source.line(site),
            };
            let findings = self.analyse(source, &source.unsafe_variables(swift), check).unwrap_or_default();
            for Finding { code, message, site, notes, is_warning } in findings {
                let severity = if is_warning { "warning: " } else { "" };
                writeln!(out, "{}: {severity}{code}: {}", line(site), source.render(&message)).unwrap();
                for (message, site) in notes {
                    writeln!(out, "    {}: {}", line(site), source.render(&message)).unwrap();
                }
            }
        }
        out
    }
}
