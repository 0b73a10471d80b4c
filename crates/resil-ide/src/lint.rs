//! A tool's own checks.

use std::fmt;
use std::sync::Arc;

use resil_db::{Callback, File};
use resil_ir::Symbol;

use crate::ir::session::Session;
use crate::ir::{Function, Module, Site};
use crate::{Diagnostic, Host};

/// A check of one function at a time, for [`Host::set_lints`].
///
/// It runs on each function that has a body and is valid. Its findings are kept until an edit changes something that it
/// has read through its [`LintContext`], so they must depend on nothing else. If it panics, the function gets an error
/// with the code [`Lint::FAILED`] in their place.
///
/// ```
/// use resil_ide::{Host, Lint};
///
/// let mut host = Host::new();
/// host.set_lints([Lint::new("traps", |cx| {
///     for end in cx.function().instructions().filter(|it| it.opcode() == "unreachable") {
///         cx.warn(end, "the program stops here");
///     }
/// })]);
/// let file = host.set_text("f.sil", "sil @f : $@convention(thin) () -> () {\nbb0:\n  unreachable\n}".to_owned());
/// assert_eq!(host.diagnostics(file)[0].code, "traps");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Lint(resil_db::Lint);

/// One run of a lint on one function.
#[derive(Debug)]
pub struct LintContext<'a> {
    name: &'static str,
    function: Function<'a>,
    findings: Vec<Finding<'a>>,
}

/// Something that a lint has reported.
#[derive(Debug)]
pub struct Finding<'a> {
    subject: Function<'a>,
    inner: resil_analysis::Finding,
}

impl Lint {
    /// The code of the error that stands for a lint's panic.
    pub const FAILED: &'static str = resil_db::LINT_FAILED;

    /// `name`, such as `retain-in-loop`, is the code of its diagnostics, and its key in [`Activity`](crate::Activity).
    /// It must not be one of resil's own codes.
    pub fn new(name: &'static str, check: impl Fn(&mut LintContext<'_>) + Send + Sync + 'static) -> Lint {
        let run = move |file: File<'_>, function: Symbol| {
            let session = Session::new(file, None);
            let Some(function) = session.function(function) else { return Vec::new() };
            let mut context = LintContext { name, function, findings: Vec::new() };
            check(&mut context);
            context.findings.into_iter().map(|finding| finding.inner).collect()
        };
        Lint(resil_db::Lint { name, run: Callback::new(Arc::new(run)) })
    }

    /// The code of its diagnostics.
    pub fn name(&self) -> &'static str {
        self.0.name
    }
}

impl fmt::Debug for Lint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl<'a> LintContext<'a> {
    /// The function to check.
    pub fn function(&self) -> Function<'a> {
        self.function
    }

    /// The file that it is in.
    pub fn module(&self) -> Module<'a> {
        Module { session: self.function.session }
    }

    /// Reports a warning. A site outside the file is shown as the function's name.
    pub fn warn(&mut self, site: impl Into<Site<'a>>, message: impl Into<String>) -> &mut Finding<'a> {
        let finding = self.error(site, message);
        finding.inner.is_warning = true;
        finding
    }

    /// Reports an error, which fails a check.
    pub fn error(&mut self, site: impl Into<Site<'a>>, message: impl Into<String>) -> &mut Finding<'a> {
        let inner = resil_analysis::Finding::error(self.name, site.into().seen_from(self.function), message.into());
        self.findings.push_mut(Finding { subject: self.function, inner })
    }
}

impl<'a> Finding<'a> {
    /// Points at a further place, which may be in another function. There, it is always an instruction.
    pub fn note(&mut self, site: impl Into<Site<'a>>, message: impl Into<String>) -> &mut Finding<'a> {
        self.inner.notes.push((message.into().into(), site.into().seen_from(self.subject)));
        self
    }
}

impl Host {
    /// Makes these the lints that [`Host::diagnostics`] runs, and later snapshots too. A clone of a lint that the host
    /// has had keeps its results.
    pub fn set_lints(&mut self, lints: impl IntoIterator<Item = Lint>) {
        self.workspace.set_lints(lints.into_iter().map(|lint| lint.0).collect());
    }

    /// Whether a diagnostic has the code of one of the host's lints, or says that one has failed.
    pub fn is_from_lint(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code == Lint::FAILED || self.workspace.lints().iter().any(|lint| lint.name == diagnostic.code)
    }
}
