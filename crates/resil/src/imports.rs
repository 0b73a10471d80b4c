//! Finding imported modules in the folders that `-I` names.

use std::path::{Path, PathBuf};

use resil_ide::{Diagnostic, Loader, ModuleText, Severity};

use crate::{input, paths, report};

#[derive(clap::Args)]
pub(crate) struct ImportFlags {
    /// Look in DIR for imported modules, as M.sil or a .swiftinterface
    #[arg(short = 'I', value_name = "DIR")]
    pub(crate) import_folders: Vec<PathBuf>,
}

impl ImportFlags {
    pub(crate) fn loader(self) -> Loader {
        Box::new(move |module| {
            let path = self.import_folders.iter().find_map(|folder| find(folder, module))?;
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
}

fn find(folder: &Path, module: &str) -> Option<PathBuf> {
    let named = |extension| folder.join(format!("{module}.{extension}"));
    let for_targets = paths::walk(&named("swiftmodule")).flatten().map(walkdir::DirEntry::into_path);
    let interfaces = for_targets.filter(|path| path.extension().is_some_and(|extension| extension == "swiftinterface"));
    [named("sil"), named("swiftinterface")].into_iter().chain(interfaces).find(|path| path.is_file())
}
