//! The Swift toolchain, and the flags for it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use resil_ide::{Diagnostic, Loader, ModuleText};
use resil_swift::{Cache, Interfaces, Runner, Toolchain};

use crate::report;

#[derive(clap::Args)]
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

/// The toolchain, as one command uses it.
pub(crate) struct Swift {
    pub(crate) flags: SwiftFlags,
    pub(crate) runner: Runner,
    pub(crate) toolchain: Toolchain,
    pub(crate) cache: Cache,
    /// A command that is given only SIL starts no compiler.
    has_compiled: Arc<AtomicBool>,
}

impl Swift {
    pub(crate) fn new(flags: SwiftFlags) -> Swift {
        let runner = Runner::default();
        let toolchain = Toolchain::from_environment(runner.clone());
        Swift { flags, runner, toolchain, cache: Cache::from_environment(), has_compiled: Arc::default() }
    }

    /// The raw SIL of files that are in no package, or why there is none. What the compiler says goes to standard error.
    pub(crate) fn compile(&self, files: &[PathBuf]) -> Result<Result<String, Box<Diagnostic>>> {
        let compiled = resil_swift::compile_module(&self.toolchain, files, &self.flags.swiftc_flags)?;
        self.has_compiled.store(true, Ordering::Relaxed);
        report::write_stderr(&compiled.said);
        Ok(compiled.sil)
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

    pub(crate) fn report_repairs(&self) {
        if let Some(repairs) = self.cache.take_repairs() {
            report::warning(&repairs);
        }
    }
}
