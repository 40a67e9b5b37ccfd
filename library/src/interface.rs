//! What a program in another language must know of an agent's types.

use std::collections::BTreeMap;

use belay_compiler::internal::Workspace;
use belay_ir::{Action, Input, Name, Type, Via};
use belay_runtime::Disk;
use serde::Serialize;

use crate::project::built_text;
use crate::{Agent, Error, Project};

#[derive(Serialize)]
pub struct Interface {
    name: Name,
    inputs: Vec<Input>,
    facts: BTreeMap<Name, Type>,
    output: Type,
    /// Those that are `via host`, in the agent or in any other of its file.
    actions: Vec<Action>,
}

impl Interface {
    pub fn of(project: &Project, agent: &Agent) -> Result<Self, Error> {
        let (file, own) = (project.only_file()?, agent.catalog.agent());
        // A built file does not say what its output is.
        let output = built_text(&Disk, file).is_none().then(|| Workspace::new(&Disk, []).output_type(file, &own.name));
        let whole = |fact: &belay_ir::Fact| match fact.key {
            Some(_) => Type::Map(fact.ty.clone().into()),
            None => fact.ty.clone(),
        };
        let actions = agent.catalog.program().agents.iter().flat_map(|each| &each.actions);
        Ok(Self {
            name: own.name.clone(),
            inputs: own.inputs.clone(),
            facts: own.facts.iter().map(|(name, fact)| (name.clone(), whole(fact))).collect(),
            output: output.flatten().unwrap_or(Type::Json),
            actions: actions.filter(|action| action.via == Via::Host).cloned().collect(),
        })
    }
}
