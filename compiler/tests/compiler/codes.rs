//! The example of each code: its message, and the near miss that stays silent.

use belay_compiler::internal::{all_codes, lints_page, policies_page};

use crate::{assert_current, compile_files, snapshot};

#[test]
fn each_example_has_just_its_own_fault_and_none_once_mended() {
    for about in all_codes() {
        let example = &about.example;
        let (agent, rego) = (format!("belay 1{}", example.agent), example.rego.trim_start());
        let files = [("shop.agent", &*agent), ("policies/rules.rego", rego)];
        let files = &files[..if rego.is_empty() { 1 } else { 2 }];
        let compiled = compile_files(files);
        let said: Vec<_> = compiled.diagnostics.iter().map(|each| (each.code(), each.severity())).collect();
        assert_eq!(
            said,
            [(about.name, about.severity)],
            "{:?}",
            compiled.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>()
        );
        snapshot(&format!("code-{}", about.name), files, &compiled);

        let mended: Vec<_> =
            files.iter().map(|(path, text)| (*path, text.replacen(example.fault, example.mended, 1))).collect();
        let compiled = compile_files(&mended.iter().map(|(path, text)| (*path, &**text)).collect::<Vec<_>>());
        assert_eq!(compiled.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{}", about.name);
    }
}

#[test]
fn the_reference_pages_are_current() {
    assert_current("codes.md", &lints_page());
    assert_current("ready-made-policies.md", &policies_page());
}
