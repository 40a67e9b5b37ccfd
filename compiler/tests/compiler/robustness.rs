//! No source makes the compiler panic, or build what the runtime would refuse.

use belay_compiler::Program;
use fastrand::Rng;

use crate::{EXAMPLES, compile};

const SCRAPS: [&str; 20] = [
    "{", "}", "(", ")", "[", "]", "\"", "\"\"\"", "\n", "`", "\\", "/", "，", "峰", " and ", " each ", "?", "9e999",
    "..=", "\0",
];

#[test]
fn a_damaged_example_gives_diagnostics_or_a_valid_program() {
    let mut rng = Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..400 {
        let mut source = rng.choice(EXAMPLES).unwrap().to_owned();
        for _ in 0..rng.usize(1..4) {
            let start = source.floor_char_boundary(rng.usize(..source.len()));
            let end = source.floor_char_boundary(start + rng.usize(..30));
            source.replace_range(start..end, if rng.bool() { rng.choice(SCRAPS).unwrap() } else { "" });
        }
        let compiled = std::panic::catch_unwind(|| compile(&source)).unwrap_or_else(|_| panic!("on:\n{source}"));
        for diagnostic in &compiled.diagnostics {
            assert!(!diagnostic.help().is_empty() && diagnostic.render(false).contains("a.agent"), "{diagnostic}");
        }
        match compiled.program {
            Some(program) => {
                drop(Program::from_json(&program.to_json()).unwrap_or_else(|error| panic!("{error}:\n{source}")))
            }
            None => refused += 1,
        }
    }
    assert!((200..400).contains(&refused), "{refused}");
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let goal = |expr: String| format!("belay 1\nagent a {{ goal \"g\" {{ c: {expr} }} }}");
    for source in [
        goal(format!("{}true{}", "(".repeat(5000), ")".repeat(5000))),
        goal("not ".repeat(5000) + "true"),
        goal("1 + ".repeat(5000) + "1 > 0"),
        goal("-".repeat(5000) + "1 > 0"),
        format!("belay 1\ntype T = {}int{}", "[".repeat(5000), "]".repeat(5000)),
        format!("belay 1\n// {}", "x".repeat(5 << 20)),
    ] {
        let codes: Vec<_> = compile(&source).diagnostics.iter().map(|diagnostic| diagnostic.code()).collect();
        assert_eq!(codes, ["limit-exceeded"], "{}", &source[..60]);
    }
}
