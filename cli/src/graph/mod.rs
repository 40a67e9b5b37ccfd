//! `belay graph`: an agent's plans, and its facts with the actions between them.

mod layout;
mod svg;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use belay_ir::{Agent, Due, Effect, Expr, Name};

use crate::args::{self, Format, Shared, View};
use crate::{Exit, Failure, Outcome, load, save, terminal};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Input,
    Fact,
    Read,
    Write,
    Irreversible,
    Goal,
    Step,
    Checkpoint,
}

impl Kind {
    /// Its name, its fill and its outline.
    fn style(self) -> [&'static str; 3] {
        match self {
            Self::Input => ["input", "#f1f3f5", "#868e96"],
            Self::Fact => ["fact", "#e7f5ff", "#1c7ed6"],
            Self::Read => ["read", "#ffffff", "#495057"],
            Self::Write => ["write", "#fff4e6", "#e8590c"],
            Self::Irreversible => ["irreversible", "#ffe3e3", "#c92a2a"],
            Self::Goal => ["goal", "#ebfbee", "#2f9e44"],
            Self::Step => ["step", "#f3f0ff", "#7048e8"],
            Self::Checkpoint => ["checkpoint", "#fff9db", "#f08c00"],
        }
    }

    fn is_round(self) -> bool {
        matches!(self, Self::Input | Self::Fact)
    }
}

struct Node {
    kind: Kind,
    /// A name, and perhaps a line about it.
    lines: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
    /// An edge with one is drawn dashed.
    label: Option<&'static str>,
}

#[derive(Default)]
struct Graph {
    title: String,
    nodes: Vec<Node>,
    edges: BTreeSet<Edge>,
}

impl Graph {
    fn node(&mut self, kind: Kind, name: &str, about: &str) -> usize {
        let line = |words: &str| belay_ir::text::clip(&belay_ir::text::printable(words).replace(['\n', '\t'], " "), 44);
        self.nodes.push(Node {
            kind,
            lines: [name, about].into_iter().filter(|words| !words.is_empty()).map(line).collect(),
        });
        self.nodes.len() - 1
    }

    fn edge(&mut self, from: Option<&usize>, to: Option<&usize>, label: Option<&'static str>) {
        self.edges.extend(from.zip(to).filter(|(from, to)| from != to).map(|(&from, &to)| Edge { from, to, label }));
    }
}

pub(crate) fn graph(graph: &args::Graph, shared: &Shared) -> Outcome {
    let (program, _) = load::program(&graph.file, shared)?;
    let agent = &program.agents[program.select(graph.agent.as_deref()).map_err(Failure)?];
    let mut graphs: Vec<Graph> =
        agent.plans.iter().filter(|_| graph.view != Some(View::Facts)).map(|plan| of_plan(agent, plan)).collect();
    graphs.extend((graph.view != Some(View::Plan)).then(|| of_facts(agent)));
    if graphs.is_empty() {
        return Err(Failure(format!("`{}` has no written plan; draw its facts with --view facts", agent.name)));
    }
    let drawn =
        match (shared.format, graph.output.as_deref().and_then(Path::extension).and_then(|ending| ending.to_str())) {
            (Format::Svg, _) | (Format::Human, Some("svg")) => svg::document(&graphs),
            (Format::Dot, _) | (Format::Human, Some("dot" | "gv")) => text::dot(&graphs),
            (Format::Json, _) => terminal::json(&text::json(&graphs))?,
            _ => text::mermaid(&graphs),
        };
    match &graph.output {
        Some(path) if belay_ir::sources::is_agent_file(path) => {
            return Err(Failure(format!("{} names a source file", path.display())));
        }
        Some(path) => save::replace(path, drawn.as_bytes())?,
        None => terminal::out(&drawn)?,
    }
    Ok(Exit::Success)
}

fn words(text: &Expr) -> String {
    match text {
        Expr::Const(value) => value.to_text(),
        Expr::Text(parts) => parts.iter().map(words).collect(),
        Expr::Fact(name) | Expr::Let(name) => format!("{{{name}}}"),
        _ => "{…}".into(),
    }
}

