//! One pass before the grammar. It bounds size and nesting, which pest does not, blanks comments,
//! and mends full-width punctuation so that parsing can go on. Every byte keeps its offset.

use std::collections::BTreeMap;

use crate::{MAX_NESTING, MAX_SOURCE, Span, SyntaxError};

pub(crate) struct Scanned {
    pub(crate) text: String,
    /// `///` comments, by the offset of what they document.
    pub(crate) docs: BTreeMap<usize, String>,
    pub(crate) comments: Vec<Span>,
    pub(crate) errors: Vec<SyntaxError>,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket(char),
    /// The `<` of `map<`.
    Angle,
    String,
    LongString,
    /// A string opened with a curly quote.
    CurlyString,
    Hole,
}

struct Scanner<'a> {
    source: &'a str,
    out: Scanned,
    stack: Vec<Open>,
    doc: Vec<&'a str>,
    /// The last character of code, which tells a pattern from a division.
    last: char,
}

pub(crate) fn scan(source: &str) -> Result<Scanned, SyntaxError> {
    if source.len() > MAX_SOURCE {
        let message = format!("the file is larger than the source size limit of {} MiB", MAX_SOURCE >> 20);
        return Err(SyntaxError::limit(Span::default(), message, "split it into files and `import` them"));
    }
    let out = Scanned {
        text: String::with_capacity(source.len()),
        docs: BTreeMap::new(),
        comments: Vec::new(),
        errors: Vec::new(),
    };
    let mut scanner = Scanner { source, out, stack: Vec::new(), doc: Vec::new(), last: '\n' };
    while let Some(c) = scanner.rest().chars().next() {
        let at = scanner.out.text.len();
        match scanner.stack.last() {
            Some(&open @ (Open::String | Open::LongString | Open::CurlyString)) => scanner.in_string(open, c),
            _ => scanner.in_code(c),
        }
        if scanner.stack.len() > MAX_NESTING {
            let message = format!("brackets nest deeper than the nesting limit of {MAX_NESTING}");
            let help = "close the brackets that are open, or name inner parts with `let` or `type`";
            return Err(SyntaxError::limit(Span::new(at, at + c.len_utf8()), message, help));
        }
    }
    Ok(scanner.out)
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.out.text.len()..]
    }

    fn keep(&mut self, bytes: usize) {
        self.out.text.push_str(&self.rest()[..bytes]);
    }

    fn blank(&mut self, bytes: usize) {
        self.out.text.extend(std::iter::repeat_n(' ', bytes));
    }

    fn in_string(&mut self, open: Open, c: char) {
        let rest = self.rest();
        match c {
            '\\' if rest.starts_with("\\u{") => self.keep(3),
            '\\' => self.keep(1 + rest[1..].chars().next().filter(|&next| next != '\n').map_or(0, char::len_utf8)),
            '{' if rest.starts_with("{{") => self.keep(2),
            '{' => {
                self.stack.push(Open::Hole);
                self.keep(1);
            }
            '"' if open == Open::LongString && !rest.starts_with("\"\"\"") => self.keep(1),
            '"' => {
                if self.stack.pop() == Some(Open::CurlyString) {
                    self.offer_straight_quotes(1);
                }
                self.keep(if open == Open::LongString { 3 } else { 1 });
            }
            '”' | '“' | '＂' | '」' if open == Open::CurlyString => {
                self.stack.pop();
                self.offer_straight_quotes(c.len_utf8());
                self.out.text.push('"');
                self.blank(c.len_utf8() - 1);
            }
            '\n' if open != Open::LongString => drop(self.stack.pop()),
            _ => self.keep(c.len_utf8()),
        }
    }

    /// At the closing quote of a string that opened with a curly one. Both are mended at once.
    fn offer_straight_quotes(&mut self, closing: usize) {
        let (source, end) = (self.source, self.out.text.len());
        let is_opening = |error: &&mut SyntaxError| {
            source[error.span.start..].chars().next().and_then(ascii_twin).is_some_and(|(twin, _)| twin == '"')
        };
        if let Some(error) = self.out.errors.iter_mut().rfind(is_opening).filter(|error| error.replacement.is_none()) {
            error.replacement =
                Some((format!("\"{}\"", &source[error.span.end..end]), Span::new(error.span.start, end + closing)));
        }
    }

    fn in_code(&mut self, written: char) {
        let rest = self.rest();
        let line = || rest.split('\n').next().unwrap_or(rest);
        if rest.starts_with("//") && !self.stack.contains(&Open::Hole) {
            let doc = line().strip_prefix("///").filter(|text| !text.starts_with('/') && self.last == '\n');
            self.doc.extend(doc.map(str::trim));
            self.out.comments.push(Span::new(self.out.text.len(), self.out.text.len() + line().len()));
            return self.blank(line().len());
        }
        let c = self.mend(written);
        if !c.is_whitespace() && !self.doc.is_empty() {
            self.out.docs.insert(self.out.text.len(), std::mem::take(&mut self.doc).join("\n"));
        }
        let starts_pattern = matches!(self.last, '(' | ',');
        if c != ' ' && c != '\t' && !(c == '\n' && starts_pattern && self.doc.is_empty() && self.in_parens()) {
            self.last = c;
        }
        match c {
            '"' if rest.starts_with("\"\"\"") => {
                self.stack.push(Open::LongString);
                return self.keep(3);
            }
            '"' => self.stack.push(if written == c { Open::String } else { Open::CurlyString }),
            '`' | '/' if written == c && (c == '`' || starts_pattern) => return self.keep(quoted_length(rest, c)),
            '(' | '[' | '{' => self.stack.push(Open::Bracket(c)),
            '<' if self.out.text.ends_with("map") => self.stack.push(Open::Angle),
            '>' if self.stack.last() == Some(&Open::Angle) => drop(self.stack.pop()),
            ')' | ']' | '}' => self.close(c),
            '\n' => self.end_line(),
            _ => {}
        }
        self.out.text.push(c);
    }

    fn in_parens(&self) -> bool {
        self.stack.last() == Some(&Open::Bracket('('))
            && self.rest().trim_start_matches(['\n', ' ', '\t']).get(..2).is_some_and(|next| next != "//")
    }

    /// Closes as the grammar's recovery does, so that the depth here bounds the depth there.
    fn close(&mut self, c: char) {
        while let Some(&open) = self.stack.last() {
            let closes = match open {
                Open::Bracket('{') | Open::Hole if c != '}' => return,
                Open::Bracket('(') => c == ')',
                Open::Bracket('[') => c == ']',
                Open::Angle => false,
                _ => true,
            };
            self.stack.pop();
            if closes {
                return;
            }
        }
    }

    /// A short string cannot go past its line, even from inside one of its holes.
    fn end_line(&mut self) {
        if let Some(short) = self.stack.iter().position(|open| matches!(open, Open::String | Open::CurlyString)) {
            self.stack.truncate(short);
        }
    }

    /// Reports a look-alike character and gives its ASCII twin, after padding for the lost bytes.
    fn mend(&mut self, written: char) -> char {
        let Some((twin, kind)) = ascii_twin(written) else { return written };
        let span = Span::new(self.out.text.len(), self.out.text.len() + written.len_utf8());
        let message = format!("`{written}` (U+{:04X}) is {kind}", u32::from(written));
        let help = match twin {
            ' ' => "replace it with an ordinary space".into(),
            '"' => "write strings between straight quotes: \"…\"".into(),
            _ => format!("replace it with the ASCII `{twin}`"),
        };
        // A full-width comma or colon holds its own space.
        let gap =
            if matches!(twin, ',' | ':' | ';') && !self.rest()[written.len_utf8()..].starts_with(char::is_whitespace) {
                " "
            } else {
                ""
            };
        let replacement = (twin != '\'' && twin != '"').then(|| (format!("{twin}{gap}"), span));
        self.out.errors.push(SyntaxError { replacement, ..SyntaxError::new(span, message, help) });
        self.blank(written.len_utf8() - 1);
        twin
    }
}

