//! A loop that writes to a copy-on-write buffer, which it shares in some rounds.
//!
//! No result depends on whether the buffer is found unique, unless it is found so wrongly.

use super::Generator;
use super::types::{INT, Type};

/// Buffers are counted as any other object is.
const OBJECT: Type = Type::Node;

impl Generator<'_, '_> {
    pub(super) fn copy_on_write(&mut self) {
        let [header, sharing, unshared, writing, next_round, exit] = [(); 6].map(|()| self.fresh("bb"));
        let (shared_round, zero, one, last) =
            (self.small_number(), self.literal(64, 0), self.literal(64, 1), self.literal(64, 3));
        let [variable, snapshot] = [(); 2].map(|()| {
            let (slot, buffer) =
                (self.define("alloc_stack $Buffer".to_owned()), self.call("new_buffer", &format!("({zero})")));
            self.store(&buffer, &slot, OBJECT);
            slot
        });
        let (in_scope, round) = (self.values.len(), self.fresh("%"));
        self.line(format!("br {header}({zero})"));

        self.label(&header, &[format!("{round} : ${INT}")]);
        let shares = self.compare("eq", 64, &round, &shared_round);
        self.line(format!("cond_br {shares}, {sharing}, {unshared}"));
        self.label(&sharing, &[]);
        // Few other loops are written without OSSA, where a `once` is remembered too.
        self.read_lazy_global();
        self.line(format!("copy_addr {variable} to {snapshot}"));
        self.line(format!("br {writing}"));
        self.label(&unshared, &[]);
        self.line(format!("br {writing}"));

        self.label(&writing, &[]);
        let stepped = self.binary("add", 64, &round, &one);
        self.write_buffer(&variable, &stepped);
        let goes_on = self.compare("slt", 64, &round, &last);
        self.line(format!("cond_br {goes_on}, {next_round}, {exit}"));
        self.label(&next_round, &[]);
        self.line(format!("br {header}({stepped})"));

        self.label(&exit, &[]);
        self.values.truncate(in_scope);
        for slot in [snapshot, variable] {
            self.call("observe_memory", &format!("<Buffer>({slot})"));
            self.line(format!("destroy_addr {slot}"));
            self.line(format!("dealloc_stack {slot}"));
        }
    }

    fn write_buffer(&mut self, variable: &str, number: &str) {
        let [unique, shared, join] = [(); 3].map(|()| self.fresh("bb"));
        let [is_unique, checked, own] = [(); 3].map(|()| self.fresh("%"));
        let buffer = self.define(format!("load {}{variable}", self.in_ossa("[take] ")));
        self.line(format!("({is_unique}, {checked}) = begin_cow_mutation {buffer}"));
        self.line(format!("cond_br {is_unique}, {unique}, {shared}"));
        self.label(&unique, &[]);
        self.line(format!("br {join}({checked})"));
        self.label(&shared, &[]);
        self.line(self.destruction(&checked, OBJECT));
        let copy = self.call("new_buffer", &format!("({number})"));
        self.line(format!("br {join}({copy})"));

        self.label(&join, &[format!("{own} : {}$Buffer", self.in_ossa("@owned "))]);
        self.borrowing(&own, "", |this, borrowed| {
            let element = this.define(format!("ref_element_addr {borrowed}, #Buffer.element"));
            this.store(number, &element, INT);
        });
        let written = self.define(format!("end_cow_mutation {own}"));
        self.store(&written, variable, OBJECT);
    }
}
