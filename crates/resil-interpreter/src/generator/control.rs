//! Branches, switches and loops.

use super::types::{BOOL, ENUMS, INT, Type};
use super::values::{Hold, Value};
use super::{Generator, target};

/// A successor of a terminator.
#[derive(Default)]
pub(super) struct Arm {
    pub(super) label: String,
    arguments: Vec<String>,
    /// Its first instructions.
    prologue: Vec<String>,
    /// The value that it starts with.
    payload: Option<(String, Type, Hold)>,
}

impl Generator<'_, '_> {
    pub(super) fn arm(&mut self, payload: Option<Type>, hold: Hold) -> Arm {
        let payload = payload.map(|ty| (self.fresh("%"), ty, hold));
        let arguments = payload.iter().map(|(name, ty, hold)| self.argument(name, *ty, *hold)).collect();
        Arm { label: self.fresh("bb"), arguments, prologue: Vec::new(), payload }
    }

    /// Runs `write` where it can consume no value that exists now, and forgets those that it defines.
    fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.values.clone();
        self.lend(|_| true);
        let result = write(self);
        self.values = outer;
        result
    }

    fn phi_types(&mut self) -> Vec<Type> {
        let count = self.choices.below(3);
        (0..count).map(|_| if self.choices.one_in(4) { BOOL } else { self.any_type() }).collect()
    }

    /// Writes statements, and ends every value that the scope owns but for its results.
    fn finish_scope(&mut self, results: &[Type]) -> Vec<String> {
        let start = self.names;
        if !self.choices.one_in(4) {
            self.statements();
        }
        self.observe_since(start);
        let mut names = Vec::new();
        for &ty in results {
            // A constant or a known case lets a later branch be threaded.
            if self.choices.one_in(3) {
                self.construct(ty);
            }
            names.push(self.take(ty));
        }
        self.destroy_owned();
        names
    }

    /// Writes arms that each consume the same values and pass others on. All but one may leave the function.
    pub(super) fn merge(&mut self, arms: Vec<Arm>) {
        let (join, results, staying) = (self.fresh("bb"), self.phi_types(), self.choices.below(arms.len()));
        let is_handed = |value: &mut Value| value.hold == Hold::Owned && self.choices.one_in(3);
        let handed: Vec<Value> = self.values.extract_if(.., is_handed).collect();
        for (index, arm) in arms.into_iter().enumerate() {
            self.nested(|this| {
                this.values.extend(handed.iter().cloned());
                this.label(&arm.label, &arm.arguments);
                for instruction in arm.prologue {
                    this.line(instruction);
                }
                if let Some((name, ty, hold)) = arm.payload {
                    if this.choices.one_in(2) {
                        this.observe(&name, ty);
                    }
                    this.keep(name, ty, hold);
                }
                if index != staying && this.choices.one_in(5) {
                    this.statements();
                    this.leave_early();
                } else {
                    let passed = this.finish_scope(&results);
                    this.line(format!("br {}", target(&join, &passed)));
                }
            });
        }
        self.start(&join, &results);
    }

    pub(super) fn branch(&mut self) {
        let [mut first, mut second, third] = [(); 3].map(|()| self.arm(None, Hold::Owned));
        match self.choices.below(8) {
            0 => {
                let (subject, low) = (self.small_number(), self.choices.pick(&[0, 1, 2]));
                let (one, other) = (self.literal(64, low), self.literal(64, low + 1));
                let cases = format!("case {one}: {}, case {other}: {}", first.label, second.label);
                self.line(format!("switch_value {subject}, {cases}, default {}", third.label));
                return self.merge(vec![first, second, third]);
            }
            1 => {
                let (node, leaf, upcast) = (self.take(Type::Node), self.fresh("%"), self.fresh("%"));
                first.arguments.push(format!("{leaf} : {}$Leaf", self.in_ossa("@owned ")));
                first.prologue.push(format!("{upcast} = upcast {leaf} to $Node"));
                first.payload = Some((upcast, Type::Node, Hold::Owned));
                if self.is_ossa {
                    second = self.arm(Some(Type::Node), Hold::Owned);
                } else {
                    second.payload = Some((node.clone(), Type::Node, Hold::Owned));
                }
                self.line(format!("checked_cast_br Node in {node} to Leaf, {}, {}", first.label, second.label));
            }
            2 if !self.is_ossa => {
                // A critical edge, which OSSA forbids.
                let (condition, skipped) = (self.condition(), self.read(INT));
                self.line(format!("cond_br {condition}, {}({skipped}), {}", second.label, first.label));
                self.label(&first.label, &[]);
                let passed = self.nested(|this| this.finish_scope(&[INT]));
                self.line(format!("br {}", target(&second.label, &passed)));
                self.start(&second.label, &[INT]);
                return;
            }
            _ => {
                let condition = self.condition();
                self.line(format!("cond_br {condition}, {}, {}", first.label, second.label));
            }
        }
        self.merge(vec![first, second]);
    }

    pub(super) fn switch_enum(&mut self) {
        let ty = self.choices.pick(&ENUMS);
        if ty.is_trivial() || self.choices.one_in(2) {
            let subject = self.take(ty);
            self.switch_on(&subject, ty, Hold::Owned);
        } else {
            let subject = self.read(ty);
            self.borrowing(&subject, "", |this, borrowed| this.switch_on(&borrowed, ty, Hold::Guaranteed));
        }
    }

    fn switch_on(&mut self, subject: &str, ty: Type, hold: Hold) {
        let cases = ty.cases();
        let listed = if self.choices.one_in(3) { 1 + self.choices.below(cases.len() - 1) } else { cases.len() };
        let (mut text, mut arms) = (format!("switch_enum {subject}"), Vec::new());
        let mut rotated = cases.iter().cycle().skip(self.choices.below(cases.len()));
        for &(case, payload) in rotated.by_ref().take(listed) {
            let mut arm = self.arm(payload, hold);
            // Without OSSA, the block need not take the payload.
            if let Some((name, ..)) = &arm.payload
                && !self.is_ossa
                && self.choices.one_in(2)
            {
                arm.arguments.clear();
                arm.prologue.push(format!("{name} = unchecked_enum_data {subject}, {case}"));
            }
            text += &format!(", case {case}: {}", arm.label);
            arms.push(arm);
        }
        if listed < cases.len() {
            // A default that stands for one case takes that case's payload, and any other takes the enum.
            let is_unique = listed + 1 == cases.len();
            let mut arm = self.arm(if is_unique { rotated.next().and_then(|case| case.1) } else { Some(ty) }, hold);
            if !self.is_ossa {
                arm.arguments.clear();
                arm.payload = Some((subject.to_owned(), ty, hold));
            }
            text += &format!(", default {}", arm.label);
            arms.push(arm);
        }
        // A case without a payload has no ownership of its own to forward.
        if hold == Hold::Owned && !ty.is_trivial() {
            text += self.in_ossa(", forwarding: @owned");
        }
        self.line(text);
        self.merge(arms);
    }

    pub(super) fn switch_enum_in_memory(&mut self) {
        let ty = self.choices.pick(&ENUMS);
        let slot = self.define(format!("alloc_stack ${ty}"));
        self.initialize(&slot, ty);
        let (mut text, mut arms) = (format!("switch_enum_addr {slot}"), Vec::new());
        for &(case, payload) in ty.cases() {
            let mut arm = self.arm(payload, Hold::Owned);
            if let Some((name, payload, _)) = &arm.payload {
                let address = self.fresh("%");
                arm.arguments.clear();
                arm.prologue.push(format!("{address} = unchecked_take_enum_data_addr {slot}, {case}"));
                arm.prologue.push(format!("{name} = load {}{address}", self.qualifier(*payload, "[take] ")));
            }
            text += &format!(", case {case}: {}", arm.label);
            arms.push(arm);
        }
        self.line(text);
        self.scope(&[format!("dealloc_stack {slot}")], |this| this.merge(arms));
    }

    /// A loop of at most four rounds, which tests its counter at the top or at the bottom.
    pub(super) fn repeat(&mut self) {
        let [header, next_round, exit] = [(); 3].map(|()| self.fresh("bb"));
        let (carried, bound, zero) = (self.phi_types(), self.small_number(), self.literal(64, 0));
        let mut first: Vec<String> = carried.iter().map(|&ty| self.take(ty)).collect();
        first.push(zero);
        self.line(format!("br {}", target(&header, &first)));
        let tests_first = self.choices.one_in(2);
        let last = self.nested(|this| {
            let mut current = this.start(&header, &[&carried[..], &[INT]].concat());
            let counter = current.remove(carried.len());
            let test = |this: &mut Self| {
                let goes_on = this.compare("slt", 64, &counter, &bound);
                this.line(format!("cond_br {goes_on}, {next_round}, {exit}"));
                this.label(&next_round, &[]);
            };
            if tests_first {
                test(this);
            }
            let next = this.finish_scope(&carried);
            if !tests_first {
                test(this);
            }
            let one = this.literal(64, 1);
            let stepped = this.binary("add", 64, &counter, &one);
            this.line(format!("br {}", target(&header, &[&next[..], &[stepped]].concat())));
            if tests_first { current } else { next }
        });
        self.label(&exit, &[]);
        for (name, ty) in last.into_iter().zip(carried) {
            self.keep(name, ty, Hold::Owned);
        }
    }

    /// A diamond that passes on either a borrow scope, or a part of a borrowed value.
    pub(super) fn guaranteed_phi(&mut self) {
        if !self.is_ossa {
            return self.branch();
        }
        let [first, second, join] = [(); 3].map(|()| self.fresh("bb"));
        let (condition, is_reborrow, phi) = (self.condition(), self.choices.one_in(2), self.fresh("%"));
        let owners = [(); 2].map(|()| {
            let value = self.read(Type::Pair);
            self.copy(value, Type::Pair)
        });
        let mut ends: Vec<String> = owners.iter().map(|owner| format!("destroy_value {owner}")).collect();
        let mut sources = owners;
        if !is_reborrow {
            sources = sources.map(|owner| self.define(format!("begin_borrow {owner}")));
            ends.splice(..0, sources.iter().map(|source| format!("end_borrow {source}")));
        }
        self.line(format!("cond_br {condition}, {first}, {second}"));
        for (label, source) in [first, second].iter().zip(&sources) {
            self.label(label, &[]);
            let passed = if is_reborrow {
                self.define(format!("begin_borrow {source}"))
            } else {
                self.define(format!("struct_extract {source}, #Pair.node"))
            };
            self.line(format!("br {join}({passed})"));
        }
        let (attribute, ty) = if is_reborrow { ("@reborrow", Type::Pair) } else { ("@guaranteed", Type::Node) };
        self.label(&join, &[format!("{phi} : {attribute} ${ty}")]);
        let borrowed = self.define(format!("borrowed {phi} from ({})", sources.join(", ")));
        if is_reborrow {
            ends.insert(0, format!("end_borrow {borrowed}"));
        }
        self.scope(&ends, |this| this.use_borrowed(borrowed, ty));
    }
}
