//! One root file, compiled as far as it can be without knowing who shares its policies.

use std::path::Path;

use belay_ir::sources::Sources;
use belay_ir::{Agent, Test, Type};

use crate::agent::{Lowered, World};
use crate::allow::Allowed;
use crate::diagnostic::{Code, Diagnostic, Note};
use crate::files::Files;
use crate::index::Index;
use crate::policy::{Gate, Typed};
use crate::report::Report;
use crate::test::Placed;
use crate::{agent, lints, policy, subagents, types};

pub(crate) struct Unit {
    /// Each with the type of its output.
    pub(crate) agents: Vec<(Agent, Type)>,
    pub(crate) tests: Vec<(Test, Placed)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) typed: Typed,
    pub(crate) allowed: Allowed,
    /// An `.agent` file has an error, so a declaration may be out of sight.
    pub(crate) is_partial: bool,
    /// The name of the root file's first agent, if none of the agents takes a policy.
    pub(crate) without_policy: Option<Note>,
}

impl Unit {
    pub(crate) fn compile(path: &Path, sources: &dyn Sources) -> Self {
        Self::with(path, sources, Report::default(), |_, _, _| ()).0
    }

    pub(crate) fn index(path: &Path, sources: &dyn Sources) -> Index {
        Self::with(path, sources, Report::with_types(), Index::build).1
    }

    /// `look` sees the trees before they go.
    fn with<T>(
        path: &Path,
        sources: &dyn Sources,
        report: Report,
        look: fn(&World, &[Lowered], &[Gate]) -> T,
    ) -> (Self, T) {
        let files = Files::load(path, sources, &report);
        let types = types::Types::resolve(&files, &report);
        let world = agent::World::new(&files, &types, sources, &report);
        let mut lowered: Vec<agent::Lowered> =
            world.agents().map(|(file, syntax)| agent::lower(&world, file, syntax)).collect();
        agent::check_unused_actions(&world, &lowered);
        subagents::check(&lowered, files.complete);
        crate::inherited::hand_down_ledgers(&mut lowered);
        let is_partial = report.has(|diagnostic| diagnostic.code != Code::PolicySyntax);
        let tests = crate::test::lower_all(&world, &lowered);

        let mut allowed = Allowed::default();
        files.all.iter().for_each(|file| allowed.read(world.at(file), file.syntax.comments.iter().copied()));
        let (typed, gates) = policy::check(&world, &lowered, &mut allowed);
        // What a broken definition seems to lack would only repeat its error.
        if !is_partial {
            lowered.iter().zip(&gates).for_each(|(agent, gate)| lints::check(agent, gate));
        }
        let seen = look(&world, &lowered, &gates);
        let takes_none = !is_partial && lowered.iter().all(|each| each.agent.policy.roots.is_empty());
        let without_policy = lowered
            .iter()
            .find(|each| takes_none && !each.agent.imported)
            .map(|each| each.at.note(each.syntax.name.span, ""));
        let agents = lowered.into_iter().map(|lowered| (lowered.agent, lowered.output)).collect();
        (Self { agents, tests, diagnostics: report.finish(), typed, allowed, is_partial, without_policy }, seen)
    }
}
