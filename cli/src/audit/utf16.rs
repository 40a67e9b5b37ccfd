//! A log as PowerShell saves it: UTF-16 with a BOM, turned into UTF-8 as it is read.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

pub(super) fn as_utf8(mut source: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let mut start = Vec::new();
    source.by_ref().take(2).read_to_end(&mut start)?;
    let unit = match start[..] {
        [0xFF, 0xFE] => u16::from_le_bytes,
        [0xFE, 0xFF] => u16::from_be_bytes,
        _ => return Ok(Box::new(io::Cursor::new(start).chain(source))),
    };
    Ok(Box::new(Utf16 { source: BufReader::new(source), unit, ready: VecDeque::new() }))
}

struct Utf16<R> {
    source: BufReader<R>,
    unit: fn([u8; 2]) -> u16,
    ready: VecDeque<u8>,
}

impl<R: Read> Utf16<R> {
    fn next_unit(&mut self) -> io::Result<u16> {
        let mut pair = [0; 2];
        self.source.read_exact(&mut pair).map(|()| (self.unit)(pair))
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.len() < buffer.len() && !self.source.fill_buf()?.is_empty() {
            let first = self.next_unit()?;
            let second = (0xD800..0xDC00).contains(&first).then(|| self.next_unit()).transpose()?;
            for decoded in char::decode_utf16([first].into_iter().chain(second)) {
                match decoded {
                    Ok(c) => self.ready.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
                    // No UTF-8 holds this byte, so the entry is reported with its line.
                    Err(_) => self.ready.push_back(0xFF),
                }
            }
        }
        self.ready.read(buffer)
    }
}
