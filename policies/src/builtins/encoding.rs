//! JSON, YAML, tokens, identifiers and hashes.

use std::collections::BTreeMap;

use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use regorus::Value;
use sha2::Digest;

use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{DataError, json, mark, members, text, yaml};

/// The outer error is the budget's, and the inner one the text's.
fn parse(
    operands: &Operands,
    text: &str,
    parser: fn(&str) -> Result<Value, DataError>,
) -> Result<Result<Value, DataError>, Failure> {
    let most_items = text.bytes().filter(|byte| b",:[{\n".contains(byte)).count();
    operands.budget.build(text.len() + most_items * ITEM_BYTES)?;
    operands.budget.spend(most_items)?;
    let parsed = parser(text);
    if let Ok(value) = &parsed {
        operands.budget.measure(value)?;
    }
    Ok(parsed)
}

fn is_valid(operands: &Operands, parser: fn(&str) -> Result<Value, DataError>) -> Outcome {
    let Some(text) = text(operands.get(0)) else { return Ok(false.into()) };
    match parse(operands, text, parser)? {
        Ok(_) => Ok(true.into()),
        Err(DataError::Malformed { .. }) => Ok(false.into()),
        // OPA would call it valid, so `false` could switch a rule off.
        Err(beyond_a_limit) => Err(operands.refuse(beyond_a_limit)),
    }
}

pub(super) fn is_json(operands: &Operands) -> Outcome {
    is_valid(operands, json::parse)
}

pub(super) fn is_yaml(operands: &Operands) -> Outcome {
    is_valid(operands, yaml::parse)
}

pub(super) fn from_json(operands: &Operands) -> Outcome {
    parse(operands, operands.text(0)?, json::parse)?.map_err(|error| operands.refuse(error))
}

pub(super) fn from_yaml(operands: &Operands) -> Outcome {
    parse(operands, operands.text(0)?, yaml::parse)?.map_err(|error| operands.refuse(error))
}

pub(super) fn to_json(operands: &Operands) -> Outcome {
    operands.budget.build(operands.budget.measure(operands.get(0))?)?;
    let written = json::as_json(operands.get(0));
    operands.budget.build(written.len())?;
    Ok(written.into())
}

/// Asks regorus to write a value as plain JSON data, where each of its lines may be indented this much.
fn write_indented(operands: &Operands, indent: usize) -> Outcome {
    let lines = operands.budget.measure(operands.get(0))? / ITEM_BYTES;
    let mut values = operands.values.to_vec();
    values[0] = json::to_serde(operands.get(0)).into();
    Operands { values: &values, ..*operands }.ask_regorus(lines.saturating_mul(indent).saturating_mul(8))
}

pub(super) fn to_json_with_options(operands: &Operands) -> Outcome {
    let width = |option: &str| text(&operands.get(1)[option]).map_or(1, str::len);
    write_indented(operands, width("indent") + width("prefix"))
}

pub(super) fn to_yaml(operands: &Operands) -> Outcome {
    operands.budget.measure(operands.get(0))?;
    if !is_plain_in_yaml(operands.get(0)) {
        return Err(operands.refuse("only whole numbers and single words are written as OPA does; use `json.marshal`"));
    }
    write_indented(operands, 2)
}

/// Whether it needs no quotes, on which writers of YAML disagree.
fn is_plain_in_yaml(value: &Value) -> bool {
    match value {
        Value::String(word) => {
            let is_word = word.starts_with(char::is_alphabetic)
                && word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
            is_word && yaml::parse(word).is_ok_and(|read| read == *value)
        }
        Value::Number(number) => number.as_i64().is_some(),
        Value::Object(fields) => {
            fields.iter().all(|(key, item)| text(key).is_some() && is_plain_in_yaml(key) && is_plain_in_yaml(item))
        }
        _ => mark(value).is_none() && members(value).unwrap_or_default().iter().all(|(_, item)| is_plain_in_yaml(item)),
    }
}

