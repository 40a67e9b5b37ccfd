//! An action as it is written out, or why a tool has none.

use belay_ir::{text, written};

pub(super) struct Tool {
    pub(super) name: String,
    pub(super) declaration: Result<Declaration, Obstacle>,
}

pub(super) struct Declaration {
    pub(super) description: String,
    pub(super) params: Vec<Field>,
    pub(super) result: Option<String>,
    pub(super) effect: &'static str,
    pub(super) is_untrusted: bool,
    pub(super) via: String,
    pub(super) fails_when: Option<String>,
    /// What could not be carried over.
    pub(super) notes: Vec<String>,
}

/// A parameter, or a field of a record.
pub(super) struct Field {
    pub(super) name: String,
    pub(super) ty: Written,
    pub(super) description: String,
}

/// A type, as the language writes it.
#[derive(Clone)]
pub(super) struct Written {
    pub(super) text: String,
    /// Why it is less exact than its schema.
    pub(super) notes: Vec<String>,
    pub(super) depth: usize,
    pub(super) parts: usize,
}

/// Why something cannot be declared. It is told in a comment.
#[derive(Debug, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("{0} is not in this document")]
    MissingReference(String),
    #[error("{0} is in another file, which is not read")]
    ReferenceToOtherFile(String),
    #[error("it is built into a provider, and is no function")]
    BuiltIn,
    #[error("its arguments are not an object of named fields")]
    UnnamedArguments,
    #[error("a parameter has no name, or lies in another file")]
    UnnamedParameter,
    #[error("no field can be named {0:?}")]
    BadName(String),
    #[error("Belay itself uses the name of its parameter `{0}`")]
    ReservedName(String),
    #[error("`via http` has no {}", .0.to_uppercase())]
    Method(&'static str),
    #[error("its query parameter `{0}` is an object, and `via http` cannot spread one")]
    ObjectInQuery(String),
    #[error("its `{0}` is a file, and `via http` uploads none")]
    File(String),
    #[error("its body is neither JSON nor a URL-encoded form")]
    BodyKind,
    #[error("it needs a body, and `via http` sends none with {}", .0.to_uppercase())]
    BodyOnMethod(&'static str),
}

impl Obstacle {
    pub(super) fn unfollowed(reference: &str) -> Self {
        if reference.starts_with('#') {
            return Self::MissingReference(reference.into());
        }
        Self::ReferenceToOtherFile(reference.into())
    }
}

impl Tool {
    pub(super) fn write(&self, server: &str) -> String {
        let declaration = match &self.declaration {
            Ok(declaration) => declaration,
            Err(why) => return format!("\n{}\n", comment("//", &format!("`{}` is left out: {why}.", self.name))),
        };
        let Declaration { description, params, result, effect, is_untrusted, via, fails_when, notes } = declaration;
        let untrusted = if *is_untrusted { "untrusted\n" } else { "" };
        let comments = comments(notes) + &comment("///", description);
        let signature = format!("{}({})", written::name(&self.name), fields(params));
        let result = result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        let tag = written::name(server);
        let fails_when = fails_when.as_ref().map(|test| format!("fails when {test}\n")).unwrap_or_default();
        format!(
            "\n{comments}action {signature}{result} {{\ntags #{tag}\neffect {effect}\n{untrusted}via {via}\n{fails_when}}}\n"
        )
    }
}

impl Written {
    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), notes: Vec::new(), depth: 1, parts: 1 }
    }

    /// For a schema that the language cannot express.
    pub(super) fn json_since(why: impl std::fmt::Display) -> Self {
        Self::plain("json").noting(format!("`json`, since {why}."))
    }

    pub(super) fn record(all: &[Field]) -> Self {
        Self {
            depth: 1 + all.iter().map(|field| field.ty.depth + 1).max().unwrap_or(0),
            parts: 1 + all.iter().map(|field| field.ty.parts + 1).sum::<usize>(),
            ..Self::plain(format!("{{ {} }}", fields(all)))
        }
    }

    pub(super) fn noting(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    pub(super) fn is_optional(&self) -> bool {
        self.text.ends_with('?')
    }

    pub(super) fn optional(self) -> Self {
        if self.is_optional() {
            return self;
        }
        let is_choice = self.text.starts_with('"') && self.text.contains(" | ");
        let text = if is_choice { format!("({})?", self.text) } else { format!("{}?", self.text) };
        Self { text, ..self }
    }

    pub(super) fn inside(self, open: &str, close: &str) -> Self {
        Self { text: format!("{open}{}{close}", self.text), depth: self.depth + 1, parts: self.parts + 1, ..self }
    }

    pub(super) fn definition(&self, name: &str) -> String {
        format!("{}type {name} = {}\n", comments(&self.notes), self.text)
    }
}

/// The inside of a record or of a list of parameters.
fn fields(fields: &[Field]) -> String {
    let mut lines = Vec::new();
    for field in fields {
        let comments = comments(&field.ty.notes) + &comment("///", &field.description);
        lines.push(format!("{comments}{}: {}", written::name(&field.name), field.ty.text));
    }
    if lines.iter().any(|line| line.contains('\n')) { format!("\n{},\n", lines.join(",\n")) } else { lines.join(", ") }
}

fn comments(notes: &[String]) -> String {
    notes.iter().map(|note| comment("//", note)).collect()
}

/// Each line of some text after a comment's mark.
fn comment(mark: &str, words: &str) -> String {
    let safe = text::printable(&words.replace("\r\n", "\n"));
    let mut lines = String::new();
    for line in safe.trim().lines() {
        lines += format!("{mark} {line}").trim_end();
        lines.push('\n');
    }
    lines
}
