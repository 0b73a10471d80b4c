//! The thread that checks Swift files. Their diagnostics are published under one lock, so none follows a file's closing.

use std::time::Duration;

use anyhow::anyhow;

use super::check::{self, Checker, Job, Project};
use super::diagnostics::Presenter;
use super::documents::SwiftDocuments;
use super::outcome::Outcome;
use crate::imports::ImportFlags;
use crate::lsp::progress::Progress;
use crate::lsp::server::{Server, catch_panic};
use crate::toolchain::Swift;

/// Cancelled programs end well within this. A check that waits for another resil's build has none running.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

pub(crate) fn check_forever(server: &Server, swift: Swift, imports: ImportFlags) -> ! {
    let mut checker = Checker::new(swift, imports);
    loop {
        let mut documents = server.swift.lock();
        let Some(job) = documents.start_job() else {
            server.swift_changed.wait(&mut documents);
            continue;
        };
        let projects = documents.projects();
        drop(documents);
        // Not on closing, since editors often close a package's only open file just before they open the next.
        checker.keep_only(&projects);

        let progress = server.settings.client.progress.then(|| Progress::begin(&server.client, title(&job.project)));
        let outcome = run(&mut checker, &job, &|step| progress.iter().for_each(|progress| progress.report(step)));
        let mut documents = server.swift.lock();
        if documents.finish_job(&job, outcome)
            && let Err(panic) = catch_panic(|| publish(server, &documents, &job))
        {
            server.client.show_error(format!("resil cannot show what it has found: {panic}"));
        }
        drop(progress);
        server.swift_changed.notify_all();
    }
}

fn title(project: &Project) -> String {
    let (Project::Package { root: path } | Project::Loose { file: path }) = project;
    format!("Checking {} for data races", path.file_name().unwrap_or_default().display())
}

fn run(checker: &mut Checker, job: &Job, progress: &(dyn Fn(&str) + Sync)) -> Option<Outcome> {
    let (code, error) = match catch_panic(|| checker.check(job, progress)) {
        Ok(Ok(outcome)) => return outcome,
        Ok(Err(error)) => ("unchecked-file", error),
        Err(panic) => {
            checker.keep_only(&Default::default());
            ("internal-error", anyhow!(panic))
        }
    };
    Some(check::failed(job, code, &error.context("this file was not checked for data races")))
}

fn publish(server: &Server, documents: &SwiftDocuments, job: &Job) {
    for (uri, document) in documents.open.iter().filter(|(_, it)| it.project.as_ref() == Ok(&job.project)) {
        if let Some((outcome, findings)) = documents.findings(document) {
            let diagnostics = Presenter::new(documents, outcome, &server.settings.client).all(findings);
            server.client.publish(uri.clone(), diagnostics, Some(document.version));
        }
    }
}

/// Ends the toolchain's programs, and starts no more.
pub(crate) fn stop(server: &Server) {
    let mut documents = server.swift.lock();
    documents.stop();
    server.swift_changed.wait_while_for(&mut documents, |documents| documents.is_running(), TIME_TO_STOP);
}
