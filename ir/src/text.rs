//! Text as people save it and as messages quote it.

use encoding_rs::{DecoderResult, Encoding, UTF_8};

/// Where and why some bytes are not text.
#[derive(Debug, thiserror::Error)]
#[error("line {line} is not valid {encoding}")]
pub struct NotText {
    pub line: usize,
    encoding: &'static str,
}

impl NotText {
    pub const FIX: &str = "save the file as UTF-8 (it may be GBK or another legacy encoding)";
}

/// Reads a source file: UTF-8 with or without a BOM, or UTF-16 with one. Every line ending becomes `\n`, so it is not
/// for data, which must be kept exactly.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (_, text) = as_saved(bytes)?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// The byte order mark, and the text with its own line endings.
fn as_saved(bytes: &[u8]) -> Result<(&[u8], String), NotText> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (mark, body) = bytes.split_at(mark_length);
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(body.len()).unwrap_or(0));
    match decoder.decode_to_string_without_replacement(body, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok((mark, text)),
        _ => Err(NotText { line: 1 + text.matches('\n').count(), encoding: encoding.name() }),
    }
}

/// Replaces ranges of the [decoded](decode) text, which are in order and apart. The encoding and every other byte stay.
pub fn edit(bytes: &[u8], edits: &[(std::ops::Range<usize>, &str)]) -> Result<Vec<u8>, NotText> {
    let (mark, saved) = as_saved(bytes)?;
    let pairs: Vec<usize> = saved.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
    let place = |offset: usize| saved.floor_char_boundary(offset + pairs.partition_point(|pair| *pair < offset));
    let mut text = String::new();
    let mut kept = 0;
    for (range, replacement) in edits {
        text.extend([&saved[kept..place(range.start).max(kept)], replacement]);
        kept = place(range.end).max(kept);
    }
    Ok(encode(mark, text + &saved[kept..]))
}

/// New text in the encoding of `saved`, and with the line ending of its first line.
pub fn encode_like(saved: &[u8], text: &str) -> Result<Vec<u8>, NotText> {
    let (mark, old) = as_saved(saved)?;
    let ending =
        old.find(['\r', '\n']).map_or("\n", |at| if old[at..].starts_with("\r\n") { "\r\n" } else { &old[at..=at] });
    Ok(encode(mark, text.replace('\n', ending)))
}

fn encode(mark: &[u8], text: String) -> Vec<u8> {
    let encoded = match mark {
        [0xFF, 0xFE] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    [mark, &encoded].concat()
}

/// The choice that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let length = name.chars().count();
    let allowed = (length / 3).clamp(1, 4);
    let name = name.to_lowercase();
    choices
        .into_iter()
        .filter(|choice| length <= 128 && choice.chars().count().abs_diff(length) <= allowed)
        .map(|choice| (strsim::osa_distance(&name, &choice.to_lowercase()), choice))
        .filter(|(distance, _)| *distance <= allowed && *distance < length)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, choice)| choice)
}

/// "did you mean …?" when a choice is close, else the first few choices.
pub fn suggest<'a>(name: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let choices: Vec<&str> = choices.into_iter().collect();
    if let Some(near) = nearest(name, choices.iter().copied()) {
        return Some(format!("did you mean `{near}`?"));
    }
    (!choices.is_empty()).then(|| format!("use one of {}", list(choices.iter().map(|c| format!("`{c}`")), 16)))
}

/// Joins at most `most` items with commas and counts the rest.
pub fn list(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// At most `most` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Text that is safe on a terminal: control and direction characters are spelt out, except
/// for tabs and newlines.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' | '\n' => safe.push(c),
            _ if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                safe.extend(c.escape_default())
            }
            _ => safe.push(c),
        }
    }
    safe
}

/// The line and column of a byte offset, both from 1. Columns count characters.
pub fn line_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (1 + before.matches('\n').count(), 1 + before[line_start..].chars().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_supported_encoding_reads_alike() {
        let saved = "\u{feff}峰值\r\nb\rc";
        let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [saved.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), "峰值\nb\nc");
        }
    }

    #[test]
    fn a_legacy_encoding_is_refused_with_its_line() {
        assert_eq!(decode(b"a\n\xb7\xe5").unwrap_err().line, 2);
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("refnud", ["order", "refund"]), Some("refund"));
        assert_eq!(nearest("x", ["y"]), None);
    }
}
