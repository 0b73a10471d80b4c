//! The reader of logs, and the reducer.

mod log;
mod reduce;
