//! Graphs as one SVG picture, side by side.

use unicode_width::UnicodeWidthStr;

use super::layout::{self, Layout};
use super::{Edge, Graph, Look, Node};
use crate::style::xml;

const MARGIN: f64 = 28.0;
/// The width of one column of 13 px monospaced text.
const CHARACTER: f64 = 7.9;
const LINE: f64 = 17.0;
/// The width and the height of an edge's slot in a row.
const SLOT: (f64, f64) = (0.0, 44.0);

pub(super) fn document(graphs: &[Graph]) -> String {
    let mut body = String::new();
    let mut left = MARGIN;
    let mut height: f64 = 0.0;
    for graph in graphs {
        let layout = layout::place(graph, graph.nodes.iter().map(|node| size(node).0).collect());
        let width = layout.width.max(graph.title.width() as f64 * CHARACTER);
        body += &format!("<g transform=\"translate({left:.0} {MARGIN})\">\n");
        body += &format!("<text x=\"{:.0}\" y=\"4\" font-weight=\"bold\">{}</text>\n", width / 2.0, xml(&graph.title));
        for (edge, route) in graph.edges.iter().zip(&layout.routes) {
            body += &arrow(graph, &layout, edge, route);
        }
        for (node, centre) in graph.nodes.iter().zip(&layout.centres) {
            body += &shape(node, *centre);
        }
        body += "</g>\n";
        left += width + 2.0 * MARGIN;
        height = height.max(layout.height + MARGIN);
    }
    let width = left - MARGIN;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" font-family=\"monospace\" font-size=\"13\" text-anchor=\"middle\" \
         fill=\"#212529\">\n\
         <defs><marker id=\"head\" viewBox=\"0 0 8 8\" refX=\"7\" refY=\"4\" markerWidth=\"7\" markerHeight=\"7\" \
         orient=\"auto\"><path d=\"M0 0L8 4L0 8z\" fill=\"#868e96\"/></marker></defs>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n{body}</svg>\n"
    )
}

fn size(node: &Node) -> (f64, f64) {
    let columns = node.lines.iter().map(|line| line.width()).max().unwrap_or(0);
    (columns as f64 * CHARACTER + 24.0, node.lines.len() as f64 * LINE + 13.0)
}

fn shape(node: &Node, (x, y): (f64, f64)) -> String {
    let (width, height) = size(node);
    let Look { fill, stroke, .. } = node.kind.look();
    let left = x - width / 2.0;
    let top = y - height / 2.0;
    let corner = if node.kind.is_round() { height / 2.0 } else { 4.0 };
    let mut shape = format!(
        "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{height}\" rx=\"{corner}\" \
         fill=\"{fill}\" stroke=\"{stroke}\"/>\n"
    );
    for (index, words) in node.lines.iter().enumerate() {
        let baseline = top + 19.5 + index as f64 * LINE;
        let faint = if index > 0 { " fill=\"#495057\" font-size=\"12\"" } else { "" };
        shape += &format!("<text x=\"{x:.1}\" y=\"{baseline:.1}\"{faint}>{}</text>\n", xml(words));
    }
    shape
}

fn arrow(graph: &Graph, layout: &Layout, edge: &Edge, route: &[usize]) -> String {
    let way = (layout.centres[edge.to].1 - layout.centres[edge.from].1).signum();
    // It meets a node on the side that it comes from, and runs straight through a slot.
    let end = |node: usize, other: usize, side: f64| {
        let (x, y) = layout.centres[node];
        let (width, height) = graph.nodes.get(node).map_or(SLOT, size);
        let towards_other = ((layout.centres[other].0 - x) / 6.0).clamp(-width / 4.0, width / 4.0);
        let aside = if edge.label.is_some() && width > 0.0 { 8.0 } else { 0.0 };
        (x + towards_other + aside, y + side * height / 2.0)
    };
    let mut path = String::new();
    let mut label = String::new();
    for (index, pair) in route.windows(2).enumerate() {
        let (x1, y1) = end(pair[0], pair[1], way);
        let (x2, y2) = end(pair[1], pair[0], -way);
        let middle = (y1 + y2) / 2.0;
        path.push(if index == 0 { 'M' } else { 'L' });
        path += &format!("{x1:.1} {y1:.1}C{x1:.1} {middle:.1} {x2:.1} {middle:.1} {x2:.1} {y2:.1}");
        if index == 0
            && let Some(words) = edge.label
        {
            let x = (x1 + x2) / 2.0;
            label = format!("<text x=\"{x:.1}\" y=\"{middle:.1}\" font-size=\"11\" fill=\"#495057\">{words}</text>\n");
        }
    }
    let dashes = if edge.label.is_some() { " stroke-dasharray=\"4 3\"" } else { "" };
    format!("<path d=\"{path}\" fill=\"none\" stroke=\"#868e96\"{dashes} marker-end=\"url(#head)\"/>\n{label}")
}
