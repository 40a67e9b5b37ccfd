//! Where a call goes. Values from the run are placed so that they stay values.

use belay_ir::{Action, Expr, Map, Method, Name, Value, Via};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::view::{View, why_unknown};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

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
    /// Both paths are relative to the agent's folder.
    Command {
        words: Vec<String>,
        folder: String,
    },
    File(String),
    Host,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// JSON text.
    Json(String),
    /// Encoded as `application/x-www-form-urlencoded`.
    Form(String),
}

/// `None` for an action that the engine carries out itself.
pub(crate) fn target(action: &Action, args: &Map, view: View) -> Result<Option<Target>, String> {
    Ok(Some(match &action.via {
        Via::Http { server, method, path } => http(server, *method, path, args, view)?,
        Via::Mcp { server, tool } => Target::Mcp { server: server.clone(), tool: tool.clone() },
        Via::Command(words) => Target::Command { words: command(words, view)?, folder: action.folder.clone() },
        Via::File(parts) => Target::File(belay_ir::sources::join(&action.folder, &file(parts, view)?)),
        Via::Host => Target::Host,
        Via::Eval(_) | Via::User(_) | Via::Model | Via::Agent(_) => return Ok(None),
    }))
}

/// Joins the parts. `place` is given the text so far and each value from the run.
fn fill(
    parts: &[Expr],
    view: View,
    mut place: impl FnMut(&str, &Value) -> Result<String, String>,
) -> Result<String, String> {
    let mut text = String::new();
    for part in parts {
        let piece = match (part, view.eval(part)) {
            (Expr::Const(Value::String(literal)), _) => literal.to_string(),
            (_, (Ok(Value::Null), _)) => return Err("a value in its `via` is null".into()),
            (_, (Ok(value), _)) => place(&text, &value)?,
            (_, (Err(unknown), trace)) => return Err(why_unknown(&unknown, &trace.missed)),
        };
        text.push_str(&piece);
    }
    Ok(text)
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn http(server: &Name, method: Method, parts: &[Expr], args: &Map, view: View) -> Result<Target, String> {
    let mut path = fill(parts, view, |so_far, value| match value.to_text() {
        // Servers resolve dot segments even when they are encoded, and an empty one names the collection.
        text if text.trim_matches('.').is_empty() && !so_far.contains('?') => {
            Err(format!("{value} cannot be part of a URL path"))
        }
        text => Ok(encode(&text)),
    })?;
    let in_path =
        |name: &Name| parts.iter().any(|part| part.contains(|inner| matches!(inner, Expr::Arg(used) if used == name)));
    let rest = args.iter().filter(|(name, _)| !in_path(name));
    if !matches!(method, Method::Get | Method::Delete) {
        let body = rest.map(|(name, value)| (name.clone(), value.clone())).collect::<Value>();
        return Ok(Target::Http {
            server: server.clone(),
            method,
            path,
            headers: Vec::new(),
            body: Some(Body::Json(body.to_string())),
        });
    }
    for (name, value) in rest {
        for item in value.as_list().unwrap_or(std::slice::from_ref(value)) {
            path +=
                &format!("{}{}={}", if path.contains('?') { '&' } else { '?' }, encode(name), encode(&item.to_text()));
        }
    }
    Ok(Target::Http { server: server.clone(), method, path, headers: Vec::new(), body: None })
}

fn command(words: &[Vec<Expr>], view: View) -> Result<Vec<String>, String> {
    let mut filled: Vec<String> = Vec::new();
    for word in words {
        let options_ended = filled.iter().any(|earlier| earlier == "--");
        filled.push(fill(word, view, |so_far, value| match value.as_str() {
            Some(text) if text.starts_with('-') && so_far.is_empty() && !options_ended => {
                Err(format!("{} would be read as an option; the command needs \"--\" before it", value.brief()))
            }
            Some(text) if text.contains('\0') => Err("an argument cannot hold a NUL character".into()),
            _ => Ok(value.to_text()),
        })?);
    }
    Ok(filled)
}

fn file(parts: &[Expr], view: View) -> Result<String, String> {
    fill(parts, view, |so_far, value| {
        let text = value.to_text();
        let starts_name = so_far.is_empty() || so_far.ends_with('/');
        let hidden = text
            .split(['/', '\\'])
            .enumerate()
            .any(|(index, name)| name.starts_with('.') && (index > 0 || starts_name || name == ".."));
        if hidden || text.starts_with(['/', '\\']) || text.contains('\0') {
            return Err(format!("{} would leave the agent's folder or name a hidden file", value.brief()));
        }
        Ok(text)
    })
}
