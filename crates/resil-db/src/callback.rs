//! A function that a tool has given, such as a lint.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// It equals only its clones, so two functions never share a memo, whatever they are called.
pub struct Callback<F: ?Sized>(AssertUnwindSafe<Arc<F>>);

impl<F: ?Sized> Callback<F> {
    pub fn new(function: Arc<F>) -> Callback<F> {
        Callback(AssertUnwindSafe(function))
    }
}

/// What `run` returns, or the message of its panic. A cancellation goes on unwinding.
pub(crate) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    match panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => Ok(result),
        Err(payload) if payload.is::<salsa::Cancelled>() => panic::resume_unwind(payload),
        Err(payload) => {
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Err(message.unwrap_or("no message").to_owned())
        }
    }
}

impl<F: ?Sized> Deref for Callback<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.0
    }
}

impl<F: ?Sized> Clone for Callback<F> {
    fn clone(&self) -> Self {
        Callback::new(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> PartialEq for Callback<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: ?Sized> Eq for Callback<F> {}

impl<F: ?Sized> Hash for Callback<F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).cast::<()>().hash(state);
    }
}
