//! Compares two files item by item, blind to whatever does not change their meaning.

mod names;

use std::collections::BTreeMap;

use resil_analysis::Cfg;
use resil_db::{FileId, ItemId, Kind};
use resil_ir::{Body, Function, Header, InstId, ValueDef};
use resil_syntax::code::code_lines;
use resil_syntax::{Item, SourceMap, print_function};
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, TextDiff};

use crate::{Cancellable, Snapshot};

/// An item that is not the same in two files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// What became of it.
    pub change: Change,
    /// `@symbol` for a function or a global, and else the item's first line.
    pub title: String,
    /// The hunks of a unified diff. Their line numbers count within the item, as resil prints it for comparing.
    pub hunks: String,
}

/// What became of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Only the new file has it.
    Added,
    /// Only the old file has it.
    Removed,
    /// Both have it, and they differ.
    Changed,
}

impl Snapshot {
    /// The items that differ, sorted by kind and name. These make no difference: comments, the order of items and
    /// blocks, the names of values and blocks, `loc`s, scopes, the UUIDs of archetypes, and operands' stated types.
    /// A line with a syntax error may be left out of the comparison.
    pub fn diff(&self, old: FileId, new: FileId) -> Cancellable<Vec<Difference>> {
        self.answer(|| self.differences([old, new]))
    }

    fn differences(&self, files: [FileId; 2]) -> Vec<Difference> {
        let mut namesakes: BTreeMap<_, [Vec<ItemId>; 2]> = BTreeMap::new();
        for (side, document) in files.map(|file| self.view.document(file)).into_iter().enumerate() {
            for &item in document.items() {
                let label = document.label(item);
                if !matches!(label.kind, Kind::Scopes | Kind::Trivia) {
                    namesakes.entry((label.kind as u8, label.name.map(|name| name.as_str()))).or_default()[side]
                        .push(item);
                }
            }
        }
        let mut differences = Vec::new();
        for items in namesakes.values() {
            let texts = |side: usize| items[side].iter().map(move |&item| self.view.document(files[side]).text(item));
            if !texts(0).eq(texts(1)) {
                let [old, new] = [0, 1].map(|side| {
                    items[side].iter().filter_map(|&item| self.normal(files[side], item)).collect::<Vec<_>>()
                });
                compare_namesakes(&old, &new, &mut differences);
            }
        }
        differences
    }

    /// `None` for an item that holds only positions.
    fn normal(&self, file: FileId, item: ItemId) -> Option<Normal> {
        let document = self.view.document(file);
        let (name, text) = match &resil_db::parse(self.view.db(), document.input(item)).item {
            Item::CoverageMap(_) => return None,
            Item::Function(function) => (function.header.name, normal_function(function.header, function.body.clone())),
            Item::Global(global) => {
                let (name, linkage, attrs, ty) = (global.name, global.linkage, global.attrs, global.ty);
                let has_body = global.initializer.is_some();
                let header = Header { linkage, attrs, has_body, ..Header::declaration(name, ty) };
                (name, normal_function(header, global.initializer.clone()).replacen("sil", "sil_global", 1))
            }
            _ => {
                let lines = code_lines(document.text(item));
                let indent = |index| if index == 0 || index + 1 == lines.len() { "" } else { "  " };
                let text = lines.iter().enumerate().map(|(index, line)| format!("{}{line}\n", indent(index))).collect();
                return Some(Normal {
                    title: lines.first()?.trim_end_matches([' ', '{']).to_owned(),
                    text,
                    has_names: false,
                });
            }
        };
        Some(Normal { title: format!("@{name}"), text, has_names: true })
    }
}

/// An item printed so that equal meanings give equal texts.
struct Normal {
    title: String,
    text: String,
    /// Whether it numbers values, blocks and archetypes.
    has_names: bool,
}

fn normal_function(header: Header, mut body: Option<Body>) -> String {
    if let Some(body) = &mut body {
        let mut layout = Cfg::new(body).reverse_postorder();
        let reachable: FxHashSet<_> = layout.iter().copied().collect();
        layout.extend(body.blocks().filter(|block| !reachable.contains(block)));
        body.reorder_blocks(layout);
        for inst in body.insts().collect::<Vec<InstId>>() {
            for position in 0..body[inst].operands.len() {
                // Nothing else tells the type of an `undef`.
                if !matches!(body[body[inst].operands[position].value], ValueDef::Undef(_)) {
                    body[inst].operands[position].stated = None;
                }
            }
        }
    }
    let mut text = String::new();
    print_function(&mut text, &Function { header, body, has_errors: false }, &SourceMap::default(), None);
    if let Some(comment) = text.rfind("\n} // end") {
        text.replace_range(comment.., "\n}\n");
    }
    names::number_archetypes(&text)
}

/// Extensions, overloads and witnesses share names. Those that are in both files cancel, and the rest are paired.
fn compare_namesakes(old: &[Normal], new: &[Normal], differences: &mut Vec<Difference>) {
    let (removed, mut added) = (surplus(old, new), surplus(new, old));
    let is_only_pair = removed.len() == 1 && added.len() == 1;
    for old in removed {
        let partner = added.iter().position(|new| is_only_pair || new.title == old.title).map(|at| added.remove(at));
        differences.push(match partner {
            Some(new) if new.has_names => {
                difference(Change::Changed, new, &old.text, &names::adopt(&old.text, &new.text))
            }
            Some(new) => difference(Change::Changed, new, &old.text, &new.text),
            None => difference(Change::Removed, old, &old.text, ""),
        });
    }
    differences.extend(added.into_iter().map(|new| difference(Change::Added, new, "", &new.text)));
}

/// The items left when each of `others` has cancelled one that equals it.
fn surplus<'a>(items: &'a [Normal], others: &[Normal]) -> Vec<&'a Normal> {
    let mut unmatched: FxHashMap<&str, usize> = FxHashMap::default();
    for other in others {
        *unmatched.entry(&other.text).or_default() += 1;
    }
    let mut left = Vec::new();
    for item in items {
        match unmatched.get_mut(item.text.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item),
        }
    }
    left
}

fn difference(change: Change, item: &Normal, old: &str, new: &str) -> Difference {
    let hunks = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(old, new).unified_diff().to_string();
    Difference { change, title: item.title.clone(), hunks }
}
