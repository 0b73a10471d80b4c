//! A built-in pass or a tool's own, which the pass manager treats alike.

use std::fmt;
use std::sync::Arc;

use resil_ir::Function;
use resil_passes::{Needs, Outcome, PassInfo, Program};

use crate::analysis::version::Version;
use crate::callback::Callback;
use crate::program::file::File;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum AnyPass {
    BuiltIn(&'static PassInfo),
    Custom(CustomPass),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CustomPass {
    pub flag: &'static str,
    pub needs: Needs,
    pub run: Callback<dyn Fn(PassInput<'_>) -> Outcome + Send + Sync>,
}

pub struct PassInput<'a> {
    /// It has a body, and no syntax error.
    pub function: &'a Arc<Function>,
    /// `None` if its analyses are not memoized.
    pub version: Option<Version>,
    pub program: &'a dyn Program,
    pub file: File<'a>,
}

impl AnyPass {
    pub fn flag(&self) -> &'static str {
        match self {
            AnyPass::BuiltIn(pass) => pass.flag,
            AnyPass::Custom(pass) => pass.flag,
        }
    }

    pub(super) fn activity(&self) -> &'static str {
        match self {
            AnyPass::BuiltIn(pass) => pass.activity,
            AnyPass::Custom(pass) => pass.flag,
        }
    }

    pub(super) fn needs(&self) -> Needs {
        match self {
            AnyPass::BuiltIn(pass) => pass.needs,
            AnyPass::Custom(pass) => pass.needs,
        }
    }

    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(&self) -> bool {
        self.needs() == Needs::Nothing
    }
}

impl fmt::Debug for AnyPass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.flag())
    }
}
