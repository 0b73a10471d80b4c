//! Which targets of a package a run is about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use resil_ide::Lint;

use super::plan::{Plan, Target};

#[derive(Clone, Default)]
pub struct Options {
    /// Only the targets of these names, if there are any.
    pub targets: Vec<String>,
    pub build_tests: bool,
    /// Check targets in Swift 5 mode as strictly as Swift 6 would.
    pub migrate: bool,
    /// They run on every target that compiles, whatever its mode.
    pub lints: Vec<Lint>,
}

/// Indexes into the plan's targets.
pub(super) struct Selection {
    pub(super) reported: BTreeSet<usize>,
    /// Those, and the targets that they depend on.
    pub(super) needed: BTreeSet<usize>,
    /// The paths of the focus that hold no target's source.
    pub(super) outside: Vec<PathBuf>,
}

pub(super) fn covers(focus: &[PathBuf], source: &Path) -> bool {
    focus.iter().any(|path| source.starts_with(path))
}

impl Selection {
    pub(super) fn new(plan: &Plan, root: &Path, focus: &[PathBuf], options: &Options) -> Result<Selection> {
        for name in &options.targets {
            if !plan.targets.iter().any(|target| target.name == *name) {
                let names: BTreeSet<&str> = plan.targets.iter().map(|target| target.name.as_str()).collect();
                let names = names.into_iter().collect::<Vec<_>>().join(", ");
                bail!("the package in {} has no Swift target `{name}`; it has {names}", root.display());
            }
        }
        let (mut reported, mut outside) = (BTreeSet::new(), Vec::new());
        for path in focus {
            let is_there = |&index: &usize| plan.targets[index].sources.iter().any(|it| it.starts_with(path));
            let there: Vec<usize> = (0..plan.targets.len()).filter(is_there).collect();
            // Whoever names just tests means them.
            let has_only_tests = path != root && there.iter().all(|&index| !plan.targets[index].is_default);
            let is_chosen = |target: &Target| {
                if options.targets.is_empty() {
                    target.is_default || target.is_for_tests && (options.build_tests || has_only_tests)
                } else {
                    options.targets.contains(&target.name)
                }
            };
            reported.extend(there.iter().filter(|&&index| is_chosen(&plan.targets[index])));
            if there.is_empty() && path != root {
                outside.push(path.clone());
            }
        }
        let mut needed: BTreeSet<usize> = reported.clone();
        needed.extend(reported.iter().flat_map(|&index| &plan.targets[index].dependencies));
        Ok(Selection { reported, needed, outside })
    }
}
