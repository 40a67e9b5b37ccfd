//! Where a call goes. Values from the run are placed so that they stay values.

use belay_ir::{Action, Expr, Map, Method, Name, Value, Via};
use percent_encoding::utf8_percent_encode;

use crate::query::needs::{why_unknown, without_hidden_detail};
use crate::secrets::RESERVED;
use crate::state::view::View;

/// What a host is to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// `path` is encoded and holds the query.
    Http {
        server: Name,
        method: Method,
        path: String,
        headers: Vec<(String, String)>,
        body: Option<Body>,
    },
    Mcp {
        server: Name,
        tool: String,
    },
    /// `folder` is that of the action's file, relative to the agent's.
    Command {
        words: Vec<String>,
        folder: String,
    },
    /// No value in `address` starts with `/`, climbs out with `..` or names a hidden file.
    Address {
        transport: &'static str,
        address: String,
        folder: String,
    },
    Host,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// JSON text.
    Json(String),
    /// Encoded as `application/x-www-form-urlencoded`.
    Form(String),
}

/// A value that cannot go where the action puts it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misplaced {
    #[error("a value in its `via` is null")]
    Null,
    #[error("{0}")]
    Unknown(String),
    #[error("{0} cannot be part of a URL path")]
    PathSegment(String),
    #[error("the header `{0}` cannot hold a line break or another control character")]
    Header(String),
    #[error(r#"{0} would be read as an option; the command needs "--" before it"#)]
    Option(String),
    #[error("an argument cannot hold a NUL character")]
    Nul,
    #[error("{0} would leave the agent's folder or name a hidden file")]
    OutsideFolder(String),
}

impl Target {
    /// `None` for an action that the engine carries out itself.
    pub(crate) fn of(view: View, action: &Action, args: &Map) -> Result<Option<Self>, Misplaced> {
        let view = view.with_args(args);
        Ok(Some(match &action.via {
            Via::Http { server, method, path, headers, form } => {
                let is_placed = |name: &Name| {
                    let is_it = |part: &Expr| matches!(part, Expr::Arg(used) if used == name);
                    action.via.exprs().iter().any(|expr| expr.contains(is_it))
                };
                let mut rest = args.clone();
                rest.retain(|name, _| !is_placed(name));
                let (mut path, mut query) = url(view, path)?;
                let mut body = None;
                if matches!(method, Method::Get | Method::Delete) {
                    query.extend(rest.iter().flat_map(|(name, value)| query_pairs(&encode(name), value)));
                } else {
                    body = Some(if *form { form_body(&rest) } else { Body::Json(Value::from(rest).to_string()) });
                }
                if !query.is_empty() {
                    path = format!("{path}?{}", query.join("&"));
                }
                Self::Http {
                    server: server.clone(),
                    method: *method,
                    path,
                    headers: header_values(view, headers)?,
                    body,
                }
            }
            Via::Mcp { server, tool } => Self::Mcp { server: server.clone(), tool: tool.clone() },
            Via::Command(words) => Self::Command { words: command(view, words)?, folder: action.folder.clone() },
            Via::Host => Self::Host,
            Via::Eval(_) | Via::User(_) | Via::Model | Via::Agent(_) => return Ok(None),
            other => {
                let Some((transport, parts)) = other.address() else { return Ok(None) };
                Self::Address { transport, address: address(view, parts)?, folder: action.folder.clone() }
            }
        }))
    }

    /// The same request with another query, if one is given.
    pub(crate) fn with_query(mut self, query: Option<&str>) -> Self {
        if let (Self::Http { path, .. }, Some(query)) = (&mut self, query) {
            *path = format!("{}?{query}", path.split('?').next().unwrap_or_default());
        }
        self
    }

    /// Each piece of text that is sent.
    pub(crate) fn texts(&self) -> Vec<&str> {
        match self {
            Self::Http { path, headers, .. } => headers.iter().map(|(_, value)| &**value).chain([&**path]).collect(),
            Self::Command { words, .. } => words.iter().map(|word| &**word).collect(),
            Self::Address { address, .. } => vec![address],
            Self::Mcp { .. } | Self::Host => Vec::new(),
        }
    }
}

/// The author's own text, or a value from the run.
enum Piece<'a> {
    Literal(&'a str),
    Value(Value),
}

fn piece<'a>(view: View, part: &'a Expr) -> Result<Piece<'a>, Misplaced> {
    match part {
        Expr::Const(Value::String(literal)) => Ok(Piece::Literal(literal)),
        _ => value(view, part).map(Piece::Value),
    }
}

fn value(view: View, expr: &Expr) -> Result<Value, Misplaced> {
    let (outcome, trace) = view.eval(expr);
    outcome.map_err(|unknown| {
        Misplaced::Unknown(why_unknown(&without_hidden_detail(view, unknown, &trace.read), &trace.missed))
    })
}

/// Joins the parts. `place` is given the text so far and each value from the run.
fn fill(
    view: View,
    parts: &[Expr],
    place: impl Fn(&str, &Value) -> Result<String, Misplaced>,
) -> Result<String, Misplaced> {
    let mut text = String::new();
    for part in parts {
        match piece(view, part)? {
            Piece::Literal(literal) => text += literal,
            Piece::Value(Value::Null) => return Err(Misplaced::Null),
            Piece::Value(value) => text += &place(&text, &value)?,
        }
    }
    Ok(text)
}

pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The path, and the pairs of the query that is written after it.
fn url(view: View, parts: &[Expr]) -> Result<(String, Vec<String>), Misplaced> {
    let mut path = Vec::new();
    let mut pairs: Vec<Vec<Piece>> = Vec::new();
    for part in parts {
        match (piece(view, part)?, pairs.last_mut()) {
            (Piece::Literal(literal), None) => {
                let (before, query) =
                    literal.split_once('?').map_or((literal, None), |(path, rest)| (path, Some(rest)));
                path.push(before.to_owned());
                pairs.extend(
                    query.into_iter().flat_map(|query| query.split('&')).map(|text| vec![Piece::Literal(text)]),
                );
            }
            (Piece::Literal(literal), Some(pair)) => {
                let mut texts = literal.split('&').map(Piece::Literal);
                pair.extend(texts.next());
                pairs.extend(texts.map(|text| vec![text]));
            }
            (Piece::Value(value), None) => path.push(segment(&value)?),
            (value, Some(pair)) => pair.push(value),
        }
    }
    let mut query = Vec::new();
    for mut pair in pairs {
        pair.retain(|piece| !matches!(piece, Piece::Literal("")));
        match &pair[..] {
            [] => {}
            [Piece::Literal(name), Piece::Value(value)] if let Some(name) = name.strip_suffix('=') => {
                query.extend(query_pairs(name, value));
            }
            pieces => query.push(join_pair(pieces)?),
        }
    }
    Ok((path.concat(), query))
}

fn segment(value: &Value) -> Result<String, Misplaced> {
    let text = value.to_text();
    match value {
        Value::Null => Err(Misplaced::Null),
        // Servers resolve dot segments even when they are encoded, and an empty one names the collection.
        _ if text.trim_matches('.').is_empty() => Err(Misplaced::PathSegment(value.to_string())),
        _ => Ok(encode(&text)),
    }
}

fn join_pair(pieces: &[Piece]) -> Result<String, Misplaced> {
    let text = |piece: &Piece| match piece {
        Piece::Literal(literal) => Ok((*literal).to_owned()),
        Piece::Value(Value::Null) => Err(Misplaced::Null),
        Piece::Value(value) => Ok(encode(&value.to_text())),
    };
    pieces.iter().map(text).collect()
}

/// A null gives no pair, and a list gives one for each item.
fn query_pairs(name: &str, value: &Value) -> Vec<String> {
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    items
        .iter()
        .filter(|item| **item != Value::Null)
        .map(|item| format!("{name}={}", encode(&item.to_text())))
        .collect()
}

fn form_body(fields: &Map) -> Body {
    let mut pairs = Vec::new();
    for (name, value) in fields {
        match value.as_list() {
            Some(items) if items.iter().all(|item| item.as_map().is_none() && item.as_list().is_none()) => {
                pairs.extend(query_pairs(&encode(name), value));
            }
            _ => nested_pairs(name, value, &mut pairs),
        }
    }
    Body::Form(pairs.join("&"))
}

/// What nests is written with brackets, as in `items[0][price]=5`.
fn nested_pairs(name: &str, value: &Value, pairs: &mut Vec<String>) {
    match value {
        Value::Map(fields) => {
            for (field, item) in fields.iter() {
                nested_pairs(&format!("{name}[{field}]"), item, pairs);
            }
        }
        Value::List(items) => {
            for (position, item) in items.iter().enumerate() {
                nested_pairs(&format!("{name}[{position}]"), item, pairs);
            }
        }
        plain => pairs.extend(query_pairs(&encode(name), plain)),
    }
}

/// A header whose value is null is left out.
fn header_values(view: View, headers: &[(String, Expr)]) -> Result<Vec<(String, String)>, Misplaced> {
    let mut values = Vec::new();
    for (name, expr) in headers {
        let text = match value(view, expr)? {
            Value::Null => continue,
            Value::List(items) => Vec::from_iter(items.iter().map(Value::to_text)).join(","),
            other => other.to_text(),
        };
        if text.contains(|c: char| c.is_control() && c != '\t') {
            return Err(Misplaced::Header(name.clone()));
        }
        values.push((name.clone(), text));
    }
    Ok(values)
}

fn command(view: View, words: &[Vec<Expr>]) -> Result<Vec<String>, Misplaced> {
    let mut filled: Vec<String> = Vec::new();
    for word in words {
        let options_ended = filled.iter().any(|earlier| earlier == "--");
        filled.push(fill(view, word, |so_far, value| match value.as_str() {
            Some(text) if text.starts_with('-') && so_far.is_empty() && !options_ended => {
                Err(Misplaced::Option(value.brief()))
            }
            Some(text) if text.contains('\0') => Err(Misplaced::Nul),
            _ => Ok(value.to_text()),
        })?);
    }
    Ok(filled)
}

fn address(view: View, parts: &[Expr]) -> Result<String, Misplaced> {
    fill(view, parts, |so_far, value| {
        let text = value.to_text();
        let starts_a_name = so_far.is_empty() || so_far.ends_with('/');
        let is_hidden =
            |(index, name): (usize, &str)| name.starts_with('.') && (index > 0 || starts_a_name || name == "..");
        if text.split(['/', '\\']).enumerate().any(is_hidden) || text.starts_with(['/', '\\']) || text.contains('\0') {
            return Err(Misplaced::OutsideFolder(value.brief()));
        }
        Ok(text)
    })
}
