//! The few trees to watch, where a system watches whole trees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// On macOS, a watcher fails at about 21 roots.
const MAX_ROOTS: usize = 16;

/// Folders that together hold all of `folders`, and none of which holds another.
pub(super) fn covering(folders: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let mut roots = outermost(folders);
    while roots.len() > MAX_ROOTS {
        let depth = |root: &Path| root.components().count();
        let deepest = roots.iter().map(|root| depth(root)).max().unwrap_or_default();
        let raise = |root: &PathBuf| root.parent().filter(|_| depth(root) == deepest).unwrap_or(root).to_owned();
        let raised = outermost(roots.iter().map(raise).collect());
        if raised == roots {
            break;
        }
        roots = raised;
    }
    roots
}

fn outermost(folders: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let mut roots = BTreeSet::<PathBuf>::new();
    for folder in folders {
        if roots.last().is_none_or(|root| !folder.starts_with(root)) {
            roots.insert(folder);
        }
    }
    roots
}
