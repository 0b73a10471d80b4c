//! Facts about types, from the declarations in and around a SIL file. This crate is internal to resil.
//!
//! Every question may be answered "unknown", which is `None` unless a type says otherwise.

mod bounds;
mod compare;
mod conformance;
mod declarations;
pub mod demangle;
mod derivative;
mod environment;
mod evidence;
mod family;
mod fixed;
mod foundation;
mod global_actors;
mod infer;
mod layout;
mod local_types;
mod lookup;
mod lower;
mod members;
mod modules;
mod names;
mod opaque;
mod preconcurrency;
mod readable;
mod resolve;
mod respell;
mod sendable;
mod shared;
mod standard_library;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub use declarations::{
    AssociatedType, Case, Declarations, Inheritance, Method, Property, Provenance, TypeDecl, Witness,
};
pub use family::{Family, Parts};
pub use fixed::Module;
pub use foundation::FOUNDATION_MODULES;
pub use infer::{LazyValueTypes, ValueFacts, ValueTypes};
pub use local_types::WithLocalTypes;
pub use modules::{Home, ModuleHeader, Modules};
pub use preconcurrency::Leniency;
use resil_ir::{Function, Generics, Symbol, Ty};
pub use resil_syntax::swift_source::FileImport;
pub use resolve::Substitution;
pub use respell::respell;
use rustc_hash::FxHashMap;
pub use sendable::Sendability;
pub use shared::SharedAnswers;
pub use standard_library::standard_type;

/// The types as one function sees them: the module's declarations, under the function's generic signature.
///
/// A *canonical* type has no sugar, alias or needless module name, says `any` before a protocol, and names each
/// associated type by its shortest path. That is how the compiler prints it.
pub struct Types<'a> {
    declarations: &'a dyn Declarations,
    modules: OnceCell<&'a Modules>,
    /// The function whose text tells namesakes apart.
    function: Option<&'a Function>,
    evidence: OnceCell<evidence::Evidence>,
    generics: Generics,
    /// Whether `rules` has been filled from `generics`, or is being.
    has_rules: Cell<bool>,
    rules: RefCell<environment::Rules>,
    /// Declarations can be cyclic, so these bound the work on one question.
    depth: Cell<u32>,
    steps: Cell<u32>,
    /// Whether any question has been cut short, by those bounds or by a cycle.
    has_given_up: Cell<bool>,
    shared: OnceCell<Option<&'a SharedAnswers>>,
    names: RefCell<FxHashMap<Symbol, lookup::Name<'a>>>,
    canonical: Memo<Ty, Option<Ty>>,
    members: Memo<(Ty, Symbol), Option<Ty>>,
    bounds: Memo<Ty, Rc<bounds::Bounds<'a>>>,
    layouts: Memo<Ty, layout::Layout>,
    sendable: Memo<Ty, Sendability>,
}

/// `None` stands for an answer that is being worked out.
type Memo<K, V> = RefCell<FxHashMap<K, Option<V>>>;

const MAX_RECURSION: u32 = 300;
const MAX_STEPS: u32 = 200_000;

impl<'a> Types<'a> {
    /// The types outside any function's body. A name with namesakes has the meaning that is usual in the file.
    pub fn new(declarations: &'a dyn Declarations, generics: Generics) -> Types<'a> {
        Types {
            declarations,
            modules: OnceCell::new(),
            function: None,
            evidence: OnceCell::new(),
            generics,
            has_rules: Cell::new(false),
            rules: RefCell::default(),
            depth: Cell::new(0),
            steps: Cell::new(0),
            has_given_up: Cell::new(false),
            shared: OnceCell::new(),
            names: RefCell::default(),
            canonical: RefCell::default(),
            members: RefCell::default(),
            bounds: RefCell::default(),
            layouts: RefCell::default(),
            sendable: RefCell::default(),
        }
    }

    /// The types as the body of this function sees them.
    pub fn within(declarations: &'a dyn Declarations, function: &'a Function) -> Types<'a> {
        let generics = function.header.function_type().map(|function| function.generics).unwrap_or_default();
        Types { function: Some(function), ..Types::new(declarations, generics) }
    }

    /// The types as a copy of this function sees them, in which generic arguments have replaced the parameters.
    pub fn within_instance(declarations: &'a dyn Declarations, function: &'a Function) -> Types<'a> {
        Types { function: Some(function), ..Types::new(declarations, Generics::EMPTY) }
    }

    pub fn declarations(&self) -> &'a dyn Declarations {
        self.declarations
    }

    /// Takes one step of a recursive question, or gives up if it has gone too deep or on too long.
    fn step<T>(&self, answer: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth >= MAX_RECURSION || self.steps.get() >= MAX_STEPS {
            self.has_given_up.set(true);
            return None;
        }
        self.depth.set(depth + 1);
        let answer = answer();
        self.depth.set(depth);
        answer
    }

    /// The remembered answer for `key`. While it is being worked out, a question that leads back to it gets `meanwhile`.
    fn memoized<K: std::hash::Hash + Eq + Copy, V: Clone>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        meanwhile: impl FnOnce() -> V,
        compute: impl FnOnce() -> V,
    ) -> V {
        let known = memo.borrow().get(&key).cloned();
        match known {
            Some(Some(answer)) => answer,
            Some(None) => {
                self.has_given_up.set(true);
                meanwhile()
            }
            None => {
                memo.borrow_mut().insert(key, None);
                let answer = compute();
                memo.borrow_mut().insert(key, Some(answer.clone()));
                answer
            }
        }
    }
}
