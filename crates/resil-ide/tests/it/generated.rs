//! Properties of random valid functions.

use std::collections::BTreeSet;

use fastrand::Rng;
use resil_ide::{Checks, Host, Pass, Pipeline};

use crate::generator::module;

/// Verifies the text, and again after each pass. Gives the output.
pub(crate) fn verified_output(text: &str, passes: &[Pass]) -> String {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    let checks = Checks::usual().with_verify_after(passes);
    assert_eq!(host.check(file, &checks), [], "{passes:?} on\n{text}");
    host.optimize(file, &Pipeline::new(passes)).to_string()
}

#[test]
fn each_pass_keeps_functions_valid() {
    let mut idle: BTreeSet<Pass> = Pass::ALL.iter().copied().collect();
    for text in (0..12).map(|seed| module(seed, 4)) {
        let printed = verified_output(&text, &[]);
        for &pass in Pass::ALL {
            if verified_output(&text, &[pass]) != printed {
                idle.remove(&pass);
            }
        }
    }
    assert_eq!(Vec::from_iter(idle), [Pass::WitnessDevirtualizer], "nothing is differentiable");
}

#[test]
fn any_pipeline_gives_valid_text_that_prints_as_itself() {
    for seed in 100..140 {
        let mut random = Rng::with_seed(seed);
        let passes: Vec<Pass> = (0..random.usize(..8)).map(|_| Pass::ALL[random.usize(..Pass::ALL.len())]).collect();
        let output = verified_output(&module(seed, 3), &passes);
        assert_eq!(verified_output(&output, &[]), output, "seed {seed}");
    }
}
