//! Several modules, written in one string and loaded into a workspace.

use std::collections::HashMap;
use std::sync::Arc;

use resil_db::{File, FileId, ModuleText, View, Workspace};
use resil_ir::Function;
use resil_syntax::split::split;
use resil_syntax::{Item, parse_item};

/// The text before the first `//- Name.sil` or `//- Name.swiftinterface` is the file itself.
pub(crate) struct Program {
    view: View,
    file: FileId,
    functions: Vec<Arc<Function>>,
}

impl Program {
    pub(crate) fn new(text: &str) -> Program {
        let text: String = text.lines().map(|line| format!("{}\n", line.trim())).collect();
        let mut texts = text.split("//- ");
        let own = texts.next().unwrap().to_owned();
        let mut imports = HashMap::new();
        for text in texts {
            let (file, text) = text.split_once('\n').unwrap();
            let (name, extension) = file.split_once('.').unwrap();
            let kind = if extension == "swiftinterface" { ModuleText::Interface } else { ModuleText::Sil };
            imports.insert(name.to_owned(), kind(text.to_owned()));
        }
        let mut workspace = Workspace::batch(Box::new(move |name| imports.get(name).cloned()));
        let file = workspace.add_file(own);

        let mut functions = Vec::new();
        for piece in split(&text) {
            let parsed = parse_item(&text[piece.range]);
            assert_eq!(parsed.errors, []);
            if let Item::Function(function) = parsed.item {
                functions.push(function);
            }
        }
        Program { view: workspace.view(), file, functions }
    }

    pub(crate) fn file(&self) -> File<'_> {
        self.view.file(self.file)
    }

    /// Those of every module, in the order of the text.
    pub(crate) fn functions(&self) -> &[Arc<Function>] {
        &self.functions
    }
}
