//! Completion. The line being typed rarely parses, so its words say what is wanted and the index says what there is.

use std::path::Path;

use belay_compiler::internal::{FUNCTIONS, Index, Kind, Workspace};
use belay_ir::{Purpose, Signal, Type, written};
use serde_json::{Value as Json, json};

use super::documents::{self, is_agent};
use super::{Answer, Server};

const KEYWORD: u8 = 14;
const VALUES: &[Kind] = &[Kind::Input, Kind::Fact, Kind::Let];
pub(super) const TYPES: &[&str] = &["string", "int", "number", "bool", "duration", "time", "json", "map"];
const CORRECTIONS: &[&str] = &["retry", "rollback", "replan", "clarify", "interrupt"];
/// Stands where the cursor is, so that the expression parses and is typed.
const PLACEHOLDER: &str = "belay_cursor";

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn item(label: &str, kind: u8, detail: &str) -> Json {
    json!({ "label": label, "kind": kind, "detail": detail })
}

impl Server<'_> {
    pub(super) fn complete(&mut self, params: &Json) -> Answer {
        let (path, text) = self.documents.text(params)?;
        let cursor = documents::offset(&text, &params["position"]);
        let (before, after) = (text[..cursor].trim_end_matches(is_word), text[cursor..].trim_start_matches(is_word));
        let line = before.rsplit('\n').next().unwrap_or_default();
        if !is_agent(&path) || line.trim_start().starts_with("//") {
            return Ok(json!([]));
        }
        if let Some(whole) = before.strip_suffix('.') {
            return Ok(self.fields(&path, whole, after).into());
        }
        let block = enclosing_block(before);
        let statement = line.rsplit(';').next().unwrap_or_default();
        let statement = if statement.trim_end().ends_with('{') && !block.is_empty() { "" } else { statement };
        let forms = belay_dsl::forms_in(block);
        if statement.trim().is_empty() && !forms.is_empty() {
            return Ok(forms.iter().map(|(keyword, example)| item(keyword, KEYWORD, example)).collect());
        }
        let (keywords, kinds) = wanted(block, statement);
        let mut items: Vec<Json> = keywords.iter().map(|word| item(word, KEYWORD, "")).collect();
        items.extend(FUNCTIONS.iter().filter(|_| kinds == VALUES).map(|(name, (_, usage))| item(name, 3, usage)));
        items.extend(names(&Workspace::index(&path, &self.documents), &path, cursor, kinds));
        Ok(items.into())
    }

    /// The fields of the expression that ends `before`.
    fn fields(&self, path: &Path, before: &str, after: &str) -> Vec<Json> {
        // Its brackets may not be closed yet.
        let typed = ["", ")", "}\"", "]", "))", " }"].into_iter().find_map(|closers| {
            let index = Workspace::index(
                path,
                &self.documents.supposing(path, format!("{before}.{PLACEHOLDER}{closers}{after}")),
            );
            let ends_here = index
                .types
                .into_iter()
                .filter(|(place, _)| Path::new(place.file()) == path && place.span().end == before.len());
            ends_here.max_by_key(|(place, _)| place.span().start)
        });
        let Some(Type::Record(fields)) = typed.as_ref().map(|(_, ty)| ty.present()) else { return Vec::new() };
        fields.iter().map(|field| item(&written::name(&field.name), 5, &field.ty.to_string())).collect()
    }
}

fn names(index: &Index, path: &Path, cursor: usize, kinds: &[Kind]) -> Vec<Json> {
    let above =
        index.scopes.iter().filter(|(place, _)| Path::new(place.file()) == path && place.span().start <= cursor);
    let agent = above.max_by_key(|(place, _)| place.span().start).map_or("", |(_, agent)| agent);
    let mut seen = std::collections::BTreeSet::new();
    let visible = index
        .symbols
        .iter()
        .filter(|symbol| kinds.contains(&symbol.kind) && (symbol.owner.is_empty() || symbol.owner == agent));
    let shown = |symbol: &belay_compiler::internal::Symbol| {
        let kind = match symbol.kind {
            Kind::Action => 3,
            Kind::Type | Kind::Agent => 7,
            _ => 6,
        };
        item(&written::name(&symbol.name), kind, &symbol.signature)
    };
    visible.filter(|symbol| seen.insert(&symbol.name)).map(shown).collect()
}

