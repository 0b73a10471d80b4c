//! The purity of a builtin, for callers that have only its name.

use resil_ir::{Builtin, Symbol};

/// Whether the builtin of this name gives the same result for the same operands, and does nothing else.
pub fn is_pure_builtin(name: &str) -> bool {
    Builtin::new(Symbol::new(name)).op().is_pure()
}
