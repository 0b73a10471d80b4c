//! Swift files, which the server shares with another that knows the language.
//!
//! One thread checks them as they are on disk, after each opening and save. It keeps the texts that it has checked, since
//! the editor's may be newer by then, and every position in a result is one in those.

pub(super) mod actions;
mod check;
mod diagnostics;
pub(super) mod documents;
mod listing;
pub(super) mod notifications;
mod outcome;
mod quick_fixes;
mod text;
pub(super) mod worker;
