//! Takes a program through a pipeline as a user would, and judges the output.

use resil_ide::{Checks, FileId, Host, Pass, Pipeline, Step};
use resil_syntax::split::split;

use crate::choices::Choices;
use crate::compare::Behaviour;
use crate::generator::PRELUDE;

/// A pipeline, and how `resil opt` is told to run it.
pub struct Plan {
    pub flags: String,
    pipeline: Pipeline,
}

impl Plan {
    pub fn of(passes: &[Pass]) -> Plan {
        Plan { flags: format!("--passes '{}'", list(passes)), pipeline: Pipeline::new(passes) }
    }

    pub fn optimize() -> Plan {
        Plan { flags: "-O".to_owned(), pipeline: Step::optimize().into_iter().fold(Pipeline::new(&[]), Pipeline::then) }
    }

    /// Some passes in any order, at times as a group.
    pub fn random(choices: &mut Choices<'_>) -> Plan {
        let passes: Vec<Pass> = (0..2 + choices.below(10)).map(|_| choices.pick(Pass::ALL)).collect();
        let (start, step) = match choices.below(4) {
            0 => ("repeat(3, ", Step::repeat(3, passes.clone())),
            1 => ("bottom-up(", Step::bottom_up(passes.clone())),
            _ => return Plan::of(&passes),
        };
        Plan { flags: format!("--passes '{start}{})'", list(&passes)), pipeline: Pipeline::new(&[]).then(step) }
    }
}

fn list(passes: &[Pass]) -> String {
    passes.iter().map(|pass| pass.flag()).collect::<Vec<_>>().join(",")
}

/// A valid program, with what it does before any pass.
pub struct Subject {
    host: Host,
    file: FileId,
    /// As resil prints it.
    printed: String,
    behaviour: Behaviour,
}

impl Subject {
    /// Fails, with a report, if the verifier or the interpreter rejects the program.
    pub fn new(text: &str) -> Result<Subject, String> {
        let mut host = Host::batch();
        let file = host.set_text("input.sil", text.to_owned());
        let behaviour = verify(&mut host, file, &Checks::usual()).and_then(|()| Behaviour::of(text));
        let behaviour = behaviour.map_err(|problem| format!("{}\nis invalid: {problem}", new_items(text, PRELUDE)))?;
        let printed = host.optimize(file, &Pipeline::new(&[])).to_string();
        Ok(Subject { host, file, printed, behaviour })
    }

    /// Says whether the pipeline changes the program. Fails, with a report, if it does so wrongly.
    pub fn check(&mut self, plan: &Plan) -> Result<bool, String> {
        let output = self.host.optimize(self.file, &plan.pipeline).to_string();
        if output == self.printed {
            return Ok(false);
        }
        if let Err(problem) = self.judge(plan, &output) {
            let (old, new) = (new_items(&self.printed, &output), new_items(&output, &self.printed));
            return Err(format!("// What changed, before:\n{old}\n// And after:\n{new}\n{}: {problem}", plan.flags));
        }
        Ok(true)
    }

    fn judge(&mut self, plan: &Plan, output: &str) -> Result<(), String> {
        verify(&mut self.host, self.file, &Checks::verifier().with_verify_pipeline(&plan.pipeline))?;
        let mut reader = Host::batch();
        let file = reader.set_text("output.sil", output.to_owned());
        verify(&mut reader, file, &Checks::verifier())?;
        if reader.optimize(file, &Pipeline::new(&[])).to_string() != output {
            return Err("the output does not print as itself".to_owned());
        }
        self.behaviour.compare(output)
    }
}

fn verify(host: &mut Host, file: FileId, checks: &Checks) -> Result<(), String> {
    match host.check(file, checks).first() {
        Some(diagnostic) => Err(format!("the verifier finds {diagnostic:?}")),
        None => Ok(()),
    }
}

/// The items of `text` that `other` lacks.
fn new_items(text: &str, other: &str) -> String {
    split(text).map(|piece| &text[piece.range]).filter(|item| !other.contains(item.trim())).collect()
}
