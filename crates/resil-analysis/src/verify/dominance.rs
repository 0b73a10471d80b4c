//! A definition must come before each use on every path, for values and for opened archetypes.

use resil_ir::InstId;

use super::Verifier;
use crate::{Finding, InstOrder, message};

impl Verifier<'_, '_> {
    pub(super) fn check_dominance(&mut self) {
        let (body, dominators) = (self.body, self.dominators);
        let order = InstOrder::new(body);
        let mut openers = vec![None; body.archetype_count as usize];
        for id in body.insts() {
            if let Some(opener) = body[id].opened_archetype().and_then(|opened| openers.get_mut(opened.0 as usize)) {
                opener.get_or_insert(id);
            }
        }
        let precedes = |first: InstId, second: InstId| match (body.block_of(first), body.block_of(second)) {
            (above, below) if above == below => order.position(first) < order.position(second),
            (above, below) => dominators.dominates(above, below),
        };
        for id in dominators.preorder().iter().flat_map(|&block| body.block_insts(block)) {
            let late = body[id].values().find(|&value| match body.defining_inst(value) {
                Some(definition) => !precedes(definition, id),
                None => body.defining_block(value).is_some_and(|block| !dominators.dominates(block, body.block_of(id))),
            });
            if let Some(value) = late {
                self.report_use("dominance", id, value, message![value, " is not defined on every path to this use"]);
                continue;
            }
            if openers.is_empty() {
                continue;
            }
            let mut late = None;
            for imm in body[id].imms.iter() {
                imm.for_each_type(&mut |ty| {
                    ty.for_each_archetype(&mut |archetype| {
                        let opener = openers.get(archetype.0 as usize).copied().flatten();
                        late = late.or(opener.filter(|&opener| opener != id && !precedes(opener, id)));
                    });
                });
            }
            if let Some(opener) = late {
                let finding =
                    Finding::error("dominance", id, "this names a type that is not opened on every path to it");
                self.findings.push(finding.note(opener, "the type is opened here"));
            }
        }
    }
}
