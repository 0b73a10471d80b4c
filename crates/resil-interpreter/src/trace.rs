//! What can be seen of one run from outside.

use std::fmt;

/// The calls, the deinits and the end of a run.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub deinits: Vec<Deinit>,
    /// `None` if the function returned, and left nothing allocated.
    pub stop: Option<Stop>,
}

/// A call to a function that the program only declares.
#[derive(Clone, Debug)]
pub struct Call {
    /// The callee and all that its arguments reach.
    pub text: String,
    /// How many of the trace's deinits came before.
    pub deinits_before: usize,
    /// The ids of the objects that are still alive, but that no lexical lifetime holds.
    pub unprotected: Vec<u128>,
}

/// A call to `@note_deinit`, by which a deinit shows that it runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deinit {
    /// The object's first field. Objects from one `alloc_ref` share it.
    pub id: u128,
    pub text: String,
}

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Trap,
    /// What no valid program does, such as a use after free or a leak.
    Fault(String),
    /// Something that the interpreter does not know.
    Unsupported(String),
    /// It ran too long, or its calls went too deep.
    Limit,
}

pub(crate) type Run<T> = Result<T, Stop>;

pub(crate) fn fault<T>(message: impl Into<String>) -> Run<T> {
    Err(Stop::Fault(message.into()))
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Run<T> {
    Err(Stop::Unsupported(what.into()))
}

/// A part of an instruction that the verifier would have asked for.
pub(crate) fn required<T>(part: Option<T>) -> Run<T> {
    part.ok_or_else(|| Stop::Fault("a malformed instruction".to_owned()))
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Trap => write!(formatter, "a trap"),
            Stop::Fault(message) => write!(formatter, "{message}"),
            Stop::Unsupported(what) => write!(formatter, "the interpreter does not know {what}"),
            Stop::Limit => write!(formatter, "no end within the interpreter's limits"),
        }
    }
}
