//! Diagnostics as SARIF 2.1.0.

use std::collections::BTreeSet;

use belay_compiler::Diagnostic;
use belay_compiler::internal::{About, Note, all_codes, explain};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn log(diagnostics: &[Diagnostic]) -> Json {
    let codes: BTreeSet<&str> = diagnostics.iter().map(Diagnostic::code).collect();
    let rules = all_codes().filter(|about| codes.contains(about.name)).map(rule).collect();
    document(rules, diagnostics.iter().map(result).collect())
}

pub(crate) fn document(rules: Json, results: Json) -> Json {
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "belay",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn rule(about: &About) -> Json {
    json!({
        "id": about.name,
        "shortDescription": { "text": about.summary },
        "fullDescription": { "text": about.why },
        "help": { "text": about.why, "markdown": explain(about.name).unwrap_or_default() },
        "defaultConfiguration": { "level": about.severity },
    })
}

fn result(diagnostic: &Diagnostic) -> Json {
    let mut related = Vec::new();
    for (id, note) in diagnostic.notes().iter().enumerate() {
        related.push(json!({
            "id": id,
            "physicalLocation": location(note),
            "message": { "text": plain(note.message()) },
        }));
    }
    json!({
        "ruleId": diagnostic.code(),
        "level": diagnostic.severity(),
        "message": { "text": plain(&format!("{}: {}", diagnostic.message(), diagnostic.help())) },
        "locations": [{ "physicalLocation": location(diagnostic.place()) }],
        "relatedLocations": related,
    })
}

/// SARIF reads `[text](target)` in a message as a link.
pub(crate) fn plain(text: &str) -> String {
    if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text.into() }
}

fn location(place: &Note) -> Json {
    let (line, column) = place.line_column();
    let (end_line, end_column) = place.end_line_column();
    json!({
        "artifactLocation": { "uri": uri(place.file()) },
        "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
    })
}

pub fn uri(file: &str) -> String {
    format!("{}{}", if file.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(file, NOT_IN_A_PATH))
}