fn of_plan(agent: &Agent, plan: &belay_ir::Plan) -> Graph {
    let mut graph =
        Graph { title: format!("Plan {}", plan.name.as_deref().unwrap_or_default()).trim().into(), ..Graph::default() };
    let about = |step: &belay_ir::Step| step.until.description.as_ref().map(words).unwrap_or_default();
    let steps: BTreeMap<&Name, usize> =
        plan.steps.iter().map(|step| (&step.name, graph.node(Kind::Step, &step.name, &about(step)))).collect();
    // What waits for a step waits for its checkpoints too.
    let mut ends = steps.clone();
    for checkpoint in &agent.checkpoints {
        let checks = belay_ir::text::list(checkpoint.checks.iter().map(|check| &check.name), 4);
        let guarded = |action: &Name| {
            plan.steps
                .iter()
                .filter(|step| step.using.contains(action))
                .map(|step| steps[&step.name])
                .collect::<Vec<_>>()
        };
        match &checkpoint.due {
            Due::AfterStep(step) if steps.contains_key(step) => {
                let node = graph.node(Kind::Checkpoint, &checkpoint.name, &checks);
                graph.edge(ends.insert(step, node).as_ref(), Some(&node), None);
            }
            Due::BeforeAction(action) if !guarded(action).is_empty() => {
                let node = graph.node(Kind::Checkpoint, &checkpoint.name, &checks);
                guarded(action).iter().for_each(|step| graph.edge(Some(&node), Some(step), Some("guards")));
            }
            _ => {}
        }
    }
    for step in &plan.steps {
        step.after.iter().for_each(|earlier| graph.edge(ends.get(earlier), steps.get(&step.name), None));
    }
    graph
}

fn of_facts(agent: &Agent) -> Graph {
    let mut graph = Graph { title: "Facts and actions".into(), ..Graph::default() };
    let kind = |name: &str| if agent.facts.contains_key(name) { Kind::Fact } else { Kind::Input };
    let shown = |name: &str| if agent.is_keyed(name) { format!("{name}[…]") } else { name.into() };
    let values: BTreeMap<&str, usize> =
        agent.value_names().map(|name| (name, graph.node(kind(name), &shown(name), ""))).collect();
    let mut node = |action: &belay_ir::Action| match action.effect {
        Effect::Read => graph.node(Kind::Read, &action.name, ""),
        Effect::Write => graph.node(Kind::Write, &action.name, "write"),
        Effect::Irreversible => graph.node(Kind::Irreversible, &action.name, "irreversible"),
    };
    let actions: BTreeMap<&Name, usize> = agent.actions.iter().map(|action| (&action.name, node(action))).collect();
    for action in &agent.actions {
        let own = actions.get(&action.name);
        agent
            .mentioned(action.exprs())
            .iter()
            .filter(|fact| !action.provides_fact(fact))
            .for_each(|fact| graph.edge(values.get(&**fact), own, None));
        action.provides.iter().for_each(|provide| graph.edge(own, values.get(&*provide.fact), None));
        action.invalidates.iter().for_each(|(fact, _)| graph.edge(own, values.get(&**fact), Some("invalidates")));
        for (other, label) in [
            (action.undo.as_ref().map(|undo| &undo.action), "undo"),
            (action.fallback.as_ref(), "fallback"),
            (action.probe.as_ref(), "probe"),
        ] {
            graph.edge(own, other.and_then(|other| actions.get(other)), Some(label));
        }
    }
    if let Some(goal) = &agent.goal {
        let node = graph.node(Kind::Goal, "goal", &words(&goal.text));
        let exprs = || goal.criteria.iter().chain(&agent.hard).map(|condition| &condition.expr).chain(&agent.output);
        agent.mentioned(exprs()).iter().for_each(|fact| graph.edge(values.get(&**fact), Some(&node), None));
        exprs().for_each(|expr| {
            expr.walk(&mut |part| {
                graph.edge(if let Expr::Called(action) = part { actions.get(action) } else { None }, Some(&node), None)
            })
        });
    }
    graph
}
