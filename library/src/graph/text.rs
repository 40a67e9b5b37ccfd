//! Graphs as Mermaid, DOT and JSON. Names are only ever labels, so none can be read as syntax.

use std::collections::BTreeSet;

use belay_ir::text::printable;
use serde_json::{Value as Json, json};

use super::{Graph, Kind, Look};

pub(super) fn mermaid(graphs: &[Graph]) -> String {
    let mut out = String::from("flowchart TD\n");
    let mut looks = BTreeSet::new();
    for (index, graph) in graphs.iter().enumerate() {
        out += &format!("  subgraph g{index} [\"{}\"]\n", in_mermaid(&graph.title));
        for (id, node) in graph.nodes.iter().enumerate() {
            let (open, close) = match node.kind {
                Kind::Checkpoint => ("{{", "}}"),
                kind if kind.is_round() => ("([", "])"),
                _ => ("[", "]"),
            };
            let lines: Vec<String> = node.lines.iter().map(|line| in_mermaid(line)).collect();
            let look = node.kind.look();
            out += &format!("    n{index}_{id}{open}\"{}\"{close}:::{}\n", lines.join("<br>"), look.name);
            looks.insert(look);
        }
        for edge in &graph.edges {
            let arrow = match edge.label {
                Some(label) => format!("-. {label} .->"),
                None => "-->".into(),
            };
            out += &format!("    n{index}_{} {arrow} n{index}_{}\n", edge.from, edge.to);
        }
        out += "  end\n";
    }
    for Look { name, fill, stroke } in looks {
        out += &format!("  classDef {name} fill:{fill},stroke:{stroke},color:#212529\n");
    }
    out
}

fn in_mermaid(words: &str) -> String {
    let mut safe = String::new();
    for c in words.chars() {
        if c.is_alphanumeric() || " _.,-".contains(c) {
            safe.push(c);
        } else {
            safe += &format!("#{};", u32::from(c));
        }
    }
    safe
}

pub(super) fn dot(graphs: &[Graph]) -> String {
    let mut out = String::from("digraph agent {\n  fontname=\"sans-serif\"\n");
    out += "  node [fontname=\"sans-serif\"]\n  edge [fontname=\"sans-serif\"]\n";
    for (index, graph) in graphs.iter().enumerate() {
        out += &format!("  subgraph cluster_{index} {{\n    label=\"{}\"\n", in_dot(&printable(&graph.title)));
        for (id, node) in graph.nodes.iter().enumerate() {
            let Look { fill, stroke, .. } = node.kind.look();
            let lines: Vec<String> = node.lines.iter().map(|line| in_dot(line)).collect();
            let label = lines.join("\\n");
            let shape = if node.kind.is_round() { "ellipse" } else { "box" };
            out += &format!(
                "    n{index}_{id} [label=\"{label}\", shape={shape}, style=filled, fillcolor=\"{fill}\", \
                 color=\"{stroke}\"]\n"
            );
        }
        for edge in &graph.edges {
            let style = edge.label.map(|label| format!(" [label=\"{label}\", style=dashed]")).unwrap_or_default();
            out += &format!("    n{index}_{} -> n{index}_{}{style}\n", edge.from, edge.to);
        }
        out += "  }\n";
    }
    out + "}\n"
}

fn in_dot(words: &str) -> String {
    words.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub(super) fn json(graphs: &[Graph]) -> Json {
    let mut all = Vec::new();
    for graph in graphs {
        let nodes: Json = graph
            .nodes
            .iter()
            .map(|node| json!({ "kind": node.kind.look().name, "name": node.lines.first() }))
            .collect();
        let edges: Json =
            graph.edges.iter().map(|edge| json!({ "from": edge.from, "to": edge.to, "label": edge.label })).collect();
        all.push(json!({ "title": graph.title, "nodes": nodes, "edges": edges }));
    }
    json!({ "graphs": all })
}
