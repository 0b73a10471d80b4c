//! Every pass, `-O` and random pipelines keep the behaviour of generated programs.
//!
//! `RESIL_SEEDS=0..500` or `RESIL_SEEDS=17` chooses the programs. `RESIL_PASSES=mem2reg,dce` runs only that pipeline.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use resil_ide::Pass;
use resil_interpreter::{Behaviour, Choices, Plan, Subject, generate};

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("RESIL_SEEDS") else { return default };
    let number = |text: &str| text.parse::<u64>().expect("RESIL_SEEDS is a number, or a range such as 0..500");
    match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

fn chosen_passes() -> Option<Vec<Pass>> {
    let pass =
        |flag: &str| *Pass::ALL.iter().find(|pass| pass.flag() == flag).expect("RESIL_PASSES lists flags of passes");
    Some(std::env::var("RESIL_PASSES").ok()?.split(',').map(pass).collect())
}

/// Checks the plans on the program of a seed, and gives the flags of those that change it.
fn check(seed: u64, plans: impl FnOnce(&mut Choices<'_>) -> Vec<Plan>) -> Vec<String> {
    let fail = |report: String| -> ! {
        panic!("{report}\nseed {seed}; `cargo run -p resil-interpreter --example sample {seed}` prints the program")
    };
    let mut choices = Choices::from_seed(seed);
    let mut subject = Subject::new(&generate(&mut choices)).unwrap_or_else(|report| fail(report));
    let mut changing = Vec::new();
    for plan in plans(&mut choices) {
        match catch_unwind(AssertUnwindSafe(|| subject.check(&plan))) {
            Ok(Ok(true)) => changing.push(plan.flags),
            Ok(Ok(false)) => {}
            Ok(Err(report)) => fail(report),
            Err(_) => fail(format!("{} panics", plan.flags)),
        }
    }
    changing
}

#[test]
fn each_pass_keeps_behaviour() {
    if chosen_passes().is_some() {
        return;
    }
    let plans = || Pass::ALL.iter().map(|&pass| Plan::of(&[pass]));
    let changing: BTreeSet<String> = seeds(0..8).flat_map(|seed| check(seed, |_| plans().collect())).collect();
    if std::env::var("RESIL_SEEDS").is_err() {
        let idle: Vec<String> = plans().map(|plan| plan.flags).filter(|flags| !changing.contains(flags)).collect();
        let beyond = [Pass::WitnessDevirtualizer, Pass::Linker];
        assert_eq!(idle, beyond.map(|pass| Plan::of(&[pass]).flags), "no program provokes these passes");
    }
}

#[test]
fn pipelines_keep_behaviour() {
    for seed in seeds(100..112) {
        check(seed, |choices| match chosen_passes() {
            Some(passes) => vec![Plan::of(&passes)],
            None => vec![Plan::optimize(), Plan::random(choices), Plan::random(choices)],
        });
    }
}

#[test]
fn most_runs_return_and_some_trap() {
    let (mut returns, mut traps, mut deinits) = (0, 0, 0);
    for seed in 0..12 {
        for trace in Behaviour::of(&generate(&mut Choices::from_seed(seed))).unwrap().traces() {
            match trace.stop {
                None => returns += 1,
                Some(_) => traps += 1,
            }
            deinits += trace.deinits.len();
        }
    }
    assert!(returns > traps && traps > 0 && deinits > returns, "{returns} returns, {traps} traps, {deinits} deinits");
}

#[test]
fn any_bytes_give_a_valid_program() {
    for byte in [0, 5, 59, 255] {
        Subject::new(&generate(&mut Choices::from_bytes(&[byte; 1000]))).unwrap();
    }
}
