//! The built form.

use belay_compiler::Program;

use crate::{CACHE, EXAMPLES, compile, compile_files};

fn built(source: &str) -> String {
    compile(source).program.unwrap().to_json()
}

#[test]
fn the_published_schema_is_current_and_admits_the_examples() {
    crate::assert_current("ir.schema.json", &format!("{:#}\n", Program::schema()));
    let validator = jsonschema::validator_for(&Program::schema()).unwrap();
    for source in EXAMPLES {
        validator.validate(&serde_json::from_str(&built(source)).unwrap()).unwrap();
    }
    assert!(!validator.is_valid(&serde_json::from_str(&built(CACHE).replace("\"read\"", "\"reed\"")).unwrap()));
}

#[test]
fn a_built_program_reads_back_the_same() {
    for source in EXAMPLES {
        assert_eq!(Program::from_json(&built(source)).unwrap(), compile(source).program.unwrap());
    }
}

#[test]
fn how_a_file_was_saved_does_not_change_the_bytes() {
    assert_eq!(built(&format!("\u{feff}{}", CACHE.replace('\n', "\r\n"))), built(CACHE));
}

#[test]
fn a_damaged_or_newer_program_is_refused() {
    let good = built(CACHE);
    for (bad, words) in [
        (good.replace("\"belay_ir\":1", "\"belay_ir\":2"), "upgrade"),
        (good.replacen("\"fact\":\"sizing\"", "\"fact\":\"nothing\"", 1), "nothing"),
        (good[..good.len() / 2].to_owned(), "belay build"),
        ("{}".into(), "not a built agent"),
    ] {
        let error = Program::from_json(&bad).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn shared_actions_are_taken_by_name_and_by_tag() {
    let shared = "belay 1\naction one() { tags #t; effect read; via file \"x\" }\naction `get-two`() { effect read; via host }\naction three() { effect read; via host }";
    let program = compile_files(&[
        ("a.agent", "belay 1\nimport \"lib/s.agent\"\nagent a { use #t, `get-two` }"),
        ("lib/s.agent", shared),
    ])
    .program
    .unwrap();
    let actions: Vec<_> = program.agents[0].actions.iter().map(|action| (&*action.name, &*action.folder)).collect();
    assert_eq!(actions[0], ("one", "lib"));
    assert_eq!((actions[1].0, actions.len()), ("get-two", 2));
}
