//! A read-only view of SIL, for [lints](crate::Lint), [passes](crate::CustomPass) and [other tools](crate::Snapshot::inspect).
//!
//! Everything is a small `Copy` handle with methods. What SIL spells as a word, such as an opcode, an attribute or a
//! linkage, is that word here, so new Swift releases need no new API. An answer of `None` means that resil cannot tell.
//!
//! Each analysis is worked out when it is first asked for. A lint or a pass depends on just what it has asked.
//!
//! ```
//! let text = "sil @f : $@convention(thin) (Int) -> Int {\nbb0(%x : $Int):\n  return %x\n}";
//! let mut host = resil_ide::Host::new();
//! let file = host.set_text("f.sil", text.to_owned());
//!
//! host.snapshot().inspect(file, |module| {
//!     let argument = module.function("f").unwrap().arguments().next().unwrap();
//!     assert_eq!(argument.ty().unwrap().is_trivial(), Some(true));
//!     assert_eq!(argument.uses().next().unwrap().user().opcode(), "return");
//! })?;
//! # Ok::<(), resil_ide::Cancelled>(())
//! ```

mod block;
mod call;
mod function;
mod instruction;
mod loops;
mod module;
mod region;
pub(crate) mod session;
mod site;
mod ty;
mod value;

pub use block::{Block, BlockId};
pub use call::{Call, CallKind, Callees};
pub use function::Function;
pub use instruction::{Frame, Instruction, InstructionId};
pub use loops::Loop;
pub use module::{Module, Stage};
pub use region::{Region, Regions};
pub use site::Site;
pub use ty::Type;
pub use value::{Ownership, Use, Value, ValueId};

/// Makes a handle equal, hash and print as its `id()` does.
macro_rules! identified {
    ($handle:ident, $id:ident) => {
        impl From<$handle<'_>> for $id {
            fn from(handle: $handle<'_>) -> $id {
                handle.id()
            }
        }

        impl PartialEq for $handle<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id() == other.id()
            }
        }

        impl Eq for $handle<'_> {}

        impl std::hash::Hash for $handle<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.id().hash(state);
            }
        }

        impl std::fmt::Debug for $handle<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.id().fmt(formatter)
            }
        }

        impl std::fmt::Debug for $id {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "{} {} of @{}", stringify!($handle), self.raw.index(), self.function)
            }
        }
    };
}

identified!(Block, BlockId);
identified!(Instruction, InstructionId);
identified!(Value, ValueId);
