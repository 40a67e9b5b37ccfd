// Draws a graph from left to right, with each node in the column after the last that it follows.

const NODE = { width: 168, height: 46, across: 212, down: 58 };

/** @type {(nodes: GraphNode[]) => Map<string, {x: number, y: number}>} */
const layOut = (nodes) => {
  const [byId, columns, places] = [new Map(nodes.map((node) => [node.id, node])), new Map(), new Map()];
  /** @type {(node: GraphNode) => number} */
  const column = (node) => {
    if (!columns.has(node.id)) {
      columns.set(node.id, 0);
      const before = node.after.flatMap((id) => byId.get(id) ?? []);
      columns.set(node.id, Math.max(-1, ...before.map(column)) + 1);
    }
    return columns.get(node.id);
  };
  /** @type {number[]} */
  const heights = [];
  for (const node of nodes) {
    const at = column(node);
    heights[at] = (heights[at] ?? -1) + 1;
    places.set(node.id, { x: at * NODE.across + 4, y: heights[at] * NODE.down + 4 });
  }
  return places;
};

/** With `pick`, the nodes are buttons. @type {(title: string, nodes: GraphNode[], pick?: (id: string) => void, picked?: string) => HTMLElement} */
const graph = (title, nodes, pick, picked) => {
  const [places, faded] = [layOut(nodes), new Set(nodes.filter((node) => node.isFaded).map((node) => node.id))];
  const edges = nodes.flatMap((node) =>
    node.after.map((id) => {
      const [from, to] = [places.get(id), places.get(node.id)];
      if (!from || !to) return null;
      const [x, y, end] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
      const d = `M${x} ${y}C${x + 28} ${y} ${to.x - 28} ${end} ${to.x} ${end}m-6 -4l6 4l-6 4`;
      return svg("path", { d, class: node.isFaded || faded.has(id) ? "edge faded" : "edge" });
    }),
  );
  const boxes = nodes.map(({ id, label, note, tone, isFaded }) => {
    const { x, y } = places.get(id) ?? { x: 0, y: 0 };
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      pick?.(id);
    };
    const button = pick && {
      role: "button",
      tabindex: 0,
      "aria-pressed": `${id === picked}`,
      onclick: () => pick(id),
      onkeydown,
    };
    return svg(
      "g",
      {
        class: `node ${tone} ${isFaded ? "faded" : ""}`,
        transform: `translate(${x} ${y})`,
        ...button,
      },
      svg("title", {}, `${label}, ${note}`),
      svg("rect", { width: NODE.width, height: NODE.height, rx: 8 }),
      svg("text", { x: 10, y: 19, class: "name" }, clip(label, 19)),
      svg("text", { x: 10, y: 36 }, clip(note, 24)),
    );
  });
  const [width, height] = [...places.values()].reduce(([w, d], { x, y }) => [Math.max(w, x), Math.max(d, y)], [0, 0]);
  const size = { width: width + NODE.width + 4, height: height + NODE.height + 4 };
  return h(
    "div",
    { class: "graph", tabindex: pick ? null : 0 },
    svg("svg", { ...size, role: "group", "aria-label": title }, edges, boxes),
  );
};
