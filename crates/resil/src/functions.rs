//! Finds the function that a command line names.

use anyhow::{Result, bail};
use resil_ide::FunctionInfo;

const MAX_CANDIDATES: usize = 20;

/// The function with this symbol, else with this demangled name, else the only one whose demangled name contains it.
pub(crate) fn find<'a>(functions: &'a [FunctionInfo], name: &str) -> Result<&'a FunctionInfo> {
    if let Some(function) = functions.iter().find(|it| it.symbol == name.strip_prefix('@').unwrap_or(name)) {
        return Ok(function);
    }
    let mut candidates: Vec<_> =
        functions.iter().filter(|it| it.demangled.as_ref().is_some_and(|demangled| demangled.contains(name))).collect();
    let is_exact = |function: &&FunctionInfo| function.demangled.as_deref() == Some(name);
    if candidates.iter().any(is_exact) {
        candidates.retain(is_exact);
    }
    match candidates[..] {
        [] => bail!("no function has the symbol `{name}`, or that in its demangled name"),
        [function] => Ok(function),
        _ => {
            let mut listed: Vec<String> = candidates.iter().take(MAX_CANDIDATES).map(|it| title(it)).collect();
            if candidates.len() > MAX_CANDIDATES {
                listed.push(format!("and {} more", candidates.len() - MAX_CANDIDATES));
            }
            bail!("`{name}` could be any of these functions:\n{}", listed.join("\n"))
        }
    }
}

/// `@symbol // demangled name`, safe to show on a terminal.
pub(crate) fn title(function: &FunctionInfo) -> String {
    let comment = function.demangled.as_ref().map(|name| format!(" // {name}")).unwrap_or_default();
    format!("@{}{comment}", function.symbol).replace(char::is_control, "\u{fffd}")
}
