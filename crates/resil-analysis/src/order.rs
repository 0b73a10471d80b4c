//! Which of two instructions in a block comes first, in constant time.

use resil_ir::{Body, InstId};

/// The positions of a body's instructions at one moment.
#[derive(Clone, Debug)]
pub struct InstOrder {
    positions: Vec<usize>,
}

impl InstOrder {
    pub fn new(body: &Body) -> InstOrder {
        let mut positions = vec![0; body.inst_count()];
        for (position, inst) in body.insts().enumerate() {
            positions[inst.index()] = position;
        }
        InstOrder { positions }
    }

    /// `None` for an instruction that was inserted later.
    pub fn position(&self, inst: InstId) -> Option<usize> {
        self.positions.get(inst.index()).copied()
    }
}
