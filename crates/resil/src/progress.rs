//! A spinner on standard error, for work that takes long enough to notice.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Less text than this is done before a spinner could be read.
const NOTICEABLE_BYTES: usize = 32 << 20;

/// Spins until it is dropped, and then leaves no trace. It draws only on a terminal.
pub(crate) fn spinner(doing: &str, name: &str, bytes: usize) -> Option<ProgressBar> {
    (bytes >= NOTICEABLE_BYTES).then(|| spinning(format!("{doing} {name} ({} MB)", bytes / 1_000_000)))
}

/// Like [`spinner`], for work of any size.
pub(crate) fn spinning(message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new_spinner().with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
