//! Drives a Swift toolchain: compiles Swift files to raw SIL, reads the types of binary modules, and checks SwiftPM
//! packages file by file. This crate is internal to resil.

mod cache;
mod checking;
mod default_isolation;
mod failure;
mod function_at;
mod halves;
mod implied;
mod interfaces;
mod judgement;
mod loose;
mod overloads;
mod package;
mod readable;
mod runner;
mod stamp;
mod standard_library;
mod toolchain;

pub use cache::Cache;
pub use function_at::function_at;
pub use halves::{Halves, Run};
pub use interfaces::{Interfaces, Verdict, verdicts};
pub use judgement::{Complaint, Gap, Judgement};
pub use loose::{Compiled, check_module, compile_module, judge_module, optimize_module};
pub use overloads::Overloads;
pub use package::{Form, Options, Package, Report, package_around};
pub use readable::readable;
pub use runner::{Cancelled, Runner};
pub use standard_library::standard_library;
pub use toolchain::Toolchain;

/// What diagnostics call the SIL that the compiler printed.
pub const SIL_NAME: &str = "<swiftc>";
