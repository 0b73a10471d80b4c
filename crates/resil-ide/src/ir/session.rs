//! What handles point into: the functions that one lint, pass or inspection has come to, and their analyses.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use resil_analysis::{Callees, Cfg, Dominators, Loops, PostDominators, call_sites, strongly_connected_components};
use resil_db::{Db, File, Link, Version, queries};
use resil_ir::{self as ir, Body, Header, InstId, Symbol, Ty, Uses};
use resil_passes::{Origin, Program};
use resil_types::{Types, ValueTypes};
use rustc_hash::FxHashMap;

use super::Function;
use super::ty::TypeFacts;

pub(crate) struct Session<'a> {
    pub(crate) file: File<'a>,
    /// Where functions come from during a pass. Otherwise they are as the text has them.
    program: Option<&'a dyn Program>,
    functions: boxcar::Vec<Box<FunctionData>>,
    by_name: RefCell<FxHashMap<Symbol, Option<usize>>>,
}

pub(crate) struct FunctionData {
    pub(crate) header: Header,
    /// Read on demand, so that asking about a callee's header does not depend on its body.
    code: OnceCell<Option<Code>>,
    analyses: Analyses,
}

pub(crate) struct Code {
    pub(crate) function: Arc<ir::Function>,
    /// With one, the database has the analyses.
    pub(crate) version: Option<Version>,
    pub(crate) is_imported: bool,
}

