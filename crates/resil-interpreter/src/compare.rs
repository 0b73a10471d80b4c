//! What an optimizer may change, and what it may not.
//!
//! Before and after, with the same inputs:
//!
//! 1. Neither run has a fault: a leak, a use after free, a read of uninitialized memory, a branch on `undef`, and so on.
//! 2. The same opaque functions are called in the same order, with arguments that reach equal values. That covers results,
//!    errors and globals, which programs pass to such functions. A `[readnone]` call does not count.
//! 3. Both return or both trap. Which trap it is may differ, since checks may be merged, but none crosses an opaque call.
//!    A violation of exclusivity is a trap too, unless one of the accesses is dead code.
//!    Here resil is stricter than the compiler, which hoists a `cond_fail` out of a loop and over the calls in it.
//! 4. If they return, every reference count comes to zero, and the same deinits have run and have seen the same fields.
//!    Their order and their time are free, but for the next rule. A trap may come before or after any of them.
//! 5. An opaque call is a deinit barrier. An object that a lexical value holds at such a call before, is alive at it after.
//!    The lexical values are the direct parameters of OSSA functions, and what is marked `[lexical]`, with the contents of
//!    such a slot or box. They promise nothing while a function without OSSA runs, since they may be inlined into it.
//!    Nor does a borrow or a `@guaranteed` parameter until it is passed to an opaque function, since a dead one may go.
//!    The compiler breaks this rule when it forwards a store to a `load [take]` of a lexical slot. resil must not.
//! 6. A load sees what every earlier deinit has written. Deinits count themselves in a global, which programs pass straight
//!    to `@expect_deinits`. That number depends on rule 4, so it is checked within each run.
//!
//! All else is free: the counts in between, and allocations that have no deinit to show for them.

use crate::machine::run;
use crate::program::Program;
use crate::trace::{Stop, Trace};

/// How many sets of inputs each entry point runs with.
const INPUTS: u64 = 4;

/// The runs of a program, to compare an optimized one with.
pub struct Behaviour {
    runs: Vec<(&'static str, u64, Trace)>,
}

impl Behaviour {
    /// Fails if the program has a fault itself. A run that is too long is left out.
    pub fn of(text: &str) -> Result<Behaviour, String> {
        let program = Program::parse(text)?;
        let mut runs = Vec::new();
        for function in program.entry_points() {
            for inputs in 0..INPUTS {
                let trace = run(&program, function, inputs);
                match &trace.stop {
                    None | Some(Stop::Trap) => runs.push((function, inputs, trace)),
                    Some(Stop::Limit) => {}
                    Some(stop) => return Err(format!("@{function} with inputs {inputs}: {stop}")),
                }
            }
        }
        Ok(Behaviour { runs })
    }

    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.runs.iter().map(|(_, _, trace)| trace)
    }

    /// Fails with the first thing that `optimized` does and must not.
    pub fn compare(&self, optimized: &str) -> Result<(), String> {
        let program = Program::parse(optimized)?;
        for (function, inputs, before) in &self.runs {
            let after = run(&program, function, *inputs);
            compare(before, &after).map_err(|problem| format!("@{function} with inputs {inputs}: {problem}"))?;
        }
        Ok(())
    }
}

fn compare(before: &Trace, after: &Trace) -> Result<(), String> {
    for (index, (old, new)) in before.calls.iter().zip(&after.calls).enumerate() {
        if old.text != new.text {
            return Err(format!("call {index} was {}, and is {}", old.text, new.text));
        }
        let mut may_be_gone: Vec<u128> = before.deinits[..old.deinits_before].iter().map(|it| it.id).collect();
        may_be_gone.extend(&old.unprotected);
        for deinit in &after.deinits[..new.deinits_before] {
            let Some(position) = may_be_gone.iter().position(|&id| id == deinit.id) else {
                return Err(format!("{} comes before the barrier {}, call {index}", deinit.text, new.text));
            };
            may_be_gone.swap_remove(position);
        }
    }
    if let Some(stop) = after.stop.as_ref().filter(|&stop| *stop != Stop::Trap) {
        return Err(stop.to_string());
    }
    let common = before.calls.len().min(after.calls.len());
    let (old, new) = (what_follows(before, common), what_follows(after, common));
    if old != new {
        return Err(format!("after {common} calls came {old}, and now comes {new}"));
    }
    let sorted = |trace: &Trace| {
        let mut deinits: Vec<String> = trace.deinits.iter().map(|deinit| deinit.text.clone()).collect();
        deinits.sort();
        deinits
    };
    if before.stop.is_none() && sorted(before) != sorted(after) {
        return Err(format!("the deinits were {:?}, and are {:?}", sorted(before), sorted(after)));
    }
    Ok(())
}

fn what_follows(trace: &Trace, calls: usize) -> String {
    match (trace.calls.get(calls), &trace.stop) {
        (Some(call), _) => call.text.clone(),
        (None, Some(stop)) => stop.to_string(),
        (None, None) => "the end".to_owned(),
    }
}
