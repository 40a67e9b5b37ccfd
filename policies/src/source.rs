//! Parses a module with regorus, after mending the syntax that OPA takes and regorus refuses or misreads.
//!
//! Every edit keeps the length of the text, so a place in the syntax tree is the same place in the author's file.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::ops::Range;

use belay_ir::{PolicyFile, text};
use regorus::unstable::{self as ast, Parser, Source};

use crate::{Fault, PolicyError};

const KEYWORDS: [&str; 15] = [
    "as", "contains", "default", "else", "every", "false", "if", "import", "in", "not", "null", "package", "some",
    "true", "with",
];
/// As deep as regorus lets expressions nest.
const MAX_NESTING: usize = 32;

/// What the edits took out of the text.
#[derive(Default)]
pub(crate) struct Edits {
    /// For each template string by its start, the text before, between and after its expressions.
    pub(crate) templates: BTreeMap<usize, Vec<String>>,
    /// The starts of the terms that had a minus sign. regorus reads `-x + 1` as `-(x + 1)`.
    pub(crate) negated: BTreeSet<usize>,
}

pub(crate) fn parse(file: &PolicyFile) -> Result<(ast::Module, Edits), PolicyError> {
    let mut scanner = Scanner {
        file,
        mended: file.text.clone().into_bytes(),
        at: 0,
        edits: Edits::default(),
        header: Vec::new(),
        late_imports: Vec::new(),
        has_rules: false,
    };
    if let Some(at) = file.text.find('\0') {
        return Err(scanner.error(at, "the file holds a NUL byte", "delete the byte, which most editors do not show"));
    }
    scanner.code(0)?;
    let Scanner { mut mended, edits, header, late_imports, .. } = scanner;
    if late_imports.is_empty() {
        return Ok((parse_mended(file, &mended)?, edits));
    }
    // regorus takes imports only above the first rule, so they are parsed apart from the rules.
    let mut only_imports = mended.clone();
    blank(&mut only_imports);
    for line in header.iter().chain(&late_imports) {
        only_imports[line.clone()].copy_from_slice(&mended[line.clone()]);
    }
    for line in late_imports {
        blank(&mut mended[line]);
    }
    let mut module = parse_mended(file, &mended)?;
    let imports = parse_mended(file, &only_imports)?;
    if let Some(rule) = imports.policy.first() {
        let (at, message) =
            (rule.span().start as usize, "this rule shares its line with an import or a package".into());
        return Err(PolicyError::new(Fault::Syntax, &file.path, at..at, message, "start it on a line of its own"));
    }
    module.imports = imports.imports;
    Ok((module, edits))
}

/// The expressions of what was a template string.
pub(crate) fn holes(template: &ast::Expr) -> &[ast::LiteralStmt] {
    if let ast::Expr::ArrayCompr { query, .. } = template { &query.stmts } else { &[] }
}

fn blank(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}

fn parse_mended(file: &PolicyFile, mended: &[u8]) -> Result<ast::Module, PolicyError> {
    let parse = || {
        // Size is checked once, in bytes, with a message of our own.
        let unlimited = NonZeroUsize::MAX;
        let text = String::from_utf8_lossy(mended).into_owned();
        let source = Source::from_contents_with_limits(file.path.clone(), text, unlimited, unlimited)?;
        let mut parser = Parser::new(&source)?;
        parser.set_max_col(std::num::NonZeroU32::MAX);
        parser.enable_rego_v1()?;
        parser.parse()
    };
    parse().map_err(|error| syntax_error(file, &error))
}

