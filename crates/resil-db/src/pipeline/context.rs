//! Answers the questions that a pass asks about the program, from the level before its stage.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::sync::Arc;

use resil_analysis::{MethodTables, Summary, Symbols, references};
use resil_ir::tables::{self, DifferentiabilityWitness};
use resil_ir::{Function, Header, Linkage, Member, Symbol};
use resil_passes::{
    Access, CalleeUses, ClosurePlan, Declined, Definition, Import, Origin, Program, Specialization, VisibleEntries,
};
use resil_syntax::split::Kind;
use resil_types::{Declarations, Home};
use rustc_hash::FxHashSet;
use salsa::plumbing::AsId;

use super::stage::{LocalMemos, LocalTables, Memos, Stage, StageKey, Work};
use crate::program::file::File;
use crate::program::index::Db;
use crate::program::readers::{Node, Reader};
use crate::source::item::Label;
use crate::source::log::running;
use crate::source::parse::body;

pub(super) struct Context<'a> {
    stage: &'a Stage,
    file: File<'a>,
    /// The function whose job this is, as the stage was given it. Work that jobs share has none.
    caller: Option<&'a Function>,
    reach: RefCell<Reach>,
    /// Most passes ask for it.
    sil_stage: OnceCell<Option<tables::Stage>>,
}

/// Functions that the caller is known to lead to, so that a bottom-up schedule has them before it or on its cycle.
#[derive(Default)]
struct Reach {
    /// `None` until the caller has been scanned.
    names: Option<FxHashSet<Symbol>>,
    /// Finished callees. What they refer to may have come into the caller with their code.
    unscanned: Vec<Arc<Function>>,
}

impl Reach {
    fn has(&mut self, name: Symbol, caller: &Function) -> bool {
        let names = self.names.get_or_insert_with(|| references(caller).into_iter().collect());
        while !names.contains(&name) {
            let Some(callee) = self.unscanned.pop() else { return false };
            names.extend(references(&callee));
        }
        true
    }
}

// Never collected: salsa would otherwise validate every use of one again in each revision.
#[salsa::interned(revisions = usize::MAX)]
struct SpecializationKey<'db> {
    #[returns(copy)]
    stage: StageKey,
    #[returns(copy)]
    request: Specialization,
}

#[salsa::interned(revisions = usize::MAX)]
struct FunctionKey<'db> {
    #[returns(copy)]
    stage: StageKey,
    #[returns(copy)]
    name: Symbol,
    /// The readers of one query about a function are not those of another.
    #[returns(copy)]
    question: Question,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    GenericComponent,
    Import,
    CalleeUses,
    ClosurePlan,
}

impl<'a> Context<'a> {
    pub(super) fn new(db: &'a dyn Db, stage: &'a Stage, reader: Node, caller: Option<&'a Function>) -> Context<'a> {
        Context {
            stage,
            file: File::new(db, stage.file, reader),
            caller,
            reach: RefCell::default(),
            sil_stage: OnceCell::new(),
        }
    }

    fn reader(&self) -> Reader<'a> {
        self.file.module.reader()
    }

