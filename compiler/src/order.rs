//! Orders declarations that refer to each other.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Declarations that must be handled together.
pub(crate) enum Group {
    One(usize),
    /// These depend on each other, in order of declaration.
    Cycle(Vec<usize>),
}

/// Each group comes after those that it depends on. `needs(i)` gives the positions that `i` names.
pub(crate) fn dependencies_first(count: usize, needs: impl Fn(usize) -> Vec<usize>) -> Vec<Group> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
    for (from, node) in nodes.iter().enumerate() {
        graph.extend_with_edges(needs(from).into_iter().map(|to| (*node, nodes[to])));
    }
    let group = |mut members: Vec<NodeIndex>| match members.as_slice() {
        [only] if !graph.contains_edge(*only, *only) => Group::One(only.index()),
        _ => {
            members.sort();
            Group::Cycle(members.iter().map(|member| member.index()).collect())
        }
    };
    kosaraju_scc(&graph).into_iter().map(group).collect()
}

/// Names the members of a cycle for a message.
pub(crate) fn describe<'a>(kind: &str, names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let alone = names.len() == 1;
    let names = belay_ir::text::list(names.map(|name| format!("`{name}`")), 8);
    if alone {
        format!("the {kind} {names} depends on itself")
    } else {
        format!("the {kind}s {names} depend on each other")
    }
}
