//! resil with one more lint, which warns of each `strong_retain` in a loop.
//!
//! ```sh
//! swiftc -O -g -emit-sil -Xllvm -sil-print-debuginfo App.swift -o app.sil
//! cargo run --example retains_in_loops -- check app.sil
//! ```

use std::process::ExitCode;

use resil_ide::{Lint, LintContext};

fn retains_in_loops(cx: &mut LintContext<'_>) {
    for block in cx.function().blocks().filter(|block| block.is_in_loop()) {
        for retain in block.instructions().filter(|it| it.opcode() == "strong_retain") {
            let message = match retain.operand(0).and_then(|value| value.ty()) {
                Some(ty) => format!("a `{ty}` is retained in a loop"),
                None => "a value is retained in a loop".to_owned(),
            };
            cx.warn(retain, message);
        }
    }
}

fn main() -> ExitCode {
    resil::Tool::new().with_lint(Lint::new("retain-in-loop", retains_in_loops)).run()
}
