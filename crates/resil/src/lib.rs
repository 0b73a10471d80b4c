//! The `resil` command line and language server as a library, for a program that adds lints and passes of its own.
//!
//! ```no_run
//! use resil_ide::Lint;
//!
//! fn main() -> std::process::ExitCode {
//!     let boxes = Lint::new("boxes", |cx| {
//!         for inst in cx.function().instructions().filter(|it| it.opcode() == "alloc_box") {
//!             cx.warn(inst, "this variable may live on the heap");
//!         }
//!     });
//!     resil::Tool::new().with_lint(boxes).run()
//! }
//! ```
//!
//! This crate has everything that touches files, terminals and clocks. Lints and passes are written against [`resil_ide`].

#![warn(missing_docs)]

mod advice;
mod cli;
mod commands;
mod comparison;
mod expectations;
mod extensions;
mod flags;
mod functions;
mod import_watch;
mod imports;
mod input;
mod interrupts;
mod lsp;
mod open;
mod outcome;
mod output;
mod packages;
mod pass_list;
mod paths;
mod progress;
mod report;
mod saves;
mod subject;
mod swift;
mod tool;
mod toolchain;
mod triple;

pub use tool::Tool;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
struct Tutorial;
