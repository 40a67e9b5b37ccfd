//! Replaces the built-in functions that would make a decision impure or unbounded.

use std::cell::RefCell;

use anyhow::{Result, anyhow, bail};
use regorus::{Engine, Value};

/// The evaluator's timer cannot stop a single built-in call, so ranges are bounded here.
const MAX_RANGE: i128 = 100_000;

/// Functions that a policy may not call, with their arity and the reason.
pub(crate) const FORBIDDEN: [(&str, u8, &str); 6] = [
    ("http.send", 1, "a decision cannot use the network"),
    ("rand.intn", 2, "a decision cannot be random"),
    ("uuid.rfc4122", 1, "a decision cannot be random"),
    ("opa.runtime", 0, "a decision cannot read the environment"),
    ("test.sleep", 1, "a decision cannot wait"),
    ("net.cidr_expand", 1, "its result has no bound; use `net.cidr_contains`"),
];

thread_local! {
    /// An extension is fixed when the engine is built, so the time of each decision reaches it here.
    static NOW_NS: RefCell<Value> = const { RefCell::new(Value::Undefined) };
}

pub(crate) fn set_now(now_ns: &Value) {
    NOW_NS.set(now_ns.clone());
}

pub(crate) fn install(engine: &mut Engine) -> Result<()> {
    for (name, arity, reason) in FORBIDDEN {
        engine.add_extension(
            name.into(),
            arity,
            Box::new(move |_: Vec<Value>| Err(anyhow!("`{name}` is not available: {reason}"))),
        )?;
    }
    engine.add_extension("time.now_ns".into(), 0, Box::new(|_: Vec<Value>| Ok(NOW_NS.with_borrow(Value::clone))))?;
    engine.add_extension(crate::fired::FIRED.into(), 2, Box::new(crate::fired::fired))?;
    engine.add_extension("numbers.range".into(), 2, Box::new(range))?;
    engine.add_extension("numbers.range_step".into(), 3, Box::new(range))
}

fn range(args: Vec<Value>) -> Result<Value> {
    let whole = |value: &Value| value.as_i64().map(i128::from).map_err(|_| anyhow!("a range needs whole numbers"));
    let [from, to, rest @ ..] = args.as_slice() else { bail!("a range needs two ends") };
    let (from, to, step) = (whole(from)?, whole(to)?, rest.first().map_or(Ok(1), whole)?);
    if step <= 0 {
        bail!("the step of a range must be above zero");
    }
    let last = (to - from).abs() / step;
    if last >= MAX_RANGE {
        bail!("the range is longer than the limit of {MAX_RANGE} numbers");
    }
    Ok((0..=last)
        .map(|index| Value::from((from + index * step * (to - from).signum()) as i64))
        .collect::<Vec<_>>()
        .into())
}
