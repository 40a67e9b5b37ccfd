//! The prover against the real engine and the real evaluators. All of these need `z3` on the PATH.

mod agents;
mod agreement;
mod cases;
mod phrases;
mod soundness;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use belay_compiler::{Diagnostic, Severity};
use belay_engine::{ActionError, Reply};
use belay_ir::Program;
use belay_policy::Policies;
use belay_simulator::Setting;

use crate::Solver;

/// Far more than anything here needs, so that no result depends on the machine's speed.
fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn solver() -> Solver {
    Solver::find(deadline()).unwrap()
}

struct Built {
    program: Program,
    policies: Vec<Policies>,
}

impl Built {
    /// The agent may take the rules with `policy "rules"`.
    fn of(source: &str, rules: &str, data: &str) -> Result<Self, String> {
        let files = [("a.agent", source), ("rules/rules.rego", rules), ("rules/data.json", data)];
        let sources = BTreeMap::from(files.map(|(path, text)| (PathBuf::from(path), text.to_owned())));
        let compiled = belay_compiler::compile(Path::new("a.agent"), &sources);
        let is_error = |diagnostic: &&Diagnostic| diagnostic.severity() == Severity::Error;
        let errors = || {
            String::from_iter(compiled.diagnostics.iter().filter(is_error).map(|diagnostic| diagnostic.render(false)))
        };
        let program = compiled.program.clone().ok_or_else(errors)?;
        let policies = program.agents.iter().map(|agent| Policies::load(&agent.policy).unwrap()).collect();
        Ok(Self { program, policies })
    }

    fn setting(&self) -> Setting<'_> {
        fn no_file(path: &str) -> Result<Reply, ActionError> {
            panic!("{path} is read")
        }
        Setting { policies: &self.policies, read_file: &no_file }
    }
}

/// Runs `work` for each seed below `count`, on two threads that each have a solver.
fn for_each_seed<T: Send>(count: u64, work: impl Fn(&mut Solver, u64) -> T + Sync) -> Vec<T> {
    let count = std::env::var("BELAY_SEEDS").map_or(count, |fewer| fewer.parse().unwrap());
    let half = |first: u64| {
        let mut solver = solver();
        Vec::from_iter((first..count).step_by(2).map(|seed| work(&mut solver, seed)))
    };
    std::thread::scope(|scope| {
        let start = |first| std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, move || half(first));
        [start(0), start(1)].into_iter().flat_map(|thread| thread.unwrap().join().unwrap()).collect()
    })
}
