//! The compiler, from sources in memory to diagnostics and IR.

#![cfg(test)]

mod diagnostics;
mod ir;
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
