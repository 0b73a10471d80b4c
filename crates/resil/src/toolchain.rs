//! The Swift toolchain, and the flags for it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use resil_ide::{Checks, Diagnostic, FileId, Host, Lint, Loader, ModuleText};
use resil_swift::{Cache, Compiled, Form, Interfaces, Judgement, Options, Runner, SIL_NAME, Toolchain};

use crate::{extensions, progress, report, swift};

#[derive(clap::Args, Default)]
pub(crate) struct SwiftFlags {
    /// In a package, check the test targets too
    #[arg(long)]
    pub(crate) build_tests: bool,

    /// In a package, check targets in Swift 5 mode as strictly as Swift 6 would
    #[arg(long)]
    pub(crate) migrate: bool,

    /// Flags for $SWIFTC (default swiftc), which then compiles all Swift files as one module, even those of a package
    #[arg(last = true, value_name = "SWIFTC_FLAG")]
    pub(crate) swiftc_flags: Vec<OsString>,
}

#[derive(clap::Args)]
pub(crate) struct LibraryFlag {
    /// Import the standard library's SIL from $SWIFTC's toolchain, so that its code can be specialized and inlined
    #[arg(long)]
    stdlib: bool,
}

impl LibraryFlag {
    pub(crate) fn add_to(&self, loader: Loader) -> Result<Loader> {
        if !self.stdlib {
            return Ok(loader);
        }
        Ok(with_standard_library(loader, Swift::new(SwiftFlags::default()).standard_library()?))
    }
}

/// Asks `first` for a module, and has `library` for `Swift`.
pub(crate) fn with_standard_library(first: Loader, library: String) -> Loader {
    Box::new(move |module| first(module).or_else(|| (module == "Swift").then(|| ModuleText::Sil(library.clone()))))
}

/// The toolchain, as one command uses it.
pub(crate) struct Swift {
    pub(crate) flags: SwiftFlags,
    pub(crate) runner: Runner,
    pub(crate) toolchain: Toolchain,
    pub(crate) cache: Cache,
    /// Those that packages are checked with.
    lints: Vec<Lint>,
    /// A command that is given only SIL starts no compiler.
    has_compiled: Arc<AtomicBool>,
}

impl Swift {
    pub(crate) fn new(flags: SwiftFlags) -> Swift {
        let runner = Runner::default();
        let toolchain = Toolchain::from_environment(runner.clone());
        let (cache, lints) = (Cache::from_environment(), extensions::lints());
        Swift { flags, runner, toolchain, cache, lints, has_compiled: Arc::default() }
    }

    /// For a command that is about races alone.
    pub(crate) fn without_lints(self) -> Swift {
        Swift { lints: Vec::new(), ..self }
    }

    /// The raw SIL of files that are in no package, or why there is none. What the compiler says goes to standard error.
    pub(crate) fn compile(&self, files: &[PathBuf]) -> Result<Result<String, Box<Diagnostic>>> {
        let compiled = resil_swift::compile_module(&self.toolchain, files, &self.flags.swiftc_flags)?;
        self.has_compiled.store(true, Ordering::Relaxed);
        report::write_stderr(&compiled.said);
        Ok(compiled.sil)
    }

    /// Like [`Swift::compile`], in either form, and it shows nothing.
    pub(crate) fn compile_as(&self, form: Form, files: &[PathBuf]) -> Result<Compiled> {
        // Only the analysis of raw SIL is worth the wait for the types of imports.
        self.has_compiled.store(form == Form::Raw, Ordering::Relaxed);
        match form {
            Form::Raw => resil_swift::compile_module(&self.toolchain, files, &self.flags.swiftc_flags),
            Form::Optimized => resil_swift::optimize_module(&self.toolchain, files, &self.flags.swiftc_flags),
        }
    }

    /// The races in the SIL that [`Swift::compile`] gave.
    pub(crate) fn check_compiled(&self, host: &mut Host, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        resil_swift::check_module(host, file, checks, &self.flags.swiftc_flags)
    }

    /// Compiles and checks files that are in no package, and shows nothing.
    pub(crate) fn check_quietly(&self, files: &[PathBuf]) -> Result<Vec<Diagnostic>> {
        let sil = match resil_swift::compile_module(&self.toolchain, files, &self.flags.swiftc_flags)?.sil {
            Ok(sil) => sil,
            Err(failure) => return Ok(vec![*failure]),
        };
        self.has_compiled.store(true, Ordering::Relaxed);
        let mut host = Host::batch_with_imports(self.loader(Box::new(|_| None)));
        host.set_source_loader(swift::read_source);
        let file = host.set_text(SIL_NAME, sil);
        Ok(self.check_compiled(&mut host, file, &Checks::usual()))
    }

    /// What the compiler's own check says of files that are in no package.
    pub(crate) fn judge(&self, files: &[PathBuf]) -> Result<Judgement> {
        resil_swift::judge_module(&self.toolchain, files, &self.flags.swiftc_flags)
    }

    pub(crate) fn package_options(&self, targets: &[String]) -> Options {
        let SwiftFlags { build_tests, migrate, .. } = self.flags;
        Options { targets: targets.to_vec(), build_tests, migrate, lints: self.lints.clone() }
    }

    /// Asks `first` for a module, and then the toolchain.
    pub(crate) fn loader(&self, first: Loader) -> Loader {
        let interfaces = Interfaces::new(self.toolchain.clone(), &self.cache, self.flags.swiftc_flags.clone());
        let has_compiled = self.has_compiled.clone();
        Box::new(move |module| {
            let found = first(module);
            if found.is_some() || !has_compiled.load(Ordering::Relaxed) {
                return found;
            }
            match interfaces.get(module) {
                Ok(text) => text.map(ModuleText::Interface),
                // Where that matters, the check warns and names the module.
                Err(error) => {
                    tracing::warn!("no interface for {module}: {error:#}");
                    None
                }
            }
        })
    }

    /// The toolchain's SIL for the standard library.
    pub(crate) fn standard_library(&self) -> Result<String> {
        let mut spinner = None;
        let announce = || spinner = Some(progress::spinning("reading the standard library, once".to_owned()));
        resil_swift::standard_library(&self.toolchain, &self.cache, announce)
    }

    pub(crate) fn report_repairs(&self) {
        if let Some(repairs) = self.cache.take_repairs() {
            report::warning(&repairs);
        }
    }
}
