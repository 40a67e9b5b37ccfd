//! An agent that is ready to run, and where its files and policies are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use belay_engine::{Catalog, Policies, collect_policies, is_ready_made};
use belay_ir::sources::read_text;
use belay_ir::{PolicySet, Program, text};
use serde::{Deserialize, Serialize};

use crate::{Disk, Error};

/// One agent of a compiled program, with its policies loaded.
#[derive(Clone)]
pub struct Agent {
    #[doc(hidden)]
    pub catalog: Arc<Catalog>,
    /// One for each agent of the program.
    #[doc(hidden)]
    pub policies: Arc<[Policies]>,
    #[doc(hidden)]
    pub origin: Origin,
    digests: Arc<Digests>,
}

/// Worked out at first use.
#[derive(Default)]
struct Digests {
    /// The IR's hash, and the IR.
    program: OnceLock<(String, String)>,
    definition: OnceLock<String>,
}

/// Stored with a run, so that it resumes from anywhere.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub folder: PathBuf,
    pub policies: PolicySource,
    /// The file or URL, if that is a bundle.
    pub bundle: Option<String>,
    /// The configuration that the run was started with.
    pub config: Option<PathBuf>,
    pub no_model: bool,
    /// A server started it, and holds it to the policies that it serves.
    pub served: bool,
    /// Workers drive it, and nobody else may.
    pub on_workers: bool,
    /// The run began in another folder, whose last policies bind it as well as those served here.
    #[serde(skip)]
    pub has_moved: bool,
}

impl Origin {
    /// A hash of the folder and the source of policies.
    pub(crate) fn place(&self) -> String {
        belay_ir::digest(serde_json::to_string(&(&self.folder, &self.policies, &self.bundle)).unwrap_or_default())
    }

    pub fn is_ruled_like(&self, other: &Self) -> bool {
        (&self.folder, &self.policies, &self.bundle) == (&other.folder, &other.policies, &other.bundle)
    }

    pub fn describe(&self) -> String {
        let policies = match (&self.policies, &self.bundle) {
            (_, Some(bundle)) => format!("the bundle {bundle}"),
            (PolicySource::Instead(paths), _) => text::list(paths.iter().map(|path| path.display()), 4),
            _ => "its own policies".into(),
        };
        format!("{} under {policies}", self.folder.display())
    }
}

/// Where policies are read again when a run resumes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PolicySource {
    /// They stay as they were compiled.
    #[default]
    Compiled,
    /// What the agent's `policy` lines name.
    Folder,
    /// The file that `belay build` wrote, for as long as it exists.
    Built(PathBuf),
    /// These files or folders, in place of the agents' own. Ready-made policies stay.
    Instead(Vec<PathBuf>),
    /// A bundle, which only the server has.
    Bundle,
}

impl Agent {
    /// The agent with this name or, given none, the program's only main one.
    pub fn new(program: Program, name: Option<&str>) -> Result<Self, Error> {
        Self::load(Arc::new(program), name, Origin { folder: absolute(Path::new(".")), ..Origin::default() })
    }

    /// Where `via file` and `via command` start. The default is the current folder.
    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.origin.folder = absolute(folder.as_ref());
        self
    }

    /// Reads the policies again from the agent's folder each time that a run resumes.
    pub fn with_live_policies(mut self) -> Self {
        self.origin.policies = PolicySource::Folder;
        self
    }

    /// Loads the policies from where `origin` says.
    #[doc(hidden)]
    pub fn load(program: Arc<Program>, name: Option<&str>, origin: Origin) -> Result<Self, Error> {
        // Tests are no part of a run, and editing one must not make it another agent's.
        let program =
            if program.tests.is_empty() { program } else { Arc::new(Program::new(program.agents.clone(), Vec::new())) };
        let catalog = Catalog::new(program.clone(), name).map_err(|error| Error::Definition(error.to_string()))?;
        let rebuilt = match &origin.policies {
            PolicySource::Built(path) if path.exists() => Some(read_built(path)?),
            _ => None,
        };
        let policies = program.agents.iter().map(|agent| live_policies(agent, &origin, rebuilt.as_ref()));
        let policies = policies.collect::<Result<_, _>>()?;
        Ok(Self::with_policies(catalog, origin, policies))
    }

    #[doc(hidden)]
    pub fn with_policies(catalog: Arc<Catalog>, origin: Origin, policies: Arc<[Policies]>) -> Self {
        Self { catalog, policies, origin, digests: Arc::default() }
    }

    pub(crate) fn stored_program(&self) -> (&str, &str) {
        let (hash, json) = self.digests.program.get_or_init(|| {
            let json = self.catalog.program().to_json();
            (belay_ir::digest(&json), json)
        });
        (hash, json)
    }

    /// A hash of all but the policies.
    #[doc(hidden)]
    pub fn definition(&self) -> &str {
        self.digests.definition.get_or_init(|| {
            let bare = |agent: &belay_ir::Agent| belay_ir::Agent { policy: PolicySet::default(), ..agent.clone() };
            let program = Program::new(self.catalog.program().agents.iter().map(bare).collect(), Vec::new());
            belay_ir::digest(program.to_json() + &self.catalog.agent().name)
        })
    }

    #[doc(hidden)]
    pub fn parts(&self) -> (&Arc<Catalog>, Option<&Policies>) {
        let mut agents = self.catalog.program().agents.iter().zip(self.policies.iter());
        (&self.catalog, agents.find(|(agent, _)| agent.name == self.catalog.agent().name).map(|(_, policies)| policies))
    }
}

