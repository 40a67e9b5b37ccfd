//! Writing action declarations for the tools that a server or a file describes.
//!
//! ```no_run
//! # fn example() -> Result<(), belay::Error> {
//! use belay::import::{ImportOptions, Tools};
//!
//! let imported = Tools::read("openapi.yaml")?.import(&ImportOptions::default())?;
//! println!("{}", imported.source);
//! # Ok(()) }
//! ```

mod declaration;
mod openapi;
mod scalars;
mod schema;
mod tools;
mod types;
mod yaml;

use std::collections::BTreeSet;
use std::path::Path;

use belay_ir::sources::read_text;
use belay_ir::text;
use belay_runtime::Disk;
use declaration::Tool;
use serde_json::Value as Json;
use types::Types;

use crate::files::{absolute, folder_of};
use crate::{Config, Diagnostic, Error};

/// A description of some tools: an OpenAPI 3 or Swagger 2 document, or a list of MCP, OpenAI or Anthropic tools.
#[derive(Clone, Debug)]
pub struct Tools {
    document: Json,
    /// Where it came from, for messages.
    origin: String,
    /// What its server is called, unless the options say.
    name: String,
}

/// What to import, and how it is called.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The server's name in `via`, which is the actions' tag too.
    pub server: Option<String>,
    /// How listed tools are called. By default MCP's are `via mcp`, and others `via host`.
    pub via: Option<Via>,
    /// Only the tools with these names. With none, all are imported.
    pub only: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Via {
    Mcp,
    /// A POST to the tool's name.
    Http,
    Host,
}

/// The outcome of an import.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// A formatted `.agent` file of shared actions.
    pub source: String,
    pub actions: usize,
    /// How many tools could not be declared. The source has a comment on each that says why.
    pub left_out: usize,
}

/// Why nothing could be imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    #[error("{origin}: it is not valid JSON: {source}")]
    NotJson { origin: String, source: serde_json::Error },
    #[error("{origin}: it is neither JSON nor YAML: {source}")]
    NotYaml { origin: String, source: yaml_serde::Error },
    #[error("{origin}: it is not a `tools/list` result, a list of OpenAI tools or an OpenAPI document")]
    UnknownKind { origin: String },
    /// `number` counts from 1.
    #[error("{origin}: tool {number} has no `name`; give it one, or remove it")]
    ToolWithoutName { origin: String, number: usize },
    #[error("{origin} has no tool `{name}`; import it without --only to see their names")]
    NoSuchTool { origin: String, name: String },
    #[error("{origin}: {problem}")]
    Python { origin: String, problem: String },
    #[error("{origin} describes no tool")]
    NoTools { origin: String },
    #[error("the declarations cannot be written ({}); import fewer with --only", text::list(.0, 1))]
    Unwritable(Vec<Diagnostic>),
}

