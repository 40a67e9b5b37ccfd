//! Base64, hexadecimal and the queries of URLs, as lenient and as strict as Go.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64URL_NOPAD, Encoding, HEXLOWER_PERMISSIVE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regorus::Value;

use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{members, text};

const ESCAPED_IN_A_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static STANDARD: LazyLock<Encoding> = LazyLock::new(|| lenient(BASE64));
static URL_SAFE: LazyLock<Encoding> = LazyLock::new(|| lenient(BASE64URL_NOPAD));

/// Go skips line ends, and does not mind what the unused bits of the last character are.
fn lenient(strict: Encoding) -> Encoding {
    let mut specification = strict.specification();
    specification.check_trailing_bits = false;
    specification.ignore.push_str("\r\n");
    specification.encoding().unwrap_or(strict)
}

pub(super) fn encode(operands: &Operands, encoding: &Encoding) -> Outcome {
    let text = operands.text(0)?;
    operands.budget.build(2 * text.len())?;
    Ok(encoding.encode(text.as_bytes()).into())
}

fn decode(operands: &Operands, encoding: &Encoding, text: &str) -> Outcome {
    operands.budget.build(text.len())?;
    // `data_encoding` reads on after padding, as if two texts were joined.
    let has_inner_padding = text.trim_end_matches(['=', '\r', '\n']).contains('=');
    match encoding.decode(text.as_bytes()) {
        Ok(bytes) if !has_inner_padding => Ok(String::from_utf8_lossy(&bytes).into_owned().into()),
        _ => Err(operands.refuse("the text is not in this encoding")),
    }
}

pub(super) fn from_base64(operands: &Operands) -> Outcome {
    decode(operands, &STANDARD, operands.text(0)?)
}

pub(super) fn is_base64(operands: &Operands) -> Outcome {
    match from_base64(operands) {
        Err(failure) if failure.is_fatal() => Err(failure),
        decoded => Ok(decoded.is_ok().into()),
    }
}

pub(super) fn from_base64url(operands: &Operands) -> Outcome {
    decode(operands, &URL_SAFE, operands.text(0)?.trim_end_matches('='))
}

pub(super) fn from_hex(operands: &Operands) -> Outcome {
    decode(operands, &HEXLOWER_PERMISSIVE, operands.text(0)?)
}

fn escape(operands: &Operands, text: &str) -> Result<String, Failure> {
    operands.budget.build(3 * text.len())?;
    Ok(utf8_percent_encode(text, ESCAPED_IN_A_QUERY).to_string().replace("%20", "+"))
}

fn unescape(operands: &Operands, text: &str) -> Outcome {
    operands.budget.build(2 * ITEM_BYTES + text.len())?;
    let is_whole = |escape: &str| escape.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_whole) {
        return Err(operands.refuse("a `%` is not followed by two hexadecimal digits"));
    }
    Ok(percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned().into())
}

pub(super) fn to_query(operands: &Operands) -> Outcome {
    Ok(escape(operands, operands.text(0)?)?.into())
}

pub(super) fn from_query(operands: &Operands) -> Outcome {
    unescape(operands, operands.text(0)?)
}

pub(super) fn object_to_query(operands: &Operands) -> Outcome {
    let mut query = String::new();
    for (name, values) in operands.object(0)?.iter_sorted() {
        let several = members(values).filter(|_| !matches!(values, Value::Object(_)));
        for (_, value) in several.unwrap_or_else(|| vec![(Value::Null, values)]) {
            let (name, value) =
                text(name).zip(text(value)).ok_or_else(|| operands.refuse("names and values must be strings"))?;
            let pair = format!("&{}={}", escape(operands, name)?, escape(operands, value)?);
            operands.budget.grow(query.len(), pair.len())?;
            query.push_str(&pair);
        }
    }
    Ok(query.trim_start_matches('&').into())
}

pub(super) fn object_from_query(operands: &Operands) -> Outcome {
    let query = operands.text(0)?;
    if query.contains(';') {
        return Err(operands.refuse("a query may not hold a `;`"));
    }
    let mut values: BTreeMap<Value, Vec<Value>> = BTreeMap::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        values.entry(unescape(operands, name)?).or_default().push(unescape(operands, value)?);
    }
    Ok(values.into_iter().map(|(name, values)| (name, values.into())).collect::<BTreeMap<Value, Value>>().into())
}