/// Whether every policy of a built program loads.
pub fn validate(program: &Program) -> Result<(), Error> {
    program.agents.iter().try_for_each(|agent| load_policies(&agent.policy, Path::new("")).map(drop))
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path }).unwrap_or_else(|_| path.into())
}

fn gather(folder: &Path, roots: impl Iterator<Item = String>) -> Result<PolicySet, Error> {
    let mut set = PolicySet::default();
    for root in roots {
        set.add(collect_policies(&Disk, folder, &root).map_err(|error| {
            Error::Definition(format!("the policies cannot be loaded, so nothing may run: {error}"))
        })?);
    }
    Ok(set)
}

fn read_built(path: &Path) -> Result<Program, Error> {
    let json = read_text(&Disk, path).map_err(|error| Error::Definition(error.to_string()))?;
    Program::from_json(&json).map_err(|error| Error::Definition(format!("{}: {error}", path.display())))
}

/// The policies of one agent, as they are now at the place that `origin` names.
fn live_policies(agent: &belay_ir::Agent, origin: &Origin, rebuilt: Option<&Program>) -> Result<Policies, Error> {
    let set = match &origin.policies {
        PolicySource::Bundle => {
            return Err(Error::Definition(
                "its policies come from a bundle, so resume it through `belay serve`".into(),
            ));
        }
        PolicySource::Instead(paths) => {
            let ready_made = agent.policy.roots.iter().filter(|root| is_ready_made(root)).cloned();
            gather(Path::new(""), ready_made.chain(paths.iter().map(|path| path.display().to_string())))?
        }
        PolicySource::Folder => gather(&origin.folder, agent.policy.roots.iter().cloned())?,
        PolicySource::Compiled | PolicySource::Built(_) => {
            let same = rebuilt.and_then(|program| program.agents.iter().find(|other| other.name == agent.name));
            same.unwrap_or(agent).policy.clone()
        }
    };
    let today = load_policies(&set, &origin.folder)?;
    // A rule that does not know this definition's names may never fire, so the rules that were compiled with it bind too.
    let is_read_again = matches!(origin.policies, PolicySource::Folder | PolicySource::Built(_));
    if is_read_again && set != agent.policy && !misfits(&set, agent).is_subset(&misfits(&agent.policy, agent)) {
        return Ok(load_policies(&agent.policy, &origin.folder)?.joined(&today));
    }
    Ok(today)
}

/// Where the rules do not fit the agent's names and types.
fn misfits(set: &PolicySet, agent: &belay_ir::Agent) -> BTreeSet<String> {
    let typing = belay_policy::Rules::read(set).check(agent, &belay_ir::Type::Json);
    let remarks = typing.doubts.values().chain(&typing.remarks);
    remarks
        .filter(|remark| remark.error.fault != belay_policy::Fault::MayLapse)
        .map(|remark| remark.error.message.clone())
        .collect()
}

/// `folder` is where the paths in an error start.
pub fn load_policies(set: &PolicySet, folder: &Path) -> Result<Policies, Error> {
    Policies::load(set).map_err(|errors| {
        let mut message = "the policies cannot be loaded, so nothing may run:".to_owned();
        for error in errors {
            let source = set.files.iter().find(|file| file.path == error.path).map_or("", |file| &file.text);
            let (line, column) = text::line_column(source, error.at.start);
            let path = folder.join(&error.path);
            message += &format!("\n{}:{line}:{column}: {} ({})", path.display(), error.message, error.help);
        }
        Error::Definition(message)
    })
}
