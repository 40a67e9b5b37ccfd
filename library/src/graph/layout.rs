//! Places a graph in rows, from top to bottom. An edge gets a slot of its own in each row that it passes.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::Graph;

const GAP: f64 = 18.0;
const ROW: f64 = 88.0;
/// Past this many slots for edges, further long ones are drawn straight.
const MAX_SLOTS: usize = 20_000;
/// The first sweeps look only at the row before, which untangles edges. The rest look both ways, to straighten them.
const UNTANGLING_SWEEPS: usize = 9;
const SWEEPS: usize = 13;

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
    let routes = add_slots(graph, &mut ranks);
    widths.resize(ranks.len(), 0.0);
    let rows = ranks.iter().max().map_or(0, |last| last + 1);
    let xs = sweep(rows, &ranks, &routes, &widths);

    let left = xs.iter().zip(&widths).map(|(x, width)| x - width / 2.0).fold(f64::MAX, f64::min);
    let width = xs.iter().zip(&widths).map(|(x, width)| x + width / 2.0 - left).fold(0.0, f64::max);
    let centres = xs.iter().zip(&ranks).map(|(x, rank)| (x - left, (*rank as f64 + 0.5) * ROW)).collect();
    Layout { centres, routes, width, height: rows as f64 * ROW }
}

/// Adds the rank of each slot to `ranks`, and gives the route of each edge.
fn add_slots(graph: &Graph, ranks: &mut Vec<usize>) -> Vec<Vec<usize>> {
    let mut routes = Vec::new();
    for edge in &graph.edges {
        let from = ranks[edge.from];
        let to = ranks[edge.to];
        let mut route = vec![edge.from];
        if ranks.len() < MAX_SLOTS {
            for step in 1..from.abs_diff(to) {
                route.push(ranks.len());
                ranks.push(if from < to { from + step } else { from - step });
            }
        }
        route.push(edge.to);
        routes.push(route);
    }
    routes
}

/// Goes down and up the rows in turn, and draws each node towards its neighbours. Gives the x of each.
fn sweep(row_count: usize, ranks: &[usize], routes: &[Vec<usize>], widths: &[f64]) -> Vec<f64> {
    let mut rows = vec![Vec::new(); row_count];
    for (node, rank) in ranks.iter().enumerate() {
        rows[*rank].push(node);
    }
    let mut neighbours = vec![Vec::new(); ranks.len()];
    for pair in routes.iter().flat_map(|route| route.windows(2)) {
        neighbours[pair[0]].push(pair[1]);
        neighbours[pair[1]].push(pair[0]);
    }
    let mut xs = vec![0.0; ranks.len()];
    for sweep in 0..SWEEPS {
        let is_downward = sweep % 2 == 0;
        for step in 0..row_count {
            let rank = if is_downward { step } else { row_count - 1 - step };
            let pulls = |other: &&usize| sweep >= UNTANGLING_SWEEPS || (ranks[**other] < rank) == is_downward;
            let mut wishes = Vec::new();
            for &node in &rows[rank] {
                let near: Vec<f64> = neighbours[node].iter().filter(pulls).map(|other| xs[*other]).collect();
                let x = if near.is_empty() { xs[node] } else { near.iter().sum::<f64>() / near.len() as f64 };
                wishes.push(Wish { node, x });
            }
            wishes.sort_by(|one, other| one.x.total_cmp(&other.x));
            spread(&wishes, widths, &mut xs);
        }
    }
    xs
}

/// Where a node would be, if its row held no other.
struct Wish {
    node: usize,
    x: f64,
}

/// Nodes that touch, and so move as one, by the mean of how far each would move.
struct Block {
    total_shift: f64,
    nodes: usize,
}

impl Block {
    fn shift(&self) -> f64 {
        self.total_shift / self.nodes as f64
    }
}

/// Puts each node of a row as near to its wish as it can be without touching the next.
fn spread(wishes: &[Wish], widths: &[f64], xs: &mut [f64]) {
    let mut blocks: Vec<Block> = Vec::new();
    let mut end = 0.0;
    for wish in wishes {
        let width = widths[wish.node];
        xs[wish.node] = end + width / 2.0;
        let mut block = Block { total_shift: wish.x - end - width / 2.0, nodes: 1 };
        while let Some(last) = blocks.pop_if(|last| last.shift() > block.shift()) {
            block.total_shift += last.total_shift;
            block.nodes += last.nodes;
        }
        blocks.push(block);
        end += width + GAP;
    }
    let mut wishes = wishes.iter();
    for block in blocks {
        for wish in wishes.by_ref().take(block.nodes) {
            xs[wish.node] += block.shift();
        }
    }
}

/// Each node below those that lead to it, except round a cycle, and no higher than it need be.
fn ranks(graph: &Graph) -> Vec<usize> {
    let mut links = DiGraph::<(), (), usize>::default();
    for _ in &graph.nodes {
        links.add_node(());
    }
    links.extend_with_edges(graph.edges.iter().map(|edge| (edge.from, edge.to)));

    let mut walk = DfsPostOrder::empty(&links);
    let mut lowest_first = Vec::new();
    let mut places = vec![0; graph.nodes.len()];
    for start in links.externals(petgraph::Incoming).chain(links.node_indices()) {
        walk.move_to(start);
        while let Some(node) = walk.next(&links) {
            places[node.index()] = lowest_first.len();
            lowest_first.push(node.index());
        }
    }
    // Neighbours count either way, so an edge that closes a cycle is turned round.
    let places = &places;
    let below = |node: usize| {
        let neighbours = links.neighbors_undirected(NodeIndex::new(node)).map(NodeIndex::index);
        neighbours.filter(move |next| places[*next] < places[node])
    };

    let mut ranks = vec![0; graph.nodes.len()];
    for &node in lowest_first.iter().rev() {
        for next in below(node) {
            ranks[next] = ranks[next].max(ranks[node] + 1);
        }
    }
    for &node in &lowest_first {
        if let Some(nearest) = below(node).map(|next| ranks[next]).min() {
            ranks[node] = nearest - 1;
        }
    }
    ranks
}
