//! SIL names a method without its argument labels, so the compiler reads back one overload for another that looks alike.
//! No edit of the text can mend that. This finds the programs that it would change.

use resil_syntax::split::{Kind, split};
use rustc_hash::{FxHashMap, FxHashSet};

/// The methods, with their types, that some table lists more than once.
#[derive(Default)]
pub struct Overloads(FxHashSet<(String, String)>);

impl Overloads {
    pub fn in_tables_of(sil: &str) -> Overloads {
        let tables = split(sil).filter(|piece| is_table(piece.kind));
        let repeated = tables.flat_map(|piece| repeated_entries(&sil[piece.range]));
        Overloads(repeated.map(|(method, ty)| (method.to_owned(), ty.to_owned())).collect())
    }

    /// A method that the program defines or can come to call, and that the compiler would take for another.
    pub fn first_misread<'a>(&self, sil: &'a str) -> Option<&'a str> {
        let (mut functions, mut pending) = (FxHashMap::default(), Vec::new());
        let own = Overloads::in_tables_of(sil);
        for piece in split(sil) {
            let text = &sil[piece.range.clone()];
            let header = text.lines().find(|line| line.starts_with("sil")).unwrap_or_default();
            match header.split(' ').nth(1) {
                Some("hidden" | "private" | "shared" | "public_external") if piece.kind == Kind::Function => {
                    functions.extend(mentions(header).next().map(|name| (name, text)));
                }
                Some("public_external") => {}
                _ if is_table(piece.kind)
                    && let Some(&(method, _)) = repeated_entries(text).first() =>
                {
                    return Some(method);
                }
                _ => pending.push(text),
            }
        }
        while let Some(text) = pending.pop() {
            pending.extend(mentions(text).filter_map(|name| functions.remove(name)));
            for line in text.lines().filter(|line| line.contains("_method ")) {
                let Some((method, rest)) = line.split_once(", #").and_then(|(_, it)| it.split_once(" : ")) else {
                    continue;
                };
                let is_it = |(listed, ty): &(String, String)| {
                    listed == method
                        && rest.strip_prefix(ty).is_some_and(|end| end.starts_with(',') || end.starts_with(" : $"))
                };
                if self.0.iter().chain(&own.0).any(is_it) {
                    return Some(method);
                }
            }
        }
        None
    }
}

fn is_table(kind: Kind) -> bool {
    matches!(kind, Kind::VTable | Kind::WitnessTable)
}

fn repeated_entries(table: &str) -> Vec<(&str, &str)> {
    let entries = table.lines().filter_map(|line| line.split_once('#')?.1.rsplit_once(" : @")?.0.split_once(": "));
    let mut seen = FxHashSet::default();
    entries.filter(|&entry| !seen.insert(entry)).collect()
}

/// The symbols in a text. The attributes of types that it also finds are no function's names.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| rest.split_whitespace().next())
}

#[cfg(test)]
mod tests {
    use super::Overloads;

    const LIBRARY: &str = "sil_witness_table Int: Number module Swift {
  method #Number.init!allocator: <Self> (Self.Type) -> (Int) -> Self : @exact
  method #Number.init!allocator: <Self> (Self.Type) -> (Int) -> Self : @clamping
  method #Number.init!allocator: <Self> (Self.Type) -> (Float) -> Self : @float
}
";

    fn program(linkage: &str, argument: &str) -> String {
        format!(
            "sil {linkage}@convert : $() -> () {{
bb0:
  %0 = witness_method $T, #Number.init!allocator : <Self> (Self.Type) -> ({argument}) -> Self : $() -> ()
  unreachable
}}
"
        )
    }

    #[test]
    fn only_a_reachable_lookup_of_a_repeated_entry_is_misread() {
        let overloads = Overloads::in_tables_of(LIBRARY);
        let caller = "sil @main : $() -> () {\nbb0:\n  %0 = function_ref @convert : $() -> ()\n  unreachable\n}\n";
        assert_eq!(overloads.first_misread(&program("", "Int")), Some("Number.init!allocator"));
        assert_eq!(overloads.first_misread(&program("", "Float")), None);
        assert_eq!(overloads.first_misread(&program("hidden ", "Int")), None);
        assert_eq!(overloads.first_misread(&(program("hidden ", "Int") + caller)), Some("Number.init!allocator"));
    }

    #[test]
    fn a_table_of_the_programs_own_is_misread_and_an_external_one_is_not() {
        assert_eq!(Overloads::default().first_misread(LIBRARY), Some("Number.init!allocator"));
        assert_eq!(Overloads::default().first_misread(&LIBRARY.replace("table ", "table public_external ")), None);
    }
}
