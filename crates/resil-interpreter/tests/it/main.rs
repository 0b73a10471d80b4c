//! The interpreter and the comparison, and every pass under them.

mod interpreter;
mod passes;
mod wrong_rewrites;

use resil_interpreter::PRELUDE;

/// A program whose `@test` has these instructions. `call @f(...)` stands for a `function_ref` and an `apply`.
fn program(attributes: &str, body: &str) -> String {
    let mut text = format!("{PRELUDE}\nsil {attributes} @test : $@convention(thin) () -> () {{\nbb0:\n");
    for (index, line) in body.lines().enumerate() {
        if let Some((result, call)) = line.split_once("call @") {
            let (name, arguments) = call.split_at(call.find('(').unwrap());
            let declared = PRELUDE.split_once(&format!(" @{name} : ")).unwrap().1;
            let ty = declared.lines().next().unwrap().trim_end_matches(" {");
            let result = if result.contains('=') { result.to_owned() } else { format!("%result{index} = ") };
            text += &format!("%callee{index} = function_ref @{name} : {ty}\n");
            text += &format!("{result}apply %callee{index}{arguments} : {ty}\n");
        } else {
            text += &format!("{line}\n");
        }
    }
    text + "%unit = tuple ()\nreturn %unit\n}\n"
}
