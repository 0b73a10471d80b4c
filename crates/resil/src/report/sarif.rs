//! Diagnostics as one SARIF 2.1.0 log, on one line.

use std::collections::BTreeSet;
use std::path::Path;

use lsp_types::Url;
use resil_advice::{Advised, Edit, Fix};
use serde_json::{Value, json};

use super::place::{Place, level};
use crate::paths;
use crate::swift::SwiftFiles;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Stands for the working directory.
const ROOT: &str = "%SRCROOT%";

pub(super) fn render(diagnostics: &[Advised]) -> String {
    let root = Path::new(".").canonicalize().ok().and_then(|folder| Url::from_directory_path(folder).ok());
    let codes: Vec<&str> =
        diagnostics.iter().map(|it| it.diagnostic.code).collect::<BTreeSet<_>>().into_iter().collect();
    let mut files = SwiftFiles::default();
    let mut results = Vec::new();
    for Advised { diagnostic, fixes } in diagnostics {
        let mut related = Vec::new();
        for (id, note) in diagnostic.notes.iter().enumerate() {
            let location = physical_location(&Place::of(&note.location, &mut files), root.as_ref());
            related.push(json!({"id": id, "physicalLocation": location, "message": {"text": note.message}}));
        }
        // SARIF has no place for a fix without edits but the message.
        let (with_edits, advice): (Vec<&Fix>, Vec<&Fix>) = fixes.iter().partition(|fix| !fix.edits.is_empty());
        let help: String = advice.iter().map(|fix| format!("\nhelp: {}", fix.message)).collect();
        let mut result = json!({
            "ruleId": diagnostic.code,
            "ruleIndex": codes.binary_search(&diagnostic.code).unwrap_or_default(),
            "level": level(diagnostic.severity),
            "message": {"text": diagnostic.message.clone() + &help},
            "locations": [{"physicalLocation": physical_location(&Place::of(&diagnostic.location, &mut files), root.as_ref())}],
            "relatedLocations": related,
        });
        if !with_edits.is_empty() {
            let fixes =
                with_edits.iter().map(|fix| described(fix, &diagnostic.location.file, &mut files, root.as_ref()));
            result["fixes"] = fixes.collect();
        }
        results.push(result);
    }
    let rules: Value = codes.iter().map(|code| json!({"id": code})).collect();
    let bases: Value = root.iter().map(|root| (ROOT, json!({"uri": root}))).collect();
    let run = json!({
        "tool": {"driver": {"name": "resil", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "originalUriBaseIds": bases,
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}).to_string() + "\n"
}

fn described(fix: &Fix, sil_file: &str, files: &mut SwiftFiles, root: Option<&Url>) -> Value {
    let replacement = |Edit { line, column, end_line, end_column, text, .. }: &Edit| {
        let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
        json!({"deletedRegion": region, "insertedContent": {"text": text}})
    };
    let change = |edits: &[Edit]| {
        let replacements: Value = edits.iter().map(replacement).collect();
        json!({"artifactLocation": artifact(&files.get(sil_file, &edits[0].file).path, root), "replacements": replacements})
    };
    let changes: Value = fix.edits_by_file().map(change).collect();
    json!({"description": {"text": fix.message}, "artifactChanges": changes})
}

fn physical_location(place: &Place, root: Option<&Url>) -> Value {
    let region = json!({"startLine": place.line.max(1), "startColumn": place.column_in_characters.max(1)});
    json!({"artifactLocation": artifact(&place.file, root), "region": region})
}

fn artifact(file: &str, root: Option<&Url>) -> Value {
    let url = Url::from_file_path(paths::entry(Path::new(file))).map(String::from).unwrap_or_default();
    match root.and_then(|root| url.strip_prefix(root.as_str())) {
        Some(relative) => json!({"uri": strictly_escaped(relative).replace(':', "%3A"), "uriBaseId": ROOT}),
        None => json!({"uri": strictly_escaped(&url)}),
    }
}

/// Browsers allow these in a path, and RFC 3986 does not.
fn strictly_escaped(url: &str) -> String {
    url.replace('[', "%5B").replace(']', "%5D").replace('^', "%5E").replace('|', "%7C")
}
