//! The file that `belay build` writes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Agent, Test, is_default, text, validate};

/// The version of the IR format that this release writes.
const IR_VERSION: u32 = 1;

/// Above what the compiler's nesting limits can produce.
const MAX_JSON_DEPTH: usize = 1200;

/// Compiled agents with their policies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// The version of this format.
    #[schemars(extend("const" = IR_VERSION))]
    belay_ir: u32,
    #[doc(hidden)]
    pub agents: Vec<Agent>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub tests: Vec<Test>,
}

/// The Rego of one agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySet {
    /// The files and folders that `policy` names, relative to the agent's folder.
    #[serde(skip_serializing_if = "is_default")]
    pub roots: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<PolicyFile>,
}

impl PolicySet {
    /// A file that two roots both reach is loaded once.
    pub fn add(&mut self, files: Vec<PolicyFile>) {
        let present: std::collections::BTreeSet<String> = self.files.iter().map(|file| file.path.clone()).collect();
        self.files.extend(files.into_iter().filter(|file| !present.contains(&file.path)));
    }
}

/// A `.rego` module or a data file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyFile {
    /// With `/` between folders, relative to the agent's folder.
    pub path: String,
    /// For a data file, where it is placed under `data`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mount: Vec<String>,
    pub text: String,
}

/// Why some JSON is not a program that this release can run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("this is not a built agent ({0}); make one with `belay build`")]
    Foreign(String),
    #[error("this is IR version {0}, and this release reads up to {IR_VERSION}; upgrade Belay or build it again")]
    Newer(u64),
    #[error("the built agent is damaged: {0}; build it again from its source")]
    Damaged(String),
}

/// Why a program has no one agent to run.
#[derive(Debug, thiserror::Error)]
pub enum NoSuchAgent {
    #[error("there is no agent `{name}`; {fix}")]
    Unknown { name: String, fix: String },
    #[error("the file declares no agent; add one with `agent NAME {{ … }}`")]
    None,
    #[error("the file declares several agents ({}); choose one with --agent", text::list(.0, 16))]
    Several(Vec<crate::Name>),
}

impl Program {
    #[doc(hidden)]
    pub fn new(agents: Vec<Agent>, tests: Vec<Test>) -> Self {
        Self { belay_ir: IR_VERSION, agents, tests }
    }

    /// Reads and validates what `belay build` wrote.
    pub fn from_json(json: &str) -> Result<Self, LoadError> {
        #[derive(Deserialize)]
        struct Header {
            belay_ir: u64,
        }
        let header: Header = serde_json::from_str(json).map_err(|error| LoadError::Foreign(error.to_string()))?;
        if header.belay_ir > u64::from(IR_VERSION) {
            return Err(LoadError::Newer(header.belay_ir));
        }
        if nesting(json) > MAX_JSON_DEPTH {
            return Err(LoadError::Damaged(format!("it nests deeper than the limit of {MAX_JSON_DEPTH}")));
        }
        let mut reader = serde_json::Deserializer::from_str(json);
        reader.disable_recursion_limit();
        let program = Self::deserialize(&mut reader).map_err(|error| LoadError::Damaged(error.to_string()))?;
        validate::program(&program).map_err(|invalid| LoadError::Damaged(invalid.to_string()))?;
        Ok(program)
    }

    /// The same program always gives the same text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The JSON Schema of the format.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Program).to_value()
    }

    /// The position of the agent with this name or, given none, of the one that no other uses.
    #[doc(hidden)]
    pub fn select(&self, name: Option<&str>) -> Result<usize, NoSuchAgent> {
        let names = || self.agents.iter().map(|agent| &*agent.name);
        if let Some(name) = name {
            let fix = || text::suggest(name, names()).unwrap_or_else(|| "the file declares none".into());
            return names()
                .position(|known| known == name)
                .ok_or_else(|| NoSuchAgent::Unknown { name: name.into(), fix: fix() });
        }
        let used = |name| {
            self.agents
                .iter()
                .flat_map(|agent| &agent.actions)
                .any(|a| matches!(&a.via, crate::Via::Agent(sub) if sub == name))
        };
        let mains: Vec<_> =
            self.agents.iter().enumerate().filter(|(_, agent)| !agent.imported && !used(&agent.name)).collect();
        match mains.as_slice() {
            [(index, _)] => Ok(*index),
            [] => Err(NoSuchAgent::None),
            several => Err(NoSuchAgent::Several(several.iter().map(|(_, agent)| agent.name.clone()).collect())),
        }
    }
}

fn nesting(json: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
