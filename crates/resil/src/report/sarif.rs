//! Diagnostics as one SARIF 2.1.0 log, on one line.

use std::collections::BTreeSet;
use std::path::Path;

use lsp_types::Url;
use resil_ide::Diagnostic;
use serde_json::{Value, json};

use super::place::{Place, Places, level};
use crate::paths;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Stands for the working directory.
const ROOT: &str = "%SRCROOT%";

pub(super) fn render(diagnostics: &[Diagnostic]) -> String {
    let root = Path::new(".").canonicalize().ok().and_then(|folder| Url::from_directory_path(folder).ok());
    let codes: Vec<&str> = diagnostics.iter().map(|it| it.code).collect::<BTreeSet<_>>().into_iter().collect();
    let mut places = Places::default();
    let mut results = Vec::new();
    for diagnostic in diagnostics {
        let mut related = Vec::new();
        for (id, note) in diagnostic.notes.iter().enumerate() {
            let location = physical_location(&places.of(&note.location), root.as_ref());
            related.push(json!({"id": id, "physicalLocation": location, "message": {"text": note.message}}));
        }
        results.push(json!({
            "ruleId": diagnostic.code,
            "ruleIndex": codes.binary_search(&diagnostic.code).unwrap_or_default(),
            "level": level(diagnostic.severity),
            "message": {"text": diagnostic.message},
            "locations": [{"physicalLocation": physical_location(&places.of(&diagnostic.location), root.as_ref())}],
            "relatedLocations": related,
        }));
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

fn physical_location(place: &Place, root: Option<&Url>) -> Value {
    let url = Url::from_file_path(paths::entry(Path::new(&place.file))).map(String::from).unwrap_or_default();
    let artifact = match root.and_then(|root| url.strip_prefix(root.as_str())) {
        Some(relative) => json!({"uri": strictly_escaped(relative).replace(':', "%3A"), "uriBaseId": ROOT}),
        None => json!({"uri": strictly_escaped(&url)}),
    };
    let region = json!({"startLine": place.line.max(1), "startColumn": place.column_in_characters.max(1)});
    json!({"artifactLocation": artifact, "region": region})
}

/// Browsers allow these in a path, and RFC 3986 does not.
fn strictly_escaped(url: &str) -> String {
    url.replace('[', "%5B").replace(']', "%5D").replace('^', "%5E").replace('|', "%7C")
}
