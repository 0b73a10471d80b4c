//! Renumbers a body without what has been removed from it, so that later work costs only what is left.

use crate::body::{BlockId, Body, Value, ValueDef};
use crate::inst::{Imm, Target};
use crate::position::{InlinedCall, Lineage, Position};

impl Body {
    /// The same code with dense ids, in the order of the text.
    #[must_use]
    pub fn compacted(&self) -> Body {
        let mut new = Body::with_capacity(self.inst_count());
        new.archetype_count = self.archetype_count;
        new.has_numbered_archetypes = self.has_numbered_archetypes;
        let frames = self.keep_used_frames(&mut new.lineage);

        let mut blocks = vec![BlockId::from_index(0); self.block_count()];
        let mut values: Vec<Option<Value>> = vec![None; self.value_count()];
        let mut copies = Vec::with_capacity(self.inst_count());
        for block in self.blocks() {
            let copy = new.new_block();
            new.append_block(copy);
            blocks[block.index()] = copy;
            for &argument in &self[block].args {
                if let ValueDef::Argument { ty, attrs, .. } = self[argument] {
                    values[argument.index()] = Some(new.push_argument(copy, ty, attrs));
                }
            }
            for id in self.block_insts(block) {
                let origin = self.origin(id).map(|position| renumbered(position, &frames));
                let inst = new.new_inst(self[id].clone(), self.results(id).len(), origin);
                new.attach(inst, copy, None);
                for (old, result) in self.results(id).zip(new.results(inst)) {
                    values[old.index()] = Some(result);
                }
                copies.push(inst);
            }
        }
        for inst in copies {
            for index in 0..new[inst].operands.len() {
                let old = new[inst].operands[index].value;
                let undefined = if let ValueDef::Undef(_) = self[old] { self[old] } else { ValueDef::Undef(None) };
                let value = *values[old.index()].get_or_insert_with(|| new.new_value(undefined));
                new[inst].operands[index].value = value;
            }
            if new[inst].first_target().is_some() {
                new[inst].map_imms(|imm| match imm {
                    Imm::Target(target) => Imm::Target(Target { block: blocks[target.block.index()], ..target }),
                    other => other,
                });
            }
        }
        new
    }

    /// Gives `lineage` the inlined calls of which any code is left. Returns the new number of each of their frames.
    fn keep_used_frames(&self, lineage: &mut Lineage) -> Vec<u32> {
        let inlined = &self.lineage.inlined;
        let mut is_used = vec![false; inlined.len() + 1];
        for position in self.insts().filter_map(|inst| self.origin(inst)) {
            is_used[position.frame as usize] = true;
        }
        for (index, call) in inlined.iter().enumerate().rev() {
            if is_used[index + 1]
                && let Some(site) = call.call
            {
                is_used[site.frame as usize] = true;
            }
        }
        lineage.copy_of = self.lineage.copy_of;
        let mut frames = vec![0; is_used.len()];
        for (index, call) in inlined.iter().enumerate().filter(|&(index, _)| is_used[index + 1]) {
            lineage.inlined.push(InlinedCall { call: call.call.map(|site| renumbered(site, &frames)), ..*call });
            frames[index + 1] = lineage.inlined.len() as u32;
        }
        frames
    }
}

fn renumbered(position: Position, frames: &[u32]) -> Position {
    Position { frame: frames[position.frame as usize], ..position }
}
