//! What each analysis makes of one function.

use resil_ide::{FunctionInfo, SourceLocation};
use serde_json::{Value, json};

use crate::functions;
use crate::output::printable;
use crate::report::Format;

/// As lines of text, and as fields of JSON.
pub(super) struct Shown {
    pub(super) lines: Vec<String>,
    pub(super) fields: Vec<(&'static str, Value)>,
}

impl Shown {
    pub(super) fn new(lines: Vec<String>, field: &'static str, value: Value) -> Shown {
        Shown { lines, fields: vec![(field, value)] }
    }

    pub(super) fn render(self, function: &FunctionInfo, format: Format) -> String {
        match format {
            Format::Human => {
                let indented = self.lines.iter().map(|line| format!("  {}", printable(line)).trim_end().to_owned());
                [functions::title(function)].into_iter().chain(indented).map(|line| line + "\n").collect()
            }
            Format::Json => {
                let named = [("function", json!(function.symbol)), ("name", json!(function.demangled))];
                format!("{}\n", named.into_iter().chain(self.fields).collect::<Value>())
            }
        }
    }
}

pub(super) fn source_json(source: Option<&SourceLocation>) -> Value {
    source.map_or(Value::Null, |it| json!({"file": it.file, "line": it.line, "column": it.column}))
}
