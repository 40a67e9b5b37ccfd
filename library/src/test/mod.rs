//! Running the tests in `.agent` files, and the `test_` rules of their policies.

mod coverage;
pub(crate) mod junit;
pub(crate) mod script;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use belay_compiler::internal::{Placed, Workspace};
use belay_engine::Policies;
use belay_ir::sources::{Sources, join};
use belay_runtime::Disk;
use coverage::Tracker;
pub use coverage::{Coverage, Share};
use serde::Serialize;

use crate::project::built_text;
use crate::style::{BAD, PLAIN, count, paint, row};
use crate::{Error, Program, Project, RunError};

/// Which tests to run, and how hard to search.
#[derive(Clone, Debug, Default)]
pub struct TestOptions {
    /// Only the tests with any of these in their name, in any case. With none, all are run.
    pub filters: Vec<String>,
    /// How many runs each `against any model` tries, in place of what the test says.
    pub runs: Option<u64>,
    /// Another seed tries other runs.
    pub seed: u64,
}

/// How a project's tests went.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestReport {
    pub tests: Vec<TestResult>,
    pub coverage: Coverage,
}

/// One test that was run.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestResult {
    pub name: String,
    pub file: String,
    /// A built file has no lines.
    pub line: Option<usize>,
    pub time: Duration,
    /// For `against any model`, how many runs were tried.
    pub runs: Option<u64>,
    pub failure: Option<TestFailure>,
}

/// Why a test failed.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TestFailure {
    pub line: Option<usize>,
    /// The line of the test that did not hold.
    pub expected: Option<String>,
    pub round: Option<u32>,
    pub why: String,
    /// A test that shows the same fault with no search.
    pub shortest: Option<String>,
    /// The run's last rounds, as a [story](crate::story).
    #[serde(skip)]
    pub(crate) story: String,
}

impl Project {
    /// Runs the tests. Models and actions are scripted, so none is called. A test that fails is no error.
    pub fn test(&self, options: &TestOptions) -> Result<TestReport, Error> {
        self.test_with_progress(options, |_| {})
    }

    /// As [`test`](Self::test), and shows each test to `on_result` as it ends.
    pub fn test_with_progress(
        &self,
        options: &TestOptions,
        mut on_result: impl FnMut(&TestResult),
    ) -> Result<TestReport, Error> {
        let runner = Runner {
            options,
            on_result: &mut on_result,
            results: Vec::new(),
            coverage: Tracker::default(),
            rules_run: BTreeSet::new(),
        };
        runner.run_project(self)
    }
}

struct Runner<'a> {
    options: &'a TestOptions,
    on_result: &'a mut dyn FnMut(&TestResult),
    results: Vec<TestResult>,
    coverage: Tracker,
    /// By file and line, since agents may share a policy.
    rules_run: BTreeSet<(PathBuf, usize)>,
}

impl Runner<'_> {
    fn run_project(mut self, project: &Project) -> Result<TestReport, Error> {
        let mut workspace = Workspace::new(&Disk, project.files.iter().cloned());
        let mut programs = Vec::new();
        for file in &project.files {
            programs.push(project.compile(&mut workspace, file)?);
        }
        for (file, program) in project.files.iter().zip(&programs) {
            let places = if built_text(&Disk, file).is_some() { Vec::new() } else { workspace.places_of_tests(file) };
            self.run_file(file, program, &places)?;
        }
        if !self.results.is_empty() {
            return Ok(TestReport { tests: self.results, coverage: self.coverage.finish() });
        }
        if self.options.filters.is_empty() {
            return Err(Error::NoTests);
        }
        Err(Error::NoTestMatches { filters: self.options.filters.clone() })
    }

    fn run_file(&mut self, file: &Path, program: &Program, places: &[Placed]) -> Result<(), Error> {
        belay_runtime::internal::validate(program)?;
        let mut policies = Vec::new();
        for agent in &program.agents {
            let loaded = Policies::load(&agent.policy)
                .map_err(|_| RunError::Definition(format!("the policies of {} do not load", file.display())))?;
            self.coverage.expect(file, agent, &loaded.rules());
            policies.push(loaded);
        }
        for (position, test) in program.tests.iter().enumerate() {
            if self.is_wanted(&test.name) {
                let script = script::Script { file, program, policies: &policies, test, place: places.get(position) };
                let result = script.run(self.options, &mut self.coverage)?;
                self.record(result);
            }
        }
        for policies in &policies {
            self.run_rules(file, policies);
        }
        self.coverage.note_fired(file, &belay_engine::take_fired());
        Ok(())
    }

    fn run_rules(&mut self, agent_file: &Path, policies: &Policies) {
        for rule in policies.tests() {
            let file = beside(agent_file, &rule.path);
            if !self.is_wanted(&rule.name) || !self.rules_run.insert((Disk.identify(file.as_ref()), rule.line)) {
                continue;
            }
            let started = Instant::now();
            let line = Some(rule.line);
            let failure = match policies.run_test(&rule) {
                Ok(()) => None,
                Err(why) => Some(TestFailure { line, why: why.to_string(), ..TestFailure::default() }),
            };
            self.record(TestResult { name: rule.name, file, line, time: started.elapsed(), runs: None, failure });
        }
    }

    fn is_wanted(&self, name: &str) -> bool {
        is_picked(&self.options.filters, name)
    }

    fn record(&mut self, result: TestResult) {
        (self.on_result)(&result);
        self.results.push(result);
    }
}

pub(crate) fn is_picked(filters: &[String], name: &str) -> bool {
    let name = name.to_lowercase();
    filters.is_empty() || filters.iter().any(|words| name.contains(&words.to_lowercase()))
}

/// A path in an agent's policies, as the user would type it.
pub(crate) fn beside(agent_file: &Path, path: &str) -> String {
    join(&agent_file.parent().unwrap_or(Path::new("")).to_string_lossy(), path)
}

impl TestReport {
    /// How many tests failed.
    pub fn failed(&self) -> usize {
        self.tests.iter().filter(|test| test.failure.is_some()).count()
    }

    /// As JUnit XML, with a suite for each file.
    pub fn to_junit(&self) -> String {
        junit::document(&Vec::from_iter(self.tests.iter().map(|test| junit::Case {
            name: test.name.clone(),
            file: &test.file,
            time: test.time,
            failure: test.failure.as_ref().map(|failure| &*failure.why).zip(test.explain()),
        })))
    }
}

impl TestResult {
    /// If it failed: where, why, and what the run did last. The text is coloured, as a [story](crate::story) is.
    pub fn explain(&self) -> Option<String> {
        let failure = self.failure.as_ref()?;
        let mut place = self.file.clone();
        if let Some(line) = failure.line.or(self.line) {
            place += &format!(":{line}");
        }
        if let Some(round) = failure.round {
            place += &format!(", in round {round}");
        }
        let mut shown = row(PLAIN, "at", place);
        if let Some(expected) = &failure.expected {
            shown += &row(PLAIN, "the line", expected);
        }
        shown += &row(BAD, "but", &failure.why);
        if let Some(runs) = self.runs {
            shown += &row(PLAIN, "found", format!("after {}", count(runs, "run")));
        }
        if !failure.story.is_empty() {
            shown += &format!("\n{}", indented(&failure.story));
        }
        if let Some(test) = &failure.shortest {
            shown += "\n  The shortest run that was found, as a test to paste:\n\n";
            shown += &indented(&paint(PLAIN, test.trim_end()));
        }
        Some(shown)
    }
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}
