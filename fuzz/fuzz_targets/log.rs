//! Any text reads as a log of passes. Its snapshots are in order, and each can be compared, searched and printed.

#![no_main]

use libfuzzer_sys::fuzz_target;
use resil_ide::Host;
use resil_inspect::log;

const HEADING: &str = "  *** SIL function after  #1, stage Fuzzing, pass 0: CSE (cse)\n";

fuzz_target!(|data: &[u8]| {
    // A heading is too long to be found by chance.
    let text = String::from_utf8_lossy(data).replace('\0', HEADING);
    let snapshots = log::read(&text);
    assert!(snapshots.is_sorted_by(|earlier, later| earlier.line < later.line));
    for snapshot in &snapshots {
        assert!(text.lines().nth(snapshot.line - 1).is_some_and(|line| line.contains(snapshot.heading.line)));
        snapshot.standalone();
        for function in &snapshot.functions {
            function.diff();
            function.blame(&["%".to_owned()]);
        }
    }
    let mut host = Host::batch();
    let file = host.set_text("fuzzed.log", text);
    host.diagnostics(file);
    host.snapshot().outline(file).unwrap();
});
