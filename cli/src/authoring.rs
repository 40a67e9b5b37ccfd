//! `belay init`, `fmt`, `build`, `schema`, `graph` and `completions`.

use std::io::{Read, Write};
use std::path::Path;

use belay::Stage;
use belay::format::FormatError;
use belay::graph::View;
use belay_ir::sources::is_agent_file;
use clap::CommandFactory;
use serde_json::json;

use crate::args::{self, Build, Cli, Fmt, Format, Graph, Schema, Shared};
use crate::terminal::{self, BOLD, PLAIN, count, paint, shell_word, show_errors};
use crate::{Exit, Failure, Outcome, load};

pub(crate) fn init(folder: &Path, shared: &Shared) -> Outcome {
    let files = belay::init(folder)?;
    for file in &files {
        terminal::out(&(paint(PLAIN, file.display()) + "\n"))?;
    }
    if !shared.quiet {
        let mut next = String::new();
        if folder != Path::new(".") {
            next += &format!("  cd {}\n", shell_word(&folder.to_string_lossy()));
        }
        let agent = files[0].file_name().unwrap_or_default().display();
        next += &format!("  belay check\n  belay test\n  belay run {agent}\n");
        terminal::log(&format!("\n{}\n{}", paint(BOLD, "Next:"), paint(PLAIN, next)));
    }
    Ok(Exit::Success)
}

pub(crate) fn fmt(flags: &Fmt, shared: &Shared) -> Outcome {
    if flags.paths == [Path::new("-")] {
        return fmt_stdin(flags.check);
    }
    let project = load::project(&flags.paths, shared)?;
    let formatted = if flags.check { project.check_format()? } else { project.format()? };
    for (file, error) in &formatted.broken {
        show_format_error(&file.display().to_string(), error);
    }
    if shared.format == Format::Json {
        let broken: Vec<_> = formatted.broken.iter().map(|(file, _)| file).collect();
        terminal::out_json(&json!({ "changed": formatted.changed, "broken": broken }))?;
    } else {
        for file in &formatted.changed {
            terminal::out(&(paint(PLAIN, file.display()) + "\n"))?;
        }
    }
    if !shared.quiet && shared.format == Format::Human {
        let verb = if flags.check { "Would change" } else { "Changed" };
        let mut said = format!("{verb} {} of {}", formatted.changed.len(), count(project.files().len(), "file"));
        if !formatted.broken.is_empty() {
            said += &format!("; {} did not parse and stayed as they were", count(formatted.broken.len(), "file"));
        }
        terminal::log(&(said + "\n"));
    }
    Ok(Exit::unless(!formatted.broken.is_empty() || (flags.check && !formatted.changed.is_empty())))
}

fn fmt_stdin(only_checks: bool) -> Outcome {
    let mut given = Vec::new();
    std::io::stdin().take(4 * belay_dsl::MAX_SOURCE as u64).read_to_end(&mut given)?;
    match belay::format::source("<stdin>", &given) {
        Ok(new) if only_checks => Ok(Exit::unless(new != given)),
        Ok(new) => {
            std::io::stdout().write_all(&new)?;
            Ok(Exit::Success)
        }
        Err(error) => {
            show_format_error("<stdin>", &error);
            Ok(Exit::Short)
        }
    }
}

fn show_format_error(name: &str, error: &FormatError) {
    match error {
        FormatError::Syntax(errors) => terminal::log(&terminal::diagnostics(errors)),
        other => terminal::error(&format!("{name}: {other}")),
    }
}

pub(crate) fn build(flags: &Build, shared: &Shared) -> Outcome {
    let program = load::project_at(&flags.file, shared)?.build().map_err(show_errors)?;
    let output = flags.output.as_deref().filter(|path| *path != Path::new("-"));
    if let Some(path) = output
        && path.extension().is_some_and(|extension| extension == "agent" || extension == "rego")
    {
        return Err(Failure(format!("{} names a source file; write the IR to a .json file", path.display())));
    }
    terminal::save(output, &(program.to_json() + "\n"))?;
    Ok(Exit::Success)
}

pub(crate) fn schema(flags: &Schema, shared: &Shared) -> Outcome {
    let project = load::project(&flags.paths, shared)?;
    let text = |stage| -> Outcome<String> {
        Ok(serde_json::to_string_pretty(&project.input_schema(stage).map_err(show_errors)?)? + "\n")
    };
    let Some(folder) = &flags.output else {
        terminal::out(&belay_ir::text::printable(&text(flags.stage)?))?;
        return Ok(Exit::Success);
    };
    for stage in Stage::ALL.into_iter().map(Some).chain([None]) {
        if flags.stage.is_none() || stage == flags.stage {
            let file = folder.join(format!("{}.json", stage.map_or("input", Stage::name)));
            terminal::save(Some(&file), &text(stage)?)?;
        }
    }
    Ok(Exit::Success)
}

pub(crate) fn graph(flags: &Graph, shared: &Shared) -> Outcome {
    let view = match flags.view {
        Some(args::View::Plan) => View::Plan,
        Some(args::View::Facts) => View::Facts,
        None => View::All,
    };
    let drawing = load::project_at(&flags.file, shared)?.graph(flags.agent.as_deref(), view).map_err(show_errors)?;
    let output = flags.output.as_deref();
    if let Some(path) = output.filter(|path| is_agent_file(path)) {
        return Err(Failure(format!("{} names a source file", path.display())));
    }
    let extension = output.and_then(|path| path.extension()?.to_str());
    let drawn = match (shared.format, extension) {
        (Format::Svg, _) | (Format::Human, Some("svg")) => drawing.to_svg(),
        (Format::Dot, _) | (Format::Human, Some("dot" | "gv")) => drawing.to_dot(),
        (Format::Json, _) => terminal::json(&drawing.to_json())?,
        _ => drawing.to_mermaid(),
    };
    terminal::save(output, &drawn)?;
    Ok(Exit::Success)
}

pub(crate) fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "belay", &mut script);
    terminal::out(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}
