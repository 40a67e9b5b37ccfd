//! Between byte offsets and the protocol's positions, which count UTF-16 units.

use belay_compiler::internal::Note;
use lsp_types::{Position, Range};

/// A position past the end of its line, or of the text, is that end.
pub(super) fn offset(text: &str, position: Position) -> usize {
    let mut offset: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let mut units = 0;
    for c in text[offset..].chars() {
        units += c.len_utf16();
        if c == '\n' || units > position.character as usize {
            break;
        }
        offset += c.len_utf8();
    }
    offset
}

pub(super) fn offsets(text: &str, range: Range) -> std::ops::Range<usize> {
    let start = offset(text, range.start);
    start..offset(text, range.end).max(start)
}

pub(super) fn range(text: &str, bytes: std::ops::Range<usize>) -> Range {
    Range::new(position(text, bytes.start), position(text, bytes.end))
}

fn position(text: &str, offset: usize) -> Position {
    let before = &text[..text.floor_char_boundary(offset)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    Position::new(before.matches('\n').count() as u32, last_line.encode_utf16().count() as u32)
}

pub(super) fn range_of(place: &Note) -> Range {
    let [start, end] = place.utf16_ends().map(|(line, character)| Position::new(line as u32, character as u32));
    Range::new(start, end)
}
