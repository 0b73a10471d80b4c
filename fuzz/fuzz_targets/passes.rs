//! No check or pass panics, even on invalid SIL, and SIL without errors has none after the passes.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use resil_ide::{Checks, Diagnostic, Host, IsolationCheck, Pass, Pipeline, Severity};

fn errors(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    diagnostics
}

/// Like the compiler's, the verifier overlooks a leak of memory in some code, and sees it once a pass has removed that
/// code. The `interpreter` target finds the leaks that passes make.
fn errors_of_passes(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut errors = errors(diagnostics);
    errors.retain(|error| !error.message.ends_with("still holds a value when the function exits"));
    errors
}

fn check(text: &str) {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    let mut passes = Pass::ALL.to_vec();
    passes.rotate_left(text.len() % Pass::ALL.len());
    let pipeline = Pipeline::new(&passes).with_print_types(true);
    let output = host.optimize(file, &pipeline).to_string();

    let mut isolation = Checks::default();
    isolation.isolation = IsolationCheck::Always;
    host.check(file, &isolation);

    let verify = Checks::verifier();
    if errors(host.check(file, &verify)).is_empty() {
        assert_eq!(errors_of_passes(host.check(file, &verify.clone().with_verify_after(&passes))), []);
        let optimized = host.set_text("b.sil", output);
        assert_eq!(errors_of_passes(host.check(optimized, &verify)), []);
    }
}

fuzz_target!(|data: &[u8]| resil_fuzz::on_one_thread(|| check(&String::from_utf8_lossy(data))));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    resil_fuzz::mutate(data, size, max_size, seed)
});
