//! Which instructions use each value, or branch to each block.

use std::cell::OnceCell;
use std::ops::Range;

use crate::body::{Body, InstId, Value};

const END: u32 = u32::MAX;

/// One operand or target of an instruction, in the list of the value or block that it names.
#[derive(Clone, Copy, Debug)]
struct Link {
    user: InstId,
    position: u32,
    key: u32,
    previous: u32,
    next: u32,
}

/// A doubly linked list of users for each key, which is the index of a value or of a block.
/// Adding, changing or removing one use takes constant time.
#[derive(Clone, Debug, Default)]
pub(crate) struct UserLists {
    heads: Vec<u32>,
    links: Vec<Link>,
    /// Where the links of each instruction start and end. They lie side by side.
    runs: Vec<(u32, u32)>,
}

impl UserLists {
    /// Each user of `key`, with the position at which it names it. The latest to be added comes first.
    pub(crate) fn of(&self, key: usize) -> impl Iterator<Item = (InstId, usize)> + '_ {
        let first = self.heads.get(key).and_then(|&head| self.links.get(head as usize));
        std::iter::successors(first, |link| self.links.get(link.next as usize))
            .map(|link| (link.user, link.position as usize))
    }

    fn of_user(&self, user: InstId) -> Range<u32> {
        self.runs.get(user.index()).map_or(0..0, |&(start, end)| start..end)
    }

    /// Records the keys that an instruction names, in order.
    #[inline]
    pub(crate) fn add(&mut self, user: InstId, keys: impl Iterator<Item = usize>) {
        let start = self.links.len() as u32;
        for (position, key) in keys.enumerate() {
            self.links.push(Link { user, position: position as u32, key: key as u32, previous: END, next: END });
        }
        let run = start..self.links.len() as u32;
        if run.is_empty() {
            return;
        }
        // Backwards, so that they come out in order.
        for link in run.clone().rev() {
            self.link(link);
        }
        if self.runs.len() <= user.index() {
            self.runs.resize(user.index() + 1, (0, 0));
        }
        debug_assert!(self.of_user(user).is_empty(), "{user:?} is recorded twice");
        self.runs[user.index()] = (run.start, run.end);
    }

    pub(crate) fn remove(&mut self, user: InstId) {
        let Some(run) = self.runs.get_mut(user.index()) else { return };
        let (start, end) = std::mem::take(run);
        for link in start..end {
            self.unlink(link);
        }
    }

    /// Records that a user now names `key` at `position`.
    pub(crate) fn set(&mut self, user: InstId, position: usize, key: usize) {
        let run = self.of_user(user);
        debug_assert!(position < run.len(), "{user:?} gained an operand or a target behind the editor's back");
        let link = run.start + position as u32;
        if self.links[link as usize].key != key as u32 {
            self.unlink(link);
            self.links[link as usize].key = key as u32;
            self.link(link);
        }
    }

    /// Records that a user now names `keys`.
    pub(crate) fn update(&mut self, user: InstId, keys: &[usize]) {
        if self.of_user(user).len() == keys.len() {
            for (position, &key) in keys.iter().enumerate() {
                self.set(user, position, key);
            }
        } else {
            self.remove(user);
            self.add(user, keys.iter().copied());
        }
    }

    #[inline]
    fn link(&mut self, link: u32) {
        let key = self.links[link as usize].key as usize;
        if self.heads.len() <= key {
            self.heads.resize(key + 1, END);
        }
        let next = std::mem::replace(&mut self.heads[key], link);
        self.links[link as usize].previous = END;
        self.links[link as usize].next = next;
        if next != END {
            self.links[next as usize].previous = link;
        }
    }

    fn unlink(&mut self, link: u32) {
        let Link { key, previous, next, .. } = self.links[link as usize];
        if previous == END {
            self.heads[key as usize] = next;
        } else {
            self.links[previous as usize].next = next;
        }
        if next != END {
            self.links[next as usize].previous = previous;
        }
    }
}

/// The use lists of a body's values.
#[derive(Clone, Debug)]
pub struct Uses(pub(crate) UserLists);

/// Room for the use lists of one body, which several editors of it can share.
#[derive(Debug, Default)]
pub struct LazyUses(pub(crate) OnceCell<Uses>);

impl Uses {
    /// Each list is in the order of the text.
    pub fn new(body: &Body) -> Uses {
        let mut heads = vec![END; body.value_count()];
        let mut links: Vec<Link> = Vec::with_capacity(body.inst_count() * 3 / 2);
        let mut runs = vec![(0, 0); body.inst_count()];
        let mut tails = vec![END; body.value_count()];
        for user in body.insts() {
            let start = links.len() as u32;
            for (operand, position) in body[user].operands.iter().zip(0..) {
                let (key, link) = (operand.value.index(), start + position);
                let previous = std::mem::replace(&mut tails[key], link);
                match links.get_mut(previous as usize) {
                    Some(previous) => previous.next = link,
                    None => heads[key] = link,
                }
                links.push(Link { user, position, key: key as u32, previous, next: END });
            }
            runs[user.index()] = (start, links.len() as u32);
        }
        Uses(UserLists { heads, links, runs })
    }

    /// Each user of `value`, with the index of the operand.
    pub fn of<'a>(&'a self, body: &'a Body, value: Value) -> impl Iterator<Item = (InstId, usize)> + 'a {
        self.0.of(value.index()).inspect(move |&(user, index)| {
            debug_assert!(
                body.is_attached(user) && body[user].operand(index) == Some(value),
                "{user:?} was changed behind the editor's back"
            );
        })
    }
}
