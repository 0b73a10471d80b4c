//! Finds the function that a command line names.

use anyhow::{Result, bail};
use resil_ide::{FileId, FunctionInfo, Snapshot};

use crate::output::printable;

const MAX_CANDIDATES: usize = 20;

/// A function's symbol, and its demangled name.
#[derive(Clone, Copy)]
pub(crate) struct Named<'a>(pub(crate) &'a str, pub(crate) Option<&'a str>);

impl<'a> From<&'a FunctionInfo> for Named<'a> {
    fn from(function: &'a FunctionInfo) -> Named<'a> {
        Named(&function.symbol, function.demangled.as_deref())
    }
}

/// The one of a file's functions that `name` means.
pub(crate) fn find<'a>(
    snapshot: &Snapshot,
    file: FileId,
    functions: &'a [FunctionInfo],
    name: &str,
) -> Result<&'a FunctionInfo> {
    let all: Vec<Named<'_>> = functions.iter().map(Named::from).collect();
    Ok(&functions[position(&all, name, |path, line| Ok(snapshot.functions_from_source(file, path, line)?))?])
}

/// That of the function with this symbol, else from this `File.swift:LINE`, else with this demangled name, else of the only
/// one whose demangled name contains it, closures apart. `from_source` gives the symbols for a line.
pub(crate) fn position(
    functions: &[Named<'_>],
    name: &str,
    from_source: impl FnOnce(&str, u32) -> Result<Vec<String>>,
) -> Result<usize> {
    let matching = |fits: &dyn Fn(Named<'_>) -> bool| (0..functions.len()).filter(|&it| fits(functions[it])).collect();
    let with_symbol: Vec<usize> = matching(&|Named(symbol, _)| symbol == name.strip_prefix('@').unwrap_or(name));
    if let Some(&first) = with_symbol.first() {
        return Ok(first);
    }
    let mut candidates: Vec<usize>;
    if let Some((path, line)) = source_line(name) {
        let symbols = from_source(path, line)?;
        candidates = matching(&|Named(symbol, _)| symbols.iter().any(|it| it == symbol));
        if candidates.is_empty() {
            bail!(
                "no function has code from {name}\nSIL has Swift lines only if it is printed with -Xllvm -sil-print-debuginfo"
            );
        }
    } else {
        candidates = matching(&|Named(_, demangled)| demangled == Some(name));
        if candidates.is_empty() {
            candidates = matching(&|Named(_, demangled)| demangled.is_some_and(|it| it.contains(name)));
            // Not the closures in it: `closure #1 in deliver()`.
            let is_own = |demangled: &str| demangled.split(" in ").next().is_some_and(|own| own.contains(name));
            let outermost: Vec<usize> = matching(&|Named(_, demangled)| demangled.is_some_and(is_own));
            if outermost.len() == 1 {
                candidates = outermost;
            }
        }
    }
    match candidates[..] {
        [] => bail!("no function has the symbol `{name}`, or that in its demangled name"),
        [only] => Ok(only),
        _ => {
            let mut listed: Vec<String> =
                candidates.iter().take(MAX_CANDIDATES).map(|&it| title(functions[it])).collect();
            if candidates.len() > MAX_CANDIDATES {
                listed.push(format!("and {} more", candidates.len() - MAX_CANDIDATES));
            }
            bail!("`{name}` could be any of these functions:\n{}", listed.join("\n"))
        }
    }
}

/// Reads `File.swift:LINE`. A column may follow, as in a diagnostic.
pub(crate) fn source_line(name: &str) -> Option<(&str, u32)> {
    let end = name.rfind(".swift:")? + ".swift".len();
    Some((&name[..end], name[end + 1..].split(':').next()?.parse().ok()?))
}

/// `@symbol // demangled name`, safe to show on a terminal.
pub(crate) fn title<'a>(function: impl Into<Named<'a>>) -> String {
    let Named(symbol, demangled) = function.into();
    let comment = demangled.map(|name| format!(" // {name}")).unwrap_or_default();
    printable(&format!("@{symbol}{comment}"))
}
