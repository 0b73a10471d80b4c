//! An array that is cheap to clone, and to compare with a relative: clones share what neither has written.

use std::rc::Rc;

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;

#[derive(Clone)]
pub(super) struct SharedArray<T> {
    root: Node<T>,
    /// How far an index is shifted to choose the root's child.
    shift: u32,
}

#[derive(Clone)]
enum Node<T> {
    Leaf(Rc<[T]>),
    Branch(Rc<[Node<T>]>),
}

impl<T: Clone> SharedArray<T> {
    pub(super) fn new(items: &[T]) -> Self {
        let mut level: Vec<_> = items.chunks(WIDTH).map(|chunk| Node::Leaf(chunk.into())).collect();
        let mut shift = 0;
        while level.len() > 1 {
            level = level.chunks(WIDTH).map(|chunk| Node::Branch(chunk.into())).collect();
            shift += BITS;
        }
        SharedArray { root: level.pop().unwrap_or_else(|| Node::Leaf(Rc::new([]))), shift }
    }

    pub(super) fn get(&self, index: u32) -> &T {
        let (mut node, mut shift) = (&self.root, self.shift);
        loop {
            let slot = (index >> shift) as usize % WIDTH;
            match node {
                Node::Leaf(items) => return &items[slot],
                Node::Branch(children) => (node, shift) = (&children[slot], shift - BITS),
            }
        }
    }

    pub(super) fn get_mut(&mut self, index: u32) -> &mut T {
        let (mut node, mut shift) = (&mut self.root, self.shift);
        loop {
            let slot = (index >> shift) as usize % WIDTH;
            match node {
                Node::Leaf(items) => return &mut Rc::make_mut(items)[slot],
                Node::Branch(children) => (node, shift) = (&mut Rc::make_mut(children)[slot], shift - BITS),
            }
        }
    }

    /// Visits both items at every index where two arrays of one length may differ.
    pub(super) fn compare(&self, other: &Self, visit: &mut impl FnMut(u32, &T, &T)) {
        self.root.compare(&other.root, 0, visit);
    }
}

impl<T> Node<T> {
    fn compare(&self, other: &Self, prefix: u32, visit: &mut impl FnMut(u32, &T, &T)) {
        let indices = prefix << BITS..;
        match (self, other) {
            (Node::Leaf(ours), Node::Leaf(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                ours.iter().zip(&**theirs).zip(indices).for_each(|((ours, theirs), index)| visit(index, ours, theirs));
            }
            (Node::Branch(ours), Node::Branch(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                for ((ours, theirs), index) in ours.iter().zip(&**theirs).zip(indices) {
                    ours.compare(theirs, index, visit);
                }
            }
            _ => {}
        }
    }
}
