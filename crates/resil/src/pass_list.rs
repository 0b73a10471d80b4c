//! Reads the value of `--passes`, such as `generic-specializer, repeat(4, bottom-up(cse))`.

use resil_ide::Step;

use crate::extensions;

/// The words that start a group, and so cannot name a pass.
pub(crate) const GROUPS: [&str; 3] = ["repeat", "bottom-up", "if-changed"];

/// How often a `repeat` that states no number may run.
const DEFAULT_ROUNDS: u32 = 10;
const MAX_DEPTH: usize = 8;

pub(crate) fn parse(text: &str) -> Result<Vec<Step>, String> {
    let mut parser = Parser { rest: text };
    let steps = parser.list(0)?;
    if parser.rest.trim().is_empty() { Ok(steps) } else { Err(parser.expected("`,`")) }
}

/// The flags of all passes, for a message.
pub(crate) fn known_passes(prefix: &str) -> String {
    extensions::passes().map(|pass| format!("{prefix}{}", pass.flag())).collect::<Vec<_>>().join(", ")
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn list(&mut self, depth: usize) -> Result<Vec<Step>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("groups can nest {MAX_DEPTH} deep"));
        }
        let mut steps = vec![self.step(depth)?];
        while self.eat(',') {
            steps.push(self.step(depth)?);
        }
        Ok(steps)
    }

    fn step(&mut self, depth: usize) -> Result<Step, String> {
        let step = match self.word().trim_start_matches('-') {
            "" => return Err(self.expected("a pass")),
            "repeat" => {
                self.expect('(')?;
                let at_most = self.rounds()?;
                Step::repeat(at_most, self.list(depth + 1)?)
            }
            "bottom-up" => {
                self.expect('(')?;
                Step::bottom_up(self.list(depth + 1)?)
            }
            "if-changed" => {
                self.expect('(')?;
                let mut steps = self.list(depth + 1)?;
                Step::if_changed(steps.remove(0), steps)
            }
            flag => {
                return match extensions::passes().find(|pass| pass.flag() == flag) {
                    Some(pass) => Ok(pass.step()),
                    None => Err(format!("there is no pass `{flag}`; the passes are {}", known_passes(""))),
                };
            }
        };
        self.expect(')')?;
        Ok(step)
    }

    fn rounds(&mut self) -> Result<u32, String> {
        if !self.rest.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(DEFAULT_ROUNDS);
        }
        let word = self.word();
        let rounds = word.parse().map_err(|_| format!("`{word}` is not a number of rounds"))?;
        self.expect(',')?;
        Ok(rounds)
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| c.is_whitespace() || "(),".contains(c)).unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    fn eat(&mut self, punctuation: char) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(punctuation) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, punctuation: char) -> Result<(), String> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use resil_ide::Pass;

    use super::*;

    #[test]
    fn groups_nest() {
        let inner = Step::repeat(DEFAULT_ROUNDS, [Pass::Cse]);
        let wanted = [Pass::GenericSpecializer.into(), Step::repeat(3, [Step::bottom_up([inner, Pass::Cse.into()])])];
        assert_eq!(parse(" generic-specializer,repeat( 3, bottom-up(repeat(cse), -cse) )").unwrap(), wanted);
    }

    #[test]
    fn mistakes_are_named() {
        let deep = "repeat(".repeat(10_000);
        let mistakes = ["", "cse,", "cse cse", "repeat cse", "repeat(cse", "repeat(3x, cse)", "repeat(3)", "é", &deep];
        expect![[r#"
            expected a pass at the end
            expected a pass at the end
            expected `,` before `cse`
            expected `(` before `cse`
            expected `)` at the end
            `3x` is not a number of rounds
            expected `,` before `)`
            there is no pass `é`; the passes are differentiability-witness-devirtualizer, generic-specializer, compute-side-effects, high-level-cse, cse, partial-apply-simplification, sil-deadfuncelim, allocbox-to-stack, sroa, mem2reg, redundant-load-elimination, performance-constant-propagation, simplify-cfg, copy-propagation, dce, devirtualizer, performance-linker, ownership-model-eliminator, inline, sil-combine, retain-sinking, access-enforcement-opts, access-enforcement-wmo, cow-opts, lazy-global-opts
            groups can nest 8 deep
        "#]].assert_eq(&mistakes.map(|text| parse(text).unwrap_err() + "\n").concat());
    }
}
