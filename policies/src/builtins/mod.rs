//! The built-in functions: one table of those that a policy may call.
//!
//! Each is regorus's own where that gives OPA's answer within the budget, and is replaced here where it does not.
//! A function that is not in the table does not load.

mod collections;
mod encoding;
mod escapes;
mod format;
mod glob;
mod layout;
mod net;
mod numbers;
mod operands;
mod overlap;
mod paths;
mod patterns;
mod re2;
mod strings;
mod time;
mod versions;

use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64URL, BASE64URL_NOPAD, HEXLOWER};
use operands::Operands;
pub(crate) use patterns::check_pattern;
use regorus::Value;
use regorus::unstable::{BUILTINS, Expr, Ref, Source, Span};

use crate::budget::Budget;
use crate::error::Failure;
use crate::value::{Kind, compare, mark};

type Outcome = Result<Value, Failure>;

pub struct Builtin {
    pub(crate) name: &'static str,
    pub(crate) arity: usize,
    run: fn(&Operands) -> Outcome,
}

const fn own(name: &'static str, arity: usize, run: fn(&Operands) -> Outcome) -> Builtin {
    Builtin { name, arity, run }
}

/// For a function of regorus whose work and result are in proportion to its operands.
const fn kept(name: &'static str, arity: usize) -> Builtin {
    Builtin { name, arity, run: |operands| operands.ask_regorus(0) }
}

/// The tests that a pattern is rewritten to.
pub(crate) static EQUAL: Builtin = own("equal", 2, collections::equal);
pub(crate) static IS_ARRAY_OF: Builtin = own("is_array_of", 2, |operands| has_length(operands, Kind::Array));
pub(crate) static IS_OBJECT_OF: Builtin = own("is_object_of", 2, |operands| has_length(operands, Kind::Object));

