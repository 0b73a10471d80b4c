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

use resil_analysis::{Cfg, Dominators, Finding, Site, VerifyInput, verify};
use resil_db::{FileId, View, Workspace};
use resil_ir::Function;
use resil_syntax::split::split;
use resil_syntax::{Item, SourceMap, TextRange, parse_item};
use resil_types::{Types, ValueTypes};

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
    view: View,
    id: FileId,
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
        let mut functions = Vec::new();
        for text in split(text).map(|piece| &text[piece.range]) {
            let parsed = parse_item(text);
            if let Item::Function(function) = parsed.item {
                functions.push(Source { function, text, map: parsed.source_map });
            }
        }
        let mut workspace = Workspace::batch(Box::new(|_| None));
        let id = workspace.add_file(text.to_owned());
        File { functions, view: workspace.view(), id }
    }

    /// Its declarations, headers and tables.
    fn module(&self) -> resil_db::File<'_> {
        self.view.file(self.id)
    }

    /// The function may be one of the file's, or an edited one.
    fn findings(&self, function: &Function) -> Vec<Finding> {
        let Some(cfg) = &function.body.as_ref().map(Cfg::new) else { return Vec::new() };
        let module = &self.module();
        let types = &Types::within(module, function);
        let values = &ValueTypes::infer(function, types);
        verify(VerifyInput { function, cfg, dominators: &Dominators::new(cfg), values, types, module })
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
