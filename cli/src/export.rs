//! `belay build` and `belay schema`.

use std::path::Path;

use belay_compiler::internal::{Stage, Workspace};
use belay_runtime::Disk;

use crate::args::{Build, Schema, Shared};
use crate::{Exit, Failure, Outcome, check, load, save, terminal};

pub(crate) fn build(build: &Build, shared: &Shared) -> Outcome {
    let (program, _) = load::program(&build.file, shared)?;
    let json = program.to_json() + "\n";
    match build.output.as_deref().filter(|path| *path != Path::new("-")) {
        None => terminal::out(&json)?,
        Some(path) if path.extension().is_some_and(|extension| extension == "agent" || extension == "rego") => {
            return Err(Failure(format!("{} names a source file; write the IR to a .json file", path.display())));
        }
        Some(path) => save::replace(path, json.as_bytes())?,
    }
    Ok(Exit::Success)
}

pub(crate) fn schema(schema: &Schema) -> Outcome {
    let files = check::agent_files(&schema.paths)?;
    let mut workspace = Workspace::new(&Disk, []);
    // The schemas are for mending policies with, so only a fault in an agent itself stands in their way.
    let errors: Vec<_> = files.iter().flat_map(|file| workspace.definition_errors(file)).collect();
    if !errors.is_empty() {
        errors.iter().for_each(|error| terminal::log(&(error.render(true) + "\n")));
        return Err(Failure(format!("the agents have {}", terminal::count(errors.len(), "error"))));
    }
    let mut text =
        |stage| Ok::<_, Failure>(serde_json::to_string_pretty(&workspace.input_schema(&files, stage))? + "\n");
    match &schema.output {
        None => terminal::out(&belay_ir::text::printable(&text(schema.stage)?))?,
        Some(folder) => {
            let all = Stage::ALL.into_iter().map(Some).chain([None]);
            for stage in all.filter(|stage| schema.stage.is_none() || *stage == schema.stage) {
                save::replace(
                    &folder.join(format!("{}.json", stage.map_or("input", Stage::name))),
                    text(stage)?.as_bytes(),
                )?;
            }
        }
    }
    Ok(Exit::Success)
}
