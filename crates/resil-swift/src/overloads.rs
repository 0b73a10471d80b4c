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
        // The functions that count only once something mentions them, and the texts that count already.
        let (mut unreached, mut pending) = (FxHashMap::default(), Vec::new());
        for piece in split(sil) {
            let text = &sil[piece.range.clone()];
            let header = text.lines().find(|line| line.starts_with("sil")).unwrap_or_default();
            let linkage = header.split(' ').nth(1).unwrap_or_default();
            if piece.kind == Kind::Function && matches!(linkage, "hidden" | "private" | "shared" | "public_external") {
                unreached.extend(mentions(header).next().map(|name| (name, text)));
            } else if linkage != "public_external" {
                if is_table(piece.kind)
                    && let Some(&(method, _)) = repeated_entries(text).first()
                {
                    return Some(method);
                }
                pending.push(text);
            }
        }
        let own = Overloads::in_tables_of(sil);
        while let Some(text) = pending.pop() {
            pending.extend(mentions(text).filter_map(|name| unreached.remove(name)));
            for (method, ty) in text.lines().filter_map(lookup) {
                if self.contains(method, ty) || own.contains(method, ty) {
                    return Some(method);
                }
            }
        }
        None
    }

    /// `ty` goes on to the end of the lookup's line.
    fn contains(&self, method: &str, ty: &str) -> bool {
        let is_whole = |rest: &str| rest.starts_with(',') || rest.starts_with(" : $");
        self.0.iter().any(|(name, listed)| name == method && ty.strip_prefix(listed).is_some_and(is_whole))
    }
}

/// The method and what follows it in a line such as `%1 = class_method %0, #METHOD : TYPE, ...`.
fn lookup(line: &str) -> Option<(&str, &str)> {
    let (_, operands) = line.split_once("_method ")?;
    operands.split_once(", #")?.1.split_once(" : ")
}

fn is_table(kind: Kind) -> bool {
    matches!(kind, Kind::VTable | Kind::WitnessTable)
}

/// Each entry is `#METHOD: TYPE : @FUNCTION`.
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
