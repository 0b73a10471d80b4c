//! Puts off an interrupt while a draft file exists, so that none is left behind.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

static STATE: OnceLock<State> = OnceLock::new();

struct State {
    ends_at_once: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    received: Arc<AtomicUsize>,
}

/// When it is dropped, an interrupt that came meanwhile ends the program.
pub(crate) struct Deferred(&'static State);

pub(crate) fn defer() -> io::Result<Deferred> {
    let state = match STATE.get() {
        Some(state) => state,
        None => install()?,
    };
    state.ends_at_once.store(false, Ordering::SeqCst);
    Ok(Deferred(state))
}

fn install() -> io::Result<&'static State> {
    let state = STATE.get_or_init(|| State { ends_at_once: Arc::new(true.into()), received: Arc::default() });
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, state.received.clone(), signal as usize)?;
        flag::register_conditional_default(signal, state.ends_at_once.clone())?;
    }
    Ok(state)
}

impl Drop for Deferred {
    fn drop(&mut self) {
        self.0.ends_at_once.store(true, Ordering::SeqCst);
        let signal = self.0.received.load(Ordering::SeqCst);
        if signal != 0 {
            let _ = low_level::emulate_default_handler(signal as i32);
        }
    }
}
