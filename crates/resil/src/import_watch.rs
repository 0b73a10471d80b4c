//! Which folders show a change to an imported module, and which module a changed path is about.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use resil_ide::Host;

use crate::imports::{ImportFlags, OpenModules};
use crate::paths;

pub(crate) struct ImportWatch {
    named_folders: Vec<PathBuf>,
    /// The `-I` folders, as absolute paths, and where their links lead.
    folders: BTreeSet<PathBuf>,
    /// What lies elsewhere and belongs to a module: where links lead, and the contents of `M.swiftmodule`.
    parts: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl ImportWatch {
    pub(crate) fn new(flags: &ImportFlags) -> ImportWatch {
        ImportWatch { named_folders: flags.import_folders.clone(), folders: BTreeSet::new(), parts: BTreeMap::new() }
    }

    /// Lists the modules afresh, and returns the folders to watch.
    pub(crate) fn scan(&mut self) -> BTreeSet<PathBuf> {
        self.folders = self.named_folders.iter().flat_map(|folder| paths::link_chain(folder)).collect();
        self.parts.clear();
        let entries = self.named_folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            let Some(module) = module_named_by(&path) else { continue };
            // The rest of a framework is code and resources.
            let is_framework = path.extension().is_some_and(|extension| extension == "framework");
            let top = if is_framework { path.join("Modules") } else { path.clone() };
            for part in paths::walk(&top).flatten().flat_map(|entry| paths::link_chain(entry.path())) {
                self.parts.entry(part).or_default().insert(module.to_owned());
            }
        }
        let folders = self.folders.iter().chain(self.parts.keys().filter(|part| part.is_dir()));
        paths::folders_to_watch(self.parts.keys(), folders)
    }

    /// Whether a change at the absolute `path` could change a module.
    pub(crate) fn is_affected_by(&self, path: &Path) -> bool {
        self.holds_folder(path) || !self.modules_at(path).is_empty()
    }

    /// Has the host read again the modules that these paths are about.
    pub(crate) fn reload(&self, host: &mut Host, open: &OpenModules, saved: &[PathBuf]) {
        if saved.iter().any(|path| self.holds_folder(path)) {
            return open.reload(host, None);
        }
        let modules: BTreeSet<&str> = saved.iter().flat_map(|path| self.modules_at(path)).collect();
        for module in modules {
            open.reload(host, Some(module));
        }
    }

    fn holds_folder(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| folder.starts_with(path))
    }

    fn modules_at<'a>(&'a self, path: &'a Path) -> Vec<&'a str> {
        let mut modules: Vec<&str> = Vec::new();
        if let Some(parent) = path.parent() {
            if self.folders.contains(parent) {
                modules.extend(module_named_by(path));
            }
            modules.extend(self.parts.get(parent).into_iter().flatten().map(String::as_str));
        }
        let at_or_under = self.parts.range(path.to_owned()..).take_while(|(part, _)| part.starts_with(path));
        modules.extend(at_or_under.flat_map(|(_, modules)| modules).map(String::as_str));
        modules
    }
}

fn module_named_by(path: &Path) -> Option<&str> {
    let is_module = matches!(path.extension()?.to_str()?, "sil" | "swiftinterface" | "swiftmodule" | "framework");
    if is_module { path.file_stem()?.to_str() } else { None }
}
