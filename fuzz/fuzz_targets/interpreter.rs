//! A generated program stays valid under any pipeline, and does the same.

#![no_main]

use libfuzzer_sys::fuzz_target;
use resil_interpreter::{Choices, Plan, Subject, generate};

fn check(data: &[u8]) {
    let Some((&first, rest)) = data.split_first() else { return };
    let mut choices = Choices::from_bytes(rest);
    let plan = if first % 4 == 0 { Plan::optimize() } else { Plan::random(&mut choices) };
    if let Err(report) = Subject::new(&generate(&mut choices)).and_then(|mut subject| subject.check(&plan)) {
        panic!("{report}");
    }
}

fuzz_target!(|data: &[u8]| resil_fuzz::on_one_thread(|| check(data)));
