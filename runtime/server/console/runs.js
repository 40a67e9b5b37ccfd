// The list of runs, and the form that starts one.

/** @param {string} id */
const runLink = (id) => h("a", { href: `#/${runPath(id)}`, class: "id" }, id);

/** @type {(names: string[], attributes?: Record<string, unknown>, blank?: string) => HTMLSelectElement} */
const select = (names, attributes = {}, blank) =>
  h(
    "select",
    attributes,
    blank !== undefined && h("option", { value: "" }, blank),
    names.map((name) => h("option", { value: name }, name)),
  );

/** @param {Agent} agent */
const startForm = (agent) => {
  const controls = agent.fields.map(({ name, type, default: preset }) => {
    const schema = agent.inputs.properties?.[name] ?? {};
    const choices =
      schema.type === "boolean" ? ["true", "false"] : schema.enum?.filter((each) => typeof each === "string");
    const control = choices
      ? select(choices, {}, preset ?? "")
      : h("input", { placeholder: preset, autocomplete: "off" });
    return { name, control, element: field(name, control, schema.description ?? clip(type, 60)) };
  });
  const message = h("input", { autocomplete: "off" });
  const send = async () => {
    const inputs = Object.fromEntries(
      controls.filter(({ control }) => control.value).map(({ name, control }) => [name, control.value]),
    );
    /** @type {RunReport} */
    const report = await api("runs?text=true", { agent: agent.name, inputs, message: message.value || undefined });
    location.hash = `#/${runPath(report.run)}`;
  };
  const fields = [controls.map((each) => each.element), field("First message", message, "if any")];
  return [agent.description && h("p", { class: "dim" }, agent.description), form(send, fields, submit("Start"))];
};

/** @param {Agent[]} agents */
const starter = (agents) => {
  if (!agents.length)
    return h("p", { class: "dim" }, "To start runs here, give ", h("code", {}, "belay ui"), " the path of an agent.");
  const body = h("div", {}, startForm(agents[0]));
  const chooser = select(
    agents.map((agent) => agent.name),
    { onchange: () => fill(body, startForm(agents[chooser.selectedIndex])) },
  );
  return h(
    "div",
    { class: "card" },
    fold("Start a run", () => [field("Agent", chooser), body]),
  );
};

/** @param {RunPage["runs"][0]} run */
const runRow = ({ run, agent, status, stalled, started, usage, waiting, reason, output, inputs }) => {
  const note = waiting?.prompt ?? reason ?? json(output ?? inputs);
  return tableRow([
    runLink(run),
    agent,
    stalled ? chip("bad", "stalled") : statusChip(status),
    dim(when(started)),
    count(usage.rounds, "round"),
    dim(clip(note, 90)),
  ]);
};

/** @type {(signal: AbortSignal) => Promise<Child>} */
const runsView = async (signal) => {
  const { agents } = await /** @type {Promise<{agents: Agent[]}>} */ (api("agents")).catch(() => ({ agents: [] }));
  /** Where each page up to this one begins. @type {(number | null)[]} */
  let pages = [null];
  let [next, asked] = [/** @type {number | null} */ (null), 0];
  const turn = (/** @type {typeof pages} */ to) => (
    (pages = to),
    load().catch((error) => fill(notice, problem(error)))
  );
  const oninput = () => turn([null]);
  const filters = {
    q: h("input", { type: "search", placeholder: "An id, a value, a reason", oninput }),
    agent: select(
      agents.map((agent) => agent.name),
      { oninput },
      "All",
    ),
    status: select(Object.keys(STATUS_TONES), { oninput }, "All"),
  };
  const [list, notice, empty] = [
    table(["Run", "Agent", "Status", "Started", "Length", "Note"], []),
    h("div"),
    h("p", { class: "dim", hidden: true }, "No runs."),
  ];
  const newer = h("button", { onclick: () => turn(pages.slice(0, -1)) }, "Newer");
  const older = h("button", { onclick: () => turn([...pages, next]) }, "Older");
  const load = async () => {
    const given = [
      ...Object.entries(filters).map(([name, control]) => [name, control.value]),
      ["before", `${pages.at(-1) ?? ""}`],
      ["limit", "50"],
    ];
    const own = ++asked;
    /** @type {RunPage} */
    const page = await api(`runs?${new URLSearchParams(given.filter(([, value]) => value))}`);
    if (own !== asked) return;
    reconcile(
      list.children[1],
      page.runs.map((run) => [run.run + run.updated + run.status + run.stalled, () => runRow(run)]),
    );
    [next, newer.disabled, older.disabled, empty.hidden] = [
      page.next,
      pages.length === 1,
      page.next === null,
      page.runs.length > 0,
    ];
  };
  poll(signal, notice, load);
  const bar = h(
    "div",
    { class: "bar" },
    field("Search", filters.q),
    agents.length > 1 && field("Agent", filters.agent),
    field("Status", filters.status),
  );
  return [
    h("h1", {}, "Runs"),
    starter(agents),
    notice,
    h("div", { class: "card runs" }, bar, list, empty, h("div", { class: "bar" }, newer, older)),
  ];
};