#[derive(Default)]
struct Analyses {
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<PostDominators>,
    loops: OnceCell<Loops>,
    is_on_cycle: OnceCell<Vec<bool>>,
    values: OnceCell<ValueTypes>,
    callees: OnceCell<Vec<(InstId, Callees)>>,
    call_indices: OnceCell<FxHashMap<InstId, usize>>,
    links: OnceCell<Vec<Link>>,
    uses: OnceCell<Uses>,
    order: OnceCell<resil_analysis::InstOrder>,
    type_facts: RefCell<FxHashMap<Ty, TypeFacts>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(file: File<'a>, program: Option<&'a dyn Program>) -> Session<'a> {
        Session { file, program, functions: boxcar::Vec::new(), by_name: RefCell::default() }
    }

    pub(crate) fn function(&'a self, name: Symbol) -> Option<Function<'a>> {
        let index = (*self.by_name.borrow_mut().entry(name).or_insert_with(|| self.find(name)))?;
        Some(Function { session: self, data: &self.functions[index] })
    }

    /// The function of a pass, which its name stands for from now on.
    pub(crate) fn with_subject(&'a self, function: Arc<ir::Function>, version: Option<Version>) -> Function<'a> {
        let subject = self.unnamed(function, version);
        self.by_name.borrow_mut().insert(subject.data.header.name, Some(self.functions.count() - 1));
        subject
    }

    /// A state of a function that no lookup leads to.
    pub(crate) fn unnamed(&'a self, function: Arc<ir::Function>, version: Option<Version>) -> Function<'a> {
        let index = self.push(function.header, Some(Code { function, version, is_imported: false }).into());
        Function { session: self, data: &self.functions[index] }
    }

    fn push(&self, header: Header, code: OnceCell<Option<Code>>) -> usize {
        self.functions.push(Box::new(FunctionData { header, code, analyses: Analyses::default() }))
    }

    fn find(&self, name: Symbol) -> Option<usize> {
        if let Some(header) = self.own_header(name) {
            return Some(self.push(header, OnceCell::new()));
        }
        let code = self.load(name)?;
        Some(self.push(code.function.header, Some(code).into()))
    }

    fn own_header(&self, name: Symbol) -> Option<Header> {
        match self.program {
            Some(program) => program.header(name),
            None => self.file.own_header(name),
        }
    }

    /// A body of the file's own comes first, then one from elsewhere, then a declaration.
    fn load(&self, name: Symbol) -> Option<Code> {
        if let Some(program) = self.program {
            let found = program.function(name)?;
            return Some(Code {
                function: found.function,
                version: None,
                is_imported: found.origin == Origin::Imported,
            });
        }
        let header = self.own_header(name);
        if !header.is_some_and(|header| header.has_body)
            && let Some(function) = self.file.imported_function(name)
            && (function.body.is_some() || header.is_none())
        {
            return Some(Code { function, version: None, is_imported: true });
        }
        let version = Version::Source(self.file.function_item(name)?);
        Some(Code { function: version.function(self.file.db())?.clone(), version: Some(version), is_imported: false })
    }
}

const HAS_BODY: &str = "only a function with a body has blocks, instructions and values";

/// Methods that need a body are called only through a handle to a part of it.
impl<'a> Function<'a> {
    pub(crate) fn code(self) -> Option<&'a Code> {
        self.data.code.get_or_init(|| self.session.load(self.data.header.name)).as_ref()
    }

    pub(crate) fn try_body(self) -> Option<&'a Body> {
        self.code()?.function.body.as_ref()
    }

    pub(crate) fn body(self) -> &'a Body {
        self.try_body().expect(HAS_BODY)
    }

    pub(crate) fn types(self) -> Types<'a> {
        match self.code() {
            Some(code) => Types::within(&self.session.file, &code.function),
            None => Types::new(&self.session.file, ir::Generics::EMPTY),
        }
    }

    fn analysis<T>(
        self,
        query: fn(&'a dyn Db, Version) -> Option<&'a T>,
        cell: &'a OnceCell<T>,
        compute: impl FnOnce() -> T,
    ) -> &'a T {
        match self.version() {
            Some(version) => query(self.session.file.db(), version).expect(HAS_BODY),
            None => cell.get_or_init(compute),
        }
    }

    fn version(self) -> Option<Version> {
        self.code()?.version
    }

    pub(super) fn cfg(self) -> &'a Cfg {
        self.analysis(queries::cfg, &self.data.analyses.cfg, || Cfg::new(self.body()))
    }

    pub(super) fn dominators(self) -> &'a Dominators {
        self.analysis(queries::dominators, &self.data.analyses.dominators, || Dominators::new(self.cfg()))
    }

    pub(super) fn post_dominators(self) -> &'a PostDominators {
        self.analysis(queries::post_dominators, &self.data.analyses.post_dominators, || PostDominators::new(self.cfg()))
    }

    pub(super) fn loop_forest(self) -> &'a Loops {
        self.analysis(queries::loops, &self.data.analyses.loops, || Loops::new(self.cfg(), self.dominators()))
    }

    /// By block.
    pub(super) fn is_on_cycle(self) -> &'a [bool] {
        self.data.analyses.is_on_cycle.get_or_init(|| {
            let cfg = self.cfg();
            let successors: Vec<Vec<usize>> =
                cfg.blocks().map(|block| cfg.successors(block).iter().map(|next| next.index()).collect()).collect();
            let mut is_on_cycle = vec![false; successors.len()];
            for component in strongly_connected_components(&successors) {
                for &block in &component {
                    is_on_cycle[block] = component.len() > 1 || successors[block].contains(&block);
                }
            }
            is_on_cycle
        })
    }

    pub(super) fn values(self) -> &'a ValueTypes {
        let infer = || ValueTypes::infer(&self.code().expect(HAS_BODY).function, &self.types());
        self.analysis(queries::types, &self.data.analyses.values, infer)
    }

    fn call_sites(self) -> &'a [(InstId, Callees)] {
        if let Some(version) = self.version() {
            return queries::callees(self.session.file.db(), version);
        }
        self.data.analyses.callees.get_or_init(|| {
            let (body, types, tables) = (self.body(), self.types(), self.session.file.tables());
            call_sites(body).map(|call| (call, Callees::of(body, call, &types, tables))).collect()
        })
    }

    pub(super) fn callees_at(self, call: InstId) -> Option<&'a Callees> {
        let sites = self.call_sites();
        let indices = self.data.analyses.call_indices.get_or_init(|| sites.iter().map(|it| it.0).zip(0..).collect());
        Some(&sites[*indices.get(&call)?].1)
    }

    pub(super) fn links(self) -> &'a [Link] {
        match (self.version(), self.try_body()) {
            (Some(version), _) => resil_db::links(self.session.file.db(), version),
            (None, Some(body)) => {
                self.data.analyses.links.get_or_init(|| resil_db::find_links(body, self.call_sites()))
            }
            (None, None) => &[],
        }
    }

    pub(super) fn use_lists(self) -> &'a Uses {
        self.data.analyses.uses.get_or_init(|| Uses::new(self.body()))
    }

    pub(super) fn order(self) -> &'a resil_analysis::InstOrder {
        self.data.analyses.order.get_or_init(|| resil_analysis::InstOrder::new(self.body()))
    }

    pub(super) fn type_facts(self, ty: Ty) -> TypeFacts {
        *self.data.analyses.type_facts.borrow_mut().entry(ty).or_insert_with(|| TypeFacts::new(&self.types(), ty))
    }
}
