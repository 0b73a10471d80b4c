//! Writes random functions that are valid by construction, with and without ownership.

use fastrand::Rng;

const PRELUDE: &str = include_str!("../../../../test-data/generated/prelude.sil");

const INT: &str = "Builtin.Int64";
const POINT: &str = "Point";
const OBJECT: &str = "Object";
const PAIR: &str = "Pair";
const OPTIONAL: &str = "Optional<Object>";
const CLOSURE: &str = "@callee_guaranteed (Builtin.Int64) -> Builtin.Int64";
const TYPES: [Type; 6] = [INT, POINT, OBJECT, PAIR, OPTIONAL, CLOSURE];

const INT_TO_INT: &str = "$@convention(thin) (Builtin.Int64) -> Builtin.Int64";
const CLOSURE_BODY: &str = "$@convention(thin) (Builtin.Int64, @guaranteed Object, Builtin.Int64) -> Builtin.Int64";
const GENERIC: &str = "$@convention(thin) <τ_0_0> (@in_guaranteed τ_0_0) -> @out τ_0_0";

type Type = &'static str;

fn is_trivial(ty: Type) -> bool {
    ty == INT || ty == POINT
}

/// A file with `count` functions.
pub(crate) fn module(seed: u64, count: usize) -> String {
    let mut random = Rng::with_seed(seed);
    let functions = (0..count).map(|index| {
        let is_ossa = random.u8(..4) != 0;
        Generator { random: random.fork(), is_ossa, ..Generator::default() }.function(index)
    });
    PRELUDE.to_owned() + &functions.collect::<String>()
}

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// The current scope must consume it.
    Owned,
    /// An outer scope owns it.
    Lent,
    /// Trivial or borrowed.
    Guaranteed,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    hold: Hold,
}

#[derive(Default)]
struct Generator {
    random: Rng,
    is_ossa: bool,
    text: String,
    names: usize,
    depth: usize,
    /// What the next instruction may use.
    values: Vec<Value>,
    /// The initialized stack slots.
    slots: Vec<(String, Type)>,
}

impl Generator {
    fn function(mut self, index: usize) -> String {
        let (owned, borrowed, result) = (self.any_type(), self.any_type(), self.any_type());
        let convention = |name, ty| if is_trivial(ty) { ty.to_owned() } else { format!("{name} {ty}") };
        self.text = format!(
            "\nsil {}@f{index} : $@convention(thin) ({}, {}) -> {} {{\n",
            self.in_ossa("[ossa] "),
            convention("@owned", owned),
            convention("@guaranteed", borrowed),
            convention("@owned", result),
        );
        self.start("bb0", &[(owned, Hold::Owned), (borrowed, Hold::Guaranteed)]);
        let result = self.finish_scope(result);
        self.line(format!("return {result}"));
        self.text + "}\n"
    }

    fn any_type(&mut self) -> Type {
        TYPES[self.random.usize(..TYPES.len())]
    }

