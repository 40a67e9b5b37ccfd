//! Gathers an agent's Rego, has it typed, and puts what was found at its own place.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use belay_dsl::{Span, ast};
use belay_ir::sources::join;
use belay_ir::{Name, PolicySet};
use belay_policy::{Declared, Fault, PolicyError, Remark, Rules, Spot, is_ready_made};

use crate::agent::{Lowered, World};
use crate::allow::{Allowed, rego_comments};
use crate::diagnostic::{Code, Diagnostic, Note, Source};
use crate::files::{File, report_unreadable};

/// A spot of a policy, by the identity of its file.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Shared {
    pub(crate) file: Arc<Path>,
    at: usize,
    part: String,
}

/// What one unit's agents make of their policies.
#[derive(Default)]
pub(crate) struct Typed {
    pub(crate) doubts: Vec<(Shared, Diagnostic)>,
    resolved: HashSet<Shared>,
}

impl Typed {
    pub(crate) fn resolves(&self, spot: &Shared) -> bool {
        self.resolved.contains(spot)
    }
}

/// What the policies that bind one agent do to it.
#[derive(Default)]
pub(crate) struct Gate {
    pub(crate) gated: BTreeSet<Name>,
    /// The actions that are always denied, each with the rule.
    pub(crate) denied: BTreeMap<Name, Note>,
    /// Every word of the rules and their data. A fact whose name is not among them is not read.
    pub(crate) words: HashSet<String>,
    /// Where the rules name a part of the agent.
    pub(crate) mentions: Vec<(Note, Declared)>,
}

pub(crate) fn gather<'a>(world: &World<'a>, file: &'a File, roots: &[ast::Text]) -> PolicySet {
    let at = world.at(file);
    let mut set = PolicySet::default();
    for written in roots {
        let root = belay_policy::root_of(file.folder(), &at.plain(written));
        if !world.sources.policies_instead().is_empty() && !is_ready_made(&root) {
            continue;
        }
        match belay_policy::collect(world.sources, &world.files.folder, &root) {
            Ok(files) => set.add(files),
            Err(unreadable) if unreadable.line.is_some() => {
                report_unreadable(world.report, Code::PolicySyntax, &unreadable)
            }
            Err(unreadable) => {
                let message = format!("cannot load policies from {}: {}", unreadable.path.display(), unreadable.cause);
                let start = if is_ready_made(&root) { "" } else { "; a path starts at this file's folder" };
                at.error(Code::UnknownName, written.span, message, format!("{}{start}", unreadable.fix));
            }
        }
        set.roots.push(root);
    }
    // Whoever offers them has made sure that they can be read.
    for root in world.sources.policies_instead() {
        set.add(belay_policy::collect(world.sources, &world.files.folder, root).unwrap_or_default());
        set.roots.push(root.into());
    }
    set
}

/// Gives the gate of each agent too.
pub(crate) fn check(world: &World, agents: &[Lowered], allowed: &mut Allowed) -> (Typed, Vec<Gate>) {
    let (mut typed, mut gates) = (Typed::default(), Vec::from_iter(agents.iter().map(|_| Gate::default())));
    for (position, owner) in agents.iter().enumerate().filter(|(_, owner)| !owner.agent.policy.files.is_empty()) {
        let (places, rules) = (Places::of(world, owner), Rules::read(&owner.agent.policy));
        rules.errors().iter().for_each(|error| world.report.push(places.diagnostic(error)));
        let own = || places.files.iter().filter(|(path, _)| !is_ready_made(path)).map(|(_, (source, _))| source);
        for source in own().filter(|source| source.name.ends_with(".rego") && source.text.contains("allow")) {
            allowed.read(world.report.at(source), rego_comments(&source.text));
        }
        for bound in crate::subagents::under(agents, position) {
            let (agent, gate) = (&agents[bound], &mut gates[bound]);
            let typing = rules.check(&agent.agent, &agent.output);
            let worded = |remark: &Remark| {
                let note = remark.declared.as_ref().and_then(|declared| declaration(agent, declared));
                places.diagnostic(&remark.error).noting(note).meaning(remark.meant.as_deref())
            };
            typing.remarks.iter().for_each(|remark| world.report.push(worded(remark)));
            typed
                .doubts
                .extend(typing.doubts.iter().map(|(spot, remark)| (places.shared(spot.clone()), worded(remark))));
            typed.resolved.extend(typing.resolved.into_iter().map(|spot| places.shared(spot)));
            gate.gated.extend(typing.gated);
            gate.mentions.extend(
                typing.mentions.into_iter().map(|(path, at, declared)| (places.note(&path, &at, ""), declared)),
            );
            let denial = |(action, (path, at)): (Name, (Arc<str>, _))| {
                (action, places.note(&path, &at, "this rule denies every call"))
            };
            gate.denied.extend(typing.denied.into_iter().map(denial));
            let words = own().flat_map(|source| source.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
            gate.words.extend(words.filter(|word| agent.agent.facts.contains_key(*word)).map(str::to_owned));
        }
    }
    (typed, gates)
}

/// The policy files of one agent.
struct Places<'a> {
    owner: &'a Lowered<'a>,
    /// By their paths in the set, each with its identity.
    files: BTreeMap<&'a str, (Arc<Source>, Arc<Path>)>,
}

