//! Graphs as Mermaid, DOT and JSON. Names are only ever labels, so none can be read as syntax.

use serde_json::{Value as Json, json};

use super::{Graph, Kind};

pub(super) fn mermaid(graphs: &[Graph]) -> String {
    let escape =
        |c: char| if c.is_alphanumeric() || " _.,-".contains(c) { c.into() } else { format!("#{};", u32::from(c)) };
    let label = |lines: &[String]| {
        lines.iter().map(|line| line.chars().map(escape).collect::<String>()).collect::<Vec<_>>().join("<br>")
    };
    let (mut out, mut styles) = ("flowchart TD\n".to_owned(), std::collections::BTreeSet::new());
    for (index, graph) in graphs.iter().enumerate() {
        out += &format!("  subgraph g{index} [\"{}\"]\n", label(std::slice::from_ref(&graph.title)));
        for (id, node) in graph.nodes.iter().enumerate() {
            let (open, close) = match node.kind {
                Kind::Checkpoint => ("{{", "}}"),
                kind if kind.is_round() => ("([", "])"),
                _ => ("[", "]"),
            };
            out += &format!("    n{index}_{id}{open}\"{}\"{close}:::{}\n", label(&node.lines), node.kind.style()[0]);
            styles.insert(node.kind.style());
        }
        for edge in &graph.edges {
            let arrow = edge.label.map_or("-->".into(), |label| format!("-. {label} .->"));
            out += &format!("    n{index}_{} {arrow} n{index}_{}\n", edge.from, edge.to);
        }
        out += "  end\n";
    }
    out + &styles
        .iter()
        .map(|[name, fill, stroke]| format!("  classDef {name} fill:{fill},stroke:{stroke},color:#212529\n"))
        .collect::<String>()
}

pub(super) fn dot(graphs: &[Graph]) -> String {
    let escape = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut out = "digraph agent {\n  fontname=\"sans-serif\"\n  node [fontname=\"sans-serif\"]\n  edge [fontname=\"sans-serif\"]\n".to_owned();
    for (index, graph) in graphs.iter().enumerate() {
        out += &format!(
            "  subgraph cluster_{index} {{\n    label=\"{}\"\n",
            escape(&belay_ir::text::printable(&graph.title))
        );
        for (id, node) in graph.nodes.iter().enumerate() {
            let ([_, fill, stroke], label) =
                (node.kind.style(), node.lines.iter().map(escape).collect::<Vec<_>>().join("\\n"));
            let shape = if node.kind.is_round() { "ellipse" } else { "box" };
            out += &format!(
                "    n{index}_{id} [label=\"{label}\", shape={shape}, style=filled, fillcolor=\"{fill}\", color=\"{stroke}\"]\n"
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

pub(super) fn json(graphs: &[Graph]) -> Json {
    let one = |graph: &Graph| {
        let nodes: Json = graph
            .nodes
            .iter()
            .map(|node| json!({ "kind": node.kind.style()[0], "name": node.lines.first() }))
            .collect();
        let edges: Json =
            graph.edges.iter().map(|edge| json!({ "from": edge.from, "to": edge.to, "label": edge.label })).collect();
        json!({ "title": graph.title, "nodes": nodes, "edges": edges })
    };
    json!({ "graphs": graphs.iter().map(one).collect::<Json>() })
}
