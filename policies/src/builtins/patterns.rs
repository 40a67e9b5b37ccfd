//! Regular expressions and globs.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex_automata::meta::Regex;
use regorus::Value;

use super::{Operands, Outcome, glob, re2, strings};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::text;

const MAX_PATTERN_BYTES: usize = 16 << 20;
const MAX_CACHED_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum PatternError {
    #[error("RE2 cannot look ahead or behind; use two tests, one of them under `not`")]
    LookAround,
    #[error("RE2 has no back references; take the groups with `regex.find_all_string_submatch_n` and compare them")]
    BackReference,
    #[error("`\\{0}` is not an escape of RE2; write a character by its code as `\\x{{4e00}}`")]
    Escape(char),
    #[error("one repetition follows another; put the first in `(?:…)`")]
    DoubleRepetition,
    #[error("a repetition may count to 1,000 at most; test the length with `count`")]
    Count,
    #[error("after `(?` come the flags `i`, `m`, `s` and `U`, or a name as in `(?P<name>`")]
    Group,
    #[error("a `[` is not closed, or names no class; write `\\[` for the character")]
    Class,
    #[error("brackets in a glob hold one range or a list of characters; write `{{[a-z],[0-9]}}` for several ranges")]
    GlobClass,
    #[error("the braces of the template do not pair up")]
    Template,
    #[error(
        "a Go template may only name fields that hold no collection, as `{{{{.name}}}}`; write a template string, `$\"…\"`"
    )]
    GoTemplate,
    #[error("it is larger than the size limit of {} MiB once compiled; split it into several", MAX_PATTERN_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Syntax(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Syntax {
    Re2,
    Glob { separators: Vec<char> },
}

#[derive(Default)]
struct Cache {
    compiled: HashMap<(Syntax, Arc<str>), Result<Arc<Regex>, PatternError>>,
    bytes: usize,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

fn size(compiled: &Result<Arc<Regex>, PatternError>) -> usize {
    match compiled {
        Ok(regex) => regex.memory_usage(),
        Err(PatternError::TooLarge) => MAX_PATTERN_BYTES,
        Err(_) => 0,
    }
}

fn compile(syntax: Syntax, pattern: &Arc<str>) -> Result<Arc<Regex>, PatternError> {
    let key = (syntax, pattern.clone());
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(compiled) = cache().compiled.get(&key) {
        return compiled.clone();
    }
    let compiled = build(&key.0, pattern).map(Arc::new);
    let mut cache = cache();
    if cache.bytes > MAX_CACHED_BYTES {
        *cache = Cache::default();
    }
    // Matching keeps some memory of its own with each pattern.
    cache.bytes += size(&compiled) + pattern.len() + (32 << 10);
    cache.compiled.insert(key, compiled.clone());
    compiled
}

fn build(syntax: &Syntax, pattern: &str) -> Result<Regex, PatternError> {
    // The syntax tree alone takes some hundred bytes for each one of the pattern.
    if pattern.len() > MAX_PATTERN_BYTES / 128 {
        return Err(PatternError::TooLarge);
    }
    let translated = match syntax {
        Syntax::Re2 => re2::translate(pattern)?,
        Syntax::Glob { separators } => glob::translate(pattern, separators)?,
    };
    let config = Regex::config().nfa_size_limit(Some(MAX_PATTERN_BYTES));
    Regex::builder().configure(config).build(&translated).map_err(|error| match error.syntax_error() {
        // The lines before the last show the translation, which the author never wrote.
        Some(error) => {
            let rendered = error.to_string();
            PatternError::Syntax(rendered.lines().last().unwrap_or_default().trim_start_matches("error: ").into())
        }
        None => PatternError::TooLarge,
    })
}

/// Whether the operand of `function` at `position` is a pattern that can never compile.
pub(crate) fn check_pattern(function: &str, position: usize, operand: &Value) -> Result<(), PatternError> {
    let syntax = match (function, position) {
        ("regex.match" | "regex.split" | "regex.find_n" | "regex.find_all_string_submatch_n", 0) => Syntax::Re2,
        ("regex.replace", 1) => Syntax::Re2,
        ("glob.match", 0) => Syntax::Glob { separators: vec!['/'] },
        ("strings.render_template", 0)
            if text(operand).is_some_and(|template| strings::go_template(template).is_none()) =>
        {
            return Err(PatternError::GoTemplate);
        }
        _ => return Ok(()),
    };
    let Value::String(pattern) = operand else { return Ok(()) };
    compile(syntax, pattern).map(drop)
}

impl Operands<'_> {
    /// A decision pays once to compile a pattern, whether or not an earlier one has left it in the cache.
    fn pay_for(&self, syntax: Syntax, pattern: &Arc<str>) -> Result<Result<Arc<Regex>, PatternError>, Failure> {
        self.budget.read(pattern.len())?;
        let compiled = compile(syntax, pattern);
        if self.budget.is_first_use(pattern) {
            self.budget.spend(200 + pattern.len() + size(&compiled) / 64)?;
        }
        Ok(compiled)
    }

    /// The pattern, ready to search `text`.
    fn compiled(&self, syntax: Syntax, pattern: &Arc<str>, text: &str) -> Result<Arc<Regex>, Failure> {
        let regex = self.pay_for(syntax, pattern)?.map_err(|error| self.refuse(error))?;
        self.budget.read(text.len().saturating_mul(1 + regex.memory_usage() / (16 << 10)))?;
        Ok(regex)
    }

