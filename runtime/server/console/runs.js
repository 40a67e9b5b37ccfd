// The list of runs, and the form that starts one.

/** The same request keeps its key until it is known to have arrived, so that trying again makes one run. @param {object} body */
const startOnce = async (body) => {
  const name = `start ${json(body)}`;
  const key = drafts.get(name) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  drafts.set(name, key);
  /** @type {RunReport} */
  const report = await api("runs?text=true", body, { headers: { "Idempotency-Key": key } });
  drafts.drop(name);
  return report;
};

/** @param {Agent} agent */
const startForm = (agent) => {
  const inputs = agent.fields.map(({ name, default: preset }) => ({
    name,
    ...valueField(`input ${agent.name} ${name}`, name, agent.inputs.properties?.[name] ?? {}, {
      placeholder: preset ?? undefined,
    }),
  }));
  const message = kept(`message ${agent.name}`, h("input", { autocomplete: "off" }));
  const send = async () => {
    const given = Object.fromEntries(inputs.map((input) => [input.name, input.typed()]));
    const report = await startOnce({ agent: agent.name, inputs: given, message: message.value || undefined });
    location.hash = `#/${runPath(report.run)}`;
  };
  const fields = [inputs.map((input) => input.element), field(t("First message"), message, t("optional"))];
  return [agent.description && h("p", { class: "dim" }, agent.description), form(send, fields, submit(t("Start")))];
};

/** @param {Agent[]} agents */
const starter = (agents) => {
  if (!agents.length)
    return h("p", { class: "dim" }, t("No agent is served here, so runs can be read but not started."));
  const [body, chooser] = [h("div"), kept("start agent", select(agents.map((agent) => [agent.name])), agents[0].name)];
  const draw = () => fill(body, startForm(agents[chooser.selectedIndex] ?? agents[0]));
  chooser.addEventListener("change", draw);
  const opener = fold(t("Start a run"), () => [agents.length > 1 && field(t("Agent"), chooser), draw()]);
  opener.open = drafts.get("start open") === "true";
  opener.addEventListener("toggle", () => drafts.set("start open", `${opener.open}`));
  return h("div", { class: "card" }, opener);
};

/** @param {RunPage["runs"][0]} listed */
const runRow = (listed) => {
  const { run, agent, stalled, started, usage, waiting, reason, output, inputs } = listed;
  return tableRow([
    runLink(run),
    agent,
    stalled ? chip("bad", t("stalled")) : statusChip(statusOf(listed)),
    dim(when(started)),
    count("{0} rounds", usage.rounds),
    dim(clip(waiting?.prompt ?? reason ?? brief(output ?? inputs), 90)),
  ]);
};

/** @type {(signal: AbortSignal) => Promise<Child>} */
const runsView = async (signal) => {
  const { agents } = await /** @type {Promise<{agents: Agent[]}>} */ (api("agents")).catch(() => ({ agents: [] }));
  /** Where each page after the first begins, up to this one. @type {number[]} */
  let pages = JSON.parse(drafts.get("runs pages") ?? "[]");
  let [next, asked] = [/** @type {number | null} */ (null), 0];
  const turn = (/** @type {number[]} */ to) => {
    pages = to;
    drafts.set("runs pages", json(pages));
    // If it fails, the next poll says why.
    load().catch(() => {});
  };
  const oninput = () => turn([]);
  const statuses = ["running", "waiting", "finished", "interrupted", "failed"].map((status) => [status, term(status)]);
  const filters = {
    q: kept(
      "runs q",
      h("input", { type: "search", placeholder: t("An id, or words from its inputs and messages"), oninput }),
    ),
    agent: kept("runs agent", select([["", t("All")], ...agents.map((agent) => [agent.name])], { oninput })),
    status: kept("runs status", select([["", t("All")], ...statuses], { oninput })),
  };
  const list = table([t("Run"), t("Agent"), t("Status"), t("Started"), t("Length"), t("Note")], []);
  const empty = h("p", { class: "dim", hidden: true }, t("No runs."));
  const newer = h("button", { onclick: () => turn(pages.slice(0, -1)) }, t("Newer"));
  const older = h(
    "button",
    { onclick: () => next !== null && next !== pages.at(-1) && turn([...pages, next]) },
    t("Older"),
  );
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
    next = page.next;
    newer.disabled = pages.length === 0;
    older.disabled = next === null;
    empty.hidden = page.runs.length > 0;
  };
  const bar = h(
    "div",
    { class: "bar" },
    field(t("Search"), filters.q),
    agents.length > 1 && field(t("Agent"), filters.agent),
    field(t("Status"), filters.status),
  );
  return [
    h("h1", {}, t("Runs")),
    starter(agents),
    h("div", { class: "card runs" }, bar, list, empty, h("div", { class: "bar" }, newer, older)),
    poll(signal, load),
  ];
};
