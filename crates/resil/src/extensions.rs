//! The lints and passes that a tool has added.
//!
//! They are set once for the process, because clap describes the flags of passes in a function without arguments.

use std::sync::OnceLock;

use resil_ide::{Cancellable, CustomPass, FileId, Lint, Pass, PassResult, Snapshot, Step};

#[derive(Debug, Default)]
pub(crate) struct Extensions {
    pub(crate) lints: Vec<Lint>,
    pub(crate) passes: Vec<CustomPass>,
}

/// A pass that has a flag.
#[derive(Clone, Copy)]
pub(crate) enum KnownPass {
    BuiltIn(Pass),
    Custom(&'static CustomPass),
}

static EXTENSIONS: OnceLock<Extensions> = OnceLock::new();

impl Extensions {
    pub(crate) fn install(self) {
        EXTENSIONS.set(self).expect("a process runs one tool, once");
    }
}

pub(crate) fn lints() -> Vec<Lint> {
    EXTENSIONS.get().map_or_else(Vec::new, |it| it.lints.clone())
}

/// A tool's pass takes the flag from a built-in one, so a release that adds a pass breaks no tool.
pub(crate) fn passes() -> impl Iterator<Item = KnownPass> {
    let custom: &[CustomPass] = EXTENSIONS.get().map_or(&[], |it| &it.passes);
    let built_in = Pass::ALL.iter().filter(move |pass| custom.iter().all(|it| it.flag() != pass.flag()));
    built_in.map(|&pass| KnownPass::BuiltIn(pass)).chain(custom.iter().map(KnownPass::Custom))
}

impl KnownPass {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            KnownPass::BuiltIn(pass) => pass.flag(),
            KnownPass::Custom(pass) => pass.flag(),
        }
    }

    /// For `--help`.
    pub(crate) fn summary(self) -> &'static str {
        match self {
            KnownPass::BuiltIn(pass) => pass.summary().trim_end_matches('.'),
            KnownPass::Custom(_) => "This tool's own pass",
        }
    }

    pub(crate) fn is_local(self) -> bool {
        match self {
            KnownPass::BuiltIn(pass) => pass.is_local(),
            KnownPass::Custom(pass) => pass.is_local(),
        }
    }

    pub(crate) fn step(self) -> Step {
        match self {
            KnownPass::BuiltIn(pass) => pass.into(),
            KnownPass::Custom(pass) => pass.clone().into(),
        }
    }

    pub(crate) fn apply(self, snapshot: &Snapshot, file: FileId, offset: usize) -> Cancellable<Option<PassResult>> {
        match self {
            KnownPass::BuiltIn(pass) => snapshot.apply_pass(file, offset, pass),
            KnownPass::Custom(pass) => snapshot.apply_custom_pass(file, offset, pass),
        }
    }
}
