//! A file, and the questions that take more than one of its functions to answer.

use std::fmt;

use resil_analysis::Symbols;
use resil_db::FileId;
use resil_ir::{Symbol, tables};

use super::session::Session;
use super::{Call, Function, Regions, Site};
use crate::location::Locator;
use crate::{Cancellable, FunctionEffects, Location, Snapshot};

/// One SIL file as it is written, with all that it can see of other files and of its imports.
#[derive(Clone, Copy)]
pub struct Module<'a> {
    pub(crate) session: &'a Session<'a>,
}

/// What a file's `sil_stage` line says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// As `-emit-silgen` prints it. This is what a check of Swift files sees.
    Raw,
    /// After the mandatory passes, as `-emit-sil` prints it.
    Canonical,
    /// Prepared for LLVM.
    Lowered,
}

impl<'a> Module<'a> {
    /// `None` if the file does not say.
    pub fn stage(self) -> Option<Stage> {
        Some(match self.session.file.stage()? {
            tables::Stage::Raw => Stage::Raw,
            tables::Stage::Canonical => Stage::Canonical,
            tables::Stage::Lowered => Stage::Lowered,
        })
    }

    /// The functions that the file defines or declares, in the order of its text.
    pub fn functions(self) -> impl Iterator<Item = Function<'a>> {
        self.session.file.function_names().into_iter().filter_map(move |name| self.session.function(name))
    }

    /// The function with this symbol, without the `@`: the file's own, or else one that it could call.
    pub fn function(self, symbol: &str) -> Option<Function<'a>> {
        self.session.function(Symbol::new(symbol))
    }

    /// The [calls](Function::calls) in this file that lead to a function, in the order of the text.
    pub fn callers(self, callee: Function<'a>) -> impl Iterator<Item = Call<'a>> {
        let name = callee.data.header.name;
        let callers = self.session.file.callers(name).iter().filter_map(move |&caller| self.session.function(caller));
        callers.flat_map(move |caller| {
            let links = caller.links().iter().filter(move |link| link.callee == name);
            links.filter_map(move |&link| Call::new(caller, link))
        })
    }

    /// What a function may do, through all that it calls. An unknown one may do anything.
    pub fn effects(self, function: Function<'a>) -> FunctionEffects {
        FunctionEffects::new(self.session.file.effects(function.data.header.name))
    }

    /// Which non-`Sendable` values of a function may alias. `None` unless its body is in this file.
    ///
    /// Each call works them out anew.
    pub fn regions(self, function: Function<'a>) -> Option<Regions<'a>> {
        let file = self.session.file;
        let regions = resil_db::regions(file.db(), file.function_item(function.data.header.name)?)?;
        Some(Regions::new(function, regions))
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Module").field(&self.session.file.id()).finish()
    }
}

impl Snapshot {
    /// Shows `read` the [IR](crate::ir) of a file.
    pub fn inspect<T>(&self, file: FileId, read: impl FnOnce(Module<'_>) -> T) -> Cancellable<T> {
        self.answer(|| read(Module { session: &Session::new(self.view.file(file), None) }))
    }

    /// Where something that [`Snapshot::inspect`] has shown is written. `None` if that is not in the inspected file.
    pub fn locate<'a>(&self, site: impl Into<Site<'a>>) -> Cancellable<Option<Location>> {
        let (function, site) = site.into().parts();
        self.answer(|| {
            if function.is_imported() && !matches!(site, resil_analysis::Site::Header) {
                return None;
            }
            let file = function.session.file.id();
            let span = self.view.span(self.view.function(file, function.data.header.name)?, site);
            Some(Locator::new(self.paths.get(&file)?, self.view.document(file)).locate(&span))
        })
    }
}