/// The keyword of the block whose brace is open, or nothing at the top of the file.
fn enclosing_block(before: &str) -> &str {
    let mut depth = 0;
    let is_open = |(_, c): &(usize, char)| {
        depth += i32::from(*c == '}') - i32::from(*c == '{');
        depth < 0
    };
    let Some((brace, _)) = before.char_indices().rev().find(is_open) else { return "" };
    match before[..brace].rsplit('\n').next().unwrap_or_default().split_whitespace().next().unwrap_or("{") {
        // The last line of a long signature.
        word if word.starts_with([')', '}', ']']) => "action",
        word => word,
    }
}

/// The fixed words and the kinds of name that may follow the start of a statement.
fn wanted(block: &str, statement: &str) -> (Vec<&'static str>, &'static [Kind]) {
    let words: Vec<&str> = statement.split(|c: char| !is_word(c)).filter(|word| !word.is_empty()).collect();
    let (first, last, end) =
        (words.first().copied().unwrap_or_default(), words.last().copied().unwrap_or_default(), statement.trim_end());
    let only = |all: &[&'static str]| (all.to_vec(), &[][..]);
    let is_declaration = matches!(first, "fact" | "input" | "type" | "action") || block == "type";
    match (first, last) {
        _ if end.ends_with('#') => (Vec::new(), &[Kind::Tag]),
        (_, "called") => (Vec::new(), &[Kind::Action]),
        _ if is_declaration
            && (end.ends_with([':', '[', '<']) || end.ends_with("->") || (first == "type" && end.ends_with('='))) =>
        {
            (TYPES.to_vec(), &[Kind::Type])
        }
        (_, "effect") => only(&["read", "write", "irreversible"]),
        ("effect", _) => only(&["idempotent"]),
        (_, "via") => only(&["http", "mcp", "command", "file", "eval", "user", "model", "agent", "host"]),
        ("via", "agent") | ("test", "for") => (Vec::new(), &[Kind::Agent]),
        ("on", "on") => only(&Signal::ALL.map(|(name, _)| name)),
        (_, "replan") => only(&["step", "local", "global"]),
        (_, "to") => (Vec::new(), &[Kind::Checkpoint]),
        ("on" | "else", _) if end.ends_with("=>") || matches!(last, "then" | "else") => only(CORRECTIONS),
        ("model", "model") if block == "test" => only(&["picks", "says", "scores", "for"]),
        ("model", "for") => only(&Purpose::ALL.map(|(name, _)| name)),
        ("user", "user") => only(&["says", "corrects", "disputes", "requires"]),
        ("expect", "expect" | "not") => {
            (vec!["finished", "waiting", "interrupted", "failed", "denied", "offered", "output"], VALUES)
        }
        (_, "after") | ("after", _) => (Vec::new(), &[Kind::Step]),
        (_, "by") => (Vec::new(), &[Kind::Constraint]),
        ("using" | "use", _)
        | (
            _,
            "using" | "drop" | "only" | "on" | "before" | "fallback" | "probe" | "undo" | "stub" | "answer" | "picks"
            | "denied" | "offered" | "action_failed",
        ) => (Vec::new(), &[Kind::Action]),
        (_, "provides" | "invalidates") => (vec!["verified"], &[Kind::Fact]),
        _ if block == "action" => (vec!["args", "result", "raw", "status", "principal"], VALUES),
        _ => (vec!["principal"], VALUES),
    }
}
