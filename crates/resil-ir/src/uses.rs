//! Which instructions use each value.

use crate::body::{Body, InstId, Value};

const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Link {
    user: InstId,
    operand: u32,
    next: u32,
}

/// Use lists, linked through one vector. Entries are never unlinked: a reader skips those that no longer hold.
#[derive(Clone, Debug)]
pub struct Uses {
    heads: Vec<u32>,
    links: Vec<Link>,
}

impl Uses {
    pub fn new(body: &Body) -> Uses {
        let mut uses =
            Uses { heads: vec![END; body.value_count()], links: Vec::with_capacity(body.inst_count() * 3 / 2) };
        // Backwards, so that each list comes out in the order of the text.
        for &block in body.layout.iter().rev() {
            for user in body.block_insts_reversed(block) {
                for (operand, value) in body[user].values().enumerate().rev() {
                    uses.record(value, user, operand);
                }
            }
        }
        uses
    }

    #[inline]
    pub(crate) fn record(&mut self, value: Value, user: InstId, operand: usize) {
        if self.heads.len() <= value.index() {
            self.heads.resize(value.index() + 1, END);
        }
        let next = std::mem::replace(&mut self.heads[value.index()], self.links.len() as u32);
        self.links.push(Link { user, operand: operand as u32, next });
    }

    pub(crate) fn forget(&mut self, value: Value) {
        if let Some(head) = self.heads.get_mut(value.index()) {
            *head = END;
        }
    }

    /// Each user of `value`, with the index of the operand.
    pub fn of<'a>(&'a self, body: &'a Body, value: Value) -> impl Iterator<Item = (InstId, usize)> + 'a {
        let first = self.heads.get(value.index()).and_then(|&head| self.links.get(head as usize));
        std::iter::successors(first, |link| self.links.get(link.next as usize))
            .map(|link| (link.user, link.operand as usize))
            .filter(move |&(user, operand)| body.is_attached(user) && body[user].operand(operand) == Some(value))
    }
}