static TABLE: &[Builtin] = &[
    // Operators, by the names that OPA gives them.
    own("equal", 2, collections::equal),
    own("neq", 2, |operands| Ok((collections::equal(operands)? == false.into()).into())),
    own("lt", 2, |operands| order(operands, std::cmp::Ordering::is_lt)),
    own("lte", 2, |operands| order(operands, std::cmp::Ordering::is_le)),
    own("gt", 2, |operands| order(operands, std::cmp::Ordering::is_gt)),
    own("gte", 2, |operands| order(operands, std::cmp::Ordering::is_ge)),
    own("plus", 2, numbers::plus),
    own("minus", 2, numbers::minus),
    own("mul", 2, numbers::mul),
    own("div", 2, numbers::div),
    own("rem", 2, numbers::rem),
    own("and", 2, collections::and),
    own("or", 2, collections::or),
    own("internal.member_2", 2, collections::is_item),
    own("internal.member_3", 3, collections::is_member),
    own("internal.template_string", 1, strings::template),
    // Numbers.
    own("abs", 1, |operands| Ok(operands.number(0)?.abs().into_value())),
    own("ceil", 1, |operands| Ok(Value::Number((-operands.number(0)?.negated().floor()).into()))),
    own("floor", 1, |operands| Ok(Value::Number(operands.number(0)?.floor().into()))),
    own("round", 1, |operands| Ok(Value::Number(operands.number(0)?.round().into()))),
    own("sum", 1, numbers::sum),
    own("product", 1, numbers::product),
    own("to_number", 1, numbers::to_number),
    own("format_int", 2, numbers::format_int),
    own("numbers.range", 2, numbers::range),
    own("numbers.range_step", 3, numbers::range),
    own("units.parse", 1, numbers::units),
    own("units.parse_bytes", 1, numbers::bytes),
    own("bits.lsh", 2, numbers::shift_left),
    kept("bits.and", 2),
    kept("bits.negate", 1),
    kept("bits.or", 2),
    kept("bits.rsh", 2),
    kept("bits.xor", 2),
    // Types.
    own("is_array", 1, |operands| is(operands, Kind::Array)),
    own("is_boolean", 1, |operands| is(operands, Kind::Boolean)),
    own("is_null", 1, |operands| is(operands, Kind::Null)),
    own("is_number", 1, |operands| is(operands, Kind::Number)),
    own("is_object", 1, |operands| is(operands, Kind::Object)),
    own("is_set", 1, |operands| is(operands, Kind::Set)),
    own("is_string", 1, |operands| is(operands, Kind::String)),
    own("type_name", 1, |operands| Ok(Kind::of(operands.get(0)).name().into())),
    // Collections.
    own("count", 1, collections::count),
    own("max", 1, |operands| Ok(collections::sorted(operands)?.pop().unwrap_or(Value::Undefined))),
    own("min", 1, |operands| Ok(collections::sorted(operands)?.into_iter().next().unwrap_or(Value::Undefined))),
    own("sort", 1, |operands| Ok(collections::sorted(operands)?.into())),
    own("walk", 1, collections::walk),
    own("array.flatten", 1, collections::flatten),
    own("object.get", 3, collections::get),
    own("object.keys", 1, collections::keys),
    own("object.subset", 2, collections::subset),
    own("graph.reachable_paths", 2, collections::reachable_paths),
    own("json.patch", 2, collections::patch),
    kept("array.concat", 2),
    kept("array.reverse", 1),
    kept("array.slice", 3),
    kept("graph.reachable", 2),
    kept("intersection", 1),
    kept("union", 1),
    own("json.filter", 2, paths::filter),
    own("json.remove", 2, paths::remove),
    kept("object.filter", 2),
    kept("object.remove", 2),
    kept("object.union", 2),
    kept("object.union_n", 1),
    // Strings.
    own("concat", 2, strings::concat),
    own("contains", 2, |operands| Ok(operands.text(0)?.contains(operands.text(1)?).into())),
    own("startswith", 2, |operands| Ok(operands.text(0)?.starts_with(operands.text(1)?).into())),
    own("endswith", 2, |operands| Ok(operands.text(0)?.ends_with(operands.text(1)?).into())),
    own("indexof", 2, strings::index_of),
    own("indexof_n", 2, strings::indexes_of),
    own("lower", 1, strings::lower),
    own("upper", 1, strings::upper),
    own("replace", 3, strings::replace),
    own("split", 2, strings::split),
    own("sprintf", 2, format::sprintf),
    own("strings.render_template", 2, strings::render_template),
    own("strings.replace_n", 2, strings::replace_n),
    own("strings.any_prefix_match", 2, |operands| strings::any_match(operands, |text, end| text.starts_with(end))),
    own("strings.any_suffix_match", 2, |operands| strings::any_match(operands, |text, end| text.ends_with(end))),
    own("trim", 2, strings::trim),
    own("trim_left", 2, strings::trim),
    own("trim_right", 2, strings::trim),
    kept("strings.count", 2),
    kept("strings.reverse", 1),
    kept("substring", 3),
    kept("trim_prefix", 2),
    kept("trim_space", 1),
    kept("trim_suffix", 2),
    // Patterns.
    own("regex.match", 2, patterns::is_match),
    own("regex.is_valid", 1, patterns::is_valid),
    own("regex.find_n", 3, patterns::find),
    own("regex.find_all_string_submatch_n", 3, patterns::find_groups),
    own("regex.replace", 3, patterns::replace),
    own("regex.split", 2, patterns::split),
    own("regex.template_match", 4, patterns::template_match),
    own("regex.globs_match", 2, overlap::globs_match),
    own("glob.match", 3, patterns::glob_match),
    own("glob.quote_meta", 1, |operands| Ok(glob::quote(operands.text(0)?).into())),
    // Encodings and hashes.
    own("json.is_valid", 1, encoding::is_json),
    own("json.marshal", 1, encoding::to_json),
    own("json.marshal_with_options", 2, encoding::to_json_with_options),
    own("json.unmarshal", 1, encoding::from_json),
    own("yaml.is_valid", 1, encoding::is_yaml),
    own("yaml.marshal", 1, encoding::to_yaml),
    own("yaml.unmarshal", 1, encoding::from_yaml),
    own("io.jwt.decode", 1, encoding::decode_jwt),
    own("uuid.parse", 1, encoding::parse_uuid),
    own("crypto.md5", 1, encoding::hash::<md5::Md5>),
    own("crypto.sha1", 1, encoding::hash::<sha1::Sha1>),
    own("crypto.sha256", 1, encoding::hash::<sha2::Sha256>),
    own("crypto.hmac.md5", 2, encoding::hmac::<md5::Md5>),
    own("crypto.hmac.sha1", 2, encoding::hmac::<sha1::Sha1>),
    own("crypto.hmac.sha256", 2, encoding::hmac::<sha2::Sha256>),
    own("crypto.hmac.sha512", 2, encoding::hmac::<sha2::Sha512>),
    own("crypto.hmac.equal", 2, encoding::same_hmac),
    own("base64.decode", 1, escapes::from_base64),
    own("base64.encode", 1, |operands| escapes::encode(operands, &BASE64)),
    own("base64.is_valid", 1, escapes::is_base64),
    own("base64url.decode", 1, escapes::from_base64url),
    own("base64url.encode", 1, |operands| escapes::encode(operands, &BASE64URL)),
    own("base64url.encode_no_pad", 1, |operands| escapes::encode(operands, &BASE64URL_NOPAD)),
    own("hex.decode", 1, escapes::from_hex),
    own("hex.encode", 1, |operands| escapes::encode(operands, &HEXLOWER)),
    own("urlquery.decode", 1, escapes::from_query),
    own("urlquery.decode_object", 1, escapes::object_from_query),
    own("urlquery.encode", 1, escapes::to_query),
    own("urlquery.encode_object", 1, escapes::object_to_query),
    own("semver.compare", 2, versions::compare),
    own("semver.is_valid", 1, versions::is_valid),
    // Networks.
    own("net.cidr_contains", 2, net::contains),
    own("net.cidr_contains_matches", 2, net::contains_matches),
    own("net.cidr_expand", 1, net::expand),
    own("net.cidr_intersects", 2, net::intersects),
    own("net.cidr_is_valid", 1, net::is_valid),
    own("net.cidr_merge", 1, net::merge),
    // Time. The evaluator hands `time.now_ns` the time of the decision.
    own("time.now_ns", 0, |operands| Ok(operands.get(0).clone())),
    own("time.add_date", 4, time::add_date),
    own("time.clock", 1, time::clock),
    own("time.date", 1, time::date),
    own("time.diff", 2, time::diff),
    own("time.format", 1, time::format),
    own("time.weekday", 1, time::weekday),
    own("time.parse_duration_ns", 1, time::parse_duration),
    own("time.parse_ns", 2, time::parse),
    own("time.parse_rfc3339_ns", 1, time::parse_rfc3339),
    own("trace", 1, |_| Ok(true.into())),
];