    /// The same reader, for work whose result must not depend on who asks first.
    fn impersonal(&self) -> Context<'a> {
        Context {
            stage: self.stage,
            file: self.file,
            caller: None,
            reach: RefCell::default(),
            sil_stage: self.sil_stage.clone(),
        }
    }

    /// One copy of a generic function, shared by all its callers.
    pub(super) fn specialization(&self, request: Specialization) -> Result<Arc<Function>, Declined> {
        match &self.stage.memos {
            Memos::Queries(_) => specialization(self.file.module.db, self.specialization_key(request)).clone(),
            Memos::Local(tables) => memoized(&tables.specializations, request, || {
                resil_passes::specialize(request, &self.impersonal()).map(Arc::new)
            }),
        }
    }

    fn stage_key(&self) -> StageKey {
        self.stage.key().expect("a stage that keeps its memos in salsa has a key")
    }

    fn specialization_key(&self, request: Specialization) -> SpecializationKey<'a> {
        let key = SpecializationKey::new(self.file.module.db, self.stage_key(), request);
        self.reader().record(Node::Shared(key.as_id()));
        key
    }

    fn function_key(&self, name: Symbol, question: Question) -> FunctionKey<'a> {
        let key = FunctionKey::new(self.file.module.db, self.stage_key(), name, question);
        self.reader().record(Node::Shared(key.as_id()));
        key
    }

    /// Keeps every component that the search finds, so that no function is searched twice.
    fn local_generic_component(&self, tables: &LocalTables, generic: Symbol) -> Arc<[Symbol]> {
        if let Some(component) = tables.generic_components.lock().get(&generic) {
            return component.clone();
        }
        let is_known = |name| tables.generic_components.lock().contains_key(&name);
        let found = resil_passes::find_generic_components(generic, &self.impersonal(), &is_known);
        // If another thread has entered a component meanwhile, this search may have seen only a part of it.
        let mut known = tables.generic_components.lock();
        for component in found {
            for &name in component.iter() {
                known.entry(name).or_insert_with(|| component.clone());
            }
        }
        known[&generic].clone()
    }

    fn find_callee_uses(&self, user: Symbol) -> Arc<CalleeUses> {
        match self.before_stage(user) {
            Some(definition) => Arc::new(resil_passes::find_callee_uses(&definition.function, self)),
            None => Arc::default(),
        }
    }

    /// A function of the file as the stage is given it.
    fn before_stage(&self, name: Symbol) -> Option<Definition> {
        match &self.stage.input {
            Some(level) => level.functions.get(self.reader(), name),
            None => {
                let function = body(self.file.module.db, self.file.function_item(name)?)?;
                Some(Definition { function: function.clone(), origin: Origin::Source })
            }
        }
    }

    /// Whether the schedule has taken a function of the file through this stage before the caller.
    fn is_finished(&self, name: Symbol) -> bool {
        let (Work::BottomUp(_), Some(caller)) = (&self.stage.work, self.caller) else { return false };
        if !self.reach.borrow_mut().has(name, caller) {
            return false;
        }
        let cycle = self.stage.cycles.get(self.reader(), name);
        cycle.is_none() || cycle != self.stage.cycles.get(self.reader(), caller.header.name)
    }
}

impl Program for Context<'_> {
    fn declarations(&self) -> &dyn Declarations {
        &self.file
    }

    fn tables(&self) -> &dyn MethodTables {
        &self.file.module
    }

    fn stage(&self) -> Option<tables::Stage> {
        *self.sil_stage.get_or_init(|| self.file.stage())
    }

    fn header(&self, name: Symbol) -> Option<Header> {
        match &self.stage.input {
            Some(level) => level.headers.get(self.reader(), name),
            None => self.file.own_header(name),
        }
    }

    fn function(&self, name: Symbol) -> Option<Definition> {
        let header = self.header(name);
        if header.is_some_and(|header| header.has_body) {
            if self.is_finished(name) {
                let finished = self.stage.output.functions.get(self.reader(), name)?;
                if self.stage.keeps_references {
                    self.reach.borrow_mut().unscanned.push(finished.function.clone());
                }
                return Some(finished);
            }
            return self.before_stage(name);
        }
        match self.file.imported_function(name) {
            Some(function) if function.body.is_some() || header.is_none() => {
                Some(Definition { function, origin: Origin::Imported })
            }
            _ => self.before_stage(name),
        }
    }

    fn imported(&self, name: Symbol) -> Option<Arc<Function>> {
        self.file.module.imported_function(name)
    }

    fn is_standard(&self, name: Symbol) -> bool {
        self.file.module.home_of(name).is_some_and(|(home, _)| Home::Import(home).is_standard())
    }

    fn is_inlinable_import(&self, name: Symbol) -> bool {
        self.file.module.home_of(name).is_some_and(|(_, is_inlinable)| is_inlinable)
    }

    fn shares_imports_with(&self, name: Symbol) -> bool {
        self.file.module.home_of(name).is_some_and(|(home, _)| self.file.modules().shares_imports_with(home))
    }

    fn import(&self, name: Symbol) -> Result<Arc<Import>, Declined> {
        match &self.stage.memos {
            Memos::Queries(_) => import(self.file.module.db, self.function_key(name, Question::Import)),
            Memos::Local(tables) => {
                memoized(&tables.imports, name, || resil_passes::import(name, &self.impersonal()).map(Arc::new))
            }
        }
    }

    fn visible_entries(&self, method: Member) -> &VisibleEntries {
        self.file.module.visible_entries(method)
    }

    fn derivatives(&self, original: Symbol) -> Vec<&DifferentiabilityWitness> {
        self.file.module.derivatives(original)
    }

    fn specialized(&self, request: Specialization) -> Result<Header, Declined> {
        match &self.stage.memos {
            Memos::Queries(_) => specialized_header(self.file.module.db, self.specialization_key(request)),
            Memos::Local(_) => self.specialization(request).map(|function| function.header),
        }
    }

    fn generic_component(&self, generic: Symbol) -> Arc<[Symbol]> {
        match &self.stage.memos {
            Memos::Queries(_) => {
                generic_component(self.file.module.db, self.function_key(generic, Question::GenericComponent))
            }
            Memos::Local(tables) => self.local_generic_component(tables, generic),
        }
    }

    fn callee_uses(&self, user: Symbol) -> Arc<CalleeUses> {
        match &self.stage.memos {
            Memos::Queries(_) => callee_uses(self.file.module.db, self.function_key(user, Question::CalleeUses)),
            Memos::Local(tables) => memoized(&tables.callee_uses, user, || self.impersonal().find_callee_uses(user)),
        }
    }

    fn closure_plan(&self, callee: Symbol) -> Option<Arc<ClosurePlan>> {
        match &self.stage.memos {
            Memos::Queries(_) => closure_plan(self.file.module.db, self.function_key(callee, Question::ClosurePlan)),
            Memos::Local(tables) => memoized(&tables.closure_plans, callee, || {
                resil_passes::plan_closures(callee, &self.impersonal()).map(Arc::new)
            }),
        }
    }

    fn effects(&self, name: Symbol) -> Summary {
        self.stage.effects.get(self.reader(), name).unwrap_or_else(Summary::worst)
    }

    fn users(&self, name: Symbol) -> Option<Arc<[Symbol]>> {
        self.stage.users.get(self.reader(), name)
    }

    fn is_reachable(&self, name: Symbol) -> bool {
        !self.stage.is_unreachable.get(self.reader(), name)
    }

    fn is_tracked(&self, access: Access) -> bool {
        self.stage.is_tracked.get(self.reader(), access)
    }

    fn global_linkage(&self, name: Symbol) -> Option<Linkage> {
        self.file.module.global(name)?.linkage
    }

    fn is_constant_global(&self, name: Symbol) -> bool {
        self.file.module.global(name).is_some_and(|global| global.attrs.has(resil_ir::AttrKind::Let))
    }

    fn unique_symbol(&self) -> Option<Symbol> {
        self.file.unique_symbol()
    }
}

