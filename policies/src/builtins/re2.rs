//! Translates a pattern in RE2's syntax, which OPA uses, into that of Rust's `regex`.
//!
//! The two look alike and differ in silence. In RE2, `\d`, `\w`, `\s` and `\b` are ASCII, `&&` and `--` mean nothing
//! inside brackets, `\<` is a plain `<`, and a `{` that starts no count is a plain `{`.

use super::patterns::PatternError;

const MAX_REPEAT: u32 = 1000;

pub(super) fn translate(pattern: &str) -> Result<String, PatternError> {
    let mut translator = Translator { rest: pattern, out: String::new() };
    let mut was_repeated = false;
    while let Some(character) = translator.next() {
        let repeats = translator.repetition(character)?;
        if repeats && was_repeated {
            return Err(PatternError::DoubleRepetition);
        }
        was_repeated = repeats;
        match character {
            _ if repeats => {}
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '(' => translator.group()?,
            ')' | '|' | '.' | '^' | '$' => translator.out.push(character),
            _ => push_literal(character, &mut translator.out),
        }
    }
    Ok(translator.out)
}

/// Writes a character so that it stands for itself, inside brackets or out.
pub(super) fn push_literal(character: char, out: &mut String) {
    if character.is_ascii_punctuation() {
        out.push_str(&format!("\\x{:02X}", u32::from(character)));
    } else {
        out.push(character);
    }
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest.starts_with(text);
        if is_there {
            self.rest = &self.rest[text.len()..];
        }
        is_there
    }

    /// Takes the text up to `end`, and `end` with it.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    /// Copies a repetition, if this character starts one.
    fn repetition(&mut self, character: char) -> Result<bool, PatternError> {
        match character {
            '*' | '+' | '?' => self.out.push(character),
            '{' => {
                let length = self.rest.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(self.rest.len());
                let (counts, after) = self.rest.split_at(length);
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                let is_count = |digits: &str| !digits.contains(',') && (digits.len() < 2 || !digits.starts_with('0'));
                if !after.starts_with('}') || least.is_empty() || !is_count(least) || !is_count(most) {
                    return Ok(false);
                }
                let is_too_many = |digits: &str| !digits.parse().is_ok_and(|count: u32| count <= MAX_REPEAT);
                if is_too_many(least) || (!most.is_empty() && is_too_many(most)) {
                    return Err(PatternError::Count);
                }
                self.out.push_str(&format!("{{{counts}}}"));
                self.rest = &after[1..];
            }
            _ => return Ok(false),
        }
        if self.eat("?") {
            self.out.push('?');
        }
        Ok(true)
    }

    fn group(&mut self) -> Result<(), PatternError> {
        self.out.push('(');
        if !self.eat("?") {
            return Ok(());
        }
        if ["=", "!", "<=", "<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err(PatternError::LookAround);
        }
        if self.eat("P<") || self.eat("<") {
            let name = self.until(">").ok_or(PatternError::Group)?;
            self.out.push_str(&format!("?P<{name}>"));
            return Ok(());
        }
        self.out.push('?');
        loop {
            match self.next() {
                Some(flag @ ('i' | 'm' | 's' | 'U' | '-')) => self.out.push(flag),
                Some(end @ (':' | ')')) => {
                    self.out.push(end);
                    return Ok(());
                }
                _ => return Err(PatternError::Group),
            }
        }
    }

    /// After a backslash outside brackets.
    fn escape(&mut self) -> Result<(), PatternError> {
        for (written, meant) in [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")] {
            if self.eat(written) {
                self.out.push_str(meant);
                return Ok(());
            }
        }
        if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            for character in quoted.chars() {
                push_literal(character, &mut self.out);
            }
        } else if !self.named_class()? {
            let character = self.escaped_character()?;
            push_literal(character, &mut self.out);
        }
        Ok(())
    }

    /// Copies `\d`, `\p{Han}` or the like, if one follows the backslash.
    fn named_class(&mut self) -> Result<bool, PatternError> {
        let Some(letter) = self.rest.chars().next() else { return Ok(false) };
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => r"\t\n\f\r ",
            'p' => "",
            _ => return Ok(false),
        };
        self.next();
        if !members.is_empty() {
            self.out.push_str(&format!("[{negation}{members}]"));
            return Ok(true);
        }
        let name = if self.eat("{") { self.until("}").map(str::to_owned) } else { self.next().map(String::from) };
        let name = name.ok_or(PatternError::Escape(letter))?;
        let (name, inner) = name.strip_prefix('^').map_or((name.as_str(), 'p'), |name| (name, 'P'));
        if !name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
            return Err(PatternError::Escape(letter));
        }
        self.out.push_str(&format!("[{negation}\\{inner}{{{name}}}]"));
        Ok(true)
    }

    /// The one character that an escape stands for.
    fn escaped_character(&mut self) -> Result<char, PatternError> {
        let written = self.rest;
        let letter = self.next().ok_or(PatternError::Escape(' '))?;
        let octal_digits = written.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        let code = match letter {
            '1'..='9' if octal_digits < 2 => return Err(PatternError::BackReference),
            '0'..='7' => {
                self.rest = &written[octal_digits..];
                u32::from_str_radix(&written[..octal_digits], 8).ok()
            }
            'x' => self.hexadecimal(),
            'a' => Some(0x07),
            'f' => Some(0x0c),
            'n' => Some(0x0a),
            'r' => Some(0x0d),
            't' => Some(0x09),
            'v' => Some(0x0b),
            _ => (letter.is_ascii() && !letter.is_ascii_alphanumeric()).then_some(letter.into()),
        };
        code.and_then(char::from_u32).ok_or(PatternError::Escape(letter))
    }

    fn hexadecimal(&mut self) -> Option<u32> {
        let digits = match self.eat("{") {
            true => self.until("}")?.to_owned(),
            false => String::from_iter([self.next()?, self.next()?]),
        };
        u32::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }

    /// After a `[`.
    fn class(&mut self) -> Result<(), PatternError> {
        self.out.push('[');
        if self.eat("^") {
            self.out.push('^');
        }
        // A `]` that comes first is a member.
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<(), PatternError> {
        if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
            self.eat("[:");
            let name = self.until(":]").unwrap_or_default();
            let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
            if !known.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
                return Err(PatternError::Class);
            }
            self.out.push_str(&format!("[:{name}:]"));
            return Ok(());
        }
        let before = self.rest;
        if self.eat("\\") && self.named_class()? {
            return Ok(());
        }
        self.rest = before;
        let low = self.class_character()?;
        push_literal(low, &mut self.out);
        if !self.rest.starts_with("-]") && self.eat("-") {
            let high = self.class_character()?;
            self.out.push('-');
            push_literal(high, &mut self.out);
        }
        Ok(())
    }

    fn class_character(&mut self) -> Result<char, PatternError> {
        match self.next() {
            Some('\\') => self.escaped_character(),
            Some(character) => Ok(character),
            None => Err(PatternError::Class),
        }
    }
}