/// OPA's other functions, by how their names start, each with what to write in its place.
const ABSENT: &[(&str, &str, &str)] = &[
    ("http.send", "a decision cannot use the network", FROM_A_FACT),
    ("net.lookup_ip_addr", "a decision cannot use the network", FROM_A_FACT),
    ("rand.intn", "a decision cannot be random", FROM_THE_INPUT),
    ("uuid.rfc4122", "a decision cannot be random", FROM_THE_INPUT),
    ("opa.runtime", "a decision cannot read the environment", FROM_THE_INPUT),
    ("test.sleep", "a decision cannot wait", FROM_THE_INPUT),
    ("io.jwt.", "the gate neither signs nor verifies", "let the server verify the token, and read `input.principal`"),
    ("crypto.x509.", "the gate reads no certificates", FROM_A_FACT),
    ("crypto.parse_private_keys", "the gate reads no keys", FROM_A_FACT),
    ("providers.aws.", "the gate neither signs nor verifies", FROM_A_FACT),
    ("graphql.", "the gate reads no GraphQL", FROM_A_FACT),
    ("json.match_schema", "the gate reads no schemas", IN_THE_AGENT),
    ("json.verify_schema", "the gate reads no schemas", IN_THE_AGENT),
    ("rego.", "a rule cannot read policies or their metadata", "put the values in the rule, or in `data.json`"),
    ("uri.", "the gate does not parse URIs", "use `std:hosts`, or `regex.find_all_string_submatch_n`"),
];
const FROM_THE_INPUT: &str = "decide from `input` and `data` alone";
const FROM_A_FACT: &str = "let an action provide it as a fact, and read `input.facts`";
const IN_THE_AGENT: &str = "give the parameter a type in the agent, which every call is checked against";

