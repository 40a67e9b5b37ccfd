//! Headers that carry a secret, and those that ask for a pause.

use belay_ir::time::{Duration, Time};
use reqwest::header::{HeaderMap, HeaderValue};

#[derive(Debug, thiserror::Error)]
#[error("a secret holds characters that no header can carry")]
pub struct BadHeader;

/// A value that debug output leaves out.
pub fn sensitive_header(value: &str) -> Result<HeaderValue, BadHeader> {
    let mut header = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| BadHeader)?;
    header.set_sensitive(true);
    Ok(header)
}

/// In seconds or as a date. Some model providers give milliseconds in a header of their own.
pub fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    for (name, unit) in [("retry-after-ms", "ms"), ("retry-after", "s")] {
        if let Some(amount) = text(name)
            && let Some(pause) = Duration::parse(&format!("{amount}{unit}"))
            && pause.0 >= 0
        {
            return Some(pause);
        }
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
    Some(Time(date.as_nanosecond()).since(now).max(Duration(0)))
}