impl<'a> Places<'a> {
    fn of(world: &World, owner: &'a Lowered<'a>) -> Self {
        let file = |file: &'a belay_ir::PolicyFile| {
            let name = if is_ready_made(&file.path) {
                file.path.clone()
            } else {
                join(&world.files.folder.to_string_lossy(), &file.path)
            };
            let identity = world.sources.identify(name.as_ref());
            (file.path.as_str(), (Source::new(name, file.text.clone()), identity.into()))
        };
        Self { owner, files: owner.agent.policy.files.iter().map(file).collect() }
    }

    fn shared(&self, Spot { path, at, part }: Spot) -> Shared {
        let file = self
            .files
            .get(&*path)
            .map_or_else(|| Path::new(&self.owner.at.source.name).into(), |(_, identity)| identity.clone());
        Shared { file, at, part }
    }

    /// A path that is no file is a root, which is shown where the agent names it.
    fn note(&self, path: &str, at: &std::ops::Range<usize>, message: &str) -> Note {
        if let Some((source, _)) = self.files.get(path) {
            return Note { source: source.clone(), span: Span::new(at.start, at.end), message: message.into() };
        }
        let mut roots = self.owner.agent.policy.roots.iter().zip(&self.owner.syntax.policies);
        let span =
            roots.find(|(root, _)| *root == path).map_or(self.owner.syntax.name.span, |(_, written)| written.span);
        self.owner.at.note(span, message)
    }

    fn diagnostic(&self, error: &PolicyError) -> Diagnostic {
        let code = match error.fault {
            Fault::Syntax => Code::PolicySyntax,
            Fault::TooLarge => Code::LimitExceeded,
            Fault::UnknownStage => Code::PolicyUnknownStage,
            Fault::UnknownFunction => Code::PolicyUnknownFunction,
            Fault::UnknownField => Code::PolicyUnknownField,
            Fault::UnknownAction => Code::PolicyUnknownAction,
            Fault::Mismatch => Code::PolicyTypeMismatch,
            Fault::Recursion => Code::Cycle,
            Fault::MayLapse => Code::PolicyMayLapse,
        };
        Diagnostic::new(code, self.note(&error.path, &error.at, &error.message), &error.help)
    }
}

fn declaration(agent: &Lowered, declared: &Declared) -> Option<Note> {
    let (syntax, member) = (agent.syntax, |name: &str| agent.roster.members.get(agent.roster.position(name)?));
    let (at, name) = match declared {
        Declared::Agent => {
            return Some(
                agent.at.note(syntax.name.span, format!("it is checked against the agent `{}`", syntax.name.text)),
            );
        }
        Declared::Output => {
            return Some(agent.at.note(
                syntax.outputs.first().map_or(syntax.name.span, |output| output.span),
                "the output is declared here",
            ));
        }
        Declared::Action(action) => member(action).map(|member| (member.at, &member.syntax.name))?,
        Declared::Param(action, name) => {
            let member = member(action)?;
            (member.at, member.syntax.params.iter().map(|param| &param.field.name).find(|param| param.text == **name)?)
        }
        Declared::Value(name) => {
            let mut fields =
                syntax.facts.iter().map(|fact| &fact.field).chain(syntax.inputs.iter().map(|input| &input.field));
            (agent.at, &fields.find(|field| field.name.text == **name)?.name)
        }
    };
    Some(at.note(name.span, format!("`{}` is declared here", name.text)))
}
