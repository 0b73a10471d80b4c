//! The verifier and the ownership utilities, over `test-data/` and generated functions.

mod callees;
mod editing;
mod goldens;
mod instructions;
mod paths;
mod table;
mod utilities;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use resil_analysis::{Cfg, Dominators, Finding, Site, Symbols, VerifyInput, verify};
use resil_ir::tables::Stage;
use resil_ir::{Function, Header, Symbol};
use resil_syntax::split::split;
use resil_syntax::{Item, SourceMap, TextRange, parse_item};
use resil_types::{Module, Types, ValueTypes};
use rustc_hash::FxHashMap;

fn test_data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../test-data").join(name)
}

struct Source<'a> {
    function: Arc<Function>,
    text: &'a str,
    map: SourceMap,
}

struct File<'a> {
    functions: Vec<Source<'a>>,
    headers: FxHashMap<Symbol, Header>,
    stage: Option<Stage>,
    module: Module,
}

impl Symbols for File<'_> {
    fn header(&self, name: Symbol) -> Option<Header> {
        self.headers.get(&name).copied()
    }

    fn stage(&self) -> Option<Stage> {
        self.stage
    }
}

impl Source<'_> {
    fn range(&self, site: Site) -> TextRange {
        let range = match site {
            Site::Header | Site::Elsewhere(..) => None,
            Site::Inst(inst) => self.map.inst(inst),
            Site::Value(value) => self.map.value(value),
            Site::Block(block) => self.map.block(block),
        };
        range.unwrap_or(self.map.name)
    }

    fn name(&self, site: Site) -> String {
        self.text[self.range(site)].to_owned()
    }

    fn line(&self, site: Site) -> &str {
        let start = self.text[..self.range(site).start().into()].rfind('\n').map_or(0, |end| end + 1);
        self.text[start..].lines().next().unwrap().trim()
    }
}

impl<'a> File<'a> {
    fn new(text: &'a str) -> File<'a> {
        let (mut functions, mut decls, mut stage) = (Vec::new(), Vec::new(), None);
        for text in split(text).map(|piece| &text[piece.range]) {
            let parsed = parse_item(text);
            match parsed.item {
                Item::Function(function) => functions.push(Source { function, text, map: parsed.source_map }),
                Item::Declarations(more) => decls.extend(more),
                Item::Stage(stated) => stage = Some(stated),
                _ => {}
            }
        }
        let headers = functions.iter().map(|source| (source.function.header.name, source.function.header)).collect();
        File { functions, headers, stage, module: Module::new(decls) }
    }

    fn findings(&self, function: &Function) -> Vec<Finding> {
        let Some(cfg) = &function.body.as_ref().map(Cfg::new) else { return Vec::new() };
        let types = &Types::within(&self.module, function);
        let values = &ValueTypes::infer(function, types);
        verify(VerifyInput { function, cfg, dominators: &Dominators::new(cfg), values, types, module: self })
    }

    fn report(&self) -> String {
        let mut out = String::new();
        for source in &self.functions {
            for Finding { code, message, site, notes, .. } in self.findings(&source.function) {
                writeln!(out, "@{}: {code}", source.function.header.name).unwrap();
                for (message, site) in [(message, site)].into_iter().chain(notes) {
                    writeln!(out, "  {}\n    | {}", message.render(&|site| source.name(site)), source.line(site))
                        .unwrap();
                }
            }
        }
        out
    }
}
