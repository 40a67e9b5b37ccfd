//! The compiler, from sources in memory to diagnostics and IR.

#![cfg(test)]

mod codes;
mod diagnostics;
mod format;
mod ir;
mod lints;
mod policies;
mod robustness;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_compiler::Compiled;

const CACHE: &str = include_str!("../../../examples/cache-advisor/cache.agent");
const EXAMPLES: [&str; 4] = [
    CACHE,
    include_str!("../../../examples/support/support.agent"),
    include_str!("../../../examples/heats/heats.agent"),
    include_str!("../../../examples/support-ticket/ticket.agent"),
];

/// The first file is compiled.
fn compile_files(files: &[(&str, &str)]) -> Compiled {
    let mut sources = BTreeMap::from([(PathBuf::from("policies/none.rego"), "package none".to_owned())]);
    sources.extend(files.iter().map(|(path, text)| (PathBuf::from(path), (*text).to_owned())));
    belay_compiler::compile(Path::new(files[0].0), &sources)
}

fn compile(source: &str) -> Compiled {
    compile_files(&[("a.agent", source)])
}

/// The sources beside what is said about them.
fn snapshot(name: &str, files: &[(&str, &str)], compiled: &Compiled) {
    let sources: String = files.iter().map(|(path, text)| format!("── {path}\n{text}\n")).collect();
    let said: String = compiled.diagnostics.iter().map(|diagnostic| diagnostic.render(false) + "\n").collect();
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, format!("{sources}\n{said}"));
    });
}

/// Each diagnostic as its code and the text that it marks.
fn marks(files: &[(&str, &str)], compiled: &Compiled) -> Vec<String> {
    let mark = |diagnostic: &belay_compiler::Diagnostic| {
        let text = files.iter().find(|(path, _)| *path == diagnostic.file()).unwrap().1;
        let ((line, column), (_, end)) = (diagnostic.line_column(), diagnostic.place().end_line_column());
        let marked: String = text.lines().nth(line - 1).unwrap().chars().take(end - 1).skip(column - 1).collect();
        format!("{} {marked}", diagnostic.code())
    };
    compiled.diagnostics.iter().map(mark).collect()
}

/// Holds a generated page of the manual to its text.
#[expect(clippy::disallowed_methods, reason = "the test reads the file, not the compiler")]
fn assert_current(page: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    if std::env::var_os("BELAY_BLESS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "docs/{page} is stale; run the tests with BELAY_BLESS=1");
}
