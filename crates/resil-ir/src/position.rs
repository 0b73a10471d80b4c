//! Where an instruction came from, through copying and inlining.
//!
//! A body holds no line or scope number. It says which instruction of which function's text to take them from.

use crate::intern::Symbol;
use crate::ty::Ty;

/// An instruction of some function's text, and the inlined call that brought it here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// 0 for the function's own code, else 1 more than an index into [`Lineage::inlined`].
    pub frame: u32,
    /// Counts the instructions of the frame's source, in the order of its text.
    pub index: u32,
}

/// One call that has been replaced by its callee's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlinedCall {
    pub callee: Symbol,
    pub callee_type: Ty,
    /// The function whose text the callee's code is from: the generic one, if the callee was a specialization.
    pub source: Symbol,
    /// It is in an earlier frame.
    pub call: Option<Position>,
}

/// The functions whose text a body's positions point into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// The function that this body is a copy of.
    pub copy_of: Option<Symbol>,
    pub inlined: Vec<InlinedCall>,
}

/// Turns the positions of a callee into those of the body that it is inlined into.
#[derive(Clone, Copy, Debug)]
pub struct FrameShift(u32);

impl FrameShift {
    pub fn apply(self, position: Position) -> Position {
        Position { frame: position.frame + self.0, ..position }
    }
}

impl Lineage {
    /// The call that a frame stands for, or `None` for the function's own code.
    pub fn inlined_call(&self, frame: u32) -> Option<&InlinedCall> {
        self.inlined.get(frame.checked_sub(1)? as usize)
    }

    /// Records that the call at `call` is replaced by a body with the lineage `of_callee`.
    pub fn inline(
        &mut self,
        callee: Symbol,
        callee_type: Ty,
        of_callee: &Lineage,
        call: Option<Position>,
    ) -> FrameShift {
        let shift = FrameShift(self.inlined.len() as u32 + 1);
        self.inlined.push(InlinedCall { callee, callee_type, source: of_callee.copy_of.unwrap_or(callee), call });
        for nested in &of_callee.inlined {
            let call = nested.call.map(|position| shift.apply(position)).or(call);
            self.inlined.push(InlinedCall { call, ..*nested });
        }
        shift
    }
}
