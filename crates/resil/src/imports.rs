//! Finding imported modules: in the folders that `-I` names, and among the files that a command has open.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resil_ide::{Diagnostic, FileId, Host, Loader, ModuleText, Severity};

use crate::triple::Triple;
use crate::{input, paths, report};

#[derive(Clone, clap::Args)]
pub(crate) struct ImportFlags {
    /// Look in DIR for imported modules, as M.sil, a .swiftinterface or a framework
    #[arg(short = 'I', short_alias = 'F', value_name = "DIR")]
    pub(crate) import_folders: Vec<PathBuf>,

    /// Choose among a module's interfaces by this target triple [default: this machine's]
    #[arg(long, overrides_with = "triple")]
    pub(crate) triple: Option<String>,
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
        let triple = self.triple.as_deref().map_or_else(Triple::of_this_machine, Triple::parse);
        self.import_folders.iter().find_map(|folder| find_in(folder, module, &triple))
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

fn find_in(folder: &Path, module: &str, triple: &Triple) -> Option<PathBuf> {
    let named = |extension| folder.join(format!("{module}.{extension}"));
    if let Some(file) = [named("sil"), named("swiftinterface")].into_iter().find(|path| path.is_file()) {
        return Some(file);
    }
    let in_framework = named("framework").join(format!("Modules/{module}.swiftmodule"));
    [named("swiftmodule"), in_framework].iter().find_map(|bundle| best_interface(bundle, triple))
}

/// A bundle has an interface for each triple. Among those that fit equally well, the first by name.
fn best_interface(bundle: &Path, triple: &Triple) -> Option<PathBuf> {
    let entries = paths::walk(bundle).flatten().map(walkdir::DirEntry::into_path);
    let interfaces = entries.filter(|path| path.extension().is_some_and(|it| it == "swiftinterface") && path.is_file());
    interfaces.min_by_key(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Reverse(triple.likeness(&Triple::parse(name.split('.').next().unwrap_or_default())))
    })
}
