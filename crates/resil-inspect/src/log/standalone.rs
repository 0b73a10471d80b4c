//! One snapshot as a SIL file.

use std::collections::BTreeMap;

use resil_ir::{Opcode, Ty};
use resil_syntax::{Item, parse_item};

use super::Snapshot;

/// How the names of the stages start that work on raw SIL.
const RAW_STAGES: [&str; 2] = ["SILGen", "Mandatory Diagnostic"];

impl Snapshot<'_> {
    /// Its SIL, with the stage, the imports and the declarations of symbols that a lone function is printed without.
    pub fn standalone(&self) -> String {
        let sil = self.sil.trim().replace("\r\n", "\n") + "\n";
        if self.is_whole_module {
            return sil;
        }
        let is_raw = RAW_STAGES.iter().any(|start| self.heading.stage.starts_with(start));
        let mut out = format!("sil_stage {}\n\n", if is_raw { "raw" } else { "canonical" });
        out += "import Builtin\nimport Swift\nimport SwiftShims\n\n";
        for (symbol, (keyword, ty)) in self.undeclared_symbols() {
            out += &format!("{keyword} @{symbol} : ${}\n\n", ty.spelling());
        }
        out + &sil
    }

    fn undeclared_symbols(&self) -> BTreeMap<&str, (&'static str, Ty)> {
        let mut symbols = BTreeMap::new();
        for function in &self.functions {
            let Item::Function(function) = parse_item(function.state.text).item else { continue };
            let Some(body) = &function.body else { continue };
            for inst in body.insts().map(|inst| &body[inst]) {
                let (Some(symbol), Some(ty)) = (inst.symbol(), inst.last_type()) else { continue };
                let keyword = match inst.op {
                    Opcode::FunctionRef => "sil",
                    Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef => "sil [dynamically_replacable]",
                    Opcode::GlobalAddr | Opcode::GlobalValue => "sil_global public_external",
                    _ => continue,
                };
                symbols.insert(symbol.as_str(), (keyword, ty.object()));
            }
        }
        for function in &self.functions {
            symbols.remove(function.state.symbol);
        }
        symbols
    }
}
