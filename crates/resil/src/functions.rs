//! Finds the function that a command line names.

use anyhow::{Result, bail, ensure};
use resil_ide::{FileId, FunctionInfo, Snapshot};

use crate::output::printable;

const MAX_CANDIDATES: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Named<'a> {
    pub(crate) symbol: &'a str,
    pub(crate) demangled: Option<&'a str>,
}

impl<'a> From<&'a FunctionInfo> for Named<'a> {
    fn from(function: &'a FunctionInfo) -> Named<'a> {
        Named { symbol: &function.symbol, demangled: function.demangled.as_deref() }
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
    let from_source = |path: &str, line| Ok(snapshot.functions_from_source(file, path, line)?);
    Ok(&functions[position(&all, name, from_source)?])
}

/// Where the one function is that `name` means: as a symbol, else as `File.swift:LINE`, else as a demangled name.
/// `from_source` gives the symbols for a line.
pub(crate) fn position(
    functions: &[Named<'_>],
    name: &str,
    from_source: impl FnOnce(&str, u32) -> Result<Vec<String>>,
) -> Result<usize> {
    let symbol = name.strip_prefix('@').unwrap_or(name);
    if let Some(position) = functions.iter().position(|function| function.symbol == symbol) {
        return Ok(position);
    }
    let candidates = match source_line(name) {
        Some((path, line)) => {
            let symbols = from_source(path, line)?;
            let found = positions(functions, |function| symbols.iter().any(|it| it == function.symbol));
            ensure!(
                !found.is_empty(),
                "no function has code from {name}\nSIL has Swift lines only if it is printed with -Xllvm -sil-print-debuginfo"
            );
            found
        }
        None => with_demangled_name(functions, name),
    };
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

/// Those that have exactly this name, or else those that have it as a part.
fn with_demangled_name(functions: &[Named<'_>], name: &str) -> Vec<usize> {
    let exact = positions(functions, |function| function.demangled == Some(name));
    if !exact.is_empty() {
        return exact;
    }
    // `deliver` means `deliver()`, rather than `closure #1 in deliver()`.
    let has_in_own_name = |demangled: &str| demangled.split(" in ").next().is_some_and(|own| own.contains(name));
    let outermost = positions(functions, |function| function.demangled.is_some_and(has_in_own_name));
    if outermost.len() == 1 {
        return outermost;
    }
    positions(functions, |function| function.demangled.is_some_and(|it| it.contains(name)))
}

fn positions(functions: &[Named<'_>], fits: impl Fn(Named<'_>) -> bool) -> Vec<usize> {
    (0..functions.len()).filter(|&position| fits(functions[position])).collect()
}

/// Reads `File.swift:LINE`. A column may follow, as in a diagnostic.
pub(crate) fn source_line(name: &str) -> Option<(&str, u32)> {
    let end = name.rfind(".swift:")? + ".swift".len();
    Some((&name[..end], name[end + 1..].split(':').next()?.parse().ok()?))
}

/// `@symbol // demangled name`, safe to show on a terminal.
pub(crate) fn title<'a>(function: impl Into<Named<'a>>) -> String {
    let Named { symbol, demangled } = function.into();
    let comment = demangled.map(|name| format!(" // {name}")).unwrap_or_default();
    printable(&format!("@{symbol}{comment}"))
}
