//! Repository hygiene, as tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::repository;

/// The repository's files with one of `extensions`, and their text.
fn files(extensions: &[&str]) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(repository()).min_depth(1).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "target" && name != "node_modules"
    });
    let files: Vec<_> = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty(), "found no files to check");
    files
}

#[test]
fn every_module_says_what_it_is_for() {
    let mut undocumented = files(&["rs"]);
    undocumented.retain(|(_, text)| !text.starts_with("//!"));
    let paths: Vec<_> = undocumented.into_iter().map(|(path, _)| path).collect();
    assert!(paths.is_empty(), "these do not start with a //! line: {paths:#?}");
}

#[test]
fn no_line_ends_in_whitespace() {
    let mut places = Vec::new();
    for (path, text) in files(&["rs", "md", "toml", "swift"]) {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with([' ', '\t']));
        places.extend(lines.map(|(number, _)| format!("{}:{number}", path.display())));
    }
    assert!(places.is_empty(), "trailing whitespace at {places:#?}");
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    words.chars().filter(|&c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_')).collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let mut broken = Vec::new();
    for (page, text) in files(&["md"]).into_iter().filter(|(page, _)| !page.is_symlink()) {
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            // With a space, it is code such as `[Int](repeating: 0, count: 1)`.
            if link.starts_with("https://") || link.contains(' ') {
                continue;
            }
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section =
                |text: String| text.lines().filter(|line| line.starts_with('#')).any(|line| anchor(line) == section);
            let exists =
                if section.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_section) };
            if !exists {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links: {broken:#?}");
}

/// A module's path within its crate. That of the root is empty.
type ModulePath = Vec<String>;

/// For each module of a crate, the others that its code names through `crate::`, `super::` or `self::`.
fn module_graph(source: &Path) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut texts = BTreeMap::<ModulePath, String>::new();
    for (path, text) in files(&["rs"]) {
        let Ok(relative) = path.strip_prefix(source) else { continue };
        let mut module: ModulePath = relative.with_extension("").iter().map(|it| it.display().to_string()).collect();
        module.retain(|name| name != "lib" && name != "main");
        if module.last().is_none_or(|name| name != "tests") {
            let code = text.split("#[cfg(test)]").next().unwrap().lines().filter(|it| !it.trim().starts_with("//"));
            texts.insert(module, code.collect());
        }
    }
    let named_in = |(module, text): (&ModulePath, &String)| {
        let mut named = BTreeSet::new();
        let parent = &module[..module.len().saturating_sub(1)];
        for (keyword, base) in [("crate::", &module[..0]), ("super::", parent), ("self::", &module[..])] {
            for mut path in text.split(keyword).skip(1).flat_map(|rest| paths_at(rest, base)) {
                while !texts.contains_key(&path) {
                    path.pop();
                }
                named.insert(path);
            }
        }
        named.remove(module);
        (module.clone(), named)
    };
    texts.iter().map(named_in).collect()
}

/// The paths that a text starts with: `a::b`, or those of `a::{b, c::{d}}`.
fn paths_at(text: &str, base: &[String]) -> Vec<ModulePath> {
    let (mut paths, mut path, mut groups) = (Vec::new(), base.to_vec(), Vec::new());
    for token in text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
        let (name, end) = token.split_at(token.floor_char_boundary(token.len() - 1));
        path.extend((!name.is_empty()).then(|| name.to_owned()));
        match (end, groups.last()) {
            (":", _) | (" ", Some(_)) => {}
            ("{", _) if name.is_empty() => groups.push(path.len()),
            ("," | "}", Some(&prefix)) => {
                paths.extend((path.len() > prefix).then(|| path.clone()));
                if end == "}" {
                    groups.pop();
                }
                let Some(&prefix) = groups.last() else { break };
                path.truncate(prefix);
            }
            _ => {
                paths.push(path);
                break;
            }
        }
    }
    paths
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for source in ["crates/resil-db/src", "crates/resil/src"] {
        let mut graph = module_graph(&repository().join(source));
        assert!(graph.values().flatten().count() > graph.len(), "found too few imports in {source}");
        while let Some((leaf, _)) = graph.iter().find(|(_, named)| named.iter().all(|it| !graph.contains_key(it))) {
            graph.remove(&leaf.clone());
        }
        assert!(graph.is_empty(), "these are on a circle, or lead to one: {:?}", graph.keys());
    }
}

#[test]
fn each_layer_of_the_database_uses_only_those_before_it() {
    let layers = ["source", "program", "analysis", "pipeline"];
    let layer = |module: &ModulePath| layers.iter().position(|layer| module.first().is_some_and(|it| it == layer));
    for (module, named) in module_graph(&repository().join("crates/resil-db/src")) {
        for other in named.iter().filter(|_| layer(&module).is_some()) {
            assert!(layer(other) <= layer(&module), "{module:?} uses {other:?}");
        }
    }
}
