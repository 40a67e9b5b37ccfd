//! `belay test`: the tests in `.agent` files, and the `test_` rules of their policies.

mod coverage;
mod junit;
mod report;
mod script;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use belay_compiler::internal::Workspace;
use belay_engine::Policies;
use belay_ir::Program;
use belay_ir::sources::{Sources, join};
use belay_runtime::Disk;
use coverage::Coverage;

use crate::args::{Format, Shared, Test};
use crate::{Exit, Failure, Outcome, check, load, save, terminal};

/// One test that was run.
struct Case {
    file: String,
    line: Option<usize>,
    name: String,
    time: Duration,
    /// For `against any model`, how many were tried.
    runs: Option<u64>,
    failure: Option<Problem>,
}

#[derive(Default)]
struct Problem {
    line: Option<usize>,
    /// The line of the test that did not hold.
    expected: Option<String>,
    round: Option<u32>,
    why: String,
    /// The run's last round, as `belay run` tells it.
    story: String,
    /// A test that shows the same fault with no search.
    shortest: Option<String>,
}

pub(crate) fn test(test: &Test, shared: &Shared) -> Outcome {
    let files = check::agent_files(&test.paths)?;
    let mut workspace = Workspace::new(&Disk, files.iter().cloned());
    let mut programs = Vec::new();
    for file in &files {
        programs.push((file, load::program_in(&mut workspace, file, shared)?));
    }
    let (mut cases, mut coverage, mut seen) = (Vec::new(), Coverage::default(), BTreeSet::new());
    let is_wanted = |name: &str| {
        test.filter.is_empty() || test.filter.iter().any(|words| name.to_lowercase().contains(&words.to_lowercase()))
    };
    let mut note = |case: Case| {
        let shown = if shared.format == Format::Human && (!shared.quiet || case.failure.is_some()) {
            report::case(&case)
        } else {
            String::new()
        };
        cases.push(case);
        terminal::out(&shown)
    };
    for (file, program) in &programs {
        let policies = watched_policies(file, program, &mut coverage)?;
        let places = if load::built_text(file).is_some() { Vec::new() } else { workspace.places_of_tests(file) };
        for (position, script) in program.tests.iter().enumerate().filter(|(_, script)| is_wanted(&script.name)) {
            let subject = script::Subject { file, program, policies: &policies, place: places.get(position) };
            note(script::run(&subject, script, test, &mut coverage)?)?;
        }
        for (policies, rule) in
            policies.iter().flat_map(|policies| policies.tests().into_iter().map(move |rule| (policies, rule)))
        {
            let path = beside(file, &rule.path);
            if is_wanted(&rule.name) && seen.insert((Disk.identify(path.as_ref()), rule.line)) {
                let started = Instant::now();
                let failure = policies.run_test(&rule).err().map(|why| Problem {
                    line: Some(rule.line),
                    why,
                    ..Problem::default()
                });
                note(Case {
                    file: path,
                    line: Some(rule.line),
                    name: rule.name,
                    time: started.elapsed(),
                    runs: None,
                    failure,
                })?;
            }
        }
        coverage.note_fired(file, belay_engine::take_fired());
    }
    if cases.is_empty() {
        return Err(Failure(match test.filter.is_empty() {
            true => "there is no test here; add a `test \"…\" { … }` to an .agent file, or a `test_` rule to a policy"
                .into(),
            false => format!(
                "no test has {} in its name",
                test.filter.iter().map(|words| format!("{words:?}")).collect::<Vec<_>>().join(" or ")
            ),
        }));
    }
    test.junit.iter().try_for_each(|path| save::replace(path, junit::document(&cases).as_bytes()))?;
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&report::json(&cases, &coverage))?,
        Format::Junit => junit::document(&cases),
        _ => report::summary(&cases, &coverage, test.coverage),
    })?;
    Ok(if cases.iter().any(|case| case.failure.is_some()) { Exit::Short } else { Exit::Success })
}

/// One for each agent.
fn watched_policies(file: &Path, program: &Program, coverage: &mut Coverage) -> Outcome<Vec<Policies>> {
    belay_runtime::internal::validate(program)?;
    let load = |agent: &belay_ir::Agent| {
        let policies = Policies::load(&agent.policy)
            .map_err(|_| Failure(format!("the policies of {} do not load", file.display())))?;
        coverage.expect(file, agent, &policies.rules());
        Ok(policies)
    };
    program.agents.iter().map(load).collect()
}

/// A path in an agent's policies, as the user would type it.
fn beside(agent: &Path, path: &str) -> String {
    join(&agent.parent().unwrap_or(Path::new("")).to_string_lossy(), path)
}
