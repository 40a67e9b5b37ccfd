//! Cuts a log into JSON values without holding more than one: those at the top, and the elements
//! of an array at the top. It finds its feet again after a broken one, so that costs only itself.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use belay_ir::text::NotText;
use serde_json::Value as Json;

/// The largest conversation, in bytes.
const MAX_ENTRY: usize = 256 << 20;

pub(super) enum Piece {
    /// With the line that it starts on.
    Value(usize, Json),
    EndOfArray,
}

pub(super) struct Broken {
    pub(super) line: usize,
    pub(super) problem: String,
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.problem)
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
    rescued: Option<Piece>,
    failed: bool,
}

impl<R: Read> Iterator for Splitter<R> {
    type Item = Result<Piece, Broken>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        self.rescued.take().map(Ok).or_else(|| {
            self.next_piece().unwrap_or_else(|error| {
                self.failed = true;
                Some(Err(Broken { line: self.line, problem: format!("the rest cannot be read: {error}") }))
            })
        })
    }
}

impl<R: Read> Splitter<R> {
    pub(super) fn new(source: R) -> Self {
        let source = BufReader::with_capacity(1 << 16, source);
        Self { source, line: 1, column: 0, after_cr: false, array: None, skipping: None, rescued: None, failed: false }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.source.fill_buf()?.first().copied())
    }

    fn pass(&mut self, byte: u8) {
        self.source.consume(1);
        self.line += usize::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
        self.column = if is_break(byte) { 0 } else { self.column + 1 };
        self.after_cr = byte == b'\r';
    }

    /// Moves bytes into `entry` up to the first that `stops`, which must hold for a line break.
    fn take_until(&mut self, entry: &mut Vec<u8>, stops: impl Fn(u8) -> bool) -> io::Result<()> {
        loop {
            let ready = self.source.fill_buf()?;
            let length = ready.iter().position(|byte| stops(*byte)).unwrap_or(ready.len());
            if length == 0 {
                return Ok(());
            }
            if entry.len() + length > MAX_ENTRY {
                return Err(io::Error::other(format!("one entry is larger than the limit of {} MiB", MAX_ENTRY >> 20)));
            }
            entry.extend_from_slice(&ready[..length]);
            self.source.consume(length);
            (self.column, self.after_cr) = (self.column + length, false);
        }
    }

    fn next_piece(&mut self) -> io::Result<Option<Result<Piece, Broken>>> {
        while let Some(byte) = self.peek()? {
            let is_debris = self
                .skipping
                .is_some_and(|indent| self.column > indent || (self.column == indent && matches!(byte, b'}' | b']')));
            match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' => self.pass(byte),
                // A BOM, also where files were joined.
                0xEF | 0xBB | 0xBF if self.column == 0 => self.source.consume(1),
                _ if is_debris => self.take_until(&mut Vec::new(), is_break)?,
                b'[' if self.array.is_none() => {
                    (self.array, self.skipping) = (Some(self.line), None);
                    self.pass(byte);
                }
                b']' if self.array.is_some() => {
                    (self.array, self.skipping) = (None, None);
                    self.pass(byte);
                    return Ok(Some(Ok(Piece::EndOfArray)));
                }
                _ => return self.entry(byte).map(Some),
            }
        }
        let problem = "the array that starts here is never closed, so the log may have been cut off".into();
        Ok(self.array.take().map(|line| Err(Broken { line, problem })))
    }

    fn entry(&mut self, first: u8) -> io::Result<Result<Piece, Broken>> {
        let (line, column, mut entry) = (self.line, self.column, Vec::new());
        match first {
            b'{' | b'[' => self.take_value(&mut entry)?,
            _ => self.take_until(&mut entry, is_break)?,
        }
        let entry = entry.trim_ascii_end();
        let parsed = serde_json::from_slice(entry);
        self.skipping = parsed.is_err().then_some(column);
        Ok(parsed.map(|json| Piece::Value(line, json)).map_err(|error| {
            let lines: Vec<&[u8]> = entry.split(|byte| *byte == b'\n').collect();
            if let [cut, next] = lines[..]
                && let (Err(error), Ok(json @ Json::Object(_))) =
                    (serde_json::from_slice::<Json>(cut), serde_json::from_slice(next))
            {
                self.rescued = Some(Piece::Value(line + 1, json));
                return explain(line, column, cut, &error);
            }
            explain(line, column, entry, &error)
        }))
    }

    /// Takes bytes until the brackets close, or until it is plain that they never will.
    fn take_value(&mut self, entry: &mut Vec<u8>) -> io::Result<()> {
        let (mut depth, mut in_string) = (0_usize, false);
        while let Some(byte) = self.peek()? {
            let starts_anew = || !matches!(entry.trim_ascii_end().last(), None | Some(b'[' | b',' | b':'));
            if (in_string && is_break(byte)) || (self.column == 0 && matches!(byte, b'{' | b'[') && starts_anew()) {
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
            match in_string {
                true => self.take_until(entry, |byte| matches!(byte, b'"' | b'\\' | b'\r' | b'\n'))?,
                false => {
                    self.take_until(entry, |byte| matches!(byte, b'"' | b'{' | b'[' | b'}' | b']' | b'\r' | b'\n'))?
                }
            }
        }
        Ok(())
    }
}

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn explain(line: usize, column: usize, entry: &[u8], error: &serde_json::Error) -> Broken {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let problem = match std::str::from_utf8(entry) {
        Err(invalid) if invalid.error_len().is_some() => format!("this is not valid UTF-8; {}", NotText::FIX),
        _ if error.is_eof() => "this entry is cut off; complete it or remove it".into(),
        _ => {
            let column = error.column() + if error.line() == 1 { column } else { 0 };
            format!("this is not valid JSON ({cause}, at byte {column} of the line); mend it or remove it")
        }
    };
    Broken { line: line + error.line().saturating_sub(1), problem }
}
