//! The SIL that `show` and `graph` look at: a file, or what the compiler makes of Swift.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use resil_ide::{Checks, FileId, Host};
use resil_swift::{Compiled, Form, SIL_NAME};

use crate::imports::ImportFlags;
use crate::outcome::Outcome;
use crate::packages::{Packages, TargetFlag};
use crate::report::{self, DiagnosticFormat};
use crate::toolchain::{Swift, SwiftFlags};
use crate::{functions, input, open, paths, progress, swift};

#[derive(clap::Args)]
pub(crate) struct SubjectArgs {
    /// SIL, or - for standard input; or Swift to compile: a file, a folder or a package
    file: PathBuf,

    /// A symbol, part of a demangled name, or File.swift:LINE [default: every function with a body]
    pub(crate) function: Option<String>,

    #[command(flatten)]
    imports: ImportFlags,

    #[command(flatten)]
    targets: TargetFlag,

    /// Flags for $SWIFTC (default swiftc), which then compiles FILE as one module, even in a package
    #[arg(last = true, value_name = "SWIFTC_FLAG")]
    swiftc_flags: Vec<OsString>,
}

pub(crate) struct Subject {
    /// The process is about to end, which frees all of this much faster than dropping it would.
    pub(crate) host: ManuallyDrop<Host>,
    pub(crate) file: FileId,
    /// The path of the SIL, or [`SIL_NAME`].
    pub(crate) name: String,
    /// Whether it has syntax errors, which have been reported.
    pub(crate) outcome: Outcome,
}

impl SubjectArgs {
    /// `None` if there is no SIL, for a reason that has been reported.
    pub(crate) fn open(&self, form: Form) -> Result<Option<Subject>> {
        let swift = Swift::new(SwiftFlags { swiftc_flags: self.swiftc_flags.clone(), ..SwiftFlags::default() });
        let (name, text) = if paths::is_swift(&self.file) || self.file.is_dir() {
            (SIL_NAME.to_owned(), self.compile(&swift, form)?)
        } else {
            ensure!(self.swiftc_flags.is_empty(), "the flags after `--` are for compiling Swift, and this is SIL");
            self.targets.ensure_unused()?;
            (input::name(&self.file), open::sil_text(&self.file)?)
        };
        let Some(text) = text else { return Ok(None) };
        let mut host = ManuallyDrop::new(Host::batch_with_imports(swift.loader(self.imports.loader())));
        host.set_source_loader(swift::read_source);
        let file = host.set_text(&name, text);
        let outcome = report::to_stderr(&host.check(file, &Checks::default()));
        Ok(Some(Subject { host, file, name, outcome }))
    }

    fn compile(&self, swift: &Swift, form: Form) -> Result<Option<String>> {
        self.file.metadata().with_context(|| format!("cannot read {}", self.file.display()))?;
        let named = std::slice::from_ref(&self.file);
        let packages = Packages::find(named, &self.targets.names, swift, DiagnosticFormat::Human)?;
        let packages: Vec<_> = packages.each().map(|(package, ..)| package).collect();
        ensure!(packages.len() < 2, "{} has several packages; name one", self.file.display());

        let spinner = progress::spinning(format!("compiling {}", self.file.display()));
        let Compiled { sil, said } = match packages.first() {
            Some(package) => {
                let source = self.function.as_deref().and_then(functions::source_line).map(|(path, _)| Path::new(path));
                package.target_sil(form, source, &|step| spinner.set_message(step.to_owned()))?
            }
            None => {
                self.targets.ensure_unused()?;
                swift.compile_as(form, &self.loose_files()?)?
            }
        };
        drop(spinner);
        swift.report_repairs();
        match sil {
            Ok(sil) => Ok(Some(sil)),
            Err(failure) => {
                report::write_stderr(&said);
                report::to_stderr(&[*failure]);
                Ok(None)
            }
        }
    }

    fn loose_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in paths::walk(&self.file) {
            let path = entry.with_context(|| format!("cannot list {}", self.file.display()))?.into_path();
            let is_meant = path == self.file || paths::is_input(&path);
            if is_meant && paths::is_swift(&path) && path.is_file() {
                files.push(path);
            }
        }
        ensure!(!files.is_empty(), "there is no .swift file in {}", self.file.display());
        Ok(files)
    }
}
