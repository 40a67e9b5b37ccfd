// What is in force, and what it has decided since the server started.

/** @param {Reload} reload */
const reloadLines = ({ revision, bundle_revision, activated_at, activations, failures, last_error }) => [
  line(
    "dim",
    "revision",
    h("code", {}, revision ?? "none has loaded"),
    bundle_revision && ` (${bundle_revision})`,
    " ",
    chip(last_error ? "bad" : "good", last_error ? "out of date" : "current"),
  ),
  activated_at && line("dim", "since", when(activated_at)),
  line("dim", "reloads", `${activations} taken, ${failures} refused`),
  last_error && line("bad", "last error", h("pre", {}, last_error)),
];

/** @type {(counts: Record<string, number>, none: string) => Child} */
const ranking = (counts, none) => {
  const rows = Object.entries(counts).sort((one, other) => other[1] - one[1]);
  const row = (/** @type {[string, number]} */ [name, value]) =>
    h(
      "li",
      {},
      h("span", {}, name),
      h("progress", { value, max: rows[0][1], "aria-label": name }),
      h("b", {}, value.toLocaleString("en")),
    );
  return rows.length
    ? h("ul", { class: "ranking" }, rows.map(row))
    : h("p", { class: "dim" }, session.isAdmin ? none : "Only an admin sees these.");
};

/** @param {Policy} policy */
const policyCards = ({ shadow, counts, pinned, needs_restart, ...enforced }) => {
  const verdicts = ["allow", "ask", "deny"];
  const stages = Object.entries(counts.decisions).map(([stage, by]) => [
    stage,
    ...verdicts.map((verdict) => (by[verdict] ?? 0).toLocaleString("en")),
  ]);
  const compared = `${count(counts.shadow_decisions, "decision")} compared, ${counts.shadow_skipped} skipped`;
  return [
    card(
      "In force",
      reloadLines(enforced),
      pinned && line("wary", "pinned", "Pushes are held back until the pin is lifted"),
      needs_restart.length > 0 && line("wary", "restart for", needs_restart.join(", ")),
    ),
    card(
      "Decisions",
      stages.length ? table(["Stage", "Allow", "Ask", "Deny"], stages) : h("p", { class: "dim" }, "None yet."),
    ),
    card("Denials by rule", ranking(counts.denials, "None yet.")),
    card(
      "Shadow",
      shadow
        ? [
            reloadLines(shadow),
            line("dim", "asked", compared),
            ranking(counts.shadow_differences, "It has not differed."),
          ]
        : h("p", { class: "dim" }, "There is none. Try a change on live traffic with ", h("code", {}, "--shadow"), "."),
    ),
  ];
};

/** @type {(signal: AbortSignal) => Child} */
const policiesView = (signal) => {
  const [body, notice] = [h("div", { class: "columns" }), h("div")];
  const redraw = redrawer(body);
  poll(signal, notice, async () => {
    /** @type {Policy} */
    const policy = await api("policy");
    redraw(policy, () => policyCards(policy));
  });
  return [
    h("h1", {}, "Policies"),
    h("p", { class: "dim" }, "Counts are of this server, since it started."),
    notice,
    body,
  ];
};