impl Tools {
    /// Reads a JSON or YAML file. The server is named after it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = read_text(&Disk, path)?;
        let origin = path.display().to_string();
        let document = if text.trim_start().starts_with(['{', '[']) {
            serde_json::from_str(&text).map_err(|source| ImportError::NotJson { origin: origin.clone(), source })?
        } else {
            yaml::parse(&text).map_err(|source| ImportError::NotYaml { origin: origin.clone(), source })?
        };
        Ok(Self { document, origin, name: path.file_stem().unwrap_or_default().to_string_lossy().into() })
    }

    /// Takes a description that is already in hand, with a name for its server.
    pub fn from_json(name: &str, document: Json) -> Self {
        Self { document, origin: name.into(), name: name.into() }
    }

    /// Asks an MCP server of a configuration for its tools.
    pub async fn of_server(config: Config, name: &str) -> Result<Self, Error> {
        let tools = belay_runtime::internal::tools_of(config, name).await?;
        Ok(Self::from_json(name, tools.into()))
    }

    /// Asks the MCP server at a URL, which is called `tools`.
    pub async fn of_url(url: &str) -> Result<Self, Error> {
        let config = format!("[servers.tools]\nurl = {}", Json::from(url)).parse()?;
        Ok(Self { origin: url.into(), ..Self::of_server(config, "tools").await? })
    }

    /// Starts an MCP server by its command, and asks it. It has this process's environment, as it would from a shell.
    pub async fn of_command(name: &str, command: &[String]) -> Result<Self, Error> {
        let settings = format!("command = {}\nenv = {}", Json::from(command), Json::from(variables_that_are_set()));
        Self::of_server(format!("[servers.{}]\n{settings}", Json::from(name)).parse()?, name).await
    }

    /// Imports a Python file, and takes its public functions. `folder` is where the declarations will lie.
    pub async fn of_python(file: &Path, folder: &Path) -> Result<Self, Error> {
        let (origin, file, mut folder) = (file.display().to_string(), absolute(file)?, absolute(folder)?);
        if !file.starts_with(&folder) {
            folder = folder_of(&file)?;
        }
        let module = file.strip_prefix(&folder).unwrap_or(&file).with_extension("");
        let module = Vec::from_iter(module.iter().map(|part| part.to_string_lossy())).join(".");
        let document = belay_runtime::internal::describe_python(&folder, &module).await;
        let document = document.map_err(|problem| ImportError::Python { origin: origin.clone(), problem })?;
        Ok(Self { document, origin, name: file.file_stem().unwrap_or_default().to_string_lossy().into() })
    }

    /// Writes a declaration for each tool.
    pub fn import(&self, options: &ImportOptions) -> Result<Imported, Error> {
        let server = identifier(options.server.as_deref().unwrap_or(&self.name));
        let mut types = Types::new(&self.document);
        let mut tools = if self.document.get("openapi").or(self.document.get("swagger")).is_some() {
            openapi::operations(&self.document, &server, &options.only, &mut types)
        } else {
            tools::listed(self, &server, options, &mut types)?
        };
        if let Some(name) = options.only.iter().find(|name| tools.iter().all(|tool| tool.name != **name)) {
            return Err(ImportError::NoSuchTool { origin: self.origin.clone(), name: name.clone() }.into());
        }
        if tools.is_empty() {
            return Err(ImportError::NoTools { origin: self.origin.clone() }.into());
        }
        give_distinct_names(&mut tools);

        let mut source = format!(
            "belay 1\n\n// An agent takes these with `use #{server}`, or by name. \
             Check each `effect`, and add what each `provides`.\n\n{}\n",
            types.definitions()
        );
        for tool in &tools {
            source += &tool.write(&server);
        }
        let source =
            belay_compiler::internal::format("the imported source", &source).map_err(ImportError::Unwritable)?;
        let actions = tools.iter().filter(|tool| tool.declaration.is_ok()).count();
        Ok(Imported { source, actions, left_out: tools.len() - actions })
    }
}

/// Those that `env` in a configuration can name.
fn variables_that_are_set() -> Vec<String> {
    let mut names = Vec::new();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_plain && !value.trim().is_empty() {
            names.push(name.into());
        }
    }
    names
}

fn give_distinct_names(tools: &mut [Tool]) {
    let mut taken = BTreeSet::from(["give_up".to_owned()]);
    for tool in tools.iter_mut().filter(|tool| tool.declaration.is_ok()) {
        let plain = tool.name.replace(|c: char| c == '`' || c.is_control(), "_");
        tool.name = plain.clone();
        let mut copy = 1;
        while !taken.insert(tool.name.clone()) {
            copy += 1;
            tool.name = format!("{plain}_{copy}");
        }
    }
}

/// In lower case with underscores, as in `get_pet_by_id`.
pub(crate) fn identifier(words: &str) -> String {
    let mut name = String::new();
    let mut is_after_lower = false;
    for c in words.chars() {
        let ends_word = !c.is_alphanumeric() || (c.is_uppercase() && is_after_lower);
        if ends_word && !name.is_empty() && !name.ends_with('_') {
            name.push('_');
        }
        name.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        is_after_lower = c.is_lowercase() || c.is_numeric();
    }
    match name.trim_end_matches('_') {
        "" => "tools".into(),
        name if name.starts_with(char::is_numeric) => format!("_{name}"),
        name => name.into(),
    }
}
