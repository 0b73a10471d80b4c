//! Accesses that nest, and so may trap. They are to storage that nothing uses outside an access.

use super::Generator;
use super::types::{INT, Type};

impl Generator<'_, '_> {
    pub(super) fn nested_accesses(&mut self) {
        let (outer, kind) = (self.checked_global(), self.choices.pick(&["read", "modify"]));
        let within = self.choices.below(6);
        let promise = if within == 0 { "[no_nested_conflict] " } else { "" };
        let access = self.define(format!("begin_access [{kind}] [dynamic] {promise}{outer}"));
        self.touch(&access, kind);
        match within {
            0 | 1 => {}
            2 | 3 => {
                let (inner, kind) = (self.checked_global(), self.choices.pick(&["read", "read", "modify"]));
                let access = self.define(format!("begin_access [{kind}] [dynamic] [no_nested_conflict] {inner}"));
                self.touch(&access, kind);
                self.line(format!("end_access {access}"));
            }
            4 => _ = self.call("reset_tally", "()"),
            _ => {
                let resetter = self.define("alloc_ref $TallyResetter".to_owned());
                self.line(self.destruction(&resetter, Type::Node));
                // A release that comes last may move out of the access.
                self.touch(&access, kind);
            }
        }
        self.line(format!("end_access {access}"));
    }

    fn checked_global(&mut self) -> String {
        let name = self.choices.pick(&["tally", "score", "rank"]);
        self.define(format!("global_addr @{name} : $*{INT}"))
    }

    /// A load would not do: once it is forwarded, the access is dead, and goes with its check as in the compiler.
    fn touch(&mut self, access: &str, kind: &str) {
        if kind == "read" {
            self.call("observe_memory", &format!("<{INT}>({access})"));
        } else {
            let number = self.literal(64, self.names as i128);
            self.store(&number, access, INT);
        }
    }
}
