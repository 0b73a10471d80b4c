//! The open Swift files, the checks that are due for them, and the outcomes of the last.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};
use resil_ide::Encoding;
use resil_swift::{Runner, package_around};

use super::check::{Job, Project};
use super::outcome::{Findings, Outcome};
use super::text::Text;
use crate::lsp::documents::path_of;
use crate::paths;

pub(crate) struct SwiftDocuments {
    pub(super) open: BTreeMap<Url, Document>,
    outcomes: BTreeMap<Project, Outcome>,
    due: VecDeque<Project>,
    running: Option<Project>,
    /// Whether the running check has been overtaken.
    is_cancelled: bool,
    is_stopped: bool,
    runner: Runner,
}

pub(super) struct Document {
    pub(super) version: i32,
    pub(super) text: Text,
    /// With its folders resolved, as the compiler names it.
    pub(super) path: PathBuf,
    /// Or why it is never checked.
    pub(super) project: Result<Project, &'static str>,
}

fn project_of(path: &Path) -> Result<Project, &'static str> {
    if !paths::is_swift(path) {
        return Err("it is not a `.swift` file on disk");
    }
    // To check a checkout would be to build it as a package of its own.
    if path.ancestors().any(|folder| folder.ends_with(".build")) {
        return Err("it is in a build folder");
    }
    Ok(match package_around(path) {
        Some(root) => Project::Package { root },
        None => Project::Loose { file: path.to_owned() },
    })
}

impl SwiftDocuments {
    pub(crate) fn new(runner: Runner) -> SwiftDocuments {
        let (open, outcomes, due) = Default::default();
        SwiftDocuments { open, outcomes, due, running: None, is_cancelled: false, is_stopped: false, runner }
    }

    /// Whether a document is Swift, even if it is not open.
    pub(super) fn claims(&self, uri: &Url) -> bool {
        self.open.contains_key(uri) || paths::is_swift(Path::new(uri.path()))
    }

    /// Returns why the file is never checked, if it is not.
    pub(super) fn open(&mut self, item: TextDocumentItem) -> Option<&'static str> {
        let path = path_of(&item.uri).map(|path| paths::entry(&path)).unwrap_or_default();
        let project = project_of(&path);
        if let Ok(project) = &project {
            self.make_due(project.clone());
        }
        let reason = project.as_ref().err().copied();
        self.open.insert(item.uri, Document { version: item.version, text: Text::new(item.text), path, project });
        reason
    }

    pub(super) fn change(&mut self, params: DidChangeTextDocumentParams, encoding: Encoding) {
        let Some(document) = self.open.get_mut(&params.text_document.uri) else { return };
        document.version = params.text_document.version;
        for change in params.content_changes {
            document.text = match change.range {
                Some(range) => document.text.edited(range, &change.text, encoding),
                None => Text::new(change.text),
            };
        }
    }

    pub(super) fn save(&mut self, uri: &Url) {
        let Some(saved) = self.open.get(uri).map(|document| document.path.clone()) else { return };
        // A manifest may have come or gone.
        for document in self.open.values_mut() {
            document.project = project_of(&document.path);
        }
        let reads_it = |project: &Project| {
            self.outcomes.get(project).is_some_and(|outcome| outcome.folders.iter().any(|it| saved.starts_with(it)))
        };
        let dependents = self.projects().into_iter().filter(reads_it);
        let reached: Vec<Project> = dependents.chain(project_of(&saved)).collect();
        for project in reached {
            if self.running.as_ref() == Some(&project) {
                self.cancel();
            }
            self.make_due(project);
        }
    }

    pub(super) fn close(&mut self, uri: &Url) {
        self.open.remove(uri);
        let projects = self.projects();
        self.outcomes.retain(|project, _| projects.contains(project));
    }

    /// It comes first, since that is where the user is.
    fn make_due(&mut self, project: Project) {
        self.due.retain(|it| *it != project);
        self.due.push_front(project);
    }

    fn cancel(&mut self) {
        self.is_cancelled = true;
        self.runner.cancel();
    }

    pub(super) fn stop(&mut self) {
        self.is_stopped = true;
        self.due.clear();
        self.cancel();
    }

    pub(super) fn projects(&self) -> BTreeSet<Project> {
        self.open.values().filter_map(|document| document.project.clone().ok()).collect()
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub(super) fn is_pending(&self, project: &Project) -> bool {
        self.running.as_ref() == Some(project) || self.due.contains(project)
    }

    pub(super) fn start_job(&mut self) -> Option<Job> {
        while !self.is_stopped {
            let project = self.due.pop_front()?;
            let members = self.open.values().filter(|document| document.project.as_ref() == Ok(&project));
            // A manifest is no part of its package's code.
            let files: BTreeSet<&PathBuf> = members.map(|it| &it.path).filter(|path| paths::is_input(path)).collect();
            if !files.is_empty() {
                let files = files.into_iter().cloned().collect();
                (self.running, self.is_cancelled) = (Some(project.clone()), false);
                self.runner.resume();
                return Some(Job { project, files });
            }
        }
        None
    }

    /// Says whether the outcome stands. Without one, the job is due again.
    pub(super) fn finish_job(&mut self, job: &Job, outcome: Option<Outcome>) -> bool {
        self.running = None;
        match outcome {
            _ if self.is_cancelled => false,
            Some(outcome) => {
                self.outcomes.insert(job.project.clone(), outcome);
                true
            }
            None => {
                self.due.push_back(job.project.clone());
                false
            }
        }
    }

    /// What the last check has found in a document.
    pub(super) fn findings(&self, document: &Document) -> Option<(&Outcome, &Findings)> {
        let outcome = self.outcomes.get(document.project.as_ref().ok()?)?;
        Some((outcome, outcome.files.get(&document.path)?))
    }

    pub(super) fn at(&self, path: &Path) -> Option<(&Url, &Document)> {
        self.open.iter().find(|(_, document)| document.path == path)
    }
}
