//! Checks a scratch copy, with resil and with the compiler, as edits to it are tried.

use std::path::{Path, PathBuf};

use anyhow::Result;
use resil_advice::{Advised, Fix, is_race};
use resil_ide::Diagnostic;
use resil_swift::{Judgement, Package};

use super::scratch::{Rewritten, Scratch};
use crate::toolchain::Swift;
use crate::{advice, paths, progress};

pub(super) struct Trial<'a> {
    swift: &'a Swift,
    scratch: Scratch,
    subject: Subject,
    /// What resil says of the copy as it is, once that is known.
    diagnostics: Option<Vec<Diagnostic>>,
}

enum Subject {
    Package(Box<Package>),
    Files(Vec<PathBuf>),
}

impl<'a> Trial<'a> {
    /// All its targets are checked, since an edit to one can break another.
    pub(super) fn of_package(package: &Package, swift: &'a Swift) -> Result<Trial<'a>> {
        let scratch = Scratch::new()?;
        for folder in package.folders() {
            scratch.add(&folder)?;
        }
        let root = scratch.copy_of(package.root());
        let copy = Package::new(
            root.clone(),
            vec![root],
            swift.package_options(&[]),
            &swift.toolchain,
            &swift.cache.temporary()?,
        )?;
        Ok(Trial { swift, scratch, subject: Subject::Package(Box::new(copy)), diagnostics: None })
    }

    pub(super) fn of_files(files: &[PathBuf], swift: &'a Swift) -> Result<Trial<'a>> {
        let scratch = Scratch::new()?;
        let copies = files.iter().map(|file| scratch.add(file)).collect::<Result<_>>()?;
        Ok(Trial { swift, scratch, subject: Subject::Files(copies), diagnostics: None })
    }

    fn check(&mut self) -> Result<&[Diagnostic]> {
        let diagnostics = match (self.diagnostics.take(), &mut self.subject) {
            (Some(known), _) => known,
            (None, Subject::Package(package)) => {
                let (spinner, root) = (progress::spinning(String::new()), package.root().to_owned());
                // The compiler's verdict on a target needs the modules of the others, so SwiftPM must run.
                package.note_change(&root);
                package.check(&|step| spinner.set_message(step.to_owned()))?.diagnostics
            }
            (None, Subject::Files(files)) => self.swift.check_quietly(files)?,
        };
        Ok(self.diagnostics.insert(diagnostics))
    }

    /// What is not a race, in terms of the user's own files.
    pub(super) fn unchecked(&mut self) -> Result<Vec<Diagnostic>> {
        let mut others: Vec<Diagnostic> = self.check()?.iter().filter(|it| !is_race(it)).cloned().collect();
        for diagnostic in &mut others {
            for location in diagnostic.notes.iter_mut().map(|note| &mut note.location).chain([&mut diagnostic.location])
            {
                for file in location.source.iter_mut().map(|source| &mut source.file).chain([&mut location.file]) {
                    *file = paths::shown(&self.scratch.original_of(Path::new(file)));
                }
            }
        }
        Ok(others)
    }

    /// Those that are under the user's paths.
    pub(super) fn races(&mut self, focus: &[PathBuf]) -> Result<Vec<Advised>> {
        let focus: Vec<PathBuf> = focus.iter().map(|path| self.scratch.copy_of(path)).collect();
        let is_in_focus = |race: &Diagnostic| {
            let source = race.location.source.as_ref();
            source.is_some_and(|source| focus.iter().any(|path| Path::new(&source.file).starts_with(path)))
        };
        let races = self.check()?.iter().filter(|it| is_race(it) && is_in_focus(it)).cloned().collect();
        Ok(match &self.subject {
            Subject::Package(_) => advice::advise(races, &[]),
            Subject::Files(files) => advice::advise(races, files),
        })
    }

    pub(super) fn judge(&mut self) -> Result<Judgement> {
        if let Subject::Package(_) = self.subject {
            self.check()?;
        }
        match &mut self.subject {
            Subject::Package(package) => package.judge(),
            Subject::Files(files) => self.swift.judge(files),
        }
    }

    /// The compiler's new judgement, if the fix is kept.
    pub(super) fn keep_if_better(&mut self, fix: &Fix, before: &Judgement) -> Result<Option<Judgement>> {
        let undo = self.scratch.apply(fix)?;
        self.diagnostics = None;
        let after = self.judge()?;
        if after.improves_on(before) {
            return Ok(Some(after));
        }
        undo.run()?;
        self.diagnostics = None;
        Ok(None)
    }

    /// Where a fix begins, in the user's own files.
    pub(super) fn place(&self, fix: &Fix) -> String {
        let place = |edit: &resil_advice::Edit| {
            format!("{}:{}", paths::shown(&self.scratch.original_of(Path::new(&edit.file))), edit.line)
        };
        fix.edits.first().map(place).unwrap_or_default()
    }

    pub(super) fn into_rewritten(self) -> Vec<Rewritten> {
        self.scratch.rewritten()
    }
}
