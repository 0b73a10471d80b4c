//! A function's regions after each instruction, in plain data.

use resil_analysis::Site;
use resil_db::FileId;
use resil_ir::InstId;
use resil_isolation::solver::Grouping;

use crate::{Cancellable, Snapshot};

/// Which of a function's non-Sendable values share a region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionRegions {
    /// What each number in a partition stands for.
    pub elements: Vec<String>,
    /// The reachable instructions that act on a region, in the order of the text.
    pub steps: Vec<RegionStep>,
}

/// An instruction, and the regions after it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegionStep {
    /// From 1.
    pub line: u32,
    /// Its results and opcode, such as `%4 = apply`.
    pub instruction: String,
    /// Such as `[(0 1){2}{*3 4*}]`. A sent region is in braces, with stars if a closure had captured it.
    pub partition: String,
}

impl Snapshot {
    /// `None` if the file has no body for the symbol.
    pub fn regions(&self, file: FileId, symbol: &str) -> Cancellable<Option<FunctionRegions>> {
        self.answer(|| self.find_regions(file, symbol))
    }

    fn find_regions(&self, file: FileId, symbol: &str) -> Option<FunctionRegions> {
        let piece = self.function_piece(file, symbol)?;
        let (regions, body, map) = (resil_db::regions(piece.db, piece.item)?, piece.body()?, piece.map());
        let name = |site| piece.site_name(site);
        let line_of = self.instruction_lines(piece);
        let step = |(inst, partition): (InstId, Grouping)| {
            let results: Vec<String> =
                body.results(inst).filter(|&it| map.value(it).is_some()).map(|it| name(Site::Value(it))).collect();
            let assignment = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
            RegionStep {
                line: line_of(inst),
                instruction: assignment + body[inst].op.name(),
                partition: partition.to_string(),
            }
        };
        Some(FunctionRegions {
            elements: regions.elements.iter().map(|element| element.render(&name)).collect(),
            steps: regions.after.into_iter().map(step).collect(),
        })
    }
}
