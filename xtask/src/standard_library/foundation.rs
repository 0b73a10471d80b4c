//! Asks the compiler which types of Foundation and Dispatch are `Sendable`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use resil_swift::{Cache, Interfaces, Runner, Toolchain, Verdict, verdicts};
use resil_types::FOUNDATION_MODULES;

/// One line for each type and protocol without generic parameters: its dotted name, a tab, and `yes` or `no`.
pub(super) fn table(swiftc: &Path) -> Result<String> {
    let toolchain = Toolchain::new(swiftc.to_owned(), Runner::default());
    let cache = tempfile::tempdir()?;
    let interfaces = Interfaces::new(toolchain.clone(), &Cache::new(cache.path().to_owned()), Vec::new());
    let mut table = BTreeMap::new();
    for module in FOUNDATION_MODULES {
        let interface = interfaces.get(module)?.with_context(|| format!("the toolchain has no {module}"))?;
        for (path, verdict) in verdicts(&toolchain, module, &interface)? {
            // A type in an extension of another module's is named after that module.
            if let Some((_, name)) = path.split_once('.').filter(|(home, _)| FOUNDATION_MODULES.contains(home)) {
                table.entry(name.to_owned()).or_insert(if verdict == Verdict::Sendable { "yes" } else { "no" });
            }
        }
    }
    Ok(table.iter().map(|(name, verdict)| format!("{name}\t{verdict}\n")).collect())
}
