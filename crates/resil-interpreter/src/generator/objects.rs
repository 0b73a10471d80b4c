//! Class instances and boxes, whose variables may alias, and existentials.

use super::Generator;
use super::places::Sharing;
use super::types::{INT, Type};
use super::values::Hold;

impl Generator<'_, '_> {
    fn variable(&mut self, object: &str, ty: Type, name: &str) -> String {
        let opcode = if ty.is_formal() { "ref_element_addr" } else { "project_box" };
        self.define(format!("{opcode} {object}, {name}"))
    }

    pub(super) fn new_node(&mut self) -> String {
        match self.choices.below(6) {
            0 => self.call("make", "()"),
            1 | 2 => {
                let leaf = self.define("alloc_ref $Leaf".to_owned());
                self.new_object(Type::Node, format!("upcast {leaf} to $Node"))
            }
            _ => self.new_object(Type::Node, "alloc_ref $Node".to_owned()),
        }
    }

    pub(super) fn new_object(&mut self, ty: Type, allocation: String) -> String {
        let mut fields: Vec<_> = ty.variables().iter().map(|&(name, ty)| (name, ty, self.take(ty))).collect();
        if ty == Type::Node {
            let id = self.literal(64, (1000 * (self.callees.len() + 1) + self.names) as i128);
            fields.push(("#Node.id", INT, id));
        }
        let object = self.define(allocation);
        self.borrowing(&object, "", |this, borrowed| {
            for (name, field, value) in fields {
                let address = this.variable(&borrowed, ty, name);
                this.store(&value, &address, field);
            }
        });
        object
    }

    /// A box as a `var` has one. It escapes only if a statement copies it.
    pub(super) fn local_box(&mut self) {
        let ty = self.choices.pick(&[Type::IntBox, Type::PairBox]);
        let (name, contents) = ty.variables()[0];
        let first = self.take(contents);
        let (boxed, attributes) = (self.define(format!("alloc_box ${ty}")), self.maybe("[lexical] [var_decl] "));
        self.scope(&[self.destruction(&boxed, ty)], |this| {
            this.borrowing(&boxed, attributes, |this, borrowed| {
                let address = this.variable(&borrowed, ty, name);
                this.store(&first, &address, contents);
                if this.choices.one_in(3) {
                    return this.use_place(&address, contents, Sharing::Exclusive);
                }
                this.keep(borrowed, ty, Hold::Guaranteed);
                if ty == Type::IntBox && this.choices.one_in(2) {
                    let closure = this.counting_closure();
                    this.keep(closure, Type::Closure, Hold::Owned);
                    this.call_closure();
                }
                this.use_place(&address, contents, Sharing::Shared);
            });
        });
    }

    pub(super) fn heap_place(&mut self) {
        let ty = self.choices.pick(&[Type::Node, Type::Node, Type::Holder, Type::IntBox, Type::PairBox]);
        let (object, (name, field)) = (self.read(ty), self.choices.pick(ty.variables()));
        self.borrowing(&object, "", |this, borrowed| {
            let address = this.variable(&borrowed, ty, name);
            this.use_place(&address, field, Sharing::Shared);
        });
    }

    /// Loads a variable twice, with something in between that may or may not write to it.
    pub(super) fn reload_after_alias(&mut self) {
        let ty = self.choices.pick(&[Type::Node, Type::IntBox]);
        let (name, _) = ty.variables()[0];
        let (object, other, number) = (self.read(ty), self.read(ty), self.read(INT));
        self.borrowing(&object, "", |this, borrowed| {
            let address = this.variable(&borrowed, ty, name);
            this.load_take(&address, INT);
            if this.choices.one_in(3) {
                this.simple_call();
            } else {
                this.borrowing(&other, "", |this, other| {
                    let alias = this.variable(&other, ty, name);
                    this.store(&number, &alias, INT);
                });
            }
            let second = this.load_take(&address, INT);
            this.observe(&second, INT);
        });
    }