/// No lock is held while `compute` runs, so two threads may both run it. They get equal results.
fn memoized<K: Eq + Hash, V: Clone>(memos: &LocalMemos<K, V>, key: K, compute: impl FnOnce() -> V) -> V {
    if let Some(known) = memos.get(&key) {
        return known.clone();
    }
    let value = compute();
    memos.entry(key).or_insert(value).clone()
}

fn function_label(name: Symbol) -> Label {
    Label { kind: Kind::Function, name: Some(name) }
}

#[salsa::tracked]
fn specialization<'db>(db: &'db dyn Db, key: SpecializationKey<'db>) -> Result<Arc<Function>, Declined> {
    let request = key.request(db);
    let _span = running(db, "specialization", || function_label(Symbol::new(&request.to_string())));
    let context = Context::new(db, key.stage(db).stage(db), Node::Shared(key.as_id()), None);
    resil_passes::specialize(request, &context).map(Arc::new)
}

/// All that a caller needs, so that an edit to the generic body does not run the caller's job again.
#[salsa::tracked(returns(copy))]
fn specialized_header<'db>(db: &'db dyn Db, key: SpecializationKey<'db>) -> Result<Header, Declined> {
    match specialization(db, key) {
        Ok(function) => Ok(function.header),
        Err(reason) => Err(reason),
    }
}

impl<'db> FunctionKey<'db> {
    fn context(self, db: &'db dyn Db) -> Context<'db> {
        Context::new(db, self.stage(db).stage(db), Node::Shared(self.as_id()), None)
    }
}

#[salsa::tracked(returns(clone))]
fn generic_component<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Arc<[Symbol]> {
    let _span = running(db, "generic_component", || function_label(key.name(db)));
    resil_passes::find_generic_components(key.name(db), &key.context(db), &|_| false).swap_remove(0)
}

#[salsa::tracked(returns(clone))]
fn import<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Result<Arc<Import>, Declined> {
    let _span = running(db, "import", || Label { kind: Kind::Import, name: Some(key.name(db)) });
    resil_passes::import(key.name(db), &key.context(db)).map(Arc::new)
}

#[salsa::tracked(returns(clone))]
fn callee_uses<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Arc<CalleeUses> {
    let _span = running(db, "callee_uses", || function_label(key.name(db)));
    key.context(db).find_callee_uses(key.name(db))
}

#[salsa::tracked(returns(clone))]
fn closure_plan<'db>(db: &'db dyn Db, key: FunctionKey<'db>) -> Option<Arc<ClosurePlan>> {
    let _span = running(db, "closure_plan", || function_label(key.name(db)));
    resil_passes::plan_closures(key.name(db), &key.context(db)).map(Arc::new)
}