struct Scanner<'a> {
    file: &'a PolicyFile,
    mended: Vec<u8>,
    at: usize,
    edits: Edits,
    /// The lines of the package and of the imports above the first rule.
    header: Vec<Range<usize>>,
    late_imports: Vec<Range<usize>>,
    has_rules: bool,
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        self.file.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_while(&mut self, holds: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| holds(**byte)).count();
    }

    fn error(&self, at: usize, message: &str, help: &str) -> PolicyError {
        PolicyError::new(Fault::Syntax, &self.file.path, at..at, message.into(), help)
    }

    /// Goes to the end of the file or, inside `templates` template strings, to the brace that ends the expression.
    fn code(&mut self, templates: usize) -> Result<(), PolicyError> {
        let mut braces = 0usize;
        let mut follows_operand = false;
        while let [byte, after @ ..] = self.rest() {
            match byte {
                b'#' => self.skip_while(|byte| byte != b'\n'),
                _ if byte.is_ascii_whitespace() => self.at += 1,
                b'}' if braces == 0 && templates > 0 => return Ok(()),
                b'"' | b'`' => {
                    self.string(*byte);
                    follows_operand = true;
                }
                b'$' if matches!(after.first(), Some(b'"' | b'`')) => {
                    self.template(templates + 1)?;
                    follows_operand = true;
                }
                b'-' if !follows_operand => self.minus_sign(),
                // regorus cannot read `n-1 * 2`, so it is given `n+1 * 2` and the number is negated.
                b'-' if after.first().is_some_and(u8::is_ascii_digit) => {
                    self.mended[self.at] = b'+';
                    self.at += 1;
                    self.edits.negated.insert(self.at);
                }
                _ if is_name(*byte) => follows_operand = self.word(braces + templates == 0)?,
                _ => {
                    braces = (braces + usize::from(*byte == b'{')).saturating_sub(usize::from(*byte == b'}'));
                    follows_operand = matches!(byte, b')' | b']' | b'}');
                    self.at += 1;
                }
            }
        }
        Ok(())
    }

    fn string(&mut self, quote: u8) {
        self.at += 1;
        while let [byte, ..] = self.rest() {
            self.at += if *byte == b'\\' && quote == b'"' { 2 } else { 1 };
            if *byte == quote {
                return;
            }
        }
    }

    fn minus_sign(&mut self) {
        let sign = self.at;
        self.at += 1;
        if self.rest().first().is_some_and(u8::is_ascii_digit) {
            return;
        }
        self.skip_while(|byte| byte == b' ');
        if self.rest().first().is_some_and(|byte| is_name(*byte)) {
            self.mended[sign] = b' ';
            self.edits.negated.insert(self.at);
        }
    }

    /// A name or a number. Says whether it is an operand, as opposed to a keyword that one follows.
    fn word(&mut self, is_outermost: bool) -> Result<bool, PolicyError> {
        let start = self.at;
        self.skip_while(is_name);
        let is_number = self.mended[start].is_ascii_digit();
        if is_number && self.mended[self.at - 1].eq_ignore_ascii_case(&b'e') && self.rest().starts_with(b"-") {
            self.at += 1;
        }
        let word = &self.file.text[start..self.at];
        let is_field = self.file.text[..start].ends_with('.');
        if is_field || !KEYWORDS.contains(&word) {
            self.has_rules = true;
            return Ok(true);
        }
        // `if.enabled` starts with a name, which regorus knows only when it is no keyword.
        if self.rest().starts_with(b".") {
            self.mended[start].make_ascii_uppercase();
            self.has_rules = true;
            return Ok(true);
        }
        if is_outermost && matches!(word, "package" | "import") {
            self.declaration(start)?;
        }
        Ok(matches!(word, "true" | "false" | "null"))
    }

    /// The rest of a line that starts with `package` or `import`.
    fn declaration(&mut self, start: usize) -> Result<(), PolicyError> {
        let line = self.file.text[self.at..].split(['\n', '#']).next().unwrap_or_default();
        self.at += line.len();
        match line.trim().strip_prefix("future.keywords") {
            _ if !self.file.text[start..].starts_with("import") => self.header.push(start..self.at),
            // These change nothing in Rego v1, and regorus refuses some mixtures of them.
            Some("" | ".contains" | ".every" | ".if" | ".in") => blank(&mut self.mended[start..self.at]),
            None if line.trim() == "rego.v1" => blank(&mut self.mended[start..self.at]),
            Some(_) => {
                let help = "delete the import; to negate several lines, put them in a rule and negate that";
                return Err(self.error(start, "this future keyword is not available", help));
            }
            None if self.has_rules => self.late_imports.push(start..self.at),
            None => self.header.push(start..self.at),
        }
        Ok(())
    }

    /// Turns `$"a {x} b"` into `[0  |x   ]`, and a second expression into a second line of that comprehension.
    fn template(&mut self, depth: usize) -> Result<(), PolicyError> {
        let start = self.at;
        if depth > MAX_NESTING {
            return Err(too_deep(&self.file.path, start));
        }
        let quote = self.mended[start + 1];
        self.mended[start..start + 2].copy_from_slice(b"[0");
        self.at += 2;
        let mut parts = vec![self.template_text(start, quote)?];
        while self.rest().starts_with(b"{") {
            self.mended[self.at] = if parts.len() == 1 { b'|' } else { b';' };
            self.at += 1;
            self.code(depth)?;
            if let Some(brace) = self.mended.get_mut(self.at) {
                *brace = b' ';
                self.at += 1;
            }
            parts.push(self.template_text(start, quote)?);
        }
        self.mended[self.at] = b']';
        self.at += 1;
        self.edits.templates.insert(start, parts);
        Ok(())
    }

    /// The text up to the next expression, or to the closing quote.
    fn template_text(&mut self, template: usize, quote: u8) -> Result<String, PolicyError> {
        let start = self.at;
        let mut written = Vec::new();
        loop {
            let (taken, length): (&[u8], usize) = match self.rest() {
                [b'\\', b'{', ..] => (b"{", 2),
                [b'\\', _, ..] if quote == b'"' => (&self.rest()[..2], 2),
                [end, ..] if *end == quote || *end == b'{' => break,
                [_, ..] => (&self.rest()[..1], 1),
                [] => return Err(self.error(template, "this template string never ends", "write `\\{` for a brace")),
            };
            written.extend_from_slice(taken);
            self.at += length;
        }
        blank(&mut self.mended[start..self.at]);
        let written = String::from_utf8_lossy(&written);
        if quote == b'`' {
            return Ok(written.into_owned());
        }
        serde_json::from_str(&format!("\"{written}\"")).map_err(|_| {
            let help = "write `\\\\` for a backslash and `\\n` for a line end, or use backticks";
            self.error(start, "this template string holds an unknown escape, or a line end", help)
        })
    }
}

