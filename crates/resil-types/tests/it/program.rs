//! Several modules, written in one string.

use resil_ir::{Function, Symbol};
use resil_syntax::split::split;
use resil_syntax::{Item, SourceMap, parse_item};
use resil_types::{Module, ModuleItems};

/// The text before the first `//- Name.sil` or `//- Name.swiftinterface` is the file itself.
pub(crate) struct Program {
    own: ModuleItems,
    imports: Vec<(Symbol, ModuleItems)>,
    functions: Vec<(Function, SourceMap)>,
}

impl Program {
    pub(crate) fn new(text: &str) -> Program {
        let mut program = Program { own: ModuleItems::default(), imports: Vec::new(), functions: Vec::new() };
        let mut texts = text.split("//- ");
        program.own = program.read(texts.next().unwrap());
        for text in texts {
            let (file, text) = text.split_once('\n').unwrap();
            let (name, extension) = file.split_once('.').unwrap();
            let items = ModuleItems { is_interface: extension == "swiftinterface", ..program.read(text) };
            program.imports.push((Symbol::new(name), items));
        }
        program
    }

    fn read(&mut self, text: &str) -> ModuleItems {
        let text: String = text.lines().map(|line| format!("{}\n", line.trim())).collect();
        let mut items = ModuleItems::default();
        for piece in split(&text) {
            let parsed = parse_item(&text[piece.range.clone()]);
            assert_eq!(parsed.errors, []);
            match parsed.item {
                Item::Declarations(decls) => items.decls.extend(decls),
                Item::WitnessTable(table) => items.witness_tables.push(table),
                Item::Function(function) => self.functions.push(((*function).clone(), parsed.source_map)),
                _ => {}
            }
        }
        items
    }

    pub(crate) fn file(&self) -> Module {
        Module::with_imports(None, &self.own, &self.imports)
    }

    /// An import, as it sees itself.
    pub(crate) fn module(&self, name: &str) -> Module {
        let (name, items) = self.imports.iter().find(|(known, _)| *known == name).unwrap();
        Module::with_imports(Some(*name), items, &self.imports)
    }

    /// Those of every module, in the order of the text.
    pub(crate) fn functions(&self) -> &[(Function, SourceMap)] {
        &self.functions
    }
}
