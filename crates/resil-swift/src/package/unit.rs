//! What is kept of one compiled Swift file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use resil_syntax::split::{Kind, split};
use serde::{Deserialize, Serialize};

use super::references::References;
use crate::stamp::{Fingerprint, Stamp, fingerprint};

pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) text: String,
    pub(super) fingerprint: Fingerprint,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unit {
    /// Of the Swift text and the flags that it was compiled with.
    pub(super) source: Fingerprint,
    /// The modules and headers that it read, other than those of the package's own targets.
    pub(super) externals: Vec<Stamp>,
    /// Of all that it uses from other files, when it was compiled.
    pub(super) inputs: Fingerprint,
    /// Of its SIL, which is an entry of its own. `None` if the file's bodies were skipped.
    pub(super) sil: Option<Fingerprint>,
    pub(super) references: References,
    pub(super) outline: Outline,
}

/// What other files need of a file's SIL.
#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    /// Its imports, Swift declarations and witness tables.
    pub(super) text: String,
    pub(super) imports: BTreeSet<Fingerprint>,
    /// Of its Swift declarations, which show inferred types too.
    pub(super) declarations: Fingerprint,
    /// The top-level names that it declares or extends.
    pub(super) declared: BTreeSet<Fingerprint>,
    /// The words in its declarations.
    pub(super) mentioned: BTreeSet<Fingerprint>,
}

impl Outline {
    pub(super) fn of(sil: &str) -> Outline {
        let (mut text, mut imports, mut declarations) = (String::new(), BTreeSet::new(), Vec::new());
        let mut declared = BTreeSet::new();
        for piece in split(sil) {
            let item = &sil[piece.range];
            match piece.kind {
                Kind::Import => _ = imports.insert(fingerprint(item.trim())),
                Kind::Declaration => {
                    declared.extend(words(piece.name));
                    declarations.push(item.trim());
                }
                Kind::Stage | Kind::WitnessTable => {}
                _ => continue,
            }
            text += item;
        }
        let mentioned = declarations.iter().flat_map(|declaration| words(declaration)).collect();
        // How accessors are printed depends on which of them the compiler has needed.
        let is_accessor = |word: &&str| matches!(*word, "get" | "set" | "_read" | "_modify");
        let spelled = declarations.iter().flat_map(|it| it.split_whitespace()).filter(|word| !is_accessor(word));
        Outline { text, imports, declarations: fingerprint(spelled.collect::<Vec<_>>()), declared, mentioned }
    }
}

fn words(text: &str) -> impl Iterator<Item = Fingerprint> {
    let is_between = |it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && it != '_';
    text.split(is_between).filter(|word| !word.is_empty()).map(fingerprint)
}

impl Unit {
    /// Changes whenever one of its declarations may have.
    pub(super) fn interface(&self) -> Fingerprint {
        fingerprint((&self.references.provides, &self.outline.imports, self.outline.declarations))
    }
}
