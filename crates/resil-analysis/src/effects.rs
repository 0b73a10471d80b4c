//! What running a function may do: as its header states it, as its own body shows it, and through its calls.

mod lines;
mod local;
mod solver;

pub use local::{LocalEffects, call_overhead};
use resil_ir::{Convention, FunctionType};
use smallvec::SmallVec;
pub use solver::EffectsSolver;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        const RETAINS = 1 << 2;
        const RELEASES = 1 << 3;
        const ALLOCATES = 1 << 4;
        const TRAPS = 1 << 5;
        /// It may end the program with a message, for which it reads any memory. A call that returns read none.
        const ABORTS = 1 << 6;
        /// No `deinit` may move above a call of it, whatever else it does. Most other effects imply this.
        const DEINIT_BARRIER = 1 << 7;
    }
}

impl Effects {
    /// Whether a second run with the same arguments could neither differ from the first nor be noticed.
    pub fn is_pure(self) -> bool {
        (Effects::TRAPS | Effects::ABORTS | Effects::DEINIT_BARRIER).contains(self)
    }

    /// The words for what happens at run time, which a barrier does not.
    pub fn names(self) -> impl Iterator<Item = String> {
        (self - Effects::DEINIT_BARRIER).iter_names().map(|(name, _)| name.to_lowercase())
    }

    /// Whether these global effects could observe that an object has been destroyed.
    fn is_deinit_barrier(self) -> bool {
        !(Effects::RETAINS | Effects::ALLOCATES | Effects::TRAPS).contains(self)
    }
}

/// All that a function may do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Effects on anything, its arguments included.
    pub global: Effects,
    /// By position, further effects on the memory that an indirect argument points to.
    pub arguments: SmallVec<[Effects; 8]>,
}

impl Summary {
    pub fn worst() -> Summary {
        Effects::all().into()
    }

    pub fn is_pure(&self) -> bool {
        self.global.is_pure() && self.arguments.iter().all(|effects| effects.is_pure())
    }

    fn argument(&self, position: usize) -> Effects {
        self.arguments.get(position).copied().unwrap_or_default()
    }

    fn add_to_argument(&mut self, position: usize, effects: Effects) {
        if !effects.is_empty() {
            self.arguments.resize(self.arguments.len().max(position + 1), Effects::empty());
            self.arguments[position] |= effects;
        }
    }

    /// A caller must initialize what it passes as `@in`, even if no path of the callee gets as far as reading it.
    fn read_consumed_arguments(&mut self, ty: &FunctionType) {
        for (position, argument) in ty.arguments().enumerate() {
            if argument.convention() == Convention::In {
                self.add_to_argument(position, Effects::READS);
            }
        }
    }

    /// What both allow, in the one form that equal summaries share.
    fn within(&self, limit: &Summary) -> Summary {
        let mut both = Summary::from(self.global & limit.global);
        both.global.set(Effects::DEINIT_BARRIER, self.global.is_deinit_barrier() && limit.global.is_deinit_barrier());
        for position in 0..self.arguments.len().max(limit.arguments.len()) {
            let allowed = (self.global | self.argument(position)) & (limit.global | limit.argument(position));
            both.add_to_argument(position, allowed - both.global);
        }
        both
    }
}

impl From<Effects> for Summary {
    fn from(global: Effects) -> Summary {
        Summary { global, arguments: SmallVec::new() }
    }
}
