//! Dominators, callees and effects of a file's functions as its source has them, in plain data.

use resil_analysis::Effects;
use resil_db::{Db, FileId, Item, Key, Version, queries};
use resil_ir::{BlockId, InstId, Symbol};

use crate::Host;

/// A function that a file defines or declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionInfo {
    /// Without the `@`.
    pub symbol: String,
    /// The comment above it, in which the compiler writes its Swift name.
    pub demangled: Option<String>,
    /// False for a declaration.
    pub has_body: bool,
}

/// A block's place in the dominator tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockDominator {
    /// Its label in the source.
    pub block: String,
    /// `None` for the entry, and for an unreachable block.
    pub immediate_dominator: Option<String>,
    /// Whether a path leads here from the entry.
    pub is_reachable: bool,
    /// Whether no path leads from here out of the function.
    pub is_dead_end: bool,
}

/// A call, and the functions that it may reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// From 1.
    pub line: u32,
    /// Sorted symbols.
    pub callees: Vec<String>,
    /// Whether it can reach no others.
    pub is_complete: bool,
}

/// What a function may do: some of `reads`, `writes`, `retains`, `releases`, `allocates`, `traps` and `aborts`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionEffects {
    /// To anything, its arguments included.
    pub global: Vec<String>,
    /// Besides those, to the memory that the indirect argument at a position points to.
    pub arguments: Vec<(usize, Vec<String>)>,
}

impl Host {
    /// The functions of a file, in the order of its text.
    pub fn functions(&self, file: FileId) -> Vec<FunctionInfo> {
        let (db, document) = (self.workspace.db(), self.workspace.document(file));
        let info = |&id| {
            let name = document.label(id).function_name()?;
            let header = queries::header(db, Version::source(db, document.input(id)))?;
            let demangled = demangled_name(document.text(id)).map(str::to_owned);
            Some(FunctionInfo { symbol: name.to_string(), demangled, has_body: header.has_body })
        };
        document.items().iter().filter_map(info).collect()
    }

    /// Gives the line of the file on which each of a function's instructions starts.
    pub(crate) fn instruction_lines(&self, item: Item) -> impl Fn(InstId) -> u32 {
        let db = self.workspace.db();
        let (file, id) = item.home(db);
        let first_line = self.workspace.document(file).lines_before(id) + 1;
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', item.text(db).as_bytes()).collect();
        move |inst| {
            let start = queries::parse(db, item).source_map.inst(inst).map_or(0, |range| range.start().into());
            (first_line + newlines.partition_point(|&newline| newline < start)) as u32
        }
    }

    pub(crate) fn definition(&self, file: FileId, symbol: &str) -> Option<Item> {
        self.workspace.db().index().definitions(file, Key::Function(Symbol::new(symbol))).first().copied()
    }

    /// A function's blocks in the order of the text, or `None` if the file has no body for the symbol.
    pub fn dominators(&self, file: FileId, symbol: &str) -> Option<Vec<BlockDominator>> {
        let (db, item) = (self.workspace.db(), self.definition(file, symbol)?);
        let version = Version::source(db, item);
        let (dominators, dead_ends) = (queries::dominators(db, version)?, queries::cfg(db, version)?.dead_ends());
        let map = &queries::parse(db, item).source_map;
        let name = |block: BlockId| map.block(block).map_or("bb0", |range| &item.text(db)[range]).to_owned();
        let describe = |&block: &BlockId| BlockDominator {
            block: name(block),
            immediate_dominator: dominators.immediate_dominator(block).map(name),
            is_reachable: dominators.is_reachable(block),
            is_dead_end: dead_ends[block.index()],
        };
        Some(queries::function(db, version)?.body.as_ref()?.layout.iter().map(describe).collect())
    }

    /// A function's calls in the order of the text, or `None` if the file does not have the symbol.
    pub fn callees(&self, file: FileId, symbol: &str) -> Option<Vec<CallSite>> {
        let (db, item) = (self.workspace.db(), self.definition(file, symbol)?);
        let line_of = self.instruction_lines(item);
        let sites = queries::callees(db, Version::source(db, item)).iter().map(|(call, callees)| CallSite {
            line: line_of(*call),
            callees: callees.functions.iter().map(Symbol::to_string).collect(),
            is_complete: callees.is_complete,
        });
        Some(sites.collect())
    }

    /// What a function may do through all that it calls. An unknown one may do anything.
    pub fn effects(&mut self, file: FileId, symbol: &str) -> FunctionEffects {
        let summary = self.workspace.summary(file, Symbol::new(symbol));
        let names = |effects: Effects| effects.names().collect();
        let arguments = summary.arguments.into_iter().enumerate().filter(|(_, effects)| !effects.is_empty());
        FunctionEffects {
            global: names(summary.global),
            arguments: arguments.map(|(position, effects)| (position, names(effects))).collect(),
        }
    }
}

/// The last comment directly above the function, other than the one that states its isolation.
fn demangled_name(item_text: &str) -> Option<&str> {
    let above = item_text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//"));
    Some(above.filter(|line| !line.starts_with("// Isolation:")).last()?.strip_prefix("//")?.trim())
}
