//! Answers the questions that passes ask about the rest of the file.

use resil_analysis::{Callees, Summary, call_overhead};
use resil_ir::tables::DifferentiabilityWitness;
use resil_ir::{Body, Function, Header, InstId, Symbol};
use resil_passes::{Program, Witnesses};
use resil_types::{Declarations, Types};

use crate::{Aspect, Item, Key, Module, Pass, Version, queries};

/// The file as one function sees it at one stage of a pipeline.
pub(crate) struct Context<'db, 'p> {
    pub(crate) module: Module<'db>,
    pub(crate) earlier: &'p [Pass],
}

impl<'db> Context<'db, '_> {
    /// A function of the file at this stage.
    pub(crate) fn version(&self, name: Symbol) -> Option<Version<'db>> {
        Some(queries::run_passes(self.module.db, self.module.version(name, Aspect::Body)?, self.earlier))
    }
}

impl Program for Context<'_, '_> {
    fn declarations(&self) -> &dyn Declarations {
        &self.module
    }

    fn header(&self, name: Symbol) -> Option<Header> {
        self.module.header_after(name, self.earlier)
    }

    fn function(&self, name: Symbol) -> Option<&Function> {
        queries::function(self.module.db, self.version(name)?).map(|function| &**function)
    }

    fn is_pure_call(&self, body: &Body, call: InstId, types: &Types<'_>) -> bool {
        let callees = Callees::of(body, call, types, &self.module);
        let is_inferred = self.earlier.contains(&Pass::ComputeSideEffects);
        let is_pure = |&name: &Symbol| match is_inferred {
            true => self.module.inferred(name).is_pure(self.module.db),
            false => self.header(name).is_some_and(|header| Summary::stated(&header).is_pure()),
        };
        call_overhead(&body[call], &callees).is_pure() && callees.functions.iter().all(is_pure)
    }
}

impl<'db> Module<'db> {
    fn witnesses(self, items: impl Iterator<Item = Item>) -> Vec<&'db DifferentiabilityWitness> {
        let witness = |item| match &queries::parse(self.db, item).item {
            resil_syntax::Item::DifferentiabilityWitness(witness) => Some(witness),
            _ => None,
        };
        items.filter_map(witness).collect()
    }
}

impl Witnesses for Module<'_> {
    fn declarations(&self) -> &dyn Declarations {
        self
    }

    fn own_witnesses(&self, original: Symbol) -> Vec<&DifferentiabilityWitness> {
        self.witnesses(self.definitions(Key::Derivatives(original), Aspect::Header).iter().copied())
    }

    fn imported_witnesses(&self, original: Symbol) -> Vec<&DifferentiabilityWitness> {
        self.witnesses(self.imported_definitions(Key::Derivatives(original)))
    }

    fn own_header(&self, name: Symbol) -> Option<Header> {
        self.header(name)
    }

    fn imported_header(&self, name: Symbol) -> Option<Header> {
        let item = self.imported_definitions(Key::Function(name)).next()?;
        queries::header(self.db, Version::source(self.db, item))
    }
}
