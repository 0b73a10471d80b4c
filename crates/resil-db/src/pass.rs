//! The passes that a pipeline can name.

/// An optimization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Common subexpression elimination.
    Cse,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Pass] = &[Pass::Cse];

    /// The pass's flag as `sil-opt` spells it, without the dash.
    pub fn flag(self) -> &'static str {
        match self {
            Pass::Cse => "cse",
        }
    }

    /// Whether every function must be through the earlier passes before this one starts on any.
    pub(crate) fn needs_barrier(self) -> bool {
        match self {
            Pass::Cse => false,
        }
    }
}
