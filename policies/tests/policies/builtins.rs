//! Each built-in function against the real `opa`, on operands that are drawn at random.

use std::collections::BTreeSet;

use belay_ir::Value;
use fastrand::Rng;
use serde_json::json;

use crate::{doc, load, opa_eval_text};

const CALLS: usize = 150;

/// Each function, with a letter for the kind of each operand.
const FUNCTIONS: &str = "abs n, ceil n, floor n, round n, rem ii, format_int nb, to_number N, sum L, product L, max c, min c, \
    sort c, count v, type_name v, lt vv, equal vv, numbers.range ii, numbers.range_step iii, bits.and ii, bits.or ii, \
    bits.xor ii, bits.negate i, bits.lsh ii, bits.rsh ii, units.parse u, units.parse_bytes u, array.concat aa, \
    array.reverse a, array.slice aii, array.flatten a, object.get ovv, object.keys o, object.subset oo, object.subset cc, \
    object.filter oc, object.remove oc, object.union oo, json.filter oP, json.remove oP, graph.reachable GT, \
    graph.reachable_paths GT, concat tT, contains ts, startswith ts, endswith ts, indexof ts, indexof_n ts, lower t, \
    upper t, replace tss, split ts, substring tii, strings.count ts, strings.reverse t, strings.replace_n Rt, \
    strings.any_prefix_match Ts, trim ts, trim_left ts, trim_right ts, trim_prefix ts, trim_suffix ts, trim_space t, \
    sprintf fa, regex.is_valid r, regex.match rt, regex.match rt, regex.find_n rti, regex.split rt, regex.replace trs, \
    regex.find_all_string_submatch_n rti, regex.globs_match xx, glob.match gdt, glob.match gdt, glob.quote_meta g, \
    json.marshal v, json.is_valid j, json.unmarshal j, yaml.unmarshal j, yaml.is_valid j, yaml.marshal v, base64.encode t, \
    base64.decode e, base64.is_valid e, base64url.encode t, base64url.decode e, hex.encode t, hex.decode e, \
    urlquery.encode t, urlquery.decode q, urlquery.decode_object q, urlquery.encode_object R, crypto.sha256 t, \
    crypto.hmac.sha512 tt, semver.compare VV, semver.is_valid V, net.cidr_contains CC, net.cidr_intersects CC, \
    net.cidr_is_valid C, time.add_date ziii, time.date z, time.clock z, time.weekday z, time.format z, time.diff zz, \
    time.format Z, time.parse_ns Y, time.parse_ns Y, sprintf F, sprintf F, time.parse_duration_ns D, time.parse_rfc3339_ns S";

const LAYOUTS: &str = "RFC3339¦RFC3339Nano¦RFC822Z¦RFC850¦RFC1123¦ANSIC¦UnixDate¦2006-01-02¦2006年1月2日 15时04分¦3:4:5pm 06¦\
    03:04PM 2006¦January _2, 2006 Mon¦20060102150405.000¦2006 002 -07¦2006-01-02 15:04:05,999 Z0700";

fn pick(rng: &mut Rng, choices: &str) -> String {
    rng.choice(choices.split('¦').collect::<Vec<_>>()).unwrap().into()
}

/// A string of up to `most` of the choices.
fn string(rng: &mut Rng, choices: &str, most: usize) -> String {
    json!((0..rng.usize(..=most)).map(|_| pick(rng, choices)).collect::<String>()).to_string()
}

fn several(rng: &mut Rng, kind: char) -> String {
    (0..rng.usize(..4)).map(|_| operand(rng, kind)).collect::<Vec<_>>().join(", ")
}