    fn archetype(&mut self, protocol: &str) -> String {
        self.names += 1;
        format!("@opened(\"00000000-0000-0000-{:04}-{:012}\", any {protocol}) Self", self.callees.len(), self.names)
    }

    /// Calls a requirement on an opened existential, which is its last argument.
    fn call_witness(&mut self, archetype: &str, method: &str, lowered: &str, arguments: &[&str]) -> String {
        let protocol = if method.starts_with("Shape") { "Shape" } else { "Weighed" };
        let (name, formal) = method.split_once(" : ").unwrap_or_default();
        let ty = format!("$@convention(witness_method: {protocol}) <S where S : {protocol}> {lowered}");
        let opened =
            format!("{} : ${}{archetype}", arguments[arguments.len() - 1], if protocol == "Shape" { "*" } else { "" });
        let method = format!("#{name} : <Self where Self : {protocol}> {formal}");
        let callee = self.define(format!("witness_method ${archetype}, {method}, {opened} : {ty}"));
        self.define(format!("apply {callee}<{archetype}>({}) : {ty}", arguments.join(", ")))
    }

    pub(super) fn existential(&mut self) {
        if self.choices.one_in(3) {
            return self.class_existential();
        }
        let (ty, slot) =
            (self.choices.pick(&[Type::Point, Type::Pair]), self.define("alloc_stack $any Shape".to_owned()));
        self.wrap(&slot, ty);
        self.scope(&[format!("destroy_addr {slot}"), format!("dealloc_stack {slot}")], |this| {
            for _ in 0..1 + this.choices.below(3) {
                if this.choices.one_in(3) {
                    this.statements();
                }
                this.use_existential(&slot);
            }
        });
    }

    fn wrap(&mut self, slot: &str, ty: Type) {
        let value = self.take(ty);
        let payload = self.define(format!("init_existential_addr {slot}, ${ty}"));
        self.store(&value, &payload, ty);
    }

    fn use_existential(&mut self, slot: &str) {
        match self.choices.below(5) {
            0 => {
                let archetype = self.archetype("Shape");
                let opened = self.define(format!("open_existential_addr mutable_access {slot} to $*{archetype}"));
                self.call_witness(&archetype, "Shape.grow : (inout Self) -> () -> ()", "(@inout S) -> ()", &[&opened]);
            }
            1 => {
                // From here on it may hold another type.
                let (ty, other) =
                    (self.choices.pick(&[Type::Point, Type::Pair]), self.define("alloc_stack $any Shape".to_owned()));
                self.wrap(&other, ty);
                self.line(format!("copy_addr [take] {other} to {slot}"));
                self.line(format!("dealloc_stack {other}"));
            }
            _ => {}
        }
        let (scale, archetype) = (self.read(INT), self.archetype("Shape"));
        let opened = self.define(format!("open_existential_addr immutable_access {slot} to $*{archetype}"));
        let area = if self.choices.one_in(3) {
            self.call("measure", &format!("<{archetype}>({scale}, {opened})"))
        } else {
            let method = format!("Shape.area : (Self) -> ({INT}) -> {INT}");
            self.call_witness(&archetype, &method, &format!("({INT}, @in_guaranteed S) -> {INT}"), &[&scale, &opened])
        };
        self.observe(&area, INT);
    }

    fn class_existential(&mut self) {
        let (node, archetype) = (self.take(Type::Node), self.archetype("Weighed"));
        let existential = self.define(format!("init_existential_ref {node} : $Node : $Node, $any Weighed"));
        let opened = self.define(format!("open_existential_ref {existential} to ${archetype}"));
        let method = format!("Weighed.weigh : (Self) -> () -> {INT}");
        let weight = self.call_witness(&archetype, &method, &format!("(@guaranteed S) -> {INT}"), &[&opened]);
        self.line(self.destruction(&opened, Type::Node));
        self.observe(&weight, INT);
    }
}
