//! Diagnostics as SARIF 2.1.0.

use std::collections::BTreeSet;

use belay_compiler::Diagnostic;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn log(diagnostics: &[Diagnostic]) -> Json {
    let codes: BTreeSet<&str> = diagnostics.iter().map(Diagnostic::code).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "belay",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.iter().map(|code| json!({ "id": code })).collect::<Json>(),
            } },
            "columnKind": "unicodeCodePoints",
            "results": diagnostics.iter().map(result).collect::<Json>(),
        }],
    })
}

fn result(diagnostic: &Diagnostic) -> Json {
    let (line, column) = diagnostic.line_column();
    json!({
        "ruleId": diagnostic.code(),
        "level": diagnostic.severity(),
        "message": { "text": format!("{}: {}", diagnostic.message(), diagnostic.help()) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(diagnostic.file()) },
            "region": { "startLine": line, "startColumn": column },
        } }],
    })
}

fn uri(file: &str) -> String {
    format!("{}{}", if file.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(file, NOT_IN_A_PATH))
}
