//! Memory: stack slots, globals, and the ways to read and write a place.

use super::Generator;
use super::types::{INT, Type};
use super::values::Hold;

/// Initialized memory.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) address: String,
    pub(super) ty: Type,
    pub(super) sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    /// Nothing else reaches it, so it may be lent to any call.
    Exclusive,
    /// Other code may reach it, so nothing runs during an access to it.
    Shared,
    ReadOnly,
}

impl Generator<'_, '_> {
    pub(super) fn qualifier(&self, ty: Type, nontrivial: &'static str) -> &'static str {
        self.in_ossa(if ty.is_trivial() { "[trivial] " } else { nontrivial })
    }

    pub(super) fn store(&mut self, value: &str, address: &str, ty: Type) {
        self.line(format!("store {value} to {}{address}", self.qualifier(ty, "[init] ")));
    }

    pub(super) fn load_take(&mut self, address: &str, ty: Type) -> String {
        self.produce(format!("load {}{address}", self.qualifier(ty, "[take] ")), ty)
    }

    fn load_copy(&mut self, address: &str, ty: Type) -> String {
        let loaded = self.define(format!("load {}{address}", self.qualifier(ty, "[copy] ")));
        let name = if self.is_ossa { loaded } else { self.copy(loaded, ty) };
        self.keep(name, ty, Hold::Owned)
    }

    fn assign(&mut self, value: &str, address: &str, ty: Type) {
        match self.choices.below(3) {
            _ if ty.is_trivial() => self.store(value, address, ty),
            0 | 1 if self.is_ossa => self.line(format!("store {value} to [assign] {address}")),
            0 => {
                self.line(format!("destroy_addr {address}"));
                self.store(value, address, ty);
            }
            _ => {
                self.load_take(address, ty);
                self.store(value, address, ty);
            }
        }
    }

    /// Initializes private memory: at once, or part by part.
    pub(super) fn initialize(&mut self, address: &str, ty: Type) {
        if !ty.parts().is_empty() && self.choices.one_in(3) {
            for &(field, part) in ty.parts() {
                let address = self.define(format!("{}_element_addr {address}, {field}", ty.aggregate()));
                self.initialize(&address, part);
            }
        } else if !ty.cases().is_empty() && self.choices.one_in(2) {
            let (case, payload) = self.choices.pick(ty.cases());
            if let Some(payload) = payload {
                let value = self.take(payload);
                let data = self.define(format!("init_enum_data_addr {address}, {case}"));
                self.store(&value, &data, payload);
            }
            self.line(format!("inject_enum_addr {address}, {case}"));
        } else {
            let value = self.take(ty);
            self.store(&value, address, ty);
        }
    }

    /// Leaves private memory uninitialized.
    fn deinitialize(&mut self, address: &str, ty: Type) {
        match self.choices.below(4) {
            0 if !ty.parts().is_empty() => {
                for &(field, part) in ty.parts() {
                    let address = self.define(format!("{}_element_addr {address}, {field}", ty.aggregate()));
                    self.deinitialize(&address, part);
                }
            }
            1 if !ty.is_trivial() => self.line(format!("destroy_addr {address}")),
            _ => drop(self.load_take(address, ty)),
        }
    }

    /// Writes statements that may use a place, and starts with an access.
    pub(super) fn use_place(&mut self, address: &str, ty: Type, sharing: Sharing) {
        self.places.push(Place { address: address.to_owned(), ty, sharing });
        self.access();
        self.statements();
        self.access();
        self.places.pop();
    }

    pub(super) fn stack_slot(&mut self) {
        let (ty, attributes) = (self.any_type(), self.maybe("[lexical] "));
        let variable =
            if self.choices.one_in(3) { format!(", var, name \"{}\"", self.fresh("v")) } else { String::new() };
        let slot = self.define(format!("alloc_stack {attributes}${ty}{variable}"));
        self.scope(&[format!("dealloc_stack {slot}")], |this| {
            if this.choices.one_in(4) {
                this.statements();
            }
            this.initialize(&slot, ty);
            this.if_left(&[format!("destroy_addr {slot}")], |this| this.use_place(&slot, ty, Sharing::Exclusive));
            this.deinitialize(&slot, ty);
        });
    }

    fn global(&mut self) -> Place {
        let (name, ty) = self.choices.pick(&[("number", INT), ("cache", Type::OptionalNode)]);
        Place { address: self.define(format!("global_addr @{name} : $*{ty}")), ty, sharing: Sharing::Shared }
    }

    pub(super) fn read_lazy_global(&mut self) {
        let flag = self.define("global_addr @lazy_flag : $*Builtin.Word".to_owned());
        let pointer = self.define(format!("address_to_pointer {flag} to $Builtin.RawPointer"));
        let initializer =
            self.define("function_ref @initialize_lazy : $@convention(c) (Builtin.RawPointer) -> ()".to_owned());
        let token = self.define(format!("builtin \"once\"({pointer}, {initializer}) : $Builtin.SILToken"));
        let address = self.define(format!("global_addr @lazy : $*{INT} depends_on {token}"));
        let value = self.load_take(&address, INT);
        self.observe(&value, INT);
    }

    /// The path to a random part of a type, and that part's type.
    fn path(&mut self, mut ty: Type) -> (Vec<(Type, &'static str)>, Type) {
        let mut path = Vec::new();
        while !ty.parts().is_empty() && !self.choices.one_in(3) {
            let (field, part) = self.choices.pick(ty.parts());
            path.push((ty, field));
            ty = part;
        }
        (path, ty)
    }

    /// Runs `write` on the address of a part of a place, at times within an access scope.
    fn accessing(&mut self, place: &Place, path: &[(Type, &str)], kind: &str, write: impl FnOnce(&mut Self, &str)) {
        let enforcement = if place.sharing == Sharing::Shared { "dynamic" } else { "static" };
        let begin = format!("begin_access [{kind}] [{enforcement}] {}", place.address);
        let access = self.choices.one_in(3).then(|| self.define(begin));
        let mut address = access.clone().unwrap_or_else(|| place.address.clone());
        for (ty, field) in path {
            address = self.define(format!("{}_element_addr {address}, {field}", ty.aggregate()));
        }
        write(self, &address);
        if let Some(access) = access {
            self.line(format!("end_access {access}"));
        }
    }

    pub(super) fn access(&mut self) {
        let count = self.places.len();
        let place = if count == 0 || self.choices.one_in(8) {
            self.global()
        } else {
            // The larger of two draws, so that inner places are used more.
            self.places[self.choices.below(count).max(self.choices.below(count))].clone()
        };
        let (path, ty) = self.path(place.ty);
        if place.sharing == Sharing::ReadOnly || self.choices.one_in(2) {
            self.read_place(&place, &path, ty);
        } else {
            self.write_place(&place, &path, ty);
        }
    }

    fn read_place(&mut self, place: &Place, path: &[(Type, &str)], ty: Type) {
        let cases = (!ty.cases().is_empty() && self.choices.one_in(3)).then(|| self.selection(ty, INT));
        let start = self.names;
        self.accessing(place, path, "read", |this, address| match (cases, this.choices.below(8)) {
            (Some(cases), _) => drop(this.produce(format!("select_enum_addr {address}{cases}"), INT)),
            (None, 0) if ty.is_formal() => drop(this.call("observe_memory", &format!("<{ty}>({address})"))),
            (None, choice @ (1 | 2)) => {
                let copy = this.define(format!("alloc_stack ${ty}"));
                if choice == 1 && ty.is_formal() {
                    let callee = this.choices.pick(&["copies", "forwards"]);
                    this.call(callee, &format!("<{ty}>({copy}, {address})"));
                } else {
                    this.line(format!("copy_addr {address} to [init] {copy}"));
                }
                this.deinitialize(&copy, ty);
                this.line(format!("dealloc_stack {copy}"));
            }
            (None, _) => drop(this.load_copy(address, ty)),
        });
        self.observe_since(start);
    }

    fn write_place(&mut self, place: &Place, path: &[(Type, &str)], ty: Type) {
        match self.choices.below(8) {
            0 if ty == INT => {
                self.accessing(place, path, "modify", |this, address| {
                    drop(this.call("mutate", &format!("({address})")))
                });
            }
            1 if place.sharing == Sharing::Exclusive => self.accessing(place, path, "modify", |this, address| {
                this.deinitialize(address, ty);
                this.initialize(address, ty);
            }),
            choice @ (2 | 3) => {
                let source = self.define(format!("alloc_stack ${ty}"));
                self.initialize(&source, ty);
                self.accessing(place, path, "modify", |this, address| {
                    if choice == 2 && ty.is_formal() {
                        let old = this.define(format!("alloc_stack ${ty}"));
                        this.call("exchange", &format!("<{ty}>({old}, {address}, {source})"));
                        this.deinitialize(&old, ty);
                        this.line(format!("dealloc_stack {old}"));
                    } else if this.choices.one_in(2) {
                        this.line(format!("copy_addr [take] {source} to {address}"));
                    } else {
                        this.line(format!("copy_addr {source} to {address}"));
                        this.deinitialize(&source, ty);
                    }
                });
                self.line(format!("dealloc_stack {source}"));
            }
            _ => {
                let value = self.take(ty);
                self.accessing(place, path, "modify", |this, address| this.assign(&value, address, ty));
            }
        }
    }

    /// The index of an exclusive place.
    pub(super) fn exclusive_place(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<usize> {
        let is_candidate = |place: &Place| place.sharing == Sharing::Exclusive && is_wanted(place.ty);
        self.choices.any((0..self.places.len()).filter(|&index| is_candidate(&self.places[index])))
    }

    /// Runs `write` while an exclusive place is shared or read-only.
    pub(super) fn restricting(&mut self, index: usize, sharing: Sharing, write: impl FnOnce(&mut Self)) {
        self.places[index].sharing = sharing;
        write(self);
        self.places[index].sharing = Sharing::Exclusive;
    }

    /// A `load_borrow` or a `store_borrow`.
    pub(super) fn borrow_memory(&mut self) {
        if let Some(index) = self.exclusive_place(|ty| !ty.is_trivial()) {
            let Place { address, ty, .. } = self.places[index].clone();
            let borrowed = self.define(format!("{} {address}", if self.is_ossa { "load_borrow" } else { "load" }));
            let ends = Vec::from_iter(self.is_ossa.then(|| format!("end_borrow {borrowed}")));
            self.restricting(index, Sharing::ReadOnly, |this| {
                this.scope(&ends, |this| this.use_borrowed(borrowed, ty))
            });
            return;
        }
        let ty = self.choices.pick(&[Type::Node, Type::Pair, Type::Choice]);
        let value = self.read(ty);
        self.borrowing(&value, "", |this, borrowed| {
            let slot = this.define(format!("alloc_stack ${ty}"));
            let mut ends = vec![format!("dealloc_stack {slot}")];
            let mut address = slot;
            if this.is_ossa {
                address = this.define(format!("store_borrow {borrowed} to {address}"));
                ends.insert(0, format!("end_borrow {address}"));
            } else {
                this.store(&borrowed, &address, ty);
            }
            this.scope(&ends, |this| {
                this.statements();
                let copy = this.load_copy(&address, ty);
                this.observe(&copy, ty);
            });
        });
    }

    /// Loads the count of deinits around a destroy, which may change it.
    pub(super) fn count_deinits(&mut self) {
        let global = self.define(format!("global_addr @deinits : $*{INT}"));
        let load = format!("load {}{global}", self.qualifier(INT, ""));
        self.define(load.clone());
        self.destroy_early();
        let count = self.define(load);
        self.call("expect_deinits", &format!("({count})"));
    }
}