/// As Rego.
fn operand(rng: &mut Rng, kind: char) -> String {
    let quoted = |rng: &mut Rng, choices| json!(pick(rng, choices)).to_string();
    match kind {
        'i' => rng.i32(-3..14).to_string(),
        'b' => pick(rng, "2¦8¦10¦16"),
        // Between -1 and 0, OPA's `floor` and `ceil` are one too high.
        'n' => (f64::from(rng.choice((-99..-3).chain(0..99).collect::<Vec<_>>()).unwrap()) / 4.0).to_string(),
        'N' => quoted(rng, "1¦-1.5¦1e3¦ 1¦0x1¦¦１¦1,000¦abc¦12345678901234567890"),
        'L' => format!("[{}]", several(rng, 'n')),
        't' => string(rng, "a¦b¦A¦1¦ ¦.¦/¦-¦退¦款¦１¦👍¦ß¦İ¦\n¦\u{3000}¦<¦&¦~¦*¦+", 6),
        's' => string(rng, "a¦b¦ ¦.¦退¦$1", 2),
        'T' => format!("[{}]", several(rng, 's')),
        'R' => format!("{{\"a\": {}, \"退\": {}, \"ab\": \"\"}}", operand(rng, 's'), operand(rng, 't')),
        'G' => format!("{{\"a\": {0}, \"b\": {1}, \"\": {1}, \" \": {0}}}", operand(rng, 'T'), operand(rng, 'T')),
        'a' => format!("[{}]", several(rng, 'w')),
        'c' => pick(rng, "[1, 2]¦[2]¦{2, 1}¦{\"a\"}¦[\"a\", \"b\"]¦[]¦set()¦[[1], {1}, {\"a\": 1}, null]"),
        'o' => pick(rng, "{}¦{\"a\": 1}¦{\"a\": {\"b\": 2}, \"b\": [1]}¦{\"a\": {\"c\": 3}}¦{\"a\": {}}¦{1: 2}"),
        'P' => pick(rng, "[\"a\"]¦[\"a/b\"]¦[\"/b/0\"]¦[[\"a\", \"b\"]]¦{\"a/c\", \"b\"}¦[]"),
        'w' => pick(rng, "1¦2.5¦-3¦\"a\"¦\"退<\"¦true¦null¦[1]¦{\"a\": [1]}¦{1}¦1000000"),
        'v' => {
            let kind = rng.choice(['w', 'a', 'o', 'c', 't', 'n']).unwrap();
            operand(rng, kind)
        }
        'f' => string(rng, "%v¦%s¦%d¦%5v¦%-4s¦%q¦%x¦%05d¦%+d¦%.3d¦%.1s¦%[1]v¦%t¦%%¦元", 3),
        'F' => {
            let format = quoted(rng, "%v¦%f¦%.2f¦%8.1f¦%08.3f¦%+.0f¦%e¦%.2E¦%g¦%.3g¦%d");
            format!("{format}, [{}]", pick(rng, "0.5¦2.5¦-1.005¦1234567.5¦0.00001234¦99.999¦100000.25"))
        }
        'Z' => operand(rng, 'z').replace(']', &format!(", {}]", quoted(rng, LAYOUTS))),
        // A time in some layout, now and then spoilt.
        'Y' => {
            let layout = quoted(rng, LAYOUTS);
            let time = operand(rng, 'z').replace(']', &format!(", {layout}]"));
            format!(
                "{layout}, replace(time.format({time}), {})",
                pick(rng, r#""x", "y"¦"x", "y"¦"0", ""¦"1", "7"¦" ", "  ""#)
            )
        }
        'r' => {
            string(rng, r"a¦b¦退¦.¦*¦+¦?¦|¦(a)¦(¦)¦\d¦\w¦\s¦\W¦\b¦\B¦^¦$¦[a-¦[^¦]¦&&¦-¦{2}¦{¦(?i)¦(?m)¦\pL¦\<¦\Q¦\E", 4)
        }
        'x' => string(rng, "a¦b¦.¦a*¦a+¦b*¦.*¦[a-c]¦[ab]+", 4),
        'g' => string(rng, "a¦退¦*¦**¦?¦.¦/¦[ab]¦[!a]¦[a-c]¦{a,b}", 3),
        'd' => pick(rng, "[]¦[\"/\"]¦[\".\", \"/\"]¦null"),
        'j' => quoted(rng, "1¦[1, 2.5]¦{\"a\": null}¦no¦a: on¦\"退\"¦{¦¦1 2¦- 1_0¦[1,]¦a: b: c¦'a'¦01"),
        'e' => quoted(rng, "YQ==¦YQ¦YR==¦6YCA¦Pz8_¦Pz8/¦YQ==\n¦YQ==YQ==¦61¦6A¦6¦¦!"),
        'q' => string(rng, "a¦=¦&¦+¦%20¦%E9%80%80¦%¦;¦#¦退¦?", 5),
        'u' => quoted(rng, "1¦1.5K¦10m¦10M¦1Gi¦1gib¦2KB¦1e3¦1E¦1 K¦K¦-1Ki¦1b¦1mi¦.5k"),
        'V' => quoted(
            rng,
            "1.0.0¦1.0¦v1.0.0¦1.10.0¦1.2.0-rc.1¦1.2.0+a¦1.2.0+b¦1.2.0¦01.0.0¦1.2.0-rc.10¦1.2.0-2¦1.2.0-rc¦1.2.0-a..b",
        ),
        'C' => quoted(
            rng,
            "10.0.0.0/8¦10.1.2.3¦10.1.0.0/16¦0.0.0.0/0¦::/0¦::1¦::ffff:10.0.0.1¦::ffff:10.0.0.0/112¦010.0.0.1¦10.0.0.1/33",
        ),
        'z' => {
            let ns = rng.i64(-86_400 * 400..86_400 * 20_000) * 1_000_000_000 + rng.choice([0, 500_000_000]).unwrap();
            format!("[{ns}, {}]", quoted(rng, "UTC¦¦Asia/Shanghai¦America/New_York"))
        }
        'D' => quoted(rng, "1h¦1.5h30m¦-2s¦10µs¦0¦1¦¦1d¦2w¦.5ms"),
        _ => quoted(
            rng,
            "2024-05-15T15:00:00Z¦2024-05-15T15:00:00.5+08:00¦2024-05-15 15:00:00Z¦2024-05-15t15:00:00z¦2024-02-30T00:00:00Z¦2024-05-15¦2016-12-31T23:59:60Z¦9999-01-01T00:00:00Z",
        ),
    }
}

#[test]
#[ignore = "needs opa"]
fn no_function_differs_from_opas_in_silence() {
    let mut rng = Rng::with_seed(1);
    let mut module = String::from("package calls\n");
    let mut functions = Vec::new();
    for (number, function) in FUNCTIONS.split(", ").enumerate() {
        let (name, kinds) = function.split_once(' ').unwrap();
        let mut operands = || kinds.chars().map(|kind| operand(&mut rng, kind)).collect::<Vec<_>>().join(", ");
        let calls: Vec<String> = (0..CALLS).map(|_| format!("[{}]", operands())).collect();
        // Passed through `loose`, the operands have no type for which OPA could refuse the call.
        let arity = kinds.len() + kinds.matches(['F', 'Y']).count();
        let arguments: Vec<String> = (0..arity).map(|position| format!("loose(given[{position}])")).collect();
        module += &format!("operands{number} := [{}]\n", calls.join(", "));
        module += &format!("result{number} := [{name}({}) | given := operands{number}[input]]\n", arguments.join(", "));
        functions.push((name, calls));
    }
    module += "loose(value) := object.get({}, 0, value)\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("calls.rego"), &module).unwrap();
    let results =
        (0..functions.len()).map(|number| format!("data.calls.result{number}")).collect::<Vec<_>>().join(", ");
    let query =
        format!("[results | some call in numbers.range(0, {}); results := [{results}] with input as call]", CALLS - 1);
    let Value::List(theirs) = Value::parse_json(&opa_eval_text(folder.path(), &query)).unwrap() else { panic!() };

    let policies = load(&[module]).unwrap();
    let mut differences = BTreeSet::new();
    let mut refusals = Vec::new();
    for (call, theirs) in theirs.iter().enumerate() {
        let Value::List(theirs) = theirs else { panic!() };
        for (number, (name, calls)) in functions.iter().enumerate() {
            let own = policies.evaluate(&["calls", &format!("result{number}")], Some(&doc(&json!(call))));
            let about = format!("{name}{} is {own:?}, and in OPA {}", calls[call], theirs[number]);
            match own {
                Ok(own) if Value::parse_json(own.as_deref().unwrap()).unwrap() == theirs[number] => {}
                // Text that is not UTF-8 has no form in which the two can be compared.
                Ok(_) if theirs[number].to_string().contains('\u{fffd}') => {}
                Ok(_) => drop(differences.insert(about)),
                // Where OPA's function fails, its rule is undefined.
                Err(_) if theirs[number].to_string() == "[]" => {}
                Err(_) => refusals.push(*name),
            }
        }
    }
    println!(
        "Of {} calls, {} are refused: {:?}",
        CALLS * functions.len(),
        refusals.len(),
        BTreeSet::from_iter(&refusals)
    );
    assert!(differences.is_empty(), "{}", Vec::from_iter(differences).join("\n"));
    assert!(refusals.len() < CALLS * functions.len() / 100);
}
