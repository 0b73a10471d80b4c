//! A function's regions after each instruction, in plain data.

use resil_analysis::Site;
use resil_db::{FileId, Version, queries};

use crate::Host;

/// Which of a function's non-Sendable values share a region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionRegions {
    /// What each number in a partition stands for.
    pub elements: Vec<String>,
    /// The reachable instructions that act on a region, in the order of the text.
    pub steps: Vec<RegionStep>,
}

/// An instruction, and the regions after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionStep {
    /// From 1.
    pub line: u32,
    /// Its results and opcode, such as `%4 = apply`.
    pub instruction: String,
    /// Such as `[(0 1){2}{*3 4*}]`. A sent region is in braces, with stars if a closure had captured it.
    pub partition: String,
}

impl Host {
    /// `None` if the file has no body for the symbol.
    pub fn regions(&self, file: FileId, symbol: &str) -> Option<FunctionRegions> {
        let (db, item) = (self.workspace.db(), self.definition(file, symbol)?);
        let version = Version::source(db, item);
        let (regions, body) = (resil_db::regions(db, version)?, queries::function(db, version)?.body.as_ref()?);
        let (text, map) = (item.text(db), &queries::parse(db, item).source_map);
        let name = |site| match site {
            Site::Value(value) => map.value(value).map_or("%?", |range| &text[range]).to_owned(),
            _ => String::new(),
        };
        let line_of = self.instruction_lines(item);
        let step = |(inst, partition)| {
            let results: Vec<String> =
                body.results(inst).filter(|&it| map.value(it).is_some()).map(|it| name(Site::Value(it))).collect();
            let assignment = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
            RegionStep { line: line_of(inst), instruction: assignment + body[inst].op.name(), partition }
        };
        Some(FunctionRegions {
            elements: regions.elements.iter().map(|element| element.render(&name)).collect(),
            steps: regions.after.into_iter().map(step).collect(),
        })
    }
}