    fn pattern(&self, position: usize) -> Result<&Arc<str>, Failure> {
        match self.get(position) {
            Value::String(pattern) => Ok(pattern),
            _ => Err(self.mismatch(position, "a string")),
        }
    }

    /// A negative number is no limit.
    fn most(&self, position: usize) -> Result<usize, Failure> {
        Ok(usize::try_from(self.integer(position)?).unwrap_or(usize::MAX))
    }

    fn piece(&self, text: &str) -> Outcome {
        self.budget.build(2 * ITEM_BYTES + text.len())?;
        Ok(text.into())
    }
}

pub(super) fn is_match(operands: &Operands) -> Outcome {
    let text = operands.text(1)?;
    Ok(operands.compiled(Syntax::Re2, operands.pattern(0)?, text)?.is_match(text).into())
}

pub(super) fn is_valid(operands: &Operands) -> Outcome {
    let Value::String(pattern) = operands.get(0) else { return Ok(false.into()) };
    Ok(operands.pay_for(Syntax::Re2, pattern)?.is_ok().into())
}

pub(super) fn find(operands: &Operands) -> Outcome {
    let text = operands.text(1)?;
    let regex = operands.compiled(Syntax::Re2, operands.pattern(0)?, text)?;
    let mut found = Vec::new();
    for place in regex.find_iter(text).take(operands.most(2)?) {
        found.push(operands.piece(&text[place.range()])?);
    }
    Ok(found.into())
}

pub(super) fn find_groups(operands: &Operands) -> Outcome {
    let text = operands.text(1)?;
    let regex = operands.compiled(Syntax::Re2, operands.pattern(0)?, text)?;
    let mut found = Vec::new();
    for captures in regex.captures_iter(text).take(operands.most(2)?) {
        let mut groups = Vec::new();
        for group in captures.iter() {
            groups.push(operands.piece(group.map_or("", |group| &text[group.range()]))?);
        }
        found.push(Value::from(groups));
    }
    Ok(found.into())
}

pub(super) fn replace(operands: &Operands) -> Outcome {
    let (text, template) = (operands.text(0)?, operands.text(2)?);
    let regex = operands.compiled(Syntax::Re2, operands.pattern(1)?, text)?;
    let references = template.matches('$').count();
    let mut replaced = String::new();
    let mut copied = 0;
    for captures in regex.captures_iter(text) {
        let Some(place) = captures.get_match() else { continue };
        operands
            .budget
            .grow(replaced.len(), 2 * ITEM_BYTES + template.len() + references.saturating_mul(place.len()))?;
        replaced.push_str(&text[copied..place.start()]);
        captures.interpolate_string_into(text, template, &mut replaced);
        copied = place.end();
    }
    operands.budget.build(text.len())?;
    Ok((replaced + &text[copied..]).into())
}

/// As in Go, an empty match at either end of the text gives no empty piece.
pub(super) fn split(operands: &Operands) -> Outcome {
    let (pattern, text) = (operands.pattern(0)?, operands.text(1)?);
    let regex = operands.compiled(Syntax::Re2, pattern, text)?;
    if text.is_empty() && !pattern.is_empty() {
        return Ok(vec![Value::from("")].into());
    }
    let mut pieces = Vec::new();
    let (mut start, mut end) = (0, 0);
    for place in regex.find_iter(text) {
        end = place.start();
        if place.end() != 0 {
            pieces.push(operands.piece(&text[start..end])?);
        }
        start = place.end();
    }
    if end != text.len() {
        pieces.push(operands.piece(&text[start..])?);
    }
    Ok(pieces.into())
}

pub(super) fn template_match(operands: &Operands) -> Outcome {
    let delimiter = |position| match operands.text(position)?.as_bytes() {
        [only] => Ok(char::from(*only)),
        _ => Err(operands.refuse("a delimiter is one character")),
    };
    let (open, close) = (delimiter(2)?, delimiter(3)?);
    let mut pattern = String::from("^");
    let mut depth = 0;
    for character in operands.text(0)?.chars() {
        if character == open {
            pattern.push(if depth == 0 { '(' } else { character });
            depth += 1;
        } else if character == close && depth > 0 {
            depth -= 1;
            pattern.push(if depth == 0 { ')' } else { character });
        } else if character == close {
            return Err(operands.refuse(PatternError::Template));
        } else if depth > 0 {
            pattern.push(character);
        } else {
            re2::push_literal(character, &mut pattern);
        }
    }
    let text = operands.text(1)?;
    Ok(operands.compiled(Syntax::Re2, &(pattern + "$").into(), text)?.is_match(text).into())
}

pub(super) fn glob_match(operands: &Operands) -> Outcome {
    let mut separators = Vec::new();
    if *operands.get(1) != Value::Null {
        for separator in operands.array(1)? {
            let single = text(separator).and_then(|text| text.parse::<char>().ok());
            separators.push(single.ok_or_else(|| operands.refuse("a separator is one character"))?);
        }
        if separators.is_empty() {
            separators.push('.');
        }
    }
    let text = operands.text(2)?;
    Ok(operands.compiled(Syntax::Glob { separators }, operands.pattern(0)?, text)?.is_match(text).into())
}
