//! The values in scope, and the statements that make, copy, borrow and end them.

use super::Generator;
use super::types::Type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    /// The current scope must consume it.
    Owned,
    /// The function owns it, but only leaving the function may end it here.
    Lent,
    /// Trivial or borrowed.
    Guaranteed,
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) name: String,
    pub(super) ty: Type,
    pub(super) hold: Hold,
    /// Later values have larger ones.
    pub(super) age: usize,
}

impl Generator<'_, '_> {
    pub(super) fn keep(&mut self, name: String, ty: Type, hold: Hold) -> String {
        self.names += 1;
        let hold = if ty.is_trivial() { Hold::Guaranteed } else { hold };
        self.values.push(Value { name: name.clone(), ty, hold, age: self.names });
        name
    }

    /// Defines an owned or trivial value.
    pub(super) fn produce(&mut self, instruction: String, ty: Type) -> String {
        let name = self.define(instruction);
        self.keep(name, ty, Hold::Owned)
    }

    /// The index of a value of this type: mostly a recent one, so that expressions repeat and feed each other.
    fn find(&mut self, ty: Type) -> usize {
        let known: Vec<usize> = (0..self.values.len()).filter(|&index| self.values[index].ty == ty).collect();
        if !known.is_empty() && !self.choices.one_in(6) {
            return self.choices.pick(&known).max(self.choices.pick(&known));
        }
        // An operand that was read for the same instruction must not be consumed.
        let owned = self.lend(|_| true);
        self.construct(ty);
        self.restore(&owned);
        self.values.len() - 1
    }

    /// A value to use without consuming it. Take all that an instruction consumes first.
    pub(super) fn read(&mut self, ty: Type) -> String {
        let index = self.find(ty);
        self.values[index].name.clone()
    }

    /// A value that the caller must consume before the next statement.
    pub(super) fn take(&mut self, ty: Type) -> String {
        let index = self.find(ty);
        if self.values[index].hold == Hold::Owned && !self.choices.one_in(3) {
            return self.values.remove(index).name;
        }
        self.copy(self.values[index].name.clone(), ty)
    }

    pub(super) fn copy(&mut self, name: String, ty: Type) -> String {
        match (ty.is_trivial(), self.is_ossa) {
            (true, _) => {}
            (false, true) => return self.define(format!("copy_value {name}")),
            (false, false) if ty.is_reference() => self.line(format!("strong_retain {name}")),
            (false, false) => self.line(format!("retain_value {name}")),
        }
        name
    }

    pub(super) fn destruction(&self, name: &str, ty: Type) -> String {
        match (self.is_ossa, ty.is_reference()) {
            (true, _) => format!("destroy_value {name}"),
            (false, true) => format!("strong_release {name}"),
            (false, false) => format!("release_value {name}"),
        }
    }

