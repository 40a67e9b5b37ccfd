//! From an agent to its graphs.

use std::collections::BTreeMap;

use belay_ir::{Action, Agent, Due, Effect, Expr, Name, Plan, text};

use super::{Graph, Kind};

/// The position of each node, by its name.
type Nodes<'a> = BTreeMap<&'a str, usize>;

pub(super) fn plan(agent: &Agent, plan: &Plan) -> Graph {
    let mut graph = Graph::new(format!("Plan {}", plan.name.as_deref().unwrap_or_default()).trim());
    let mut steps = Nodes::new();
    for step in &plan.steps {
        let about = step.until.description.as_ref().map(words).unwrap_or_default();
        steps.insert(&step.name, graph.node(Kind::Step, &step.name, &about));
    }
    // What waits for a step waits for its checkpoints too.
    let mut ends = steps.clone();
    for checkpoint in &agent.checkpoints {
        let checks = text::list(checkpoint.checks.iter().map(|check| &check.name), 4);
        match &checkpoint.due {
            Due::AfterStep(step) if steps.contains_key(&**step) => {
                let node = graph.node(Kind::Checkpoint, &checkpoint.name, &checks);
                let earlier_end = ends.insert(step, node);
                graph.edge(earlier_end.as_ref(), Some(&node), None);
            }
            Due::BeforeAction(action) if plan.steps.iter().any(|step| step.using.contains(action)) => {
                let node = graph.node(Kind::Checkpoint, &checkpoint.name, &checks);
                for step in plan.steps.iter().filter(|step| step.using.contains(action)) {
                    graph.edge(Some(&node), steps.get(&*step.name), Some("guards"));
                }
            }
            _ => {}
        }
    }
    for step in &plan.steps {
        for earlier in &step.after {
            graph.edge(ends.get(&**earlier), steps.get(&*step.name), None);
        }
    }
    graph
}

pub(super) fn facts(agent: &Agent) -> Graph {
    let mut graph = Graph::new("Facts and actions");
    let mut values = Nodes::new();
    for name in agent.value_names() {
        let kind = if agent.facts.contains_key(name) { Kind::Fact } else { Kind::Input };
        let shown = if agent.is_keyed(name) { format!("{name}[…]") } else { name.into() };
        values.insert(name, graph.node(kind, &shown, ""));
    }
    let mut actions = Nodes::new();
    for action in &agent.actions {
        let (kind, about) = match action.effect {
            Effect::Read => (Kind::Read, ""),
            Effect::Write => (Kind::Write, "write"),
            Effect::Irreversible => (Kind::Irreversible, "irreversible"),
        };
        actions.insert(&action.name, graph.node(kind, &action.name, about));
    }
    for action in &agent.actions {
        link_action(&mut graph, agent, action, &values, &actions);
    }
    add_goal(&mut graph, agent, &values, &actions);
    graph
}

fn link_action(graph: &mut Graph, agent: &Agent, action: &Action, values: &Nodes, actions: &Nodes) {
    let own = actions.get(&*action.name);
    for fact in agent.mentioned(action.exprs()) {
        if !action.provides_fact(&fact) {
            graph.edge(values.get(&*fact), own, None);
        }
    }
    for provide in &action.provides {
        graph.edge(own, values.get(&*provide.fact), None);
    }
    for (fact, _) in &action.invalidates {
        graph.edge(own, values.get(&**fact), Some("invalidates"));
    }
    let node_of = |other: Option<&Name>| actions.get(&**other?);
    graph.edge(own, node_of(action.undo.as_ref().map(|undo| &undo.action)), Some("undo"));
    graph.edge(own, node_of(action.fallback.as_ref()), Some("fallback"));
    graph.edge(own, node_of(action.probe.as_ref()), Some("probe"));
}

fn add_goal(graph: &mut Graph, agent: &Agent, values: &Nodes, actions: &Nodes) {
    let Some(goal) = &agent.goal else { return };
    let node = graph.node(Kind::Goal, "goal", &words(&goal.text));
    let conditions = goal.criteria.iter().chain(&agent.hard);
    let exprs: Vec<&Expr> = conditions.map(|condition| &condition.expr).chain(&agent.output).collect();
    for fact in agent.mentioned(exprs.iter().copied()) {
        graph.edge(values.get(&*fact), Some(&node), None);
    }
    for expr in exprs {
        expr.walk(&mut |part| {
            if let Expr::Called(action) = part {
                graph.edge(actions.get(&**action), Some(&node), None);
            }
        });
    }
}

/// A text, with a mark in place of each value.
fn words(text: &Expr) -> String {
    match text {
        Expr::Const(value) => value.to_text(),
        Expr::Text(parts) => parts.iter().map(words).collect(),
        Expr::Fact(name) | Expr::Let(name) => format!("{{{name}}}"),
        _ => "{…}".into(),
    }
}
