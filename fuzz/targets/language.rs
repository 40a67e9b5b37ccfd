//! Any source gives diagnostics that render, or IR that loads. Formatting settles, and changes no IR.

#![no_main]

use std::collections::BTreeMap;
use std::path::PathBuf;

use belay_compiler::internal::format;

fn ir(source: &str) -> Option<String> {
    let sources =
        BTreeMap::from([(PathBuf::from("a.agent"), source.into()), ("policies/p.rego".into(), "package p".into())]);
    let compiled = belay_compiler::compile("a.agent".as_ref(), &sources);
    compiled.diagnostics.iter().take(3).for_each(|diagnostic| drop(diagnostic.render(false)));
    compiled.program.map(|program| program.to_json())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = belay_ir::text::decode(bytes) else { return };
    let built = ir(&source);
    built.iter().for_each(|json| drop(belay_ir::Program::from_json(json).unwrap()));
    if let Ok(formatted) = format("a.agent", &source) {
        assert_eq!(format("a.agent", &formatted).ok().as_ref(), Some(&formatted));
        assert!(built.is_none() || built == ir(&formatted));
    }
});
