//! resil with a lint that has a setting: it rejects each call that leads to a function whose name has a given part.
//!
//! ```sh
//! BANNED='print(' cargo run --example banned_calls -- check path/to/Package
//! ```

use std::collections::HashSet;
use std::process::ExitCode;

use resil_ide::Lint;
use resil_ide::ir::Function;

fn find_banned<'a>(start: Function<'a>, banned: &str) -> Option<Function<'a>> {
    let (mut seen, mut worklist) = (HashSet::from([start.symbol()]), vec![start]);
    while let Some(function) = worklist.pop() {
        if function.name().contains(banned) {
            return Some(function);
        }
        worklist.extend(function.calls().map(|call| call.callee).filter(|callee| seen.insert(callee.symbol())));
    }
    None
}

fn main() -> ExitCode {
    let banned = std::env::var("BANNED").unwrap_or_else(|_| "print(".to_owned());
    let lint = Lint::new("banned-call", move |cx| {
        for call in cx.function().calls() {
            if let Some(found) = find_banned(call.callee, &banned) {
                cx.error(call.site, format!("this leads to `{}`", found.name()));
            }
        }
    });
    resil::Tool::new().with_lint(lint).run()
}
