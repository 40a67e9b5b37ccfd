//! Places a graph in rows, from top to bottom. An edge gets a slot of its own in each row that it passes.

use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;

use super::Graph;

const GAP: f64 = 18.0;
const ROW: f64 = 88.0;
/// Past this many slots for edges, further long ones are drawn straight.
const MAX_SLOTS: usize = 20_000;

pub(super) struct Layout {
    /// The centre of each node, then of each slot.
    pub(super) centres: Vec<(f64, f64)>,
    /// For each edge, the nodes and slots on its way.
    pub(super) routes: Vec<Vec<usize>>,
    pub(super) width: f64,
    pub(super) height: f64,
}

pub(super) fn place(graph: &Graph, mut widths: Vec<f64>) -> Layout {
    let mut ranks = ranks(graph);
    let mut routes = Vec::new();
    for edge in &graph.edges {
        let (from, to) = (ranks[edge.from], ranks[edge.to]);
        let mut between: Vec<usize> = (from.min(to) + 1..from.max(to)).filter(|_| ranks.len() < MAX_SLOTS).collect();
        between.sort_by_key(|rank| rank.abs_diff(from));
        routes.push(
            [edge.from]
                .into_iter()
                .chain(ranks.len()..ranks.len() + between.len())
                .chain([edge.to])
                .collect::<Vec<_>>(),
        );
        ranks.extend(between);
    }
    widths.resize(ranks.len(), 0.0);
    let mut rows = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
    ranks.iter().enumerate().for_each(|(node, rank)| rows[*rank].push(node));
    let mut neighbours = vec![Vec::new(); ranks.len()];
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        neighbours[pair[0]].push(pair[1]);
        neighbours[pair[1]].push(pair[0]);
    }
    // Each sweep draws a row towards its neighbours in the row before, which untangles edges and straightens them.
    let mut xs = vec![0.0; ranks.len()];
    for sweep in 0..13 {
        for step in 0..rows.len() {
            let rank = if sweep % 2 == 0 { step } else { rows.len() - 1 - step };
            let wish = |node: &usize| {
                let near: Vec<f64> = neighbours[*node]
                    .iter()
                    .filter(|other| sweep > 8 || (ranks[**other] < rank) == (sweep % 2 == 0))
                    .map(|other| xs[*other])
                    .collect();
                (if near.is_empty() { xs[*node] } else { near.iter().sum::<f64>() / near.len() as f64 }, *node)
            };
            let mut wishes: Vec<(f64, usize)> = rows[rank].iter().map(wish).collect();
            wishes.sort_by(|one, other| one.0.total_cmp(&other.0));
            spread(&wishes, &widths, &mut xs);
        }
    }
    let left = (0..xs.len()).map(|node| xs[node] - widths[node] / 2.0).fold(f64::MAX, f64::min);
    let width = (0..xs.len()).map(|node| xs[node] + widths[node] / 2.0 - left).fold(0.0, f64::max);
    let centres = xs.iter().zip(&ranks).map(|(x, rank)| (x - left, (*rank as f64 + 0.5) * ROW)).collect();
    Layout { centres, routes, width, height: rows.len() as f64 * ROW }
}

/// Puts each as near to its wish as it can be without touching the next. Those that touch move as one.
fn spread(wishes: &[(f64, usize)], widths: &[f64], xs: &mut [f64]) {
    let (mut offsets, mut blocks, mut end) = (Vec::new(), Vec::<(f64, usize)>::new(), 0.0);
    for (wish, node) in wishes {
        offsets.push(end + widths[*node] / 2.0);
        let mut block = (wish - end - widths[*node] / 2.0, 1);
        while let Some(last) = blocks.pop_if(|last| last.0 / last.1 as f64 > block.0 / block.1 as f64) {
            block = (block.0 + last.0, block.1 + last.1);
        }
        blocks.push(block);
        end += widths[*node] + GAP;
    }
    let shifts = blocks.iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / *count as f64, *count));
    wishes.iter().zip(offsets).zip(shifts).for_each(|(((_, node), offset), shift)| xs[*node] = offset + shift);
}

/// Each node below those that lead to it, except round a cycle, and no higher than it need be.
fn ranks(graph: &Graph) -> Vec<usize> {
    let mut links = DiGraph::<(), (), usize>::default();
    let nodes: Vec<_> = graph.nodes.iter().map(|_| links.add_node(())).collect();
    links.extend_with_edges(graph.edges.iter().map(|edge| (edge.from, edge.to)));
    let (mut walk, mut order) = (DfsPostOrder::empty(&links), Vec::new());
    for start in links.externals(petgraph::Incoming).chain(nodes) {
        walk.move_to(start);
        order.extend(std::iter::from_fn(|| walk.next(&links)));
    }
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, node)| places[node.index()] = place);
    // An edge that closes a cycle is turned round.
    let below = |node| {
        links
            .neighbors_undirected(node)
            .map(|next| next.index())
            .filter(|next| places[*next] < places[petgraph::graph::NodeIndex::<usize>::index(node)])
            .collect::<Vec<_>>()
    };
    let mut ranks = vec![0; order.len()];
    for node in order.iter().rev() {
        below(*node).into_iter().for_each(|next| ranks[next] = ranks[next].max(ranks[node.index()] + 1));
    }
    for node in &order {
        let nearest = below(*node).into_iter().map(|next| ranks[next] - 1).min();
        ranks[node.index()] = nearest.unwrap_or(ranks[node.index()]);
    }
    ranks
}