pub(crate) fn find(name: &str) -> Option<&'static Builtin> {
    TABLE.iter().find(|builtin| builtin.name == name)
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    TABLE.iter().map(|builtin| builtin.name).chain(["print"])
}

/// For a function that OPA has and Belay does not: why not, and what to write.
pub(crate) fn why_absent(name: &str) -> Option<(&'static str, &'static str)> {
    let (_, reason, help) = ABSENT.iter().find(|(start, ..)| name.starts_with(start))?;
    Some((reason, help))
}

impl Builtin {
    pub(crate) fn call(&'static self, values: &[Value], budget: &Budget) -> Outcome {
        (self.run)(&Operands { function: self.name, values, budget })
    }

    /// Whether it makes text of its operands, so that a value which is absent can be left as a blank.
    pub(crate) fn formats(&self) -> bool {
        matches!(self.name, "sprintf" | "concat")
    }

    pub(crate) fn orders(&self) -> bool {
        matches!(self.name, "lt" | "lte" | "gt" | "gte")
    }
}

fn is(operands: &Operands, kind: Kind) -> Outcome {
    Ok((Kind::of(operands.get(0)) == kind).into())
}

fn has_length(operands: &Operands, kind: Kind) -> Outcome {
    Ok((Kind::of(operands.get(0)) == kind && collections::count(operands)? == *operands.get(1)).into())
}

fn order(operands: &Operands, holds: fn(std::cmp::Ordering) -> bool) -> Outcome {
    operands.budget.measure(operands.get(0))?;
    Ok(holds(compare(operands.get(0), operands.get(1))).into())
}

/// regorus's functions take the syntax of their call, only to word their errors.
static NOWHERE: LazyLock<Option<(Span, Vec<Ref<Expr>>)>> = LazyLock::new(|| {
    let source = Source::from_contents(String::new(), "null".into()).ok()?;
    let span = Span { source, line: 1, col: 1, start: 0, end: 4 };
    let operand = Ref::new(Expr::Null { span: span.clone(), value: Value::Null, eidx: 0 });
    Some((span, vec![operand; 4]))
});

impl Operands<'_> {
    /// Calls regorus's function of the same name. `growth` is the most that its result may add to its operands.
    fn ask_regorus(&self, growth: usize) -> Outcome {
        let mut bytes = growth;
        for (position, value) in self.values.iter().enumerate() {
            if mark(value).is_some() {
                return Err(self.mismatch(position, "something other than a fraction"));
            }
            bytes = bytes.saturating_add(self.budget.measure(value)?);
        }
        self.budget.build(bytes)?;
        let (Some((function, _)), Some((span, syntax))) = (BUILTINS.get(self.function), &*NOWHERE) else {
            return Err(self.refuse("regorus has no such function"));
        };
        let syntax = syntax.get(..self.values.len()).unwrap_or_default();
        let result = function(span, syntax, self.values, true);
        let result = result.map_err(|error| self.refuse(crate::source::dissect(&error).message))?;
        self.budget.measure(&result)?;
        Ok(result)
    }
}