    fn in_ossa(&self, text: &'static str) -> &'static str {
        if self.is_ossa { text } else { "" }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, instruction: String) {
        self.text += &format!("  {instruction}\n");
    }

    fn define(&mut self, instruction: String) -> String {
        let name = self.fresh("%");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn keep(&mut self, name: String, ty: Type, hold: Hold) -> String {
        self.values.push(Value { name: name.clone(), ty, hold: if is_trivial(ty) { Hold::Guaranteed } else { hold } });
        name
    }

    fn start(&mut self, label: &str, arguments: &[(Type, Hold)]) {
        let mut list = Vec::new();
        for &(ty, hold) in arguments {
            let name = self.fresh("%");
            let ownership = if hold == Hold::Owned { "@owned " } else { "@guaranteed " };
            let ownership = if is_trivial(ty) { "" } else { self.in_ossa(ownership) };
            list.push(format!("{} : {ownership}${ty}", self.keep(name, ty, hold)));
        }
        self.text += &if list.is_empty() { format!("{label}:\n") } else { format!("{label}({}):\n", list.join(", ")) };
    }

    /// The index of a value of this type: mostly one that is there already, so that expressions repeat.
    fn find(&mut self, ty: Type) -> usize {
        let known: Vec<usize> = (0..self.values.len()).filter(|&index| self.values[index].ty == ty).collect();
        if !known.is_empty() && self.random.u8(..8) != 0 {
            return known[self.random.usize(..known.len()).min(self.random.usize(..known.len()))];
        }
        self.construct(ty);
        self.values.len() - 1
    }

    /// A value to read at once.
    fn read(&mut self, ty: Type) -> String {
        let index = self.find(ty);
        self.values[index].name.clone()
    }

    /// A value that the caller must consume.
    fn take(&mut self, ty: Type) -> String {
        let index = self.find(ty);
        if self.values[index].hold == Hold::Owned && self.random.bool() {
            return self.values.remove(index).name;
        }
        self.copy(self.values[index].name.clone(), ty)
    }

    fn copy(&mut self, name: String, ty: Type) -> String {
        match (is_trivial(ty), self.is_ossa) {
            (true, _) => {}
            (false, true) => return self.define(format!("copy_value {name}")),
            (false, false) => self.line(format!("retain_value {name}")),
        }
        name
    }

    fn destroy(&mut self, name: &str) {
        self.line(format!("{} {name}", if self.is_ossa { "destroy_value" } else { "release_value" }));
    }

    fn call(&mut self, callee: &str, ty: &str, arguments: &str) -> String {
        let callee = self.define(format!("function_ref @{callee} : {ty}"));
        self.define(format!("apply {callee}{arguments} : {ty}"))
    }

    fn construct(&mut self, ty: Type) {
        let instruction = match ty {
            INT => format!("integer_literal ${INT}, {}", self.random.u8(..3)),
            POINT => format!("struct $Point ({}, {})", self.read(INT), self.read(INT)),
            OBJECT if self.random.bool() => "alloc_ref $Object".to_owned(),
            OBJECT => {
                let made = self.call("make", "$@convention(thin) () -> @owned Object", "()");
                self.keep(made, ty, Hold::Owned);
                return;
            }
            PAIR => format!("struct $Pair ({}, {})", self.take(OBJECT), self.read(INT)),
            OPTIONAL if self.random.bool() => format!("enum ${OPTIONAL}, #Optional.none!enumelt"),
            OPTIONAL => format!("enum ${OPTIONAL}, #Optional.some!enumelt, {}", self.take(OBJECT)),
            _ => {
                let object = self.take(OBJECT);
                self.closure("", &object)
            }
        };
        let name = self.define(instruction);
        self.keep(name, ty, Hold::Owned);
    }

    fn closure(&mut self, attribute: &str, object: &str) -> String {
        // A private body takes the context itself only if all its closures are alike.
        let private = if attribute.is_empty() { "boxed_body" } else { "stacked_body" };
        let body = if self.random.bool() { private } else { "public_body" };
        let body = self.define(format!("function_ref @{body} : {CLOSURE_BODY}"));
        format!("partial_apply [callee_guaranteed] {attribute}{body}({object}, {}) : {CLOSURE_BODY}", self.read(INT))
    }

    fn condition(&mut self) -> String {
        let (left, right) = (self.read(INT), self.read(INT));
        self.define(format!("builtin \"cmp_eq_Int64\"({left} : ${INT}, {right} : ${INT}) : $Builtin.Int1"))
    }

    fn statements(&mut self) {
        self.depth += 1;
        for _ in 0..self.random.usize(..=12 / self.depth) {
            match self.random.u8(..if self.depth < 4 { 16 } else { 10 }) {
                0..3 => self.arithmetic(),
                3..5 => self.project(),
                5..7 => self.access_slot(),
                7..10 => self.new_value(),
                10 => self.borrow(),
                11 => self.stack_slot(),
                12 => self.stack_closure(),
                13 => self.repeat(),
                _ => self.branch(),
            }
        }
        self.depth -= 1;
    }

    /// Writes statements, and ends every value that the scope owns but for its result.
    fn finish_scope(&mut self, result: Type) -> String {
        self.statements();
        let result = self.take(result);
        let mut owned: Vec<Value> = self.values.extract_if(.., |value| value.hold == Hold::Owned).collect();
        self.random.shuffle(&mut owned);
        owned.iter().for_each(|value| self.destroy(&value.name));
        result
    }

    /// Runs `write` where it can consume no value that exists now, and forgets those that it defines.
    fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.values.clone();
        self.values.iter_mut().filter(|value| value.hold == Hold::Owned).for_each(|value| value.hold = Hold::Lent);
        let result = write(self);
        self.values = outer;
        result
    }

    fn new_value(&mut self) {
        let ty = self.any_type();
        if self.random.bool() {
            return self.construct(ty);
        }
        let mut name = self.take(ty);
        if self.is_ossa && !is_trivial(ty) && self.random.u8(..3) == 0 {
            let attribute = if self.random.bool() { "[lexical] " } else { "" };
            name = self.define(format!("move_value {attribute}{name}"));
        }
        self.keep(name, ty, Hold::Owned);
    }

    fn arithmetic(&mut self) {
        let (left, right) = (self.read(INT), self.read(INT));
        let name = match self.random.u8(..6) {
            0 => self.call("hash", INT_TO_INT, &format!("({left})")),
            1 => self.call("same", INT_TO_INT, &format!("({left})")),
            2 => {
                let arguments = format!("({})", self.read(OBJECT));
                self.call("look", "$@convention(thin) (@guaranteed Object) -> Builtin.Int64", &arguments)
            }
            3 => {
                let closure = self.read(CLOSURE);
                self.define(format!("apply {closure}({left}) : ${CLOSURE}"))
            }
            4 => {
                let condition = self.condition();
                return self.line(format!("cond_fail {condition}, \"equal\""));
            }
            _ => self.define(format!("builtin \"xor_Int64\"({left} : ${INT}, {right} : ${INT}) : ${INT}")),
        };
        self.keep(name, INT, Hold::Guaranteed);
    }

    fn project(&mut self) {
        let fields = [(POINT, "x", INT), (POINT, "y", INT), (PAIR, "object", OBJECT), (PAIR, "number", INT)];
        let (ty, field, field_type) = fields[self.random.usize(..fields.len())];
        let index = self.find(ty);
        let Value { name, hold, .. } = self.values[index].clone();
        if hold == Hold::Guaranteed {
            let part = self.define(format!("struct_extract {name}, #{ty}.{field}"));
            self.keep(part, field_type, Hold::Guaranteed);
        } else if self.is_ossa {
            let (whole, object, number) = (self.take(PAIR), self.fresh("%"), self.fresh("%"));
            self.line(format!("({object}, {number}) = destructure_struct {whole}"));
            self.keep(object, OBJECT, Hold::Owned);
            self.keep(number, INT, Hold::Owned);
        }
    }

    fn borrow(&mut self) {
        let (source, result) = (self.read(PAIR), self.any_type());
        let name = self.nested(|this| {
            let borrowed = if this.is_ossa { this.define(format!("begin_borrow {source}")) } else { source };
            // At the front, where `find` looks most.
            this.values.insert(0, Value { name: borrowed.clone(), ty: PAIR, hold: Hold::Guaranteed });
            this.project();
            let name = this.finish_scope(result);
            if this.is_ossa {
                this.line(format!("end_borrow {borrowed}"));
            }
            name
        });
        self.keep(name, result, Hold::Owned);
    }

    fn qualifier(&self, ty: Type, nontrivial: &'static str) -> &'static str {
        self.in_ossa(if is_trivial(ty) { "[trivial] " } else { nontrivial })
    }

    fn stack_slot(&mut self) {
        // A function is passed indirectly only at another abstraction level.
        let (ty, result) = (TYPES[self.random.usize(..TYPES.len() - 1)], self.any_type());
        let (slot, first) = (self.define(format!("alloc_stack ${ty}")), self.take(ty));
        self.line(format!("store {first} to {}{slot}", self.qualifier(ty, "[init] ")));
        self.slots.push((slot.clone(), ty));
        let name = self.nested(|this| this.finish_scope(result));
        self.keep(name, result, Hold::Owned);
        self.slots.pop();
        self.free(&slot, ty);
    }

    fn free(&mut self, slot: &str, ty: Type) {
        if self.random.bool() {
            let last = self.define(format!("load {}{slot}", self.qualifier(ty, "[take] ")));
            self.keep(last, ty, Hold::Owned);
        } else {
            self.line(format!("destroy_addr {slot}"));
        }
        self.line(format!("dealloc_stack {slot}"));
    }

    fn access_slot(&mut self) {
        let Some((slot, ty)) = self.random.choice(&self.slots).cloned() else { return };
        match self.random.u8(..4) {
            0 => {
                let loaded = self.define(format!("load {}{slot}", self.qualifier(ty, "[copy] ")));
                let name = if self.is_ossa { loaded } else { self.copy(loaded, ty) };
                self.keep(name, ty, Hold::Owned);
            }
            1 => {
                let value = self.take(ty);
                self.line(format!("destroy_addr {slot}"));
                self.line(format!("store {value} to {}{slot}", self.qualifier(ty, "[init] ")));
            }
            _ => {
                let out = self.define(format!("alloc_stack ${ty}"));
                let callee = if self.random.bool() { "copies" } else { "forwards" };
                self.call(callee, GENERIC, &format!("<{ty}>({out}, {slot})"));
                self.free(&out, ty);
            }
        }
    }

    fn stack_closure(&mut self) {
        let (object, result) = (self.read(OBJECT), self.any_type());
        let name = self.nested(|this| {
            let instruction = this.closure("[on_stack] ", &object);
            let closure = this.define(instruction);
            let name = this.finish_scope(result);
            let run = format!("$@convention(thin) (@guaranteed @noescape {CLOSURE}) -> {INT}");
            this.call("run", &run, &format!("({closure})"));
            this.line(format!("{} {closure}", if this.is_ossa { "destroy_value" } else { "dealloc_stack" }));
            name
        });
        self.keep(name, result, Hold::Owned);
    }

    /// Two arms that each consume the same values and pass one on. The second may be a dead end.
    fn branch(&mut self) {
        let [first, second, join] = [(); 3].map(|()| self.fresh("bb"));
        let mut payload = Vec::new();
        let terminator = if self.random.bool() {
            format!("cond_br {}, {first}, {second}", self.condition())
        } else {
            payload.push((OBJECT, Hold::Owned));
            let cases = format!("case #Optional.some!enumelt: {first}, case #Optional.none!enumelt: {second}");
            // A `.none` has no ownership of its own to forward.
            format!("switch_enum {}, {cases}{}", self.take(OPTIONAL), self.in_ossa(", forwarding: @owned"))
        };
        self.line(terminator);
        let handed: Vec<Value> =
            self.values.extract_if(.., |it| it.hold == Hold::Owned && self.random.bool()).collect();
        let result = self.any_type();
        for (label, arguments, is_dead_end) in [(first, payload, false), (second, vec![], self.random.u8(..4) == 0)] {
            self.nested(|this| {
                this.values.extend(handed.iter().cloned());
                this.start(&label, &arguments);
                let terminator = if is_dead_end {
                    this.statements();
                    "unreachable".to_owned()
                } else {
                    format!("br {join}({})", this.finish_scope(result))
                };
                this.line(terminator);
            });
        }
        self.start(&join, &[(result, Hold::Owned)]);
    }

    /// A loop that carries one value.
    fn repeat(&mut self) {
        let [header, latch, exit] = [(); 3].map(|()| self.fresh("bb"));
        let ty = self.any_type();
        let first = self.take(ty);
        self.line(format!("br {header}({first})"));
        let last = self.nested(|this| {
            this.start(&header, &[(ty, Hold::Owned)]);
            let (next, condition) = (this.finish_scope(ty), this.condition());
            this.line(format!("cond_br {condition}, {latch}, {exit}"));
            this.start(&latch, &[]);
            this.line(format!("br {header}({next})"));
            next
        });
        self.start(&exit, &[]);
        self.keep(last, ty, Hold::Owned);
    }
}
