//! `belay import`: action declarations from the tools that a server or a file describes.

mod openapi;
mod tools;
mod types;

use std::collections::BTreeSet;
use std::path::Path;

use belay_ir::sources::read_text;
use belay_ir::{text, written};
use belay_runtime::internal::Origin;
use belay_runtime::{Config, Disk};
use serde_json::Value as Json;
use types::{Field, Types, comment};

use crate::args::{Import, Shared};
use crate::{Exit, Failure, Outcome, load, save, terminal};

/// One action, with its types already written.
struct Declaration {
    name: String,
    description: String,
    params: Vec<Field>,
    result: Option<String>,
    effect: &'static str,
    via: String,
    /// What could not be carried over.
    notes: Vec<String>,
}

/// A declaration, or why a tool of that name has none.
type Imported = Result<Declaration, (String, String)>;

pub(crate) fn import(import: &Import, shared: &Shared) -> Outcome {
    let (document, own_name) = source(import, shared)?;
    let server = identifier(import.server.as_deref().unwrap_or(&own_name));
    let mut types = Types::new(&document);
    let mut all = match document.get("openapi").or(document.get("swagger")) {
        Some(_) => openapi::operations(&document, &server, &mut types, &import.only),
        None => tools::tools(&document, &server, import.via, &mut types, &import.only)
            .map_err(|problem| Failure(format!("{}: {problem}", import.source)))?,
    };
    let name_of =
        |each: &Imported| each.as_ref().map_or_else(|(name, _)| name.clone(), |declared| declared.name.clone());
    if let Some(stray) = import.only.iter().find(|name| all.iter().all(|each| name_of(each) != **name)) {
        return Err(Failure(format!(
            "{} has no tool `{stray}`; import it without --only to see their names",
            import.source
        )));
    }
    if all.is_empty() {
        return Err(Failure(format!("{} describes no tool", import.source)));
    }
    let mut taken = BTreeSet::from(["give_up".to_owned()]);
    for declared in all.iter_mut().flatten() {
        let plain = declared.name.replace(|c: char| c == '`' || c.is_control(), "_");
        declared.name = (1..)
            .map(|copy| if copy == 1 { plain.clone() } else { format!("{plain}_{copy}") })
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
    }
    let actions: String = all.iter().map(|each| write(each, &server)).collect();
    let head = format!(
        "belay 1\n\n// An agent takes these with `use #{server}`, or by name. Check each `effect`, and add what each `provides`.\n"
    );
    let source = format!("{head}\n{}\n{actions}", types.definitions());
    let source = belay_compiler::internal::format("the imported source", &source).map_err(|errors| {
        Failure(format!("the declarations cannot be written ({}); import fewer with --only", text::list(errors, 1)))
    })?;
    match &import.output {
        Some(path) if path.exists() && !import.force => {
            return Err(Failure(format!(
                "{} exists, and may hold your edits; add --force to replace it",
                path.display()
            )));
        }
        Some(path) => save::replace(path, source.as_bytes())?,
        None => terminal::out(&source)?,
    }
    let left_out = all.iter().filter(|each| each.is_err()).count();
    if !shared.quiet {
        let rest = if left_out == 0 {
            String::new()
        } else {
            format!("; {left_out} left out, each with a comment that says why")
        };
        terminal::log(&format!("Imported {}{rest}\n", terminal::count(all.len() - left_out, "action")));
    }
    Ok(Exit::Success)
}

/// What describes the tools, and a name for their server.
fn source(import: &Import, shared: &Shared) -> Outcome<(Json, String)> {
    let (source, path) = (&import.source, Path::new(&import.source));
    let is_url = source.starts_with("http://") || source.starts_with("https://");
    if path.is_file() && import.command.is_empty() {
        let text = read_text(&Disk, path)?;
        let parsed = match text.trim_start().starts_with(['{', '[']) {
            true => serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}")),
            false => yaml_serde::from_str::<yaml_serde::Value>(&text)
                .map_err(|error| format!("it is neither JSON nor YAML: {error}"))
                .and_then(|mut yaml| {
                    yaml.apply_merge().map_err(|error| error.to_string())?;
                    serde_json::to_value(yaml).map_err(|error| error.to_string())
                }),
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        return Ok((parsed.map_err(|problem| Failure(format!("{source}: {problem}")))?, name.into()));
    }
    let name = if is_url { "tools" } else { source };
    let config: Config = match import.command.as_slice() {
        [] if !is_url => load::config(shared, &Origin { folder: ".".into(), ..Origin::default() })?,
        [] => format!("[servers.tools]\nurl = {}", Json::from(&**source)).parse()?,
        words => format!("[servers.{}]\ncommand = {}", Json::from(name), Json::from(words)).parse()?,
    };
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok((executor.block_on(belay_runtime::internal::tools_of(config, name))?.into(), name.into()))
}

/// In lower case with underscores, as in `get_pet_by_id`.
pub(crate) fn identifier(words: &str) -> String {
    let (mut name, mut after_lower) = (String::new(), false);
    for c in words.chars() {
        if (!c.is_alphanumeric() || (c.is_uppercase() && after_lower)) && !name.is_empty() && !name.ends_with('_') {
            name.push('_');
        }
        name.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        after_lower = c.is_lowercase() || c.is_numeric();
    }
    match name.trim_end_matches('_') {
        "" => "tools".into(),
        name if name.starts_with(char::is_numeric) => format!("_{name}"),
        name => name.into(),
    }
}

fn write(imported: &Imported, server: &str) -> String {
    let declared = match imported {
        Ok(declared) => declared,
        Err((name, why)) => return format!("\n{}\n", comment("//", &format!("`{name}` is left out: {why}."))),
    };
    let notes: String = declared.notes.iter().map(|note| comment("//", note)).collect();
    let result = declared.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
    let (name, params, tag) = (written::name(&declared.name), types::fields(&declared.params), written::name(server));
    format!(
        "\n{notes}{}action {name}({params}){result} {{\ntags #{tag}\neffect {}\nvia {}\n}}\n",
        comment("///", &declared.description),
        declared.effect,
        declared.via
    )
}
