// What is in force, what it has decided since the server started, and the totals that it holds runs to.

/** @param {Reload} reload */
const reloadLines = ({ revision, bundle_revision, activated_at, activations, failures, last_error }) => [
  line(
    "dim",
    t("revision"),
    h("code", {}, revision ?? t("none has loaded")),
    bundle_revision && ` (${bundle_revision})`,
    " ",
    last_error ? chip("bad", t("out of date")) : chip("good", t("current")),
  ),
  activated_at && line("dim", t("since"), when(activated_at)),
  line("dim", t("reloads"), t("{0} taken, {1} refused", activations, failures)),
  last_error &&
    line("bad", t("last error"), session.isAdmin ? h("pre", {}, last_error) : t("Only an admin sees this.")),
];

/** @param {string} words */
const noneToShow = (words) => h("p", { class: "dim" }, session.isAdmin ? words : t("Only an admin sees this."));

/** Each row is a name, a value out of `max`, and that value in words. @type {(rows: [string, number, string][], max: number) => HTMLElement} */
const bars = (rows, max) =>
  h(
    "ul",
    { class: "ranking" },
    rows.map(([name, value, words]) =>
      h("li", {}, h("span", {}, name), h("progress", { value, max, "aria-label": name }), h("b", {}, words)),
    ),
  );

/** @type {(counts: Record<string, number>, none: string) => Child} */
const ranking = (counts, none) => {
  const rows = Object.entries(counts).sort((one, other) => other[1] - one[1]);
  return rows.length
    ? bars(
        rows.map(([name, value]) => [name, value, value.toLocaleString(language)]),
        rows[0][1],
      )
    : noneToShow(none);
};

/** @param {Policy} policy */
const policyCards = ({ shadow, counts, pinned, needs_restart, ...enforced }) => {
  const calls = Object.entries(counts.calls).map(([action, by]) => [
    action,
    ...["allow", "deny", "ask"].map((verdict) => (by[verdict] ?? 0).toLocaleString(language)),
  ]);
  return [
    card(
      t("In force"),
      reloadLines(enforced),
      pinned && line("wary", t("pinned"), t("Pushes are held back until the pin is lifted.")),
      needs_restart.length > 0 && line("wary", t("restart for"), needs_restart.join(", ")),
    ),
    card(
      t("Calls"),
      calls.length
        ? table([t("Action"), t("Allowed"), t("Refused"), t("Had to ask")], calls)
        : noneToShow(t("None yet.")),
    ),
    card(t("Refusals by rule"), ranking(counts.denials, t("None yet."))),
    card(
      t("Shadow"),
      shadow
        ? [
            reloadLines(shadow),
            line(
              "dim",
              t("this revision"),
              t("{0} decisions compared, {1} skipped", counts.shadow_decisions, counts.shadow_skipped),
            ),
            ranking(counts.shadow_differences, t("It has not differed.")),
          ]
        : h(
            "p",
            { class: "dim" },
            t("There is none. A shadow tries other policies on live traffic, and binds nothing."),
          ),
    ),
  ];
};

/** A rollback names its revision, so that sending it twice does not go back twice. @type {(revisions: Revision[], reload: () => Promise<void>) => Child} */
const revisionsCard = (revisions, reload) => {
  const pin = (/** @type {string} */ revision) => async () =>
    confirm(t("Put revision {0} in force on every replica, and hold back pushes?", revision)) &&
    api("policy/pin", { revision }).then(reload);
  const unpin = () => request("policy/pin", { method: "DELETE" }).then(reload);
  const rows = revisions.map(({ revision, bundle_revision, activated_at, active, pinned }) =>
    h(
      "li",
      { class: "heading" },
      h(
        "div",
        {},
        h("code", {}, revision),
        bundle_revision && ` (${bundle_revision})`,
        " ",
        active && chip("good", t("In force")),
        " ",
        pinned && chip("wary", t("pinned")),
        h("div", { class: "dim" }, when(activated_at)),
      ),
      pinned
        ? form(unpin, submit(t("Lift the pin"), "", false))
        : !active && form(pin(revision), submit(t("Roll back to this"), "", false)),
    ),
  );
  return card(t("Revisions"), h("ul", {}, rows));
};

/** @param {Ledger} ledger */
const ledgerLines = ({ agent, name, over, zone, most, rules, keys, totals }) => {
  const period = !zone
    ? t("in the last {0}", over)
    : over === "day"
      ? t("today, in {0}", zone)
      : t("this month, in {0}", zone);
  const rows = totals.map(
    ({ key, total }) =>
      /** @type {[string, number, string]} */ ([
        key === null ? t("a pruned run's key") : key || t("All"),
        Number(total),
        most === null ? total : t("{0} of {1}", total, most),
      ]),
  );
  return h(
    "div",
    { class: "ledger" },
    h("h3", {}, name, " ", dim(`${agent} · ${period}`)),
    rules.map((rule) => h("p", {}, h("code", { class: "dim" }, rule))),
    rows.length ? bars(rows, Number(most ?? totals[0].total)) : h("p", { class: "dim" }, t("None yet.")),
    keys > rows.length && h("p", { class: "dim" }, t("And {0} more.", keys - rows.length)),
  );
};

/** @type {(signal: AbortSignal) => Child} */
const policiesView = (signal) => {
  const [status, revisions, ledgers] = [region("columns"), region(), region()];
  const load = async () => {
    /** @type {Policy} */
    const policy = await api("policy");
    status.draw(policy, () => policyCards(policy));
    if (!session.isAdmin) return;
    /** @type {{revisions: Revision[]}} */
    const kept = await api("policy/revisions");
    revisions.draw(kept, () => kept.revisions.length > 0 && revisionsCard(kept.revisions, load));
  };
  const loadLedgers = async () => {
    /** @type {{ledgers: Ledger[]}} */
    const all = await api("policy/ledgers");
    ledgers.draw(all, () => all.ledgers.length > 0 && card(t("Ledgers and caps"), all.ledgers.map(ledgerLines)));
  };
  return [
    h("h1", {}, t("Policies")),
    h("p", { class: "dim" }, t("Counts are of this server, since it started. Ledgers are of the whole store.")),
    status.element,
    h("div", { class: "columns" }, revisions.element, ledgers.element),
    poll(signal, load),
    session.isAdmin && poll(signal, loadLedgers, 15000),
  ];
};