/// The length of a backticked name or a pattern that starts `text`, or 1 if its line never closes it.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut in_class = false;
    let mut chars = text.char_indices().skip(1).take_while(|(_, c)| *c != '\n').take(4096);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' if quote == '/' => drop(chars.next()),
            '[' | ']' if quote == '/' => in_class = c == '[',
            _ if c == quote && !in_class => return at + 1,
            _ => {}
        }
    }
    1
}

fn ascii_twin(c: char) -> Option<(char, &'static str)> {
    const WIDE: &str = "full-width punctuation";
    Some(match c {
        '“' | '”' | '＂' | '「' => ('"', "a curly or full-width quote"),
        '‘' | '’' => ('\'', "a curly quote"),
        '。' => ('.', WIDE),
        '、' => (',', WIDE),
        '【' => ('[', WIDE),
        '】' => (']', WIDE),
        '《' => ('<', WIDE),
        '》' => ('>', WIDE),
        '–' | '—' | '−' => ('-', "a typographic dash"),
        '\u{3000}' => (' ', "a full-width space"),
        '\u{a0}' | '\u{200b}' | '\u{feff}' => (' ', "an invisible or non-breaking space"),
        '！'..='～' if !c.is_alphanumeric() => (char::from_u32(u32::from(c) - 0xFEE0)?, WIDE),
        _ => return None,
    })
}