    /// Keeps some owned values from being consumed, until they are restored.
    pub(super) fn lend(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Vec<usize> {
        let mut lent = Vec::new();
        for value in self.values.iter_mut().filter(|value| value.hold == Hold::Owned && is_wanted(value)) {
            value.hold = Hold::Lent;
            lent.push(value.age);
        }
        lent
    }

    pub(super) fn restore(&mut self, lent: &[usize]) {
        for value in self.values.iter_mut().filter(|value| lent.contains(&value.age)) {
            value.hold = Hold::Owned;
        }
    }

    /// Runs `write` while a value stays alive.
    pub(super) fn holding(&mut self, name: &str, write: impl FnOnce(&mut Self)) {
        let lent = self.lend(|value| value.name == name);
        write(self);
        self.restore(&lent);
    }

    /// Runs `write` in a borrow scope, and gives it the borrowed value.
    pub(super) fn borrowing(&mut self, name: &str, attributes: &str, write: impl FnOnce(&mut Self, String)) {
        self.holding(name, |this| {
            if this.is_ossa {
                let borrowed = this.define(format!("begin_borrow {attributes}{name}"));
                this.scope(&[format!("end_borrow {borrowed}")], |this| write(this, borrowed));
            } else {
                this.scope(&[], |this| write(this, name.to_owned()));
            }
        });
    }

    pub(super) fn observe(&mut self, name: &str, ty: Type) {
        self.apply(&ty.observer(), &ty.observer_type(), &format!("({name})"));
    }

    /// Shows some of the values that are newer than `age`. The others may be dead code.
    pub(super) fn observe_since(&mut self, age: usize) {
        let recent: Vec<Value> = self.values.iter().filter(|value| value.age > age).cloned().collect();
        for value in recent {
            if self.choices.one_in(3) {
                self.observe(&value.name, value.ty);
            }
        }
    }

    pub(super) fn destroy_owned(&mut self) {
        while self.values.iter().any(|value| value.hold == Hold::Owned) {
            self.destroy_early();
        }
    }

    pub(super) fn destroy_early(&mut self) {
        let owned = (0..self.values.len()).filter(|&index| self.values[index].hold == Hold::Owned);
        if let Some(index) = self.choices.any(owned) {
            let value = self.values.remove(index);
            self.line(self.destruction(&value.name, value.ty));
        }
    }

    /// Makes a value, which is then the last in scope.
    pub(super) fn construct(&mut self, ty: Type) -> String {
        let name = match ty {
            Type::Integer(width) => self.new_integer(width),
            Type::Node => self.new_node(),
            Type::Holder => self.new_object(ty, "alloc_ref $Holder".to_owned()),
            Type::IntBox | Type::PairBox => self.new_object(ty, format!("alloc_box ${ty}")),
            Type::Closure => self.new_closure(),
            _ if ty.cases().is_empty() => {
                let parts: Vec<String> = ty.parts().iter().map(|&(_, part)| self.take(part)).collect();
                let start = if ty == Type::Tuple { "tuple".to_owned() } else { format!("struct ${ty}") };
                self.define(format!("{start} ({})", parts.join(", ")))
            }
            _ => {
                let (case, payload) = self.choices.pick(ty.cases());
                let payload = payload.map(|payload| format!(", {}", self.take(payload))).unwrap_or_default();
                self.define(format!("enum ${ty}, {case}{payload}"))
            }
        };
        self.keep(name, ty, Hold::Owned)
    }

    pub(super) fn new_value(&mut self) {
        let ty = self.any_type();
        if ty.is_trivial() || self.choices.one_in(3) {
            self.construct(ty);
            return;
        }
        let mut name = self.take(ty);
        if self.is_ossa && !self.choices.one_in(3) {
            let attributes = self.choices.pick(&["", "[lexical] ", "[lexical] [var_decl] "]);
            name = self.define(format!("move_value {attributes}{name}"));
        }
        if self.choices.one_in(3) {
            let variable = self.fresh("v");
            self.line(format!("debug_value {name}, let, name \"{variable}\""));
        }
        self.keep(name, ty, Hold::Owned);
    }

    pub(super) fn take_apart(&mut self) {
        let ty = self.choices.pick(&[Type::Point, Type::Pair, Type::Nest, Type::Tuple]);
        if self.is_ossa && self.choices.one_in(2) {
            let whole = self.take(ty);
            let names: Vec<String> = ty.parts().iter().map(|_| self.fresh("%")).collect();
            self.line(format!("({}) = destructure_{} {whole}", names.join(", "), ty.aggregate()));
            for (name, &(_, part)) in names.into_iter().zip(ty.parts()) {
                self.keep(name, part, Hold::Owned);
            }
            return;
        }
        let whole = self.read(ty);
        let (field, part) = self.choices.pick(ty.parts());
        let extract = |this: &mut Self, whole: String| {
            let name = this.define(format!("{}_extract {whole}, {field}", ty.aggregate()));
            let name = this.copy(name, part);
            this.keep(name, part, Hold::Owned);
        };
        if ty.is_trivial() { extract(self, whole) } else { self.borrowing(&whole, "", extract) }
    }

    pub(super) fn borrow(&mut self) {
        let ty = self.choices.pick(&[Type::Node, Type::Pair, Type::Nest, Type::Tuple, Type::Choice, Type::Holder]);
        let (source, attributes) = (self.read(ty), self.maybe("[lexical] "));
        self.borrowing(&source, attributes, |this, borrowed| {
            // The comparison protects a lexical borrow from its first use on.
            if this.choices.one_in(2) {
                this.observe(&borrowed, ty);
            }
            this.use_borrowed(borrowed, ty);
        });
    }

    /// Writes statements that may use a borrowed value and its parts.
    pub(super) fn use_borrowed(&mut self, borrowed: String, ty: Type) {
        for &(field, part) in ty.parts() {
            if self.choices.one_in(2) {
                let name = self.define(format!("{}_extract {borrowed}, {field}", ty.aggregate()));
                self.keep(name, part, Hold::Guaranteed);
            }
        }
        self.keep(borrowed, ty, Hold::Guaranteed);
        self.statements();
    }
}
