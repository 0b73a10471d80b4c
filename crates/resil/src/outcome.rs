//! How a command ended, if it could do its work.

pub(crate) enum Outcome {
    Fine,
    InputHasErrors,
    FilesDiffer,
}
