//! Finding imported modules: in the folders that `-I` names, and among the files that a command has open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resil_ide::{Diagnostic, FileId, Host, Loader, ModuleText, Severity};

use crate::{input, paths, report};

#[derive(Clone, clap::Args)]
pub(crate) struct ImportFlags {
    /// Look in DIR for imported modules, as M.sil or a .swiftinterface
    #[arg(short = 'I', value_name = "DIR")]
    pub(crate) import_folders: Vec<PathBuf>,
}

/// The files of a host that others can import: `M.sil` is the module `M`.
pub(crate) struct OpenModules {
    flags: ImportFlags,
    /// By module, then by where the file really is.
    files: BTreeMap<String, BTreeMap<PathBuf, FileId>>,
}

impl ImportFlags {
    pub(crate) fn loader(&self) -> Loader {
        let flags = self.clone();
        Box::new(move |module| {
            let path = flags.find(module)?;
            match input::read(&path) {
                Ok(text) if paths::is_sil(&path) => Some(ModuleText::Sil(text)),
                Ok(text) => Some(ModuleText::Interface(text)),
                Err(error) => {
                    report::to_stderr(&[Diagnostic { severity: Severity::Warning, ..error.into_diagnostic(&path) }]);
                    None
                }
            }
        })
    }

    fn find(&self, module: &str) -> Option<PathBuf> {
        self.import_folders.iter().find_map(|folder| find_in(folder, module))
    }
}

impl OpenModules {
    pub(crate) fn new(flags: ImportFlags) -> OpenModules {
        OpenModules { flags, files: BTreeMap::new() }
    }

    pub(crate) fn open(&mut self, host: &mut Host, path: &Path, file: FileId) {
        let Some(module) = module_in(path) else { return };
        self.files.entry(module.to_owned()).or_default().insert(paths::resolve(path), file);
        self.bind(host, module);
    }

    pub(crate) fn close(&mut self, host: &mut Host, path: &Path, file: FileId) {
        let Some(module) = module_in(path) else { return };
        if let Some(files) = self.files.get_mut(module) {
            files.retain(|_, open| *open != file);
        }
        self.bind(host, module);
    }

    /// Looks in the folders again for one module or, with `None`, for all.
    pub(crate) fn reload(&self, host: &mut Host, module: Option<&str>) {
        let modules = match module {
            Some(module) => vec![module.to_owned()],
            None => host.requested_imports().into_iter().chain(self.files.keys().cloned()).collect(),
        };
        for module in modules {
            self.bind(host, &module);
            host.reload_import(&module);
        }
    }

    /// The folders decide which file a name means. Without an answer from them, only one open file may have the name.
    fn bind(&self, host: &mut Host, module: &str) {
        let Some(files) = self.files.get(module) else { return };
        let file = match self.flags.find(module) {
            Some(path) => files.get(&paths::resolve(&path)),
            None if files.len() == 1 => files.values().next(),
            None => None,
        };
        host.bind_import(module, file.map(|&file| host.module(file)));
    }
}

fn module_in(path: &Path) -> Option<&str> {
    if paths::is_sil(path) { path.file_stem()?.to_str() } else { None }
}

fn find_in(folder: &Path, module: &str) -> Option<PathBuf> {
    let named = |extension| folder.join(format!("{module}.{extension}"));
    let for_targets = paths::walk(&named("swiftmodule")).flatten().map(walkdir::DirEntry::into_path);
    let interfaces = for_targets.filter(|path| path.extension().is_some_and(|extension| extension == "swiftinterface"));
    [named("sil"), named("swiftinterface")].into_iter().chain(interfaces).find(|path| path.is_file())
}
