//! Gives each race its advice, from the Swift files around it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use resil_advice::{Advised, Sources, is_race};
use resil_ide::{Diagnostic, Location};
use resil_swift::package_around;

use crate::{input, paths, swift};

/// The files that an edit may change or break.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Loose,
    Package(PathBuf),
    /// SIL does not list its module's files, so those beside the one that it names stand in.
    Folder(PathBuf),
    Nowhere,
}

/// `loose` are the Swift files that were compiled as one module, outside any package.
pub(crate) fn advise(diagnostics: Vec<Diagnostic>, loose: &[PathBuf]) -> Vec<Advised> {
    advise_again(diagnostics, loose, &mut Parsed::default())
}

/// The Swift files as earlier advice has parsed them.
#[derive(Default)]
pub(crate) struct Parsed(BTreeMap<Scope, Sources>);

/// Like [`advise`]. Every file is read anew, but only one that has changed is parsed again.
pub(crate) fn advise_again(diagnostics: Vec<Diagnostic>, loose: &[PathBuf], parsed: &mut Parsed) -> Vec<Advised> {
    let races = diagnostics.iter().filter(|diagnostic| is_race(diagnostic));
    let locations = races.flat_map(|race| race.notes.iter().map(|note| &note.location).chain([&race.location]));
    let names: BTreeMap<PathBuf, String> = locations.filter_map(swift_file).collect();
    let loose: Vec<PathBuf> = loose.iter().map(|path| paths::entry(path)).collect();

    let mut scopes = BTreeMap::<Scope, Sources>::new();
    let advise_one = |diagnostic: Diagnostic| {
        if !is_race(&diagnostic) {
            return diagnostic.into();
        }
        let scope = match swift_file(&diagnostic.location) {
            Some((path, _)) if loose.contains(&path) => Scope::Loose,
            Some((path, _)) => match package_around(&path) {
                Some(root) => Scope::Package(root),
                None => path.parent().map_or(Scope::Nowhere, |folder| Scope::Folder(folder.to_owned())),
            },
            None => Scope::Nowhere,
        };
        let sources = scopes.entry(scope).or_insert_with_key(|scope| {
            let mut sources = read(files_of(scope, &loose), &names);
            sources.reuse(parsed.0.remove(scope).unwrap_or_default());
            sources
        });
        resil_advice::advise(diagnostic, sources)
    };
    let advised = diagnostics.into_iter().map(advise_one).collect();
    parsed.0.extend(scopes);
    advised
}

/// The real path of the Swift file at a location, and what the location calls it.
fn swift_file(location: &Location) -> Option<(PathBuf, String)> {
    let name = &location.source.as_ref()?.file;
    Some((paths::entry(&swift::find_source(&location.file, name)?), name.clone()))
}

fn files_of(scope: &Scope, loose: &[PathBuf]) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = match scope {
        Scope::Loose => return loose.to_vec(),
        Scope::Nowhere => return Vec::new(),
        Scope::Package(root) => paths::walk(root).flatten().map(walkdir::DirEntry::into_path).collect(),
        Scope::Folder(folder) => folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect(),
    };
    files.retain(|file| paths::is_swift(file) && paths::is_input(file));
    // A package inside this one is a dependency, which is not for an edit to change.
    if let Scope::Package(root) = scope {
        files.retain(|file| package_around(file).as_ref() == Some(root));
    }
    files.sort();
    files
}

fn read(files: Vec<PathBuf>, names: &BTreeMap<PathBuf, String>) -> Sources {
    let are_relative = names.values().any(|name| Path::new(name).is_relative());
    let mut sources = Sources::default();
    for path in files {
        let usual = || if are_relative { paths::shown(&path) } else { path.display().to_string() };
        if let Ok(text) = input::read_regular_file(&path) {
            sources.add(names.get(&path).cloned().unwrap_or_else(usual), text);
        }
    }
    sources
}