/// An error of regorus, which gives its place only as text: `--> path:line:column`, an excerpt, then `error: …`.
pub(crate) struct Dissected {
    line_and_column: Option<(usize, usize)>,
    pub(crate) message: String,
}

pub(crate) fn dissect(error: &anyhow::Error) -> Dissected {
    let rendered = format!("{error:#}");
    let line_and_column = rendered.lines().find_map(|line| {
        let mut parts = line.trim().strip_prefix("--> ")?.rsplitn(3, ':');
        let column = parts.next()?.parse().ok()?;
        Some((parts.next()?.parse().ok()?, column))
    });
    let message = rendered.lines().rev().find_map(|line| line.trim().strip_prefix("error: "));
    Dissected { line_and_column, message: text::clip(message.unwrap_or(rendered.trim()).trim_end_matches(':'), 300) }
}

fn too_deep(path: &str, at: usize) -> PolicyError {
    let message = format!("this expression nests or chains beyond the limit of {MAX_NESTING}");
    PolicyError::new(Fault::TooLarge, path, at..at, message, "name parts of it with `:=`")
}

fn syntax_error(file: &PolicyFile, error: &anyhow::Error) -> PolicyError {
    let Dissected { line_and_column, message } = dissect(error);
    let (line, column) = line_and_column.unwrap_or((1, 1));
    let at = offset(&file.text, line, column);
    if message.contains("nesting too deep") {
        return too_deep(&file.path, at);
    }
    if message.starts_with("invalid number") {
        let help = "write a number as JSON does, and no larger than 1e308";
        return PolicyError::new(Fault::Syntax, &file.path, at..at, "this number cannot be read".into(), help);
    }
    let help = match file.text[at..].trim_start_matches('.').chars().next() {
        Some(c) if !c.is_ascii() && c.is_alphanumeric() => {
            "Rego's own names are ASCII; write a key like this as `input.args[\"金额\"]`"
        }
        Some(c) if !c.is_ascii() => "replace this character with its ASCII form",
        Some('=') => "put the variable on the left, as in `total := count(items) + 1`, or compare with `==`",
        _ => "policies are Rego v1, where a rule reads `deny contains \"why\" if { … }`",
    };
    PolicyError::new(Fault::Syntax, &file.path, at..at, message, help)
}

pub(crate) fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    // regorus counts bytes, and four for a tab.
    let mut counted = 1;
    let before = text[start..].bytes().take_while(|&byte| {
        counted += if byte == b'\t' { 4 } else { 1 };
        byte != b'\n' && counted <= column
    });
    text.floor_char_boundary(start + before.count())
}
