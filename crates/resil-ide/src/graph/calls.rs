//! The call graph: a solid edge for a direct call, a dashed one for a possible call, a dotted one for a reference.

use std::collections::BTreeMap;

use resil_db::{FileId, queries};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FADED, text_box, title};
use crate::{FunctionInfo, Snapshot};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    Refers,
    MayCall,
    Calls,
}

impl Snapshot {
    /// A function, and all that lead to it.
    pub(super) fn transitive_callers<'a>(
        &self,
        file: FileId,
        functions: &'a [FunctionInfo],
        symbol: &'a str,
    ) -> FxHashSet<&'a str> {
        let mut callers = FxHashMap::<&str, Vec<&str>>::default();
        for caller in functions {
            let (links, _) = self.links(file, &caller.symbol).unwrap_or_default();
            for callee in links.into_keys() {
                callers.entry(callee).or_default().push(&caller.symbol);
            }
        }
        let (mut reached, mut worklist) = (FxHashSet::default(), vec![symbol]);
        while let Some(next) = worklist.pop() {
            reached.insert(next);
            worklist.extend(callers.remove(next).unwrap_or_default());
        }
        reached
    }

    pub(super) fn call_statements(
        &self,
        file: FileId,
        functions: &[FunctionInfo],
        roots: &[&FunctionInfo],
        is_shown: impl Fn(&str) -> bool,
    ) -> String {
        let known: FxHashMap<&str, _> = functions.iter().map(|it| (it.symbol.as_str(), it)).collect();
        let mut reached: Vec<&str> = roots.iter().map(|root| root.symbol.as_str()).collect();
        let mut numbers: FxHashMap<&str, usize> = reached.iter().copied().zip(0..).collect();
        let mut out = String::new();
        let mut caller = 0;
        while let Some(&symbol) = reached.get(caller) {
            let function = known.get(symbol);
            let (links, is_complete) = self.links(file, symbol).unwrap_or((BTreeMap::new(), true));
            let mut lines = vec![function.map_or_else(|| format!("@{symbol}"), |function| title(function))];
            if !is_complete {
                lines.push("(also calls unknown functions)".to_owned());
            }
            let style = if function.is_some_and(|function| function.has_body) { "" } else { FADED };
            out += &format!("  f{caller} [{}{style}];\n", text_box(&lines));
            for (callee, link) in links.into_iter().filter(|(callee, _)| is_shown(callee)) {
                let callee = *numbers.entry(callee).or_insert_with(|| {
                    reached.push(callee);
                    reached.len() - 1
                });
                let style = match link {
                    Link::Refers => " [style=dotted]",
                    Link::MayCall => " [style=dashed]",
                    Link::Calls => "",
                };
                out += &format!("  f{caller} -> f{callee}{style};\n");
            }
            caller += 1;
        }
        out
    }

    /// The strongest link from a body to each function, and whether it can call no others.
    fn links(&self, file: FileId, symbol: &str) -> Option<(BTreeMap<&'static str, Link>, bool)> {
        let piece = self.function_piece(file, symbol)?;
        let body = piece.body()?;
        let mut links = BTreeMap::new();
        for inst in body.insts() {
            body[inst].for_each_symbol(|name| {
                if self.view.function(file, name).is_some() {
                    links.insert(name.as_str(), Link::Refers);
                }
            });
        }
        let sites = queries::callees(piece.db, piece.version());
        for (_, callees) in sites {
            let link = if callees.is_complete && callees.functions.len() == 1 { Link::Calls } else { Link::MayCall };
            for callee in &callees.functions {
                let strongest = links.entry(callee.as_str()).or_insert(link);
                *strongest = link.max(*strongest);
            }
        }
        Some((links, sites.iter().all(|(_, callees)| callees.is_complete)))
    }
}
