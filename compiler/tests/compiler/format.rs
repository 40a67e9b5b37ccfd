//! The formatter is idempotent, keeps every comment and changes no IR.

use belay_compiler::internal::format;
use fastrand::Rng;

use crate::{EXAMPLES, compile};

/// The same program as someone else might have typed it.
fn retyped(source: &str, rng: &mut Rng) -> String {
    let line = |(number, line): (usize, &str)| {
        let mut line = line.trim().to_owned();
        if !line.contains(['"', '/']) {
            let (old, new) = rng
                .choice([(", ", ","), (", ", ",\n"), (": ", " :  "), (" == ", "=="), ("(", "( "), (" {", "{")])
                .unwrap();
            line = line.replace(old, new);
        }
        let comment =
            if rng.u8(..5) == 0 && !line.contains("//") { format!(" // 注{number}。") } else { String::new() };
        format!(
            "{}{line}{comment}{}",
            rng.choice(["", "\t", "     "]).unwrap(),
            rng.choice(["\n", "\n", " \n", "\n\n\n"]).unwrap()
        )
    };
    source.lines().enumerate().map(line).collect()
}

#[test]
fn formatting_changes_only_layout() {
    let mut rng = Rng::with_seed(5);
    let ir = |source: &str| compile(source).program.map(|program| program.to_json());
    let comments = |source: &str| {
        source.split("//").skip(1).map(|rest| rest.lines().next().unwrap().trim().to_owned()).collect::<Vec<_>>()
    };
    for source in EXAMPLES.iter().cycle().take(40).map(|example| retyped(example, &mut rng)) {
        let formatted = format("a.agent", &source).unwrap_or_else(|errors| panic!("{}", errors[0].render(false)));
        assert_eq!(format("a.agent", &formatted).ok().as_ref(), Some(&formatted), "from:\n{source}");
        assert_eq!(comments(&formatted), comments(&source));
        assert_eq!(ir(&formatted).unwrap(), ir(&source).unwrap());
    }
}

#[test]
fn the_style_is_this() {
    let source = "belay 1\n\n\ntype T={a:int,b:[string]?}\nagent a{ // why\ninput n:int=-1\n\n\nlet m=[x*-2 for x in[1,2]if x>n]\n\
        action go(first_of_the_parameters:string \"What it is, at some length\",second_of_the_parameters:int(0..=9),third:bool)->T{\n\
        effect read;via host\n}\n}";
    insta::assert_snapshot!(format("a.agent", source).ok().unwrap());
}
