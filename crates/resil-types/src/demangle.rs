//! What a Swift symbol is about, from the text that Swift's own demangler makes of it.

mod entity;

use std::cell::RefCell;
use std::sync::{LazyLock, Mutex, PoisonError};

pub use entity::{Entity, EntityKind};
use resil_ir::Symbol;
use rustc_hash::FxHashMap;
use symbolic_common::{Language, Name, NameMangling};
use symbolic_demangle::{Demangle, DemangleOptions};

#[derive(Debug, PartialEq, Eq)]
pub struct Demangled {
    /// The declaration that the symbol is, or is an accessor of. A closure, thunk or specialization has none.
    pub entity: Option<Entity>,
    /// The module that defines it.
    pub module: Option<Symbol>,
    /// Each top-level name in it, after its module.
    pub mentions: Vec<(Symbol, Symbol)>,
}

type Cache = FxHashMap<Symbol, Option<&'static Demangled>>;

/// `None` if the symbol is not a mangled Swift name. Like the symbol itself, the answer is kept for good.
pub fn demangle(symbol: Symbol) -> Option<&'static Demangled> {
    static SHARED: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    // Most questions are repeats, which threads should not queue up for.
    thread_local!(static RECENT: RefCell<Cache> = RefCell::default());

    if let Some(known) = RECENT.with_borrow(|recent| recent.get(&symbol).copied()) {
        return known;
    }
    let shared = || SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = shared().get(&symbol).copied();
    let answer = known.unwrap_or_else(|| {
        let new = run(&symbol, DemangleOptions::complete()).map(|text| read(&text));
        *shared().entry(symbol).or_insert_with(|| new.map(|new| &*Box::leak(Box::new(new))))
    });
    RECENT.with_borrow_mut(|recent| recent.insert(symbol, answer));
    answer
}

/// The short form that the compiler puts in a comment above a function: `Store.add(_:)`.
pub fn short_name(symbol: &str) -> Option<String> {
    run(symbol, DemangleOptions::name_only().parameters(true))
}

fn read(text: &str) -> Demangled {
    Demangled { entity: entity::entity(text), module: entity::module(text), mentions: entity::mentions(text) }
}

/// The demangler recurses about as deep as a symbol is long, so a long one gets a stack of its own.
const LONGEST_ON_ANY_STACK: usize = 256;
const LONGEST: usize = 4096;
const LARGE_STACK: usize = 64 << 20;

fn run(symbol: &str, options: DemangleOptions) -> Option<String> {
    // Control characters are pointers into a binary, which only the runtime may follow.
    if !symbol.starts_with(['$', '_']) || symbol.len() > LONGEST || !symbol.bytes().all(|byte| byte.is_ascii_graphic())
    {
        return None;
    }
    let call = || Name::new(symbol, NameMangling::Mangled, Language::Swift).demangle(options);
    let text = if symbol.len() <= LONGEST_ON_ANY_STACK {
        call()?
    } else {
        std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(LARGE_STACK).spawn_scoped(scope, call).ok()?.join().ok()?
        })?
    };
    // It answers with the symbol itself if it cannot read it.
    (text != symbol).then_some(text)
}
