//! Drawing an agent's plans, and its facts with the actions between them.

mod agent;
mod layout;
mod svg;
mod text;

use std::collections::BTreeSet;

use belay_ir::text::{clip, printable};

use crate::{Error, Project, RunError};

/// Which of an agent's graphs to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// One graph for each written plan.
    Plan,
    /// Its facts, with the actions between them.
    Facts,
    All,
}

/// An agent's graphs, to be written in some format.
#[derive(Debug)]
pub struct Drawing(Vec<Graph>);

impl Project {
    /// Draws an agent. The name may be left out if the file has one main agent.
    pub fn graph(&self, agent: Option<&str>, view: View) -> Result<Drawing, Error> {
        let program = self.build()?;
        let position = program.select(agent).map_err(|problem| RunError::Definition(problem.to_string()))?;
        let agent = &program.agents[position];
        let mut graphs = Vec::new();
        if view != View::Facts {
            graphs.extend(agent.plans.iter().map(|plan| agent::plan(agent, plan)));
        }
        if view != View::Plan {
            graphs.push(agent::facts(agent));
        }
        if graphs.is_empty() {
            return Err(Error::NoPlan { agent: agent.name.to_string() });
        }
        Ok(Drawing(graphs))
    }
}

impl Drawing {
    pub fn to_mermaid(&self) -> String {
        text::mermaid(&self.0)
    }

    /// For Graphviz.
    pub fn to_dot(&self) -> String {
        text::dot(&self.0)
    }

    /// One picture, which needs no other program.
    pub fn to_svg(&self) -> String {
        svg::document(&self.0)
    }

    pub fn to_json(&self) -> serde_json::Value {
        text::json(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Look {
    name: &'static str,
    fill: &'static str,
    stroke: &'static str,
}

impl Kind {
    fn look(self) -> Look {
        let (name, fill, stroke) = match self {
            Self::Input => ("input", "#f1f3f5", "#868e96"),
            Self::Fact => ("fact", "#e7f5ff", "#1c7ed6"),
            Self::Read => ("read", "#ffffff", "#495057"),
            Self::Write => ("write", "#fff4e6", "#e8590c"),
            Self::Irreversible => ("irreversible", "#ffe3e3", "#c92a2a"),
            Self::Goal => ("goal", "#ebfbee", "#2f9e44"),
            Self::Step => ("step", "#f3f0ff", "#7048e8"),
            Self::Checkpoint => ("checkpoint", "#fff9db", "#f08c00"),
        };
        Look { name, fill, stroke }
    }

    fn is_round(self) -> bool {
        matches!(self, Self::Input | Self::Fact)
    }
}

#[derive(Debug)]
struct Node {
    kind: Kind,
    /// A name, and perhaps a line about it.
    lines: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
    /// An edge with one is drawn dashed.
    label: Option<&'static str>,
}

#[derive(Debug)]
struct Graph {
    title: String,
    nodes: Vec<Node>,
    edges: BTreeSet<Edge>,
}

impl Graph {
    fn new(title: &str) -> Self {
        Self { title: title.into(), nodes: Vec::new(), edges: BTreeSet::new() }
    }

    /// Gives its position.
    fn node(&mut self, kind: Kind, name: &str, about: &str) -> usize {
        let mut lines = Vec::new();
        for words in [name, about] {
            if !words.is_empty() {
                lines.push(clip(&printable(words).replace(['\n', '\t'], " "), 44));
            }
        }
        self.nodes.push(Node { kind, lines });
        self.nodes.len() - 1
    }

    /// An edge needs both its ends, and they must differ.
    fn edge(&mut self, from: Option<&usize>, to: Option<&usize>, label: Option<&'static str>) {
        if let (Some(&from), Some(&to)) = (from, to)
            && from != to
        {
            self.edges.insert(Edge { from, to, label });
        }
    }
}
