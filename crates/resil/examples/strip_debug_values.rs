//! resil with one more pass, which removes every `debug_value`.
//!
//! ```sh
//! cargo run --example strip_debug_values -- opt -strip-debug-values --stats app.sil
//! ```

use std::process::ExitCode;

use resil_ide::{CustomPass, PassContext};

fn strip_debug_values(cx: &mut PassContext<'_>) {
    for instruction in cx.function().instructions() {
        if instruction.opcode() == "debug_value" {
            cx.erase(instruction);
            cx.count("debug values removed");
        }
    }
}

fn main() -> ExitCode {
    resil::Tool::new().with_pass(CustomPass::new("strip-debug-values", strip_debug_values)).run()
}
