//! Cuts a log into JSON values without holding more than one: those at the top, and the elements
//! of an array at the top. It finds its feet again after a broken one, so that costs only itself.

use std::io::{self, BufRead, BufReader, Read};

use serde_json::Value as Json;

use super::{Problem, Unread};
use crate::json::parse_json;

/// The largest conversation, in bytes.
const MAX_ENTRY: usize = 256 << 20;

pub(super) enum Piece {
    Entry(Entry),
    EndOfArray,
}

pub(super) struct Entry {
    /// The line that it starts on.
    pub(super) line: usize,
    pub(super) json: Json,
    /// Its text, if that takes more than one line.
    lines: String,
}

impl Entry {
    fn parse(line: usize, bytes: &[u8]) -> Option<Self> {
        let text = std::str::from_utf8(bytes).ok()?;
        let json = parse_json(text).ok()?;
        Some(Self { line, json, lines: if text.contains('\n') { text.into() } else { String::new() } })
    }

    /// In an entry of many lines, the problem is placed where its word first stands.
    pub(super) fn unread(&self, problem: Problem) -> Unread {
        let at = problem.word().and_then(|word| self.lines.find(&Json::from(word).to_string()));
        Unread { line: self.line + self.lines[..at.unwrap_or(0)].matches('\n').count(), problem }
    }
}

pub(super) struct Splitter<R> {
    source: BufReader<R>,
    line: usize,
    column: usize,
    after_cr: bool,
    /// The line on which the open array began.
    array: Option<usize>,
    /// After a broken entry, lines that are indented further than this are the rest of it.
    skipping: Option<usize>,
    /// A whole line that a cut-off entry before it had swallowed.
    rescued: Option<Entry>,
    has_failed: bool,
}

impl<R: Read> Iterator for Splitter<R> {
    type Item = Result<Piece, Unread>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        if let Some(entry) = self.rescued.take() {
            return Some(Ok(Piece::Entry(entry)));
        }
        self.next_piece().unwrap_or_else(|error| {
            self.has_failed = true;
            Some(Err(Unread { line: self.line, problem: error.into() }))
        })
    }
}

impl<R: Read> Splitter<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 16, source),
            line: 1,
            column: 0,
            after_cr: false,
            array: None,
            skipping: None,
            rescued: None,
            has_failed: false,
        }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.source.fill_buf()?.first().copied())
    }

    fn pass(&mut self, byte: u8) {
        self.source.consume(1);
        if byte == b'\r' || (byte == b'\n' && !self.after_cr) {
            self.line += 1;
        }
        self.column = if is_break(byte) { 0 } else { self.column + 1 };
        self.after_cr = byte == b'\r';
    }

    /// Moves bytes into `entry` up to the first that `stops`, which must hold for a line break.
    fn take_until(&mut self, entry: &mut Vec<u8>, stops: impl Fn(u8) -> bool) -> io::Result<()> {
        loop {
            let ready = self.source.fill_buf()?;
            let length = ready.iter().position(|byte| stops(*byte)).unwrap_or(ready.len());
            if entry.len() + length > MAX_ENTRY {
                return Err(io::Error::other(format!("one entry is larger than the limit of {} MiB", MAX_ENTRY >> 20)));
            }
            if length == 0 {
                return Ok(());
            }
            entry.extend_from_slice(&ready[..length]);
            self.source.consume(length);
            self.column += length;
            self.after_cr = false;
        }
    }

    fn next_piece(&mut self) -> io::Result<Option<Result<Piece, Unread>>> {
        while let Some(byte) = self.peek()? {
            match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' => self.pass(byte),
                // A BOM, where files were joined.
                0xEF | 0xBB | 0xBF if self.column == 0 => self.source.consume(1),
                _ if self.is_debris(byte) => self.take_until(&mut Vec::new(), is_break)?,
                b'[' if self.array.is_none() => {
                    self.array = Some(self.line);
                    self.skipping = None;
                    self.pass(byte);
                }
                b']' if self.array.is_some() => {
                    self.array = None;
                    self.skipping = None;
                    self.pass(byte);
                    return Ok(Some(Ok(Piece::EndOfArray)));
                }
                _ => return Ok(Some(self.entry(byte)?.map(Piece::Entry))),
            }
        }
        Ok(self.array.take().map(|line| Err(Unread { line, problem: Problem::OpenArray })))
    }

    /// Whether this byte is of the broken entry that came before.
    fn is_debris(&self, byte: u8) -> bool {
        let Some(indent) = self.skipping else { return false };
        self.column > indent || (self.column == indent && matches!(byte, b'}' | b']'))
    }

    fn entry(&mut self, first: u8) -> io::Result<Result<Entry, Unread>> {
        let (line, column) = (self.line, self.column);
        let mut bytes = Vec::new();
        match first {
            b'{' | b'[' => self.take_value(&mut bytes)?,
            _ => self.take_until(&mut bytes, is_break)?,
        }
        let mut bytes = bytes.trim_ascii_end();
        if let Some(entry) = Entry::parse(line, bytes) {
            self.skipping = None;
            return Ok(Ok(entry));
        }
        self.skipping = Some(column);
        let lines: Vec<&[u8]> = bytes.splitn(3, |byte| *byte == b'\n').collect();
        if let [cut, next] = lines[..]
            && let Some(entry) = Entry::parse(line + 1, next).filter(|entry| entry.json.is_object())
        {
            self.rescued = Some(entry);
            bytes = cut;
        }
        Ok(Err(explain(line, column, bytes)))
    }

    /// Takes bytes until the brackets close, or until it is plain that they never will.
    fn take_value(&mut self, entry: &mut Vec<u8>) -> io::Result<()> {
        let mut depth = 0_usize;
        let mut in_string = false;
        while let Some(byte) = self.peek()? {
            let expects_value = || matches!(entry.trim_ascii_end().last(), None | Some(b'[' | b',' | b':'));
            let starts_anew = self.column == 0 && matches!(byte, b'{' | b'[') && !expects_value();
            if starts_anew || (in_string && is_break(byte)) {
                break;
            }
            self.pass(byte);
            entry.push(byte);
            match byte {
                b'"' => in_string = !in_string,
                b'\\' if in_string => {
                    if let Some(escaped) = self.peek()?.filter(|next| !is_break(*next)) {
                        self.pass(escaped);
                        entry.push(escaped);
                    }
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth <= 1 => break,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            if in_string {
                self.take_until(entry, |byte| matches!(byte, b'"' | b'\\' | b'\r' | b'\n'))?;
            } else {
                self.take_until(entry, |byte| matches!(byte, b'"' | b'{' | b'[' | b'}' | b']' | b'\r' | b'\n'))?;
            }
        }
        Ok(())
    }
}

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Why an entry that starts at this line and column is not JSON.
fn explain(line: usize, column: usize, entry: &[u8]) -> Unread {
    let Err(error) = serde_json::from_slice::<Json>(entry) else { return Unread { line, problem: Problem::CutOff } };
    let problem = match std::str::from_utf8(entry) {
        Err(invalid) if invalid.error_len().is_some() => Problem::NotText,
        _ if error.is_eof() => Problem::CutOff,
        _ => {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let indent = if error.line() == 1 { column } else { 0 };
            Problem::NotJson { cause: cause.into(), column: indent + error.column() }
        }
    };
    Unread { line: line + error.line().saturating_sub(1), problem }
}