/// The header, the claims and the signature. Nothing is verified.
pub(super) fn decode_jwt(operands: &Operands) -> Outcome {
    let mut token = operands.text(0)?.to_owned();
    loop {
        let mut sections = Vec::new();
        for section in token.splitn(4, '.') {
            let decoded = BASE64URL_NOPAD.decode(section.trim_end_matches('=').as_bytes());
            sections.push(decoded.map_err(|_| operands.refuse("a section of the token is not base64url"))?);
        }
        let [header, claims, signature] = sections.as_slice() else {
            return Err(operands.refuse("a token has three sections"));
        };
        let object = |bytes: &[u8]| match parse(operands, &String::from_utf8_lossy(bytes), json::parse)? {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ => Err(operands.refuse("the header and the claims of a token are JSON objects")),
        };
        let header = object(header)?;
        if !crate::value::is_undefined(&header["enc"]) {
            return Err(operands.refuse("the token is encrypted"));
        }
        if !text(&header["cty"]).is_some_and(|content| content.eq_ignore_ascii_case("jwt")) {
            return Ok(vec![header, object(claims)?, HEXLOWER.encode(signature).into()].into());
        }
        token = String::from_utf8_lossy(claims).trim_matches(['"', '\'']).to_owned();
    }
}

/// Text that is no UUID gives nothing, and no error.
pub(super) fn parse_uuid(operands: &Operands) -> Outcome {
    let Some(bytes) = uuid_bytes(operands.text(0)?) else { return Ok(Value::Undefined) };
    let number = |range: std::ops::Range<usize>| bytes[range].iter().fold(0, |high, low| high << 8 | i64::from(*low));
    let version = bytes[6] >> 4;
    let variant = match bytes[8] >> 5 {
        0b100 | 0b101 => "RFC4122",
        0b110 => "Microsoft",
        0b111 => "Future",
        _ => "Reserved",
    };
    let mut fields: Vec<(&str, Value)> = vec![("version", u32::from(version).into()), ("variant", variant.into())];
    if matches!(version, 1 | 2) {
        const TICKS_BEFORE_1970: i64 = 122_192_928_000_000_000;
        let ticks = (number(6..8) & 0xfff) << 48 | number(4..6) << 32 | number(0..4);
        let node: Vec<String> = bytes[10..].iter().map(|byte| format!("{byte:02x}")).collect();
        let reach = if bytes[10] & 2 == 0 { "global" } else { "local" };
        let cast = if bytes[10] & 1 == 0 { "unicast" } else { "multicast" };
        fields.push(("time", (ticks - TICKS_BEFORE_1970).wrapping_mul(100).into()));
        fields.push(("clocksequence", (number(8..10) & 0x3fff).into()));
        fields.push(("nodeid", node.join("-").into()));
        fields.push(("macvariables", format!("{reach}:{cast}").into()));
    }
    if version == 2 {
        let domain = ["Person", "Group", "Org"].get(usize::from(bytes[9]));
        fields.push(("id", number(0..4).into()));
        fields.push(("domain", domain.map_or_else(|| format!("Domain{}", bytes[9]).into(), |name| (*name).into())));
    }
    Ok(fields.into_iter().map(|(name, value)| (name.into(), value)).collect::<BTreeMap<Value, Value>>().into())
}

fn uuid_bytes(text: &str) -> Option<[u8; 16]> {
    let text = text.to_ascii_lowercase();
    let bare = match text.len() {
        45 => text.strip_prefix("urn:uuid:")?,
        38 => text.get(1..37)?,
        _ => &text,
    };
    let is_grouped = bare.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let digits = if is_grouped { bare.replace('-', "") } else { bare.into() };
    HEXLOWER.decode(digits.as_bytes()).ok()?.try_into().ok()
}

pub(super) fn hash<Algorithm: Digest>(operands: &Operands) -> Outcome {
    Ok(HEXLOWER.encode(&Algorithm::digest(operands.text(0)?)).into())
}

pub(super) fn hmac<Algorithm: EagerHash>(operands: &Operands) -> Outcome {
    let keyed = Hmac::<Algorithm>::new_from_slice(operands.text(1)?.as_bytes());
    let keyed = keyed.map_err(|error| operands.refuse(error))?;
    Ok(HEXLOWER.encode(&keyed.chain_update(operands.text(0)?).finalize().into_bytes()).into())
}

/// Compares digests, so that the time taken says nothing of where the two differ.
pub(super) fn same_hmac(operands: &Operands) -> Outcome {
    Ok((sha2::Sha256::digest(operands.text(0)?) == sha2::Sha256::digest(operands.text(1)?)).into())
}
