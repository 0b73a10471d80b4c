//! Who mentions each name, and what that allows partial-apply simplification to do to a callee's signature.

use resil_ir::{Function, Header, Symbol, TypeAttr, TypeAttrKind};
use resil_passes::ClosurePlan;
use resil_syntax::split::Kind;

use crate::program::Context;
use crate::{Aspect, Db, Item, Key, Module, Pass, Version, queries};

/// A [`Key::Users`] for each `@name` in an item, and for each name that a function's attributes quote.
pub(crate) fn user_keys(text: &str) -> Vec<Key> {
    let word = |start: usize| {
        let rest = text[start + 1..].trim_start_matches('"');
        &rest[..rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)).count()]
    };
    let before_name = text.split_inclusive('\n').take_while(|line| line.starts_with("//") || !line.contains('@'));
    let header = before_name.map(str::len).sum::<usize>();
    let header = &text[..header + text[header..].find('\n').unwrap_or(0)];
    let signs = memchr::memchr_iter(b'@', text.as_bytes()).chain(memchr::memchr_iter(b'"', header.as_bytes()));
    let mut names: Vec<&str> = signs.map(word).filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.dedup();
    // Nearly every item has some of these, so an edit would cost the size of the file.
    names.retain(|name| name.starts_with('$') || TypeAttr::new(&format!("@{name}")).kind() == TypeAttrKind::Other);
    names.into_iter().map(|name| Key::Users(Symbol::new(name))).collect()
}

/// The new signature of a function in the source, from all its uses there. Other passes only repeat such uses.
#[salsa::tracked(returns(as_ref))]
fn closure_plan<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<ClosurePlan> {
    let item = version.item(db);
    let name = item.label(db).name?;
    let _span = tracing::trace_span!("closure_plan", item = name.as_str()).entered();
    let module = Module::seen_from(db, item);
    // A function mentions itself, unless its name is of a kind that the index leaves out.
    let users = Some(module.definitions(Key::Users(name), Aspect::Body)).filter(|users| users.contains(&item))?;
    let function = |&user: &Item| {
        let version = (user.label(db).kind == Kind::Function).then(|| Version::source(db, user))?;
        queries::function(db, version).map(|function| &**function)
    };
    let users: Vec<&Function> = users.iter().map(function).collect::<Option<_>>()?;
    resil_passes::plan_closures(function(&item)?, &users, &module)
}

impl<'db> Module<'db> {
    fn closure_plan(self, callee: Symbol) -> Option<&'db ClosurePlan> {
        self.header(callee).filter(resil_passes::may_have_plan)?;
        match *self.definitions(Key::Function(callee), Aspect::Body) {
            [item] => closure_plan(self.db, Version::source(self.db, item)),
            _ => None,
        }
    }

    /// The header that a function of the file has after `passes`.
    pub(crate) fn header_after(self, name: Symbol, passes: &[Pass]) -> Option<Header> {
        let plan = passes.contains(&Pass::PartialApplySimplification).then(|| self.closure_plan(name)).flatten();
        plan.map(|plan| plan.header).or_else(|| self.header(name))
    }
}

impl<'db> Context<'db, '_> {
    /// The plan that is still to be carried out. Only the first run of the pass changes signatures.
    pub(crate) fn pending_plan(&self, callee: Symbol) -> Option<&'db ClosurePlan> {
        (!self.earlier.contains(&Pass::PartialApplySimplification)).then(|| self.module.closure_plan(callee))?
    }
}
