//! Publishing diagnostics. One thread does it all, so an older version never follows a newer one.

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag};
use resil_ide::{Cancellable, Note};

use super::client_capabilities::ClientCapabilities;
use super::diagnostic_form::{diagnostic, severity, with_related};
use super::server::{Server, catch_panic};
use super::view::View;
use crate::swift::SwiftFiles;

pub(super) fn publish_forever(server: &Server) -> ! {
    let client = &server.settings.client;
    loop {
        let mut documents = server.documents.lock();
        let Some(uri) = documents.stale.pop_front() else {
            server.changed.wait(&mut documents);
            continue;
        };
        let (document, snapshot) = (documents.open.get(&uri).cloned(), documents.host.snapshot());
        drop(documents);

        let found = match &document {
            Some(document) => catch_panic(|| diagnostics(View::new(&snapshot, document, client.encoding), client)),
            None => Ok(Ok(Vec::new())),
        };
        drop(snapshot);
        let diagnostics = match found {
            Ok(Ok(diagnostics)) => diagnostics,
            // The change may have been to another file.
            Ok(Err(_cancelled)) => {
                server.documents.lock().stale.push_back(uri);
                continue;
            }
            Err(panic) => {
                let message = format!("this file was not checked: {panic}");
                vec![diagnostic(Default::default(), DiagnosticSeverity::WARNING, "internal-error", message)]
            }
        };
        let version = document.map(|document| document.version);
        server.client.publish(uri.clone(), diagnostics, version);
        server.documents.lock().loading.remove(&uri);
    }
}

fn diagnostics(view: View, client: &ClientCapabilities) -> Cancellable<Vec<Diagnostic>> {
    let (mut all, mut swift_files) = (Vec::new(), SwiftFiles::default());
    for found in view.snapshot.diagnostics(view.file)? {
        let mut related = Vec::new();
        if let Some(location) = found.location.source.and_then(|source| view.swift_location(&source, &mut swift_files))
        {
            related.push(DiagnosticRelatedInformation { location, message: "in the Swift source".to_owned() });
        }
        for Note { message, location } in found.notes {
            let in_swift = location.source.and_then(|source| view.swift_location(&source, &mut swift_files));
            let location = match in_swift {
                Some(in_swift) => in_swift,
                None => view.location(location.range)?,
            };
            related.push(DiagnosticRelatedInformation { location, message });
        }
        let shown = diagnostic(view.range(found.location.range)?, severity(found.severity), found.code, found.message);
        all.push(with_related(shown, related, client));
    }
    // Hints for the whole file would make a keystroke cost as much as the file is long.
    if let Some(offset) = view.document.edited_at {
        all.extend(view.ranges(view.snapshot.removable(view.file, offset)?)?.into_iter().map(|range| Diagnostic {
            tags: client.unnecessary_tag.then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..diagnostic(range, DiagnosticSeverity::HINT, "removable", "CSE would remove this".to_owned())
        }));
    }
    Ok(all)
}
