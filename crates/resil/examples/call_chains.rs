//! Prints each chain of calls and closures from one function to another, on which no function comes twice.
//!
//! ```sh
//! cargo run --example call_chains -- app.sil main Store.save
//! ```

use std::collections::HashSet;
use std::error::Error;

use resil_ide::Host;
use resil_ide::ir::{Function, Module};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, from, to] = &arguments[..] else { return Err("usage: call_chains FILE FROM TO".into()) };
    let mut host = Host::batch();
    let file = host.set_text(path, std::fs::read_to_string(path)?);
    host.snapshot().inspect(file, |module| {
        print_chains(module, find(module, from)?, find(module, to)?);
        Ok(())
    })?
}

/// By its symbol, or by its Swift name with or without the parameters.
fn find<'a>(module: Module<'a>, name: &str) -> Result<Function<'a>, String> {
    if let Some(function) = module.function(name) {
        return Ok(function);
    }
    let is_named = |it: &Function<'_>| it.name() == name || it.name().split(['(', '<']).next() == Some(name);
    let found: Vec<_> = module.functions().filter(is_named).collect();
    match found[..] {
        [function] => Ok(function),
        _ => Err(format!("`{name}` must name one function, and names {found:?}")),
    }
}

fn print_chains<'a>(module: Module<'a>, from: Function<'a>, to: Function<'a>) {
    // Only the functions that lead to the goal are worth a visit.
    let (mut leading, mut worklist) = (HashSet::from([to.symbol()]), vec![to]);
    while let Some(callee) = worklist.pop() {
        let callers = module.callers(callee).map(|call| call.site.function());
        worklist.extend(callers.filter(|caller| leading.insert(caller.symbol())));
    }
    let mut chains = vec![vec![from]];
    while let Some(chain) = chains.pop() {
        let last = chain[chain.len() - 1];
        if last == to {
            println!("{}", chain.iter().map(|it| it.name()).collect::<Vec<_>>().join(" -> "));
            continue;
        }
        let mut callees: Vec<_> = last.calls().map(|call| call.callee).collect();
        callees.retain(|callee| leading.contains(callee.symbol()) && !chain.contains(callee));
        callees.sort_by_key(|callee| std::cmp::Reverse(callee.symbol()));
        callees.dedup();
        chains.extend(callees.into_iter().map(|callee| [&chain[..], &[callee]].concat()));
    }
}
