// All that waits for this person.

/** Conversations wait too, so pages are read until enough has been found. @param {Status} status */
const runsInNeed = async (status) => {
  /** @type {RunReport[]} */
  const found = [];
  for (let [before, pages] = ["", 0]; found.length < 50 && pages < 10; pages++) {
    /** @type {RunPage} */
    const page = await api(`runs?status=${status}&limit=200${before}`);
    found.push(...page.runs.filter(({ waiting }) => waiting?.kind !== "message" && waiting?.kind !== "approval"));
    if (page.next === null) break;
    before = `&before=${page.next}`;
  }
  return found.slice(0, 50);
};

/** @type {(signal: AbortSignal) => Child} */
const inboxView = (signal) => {
  const [list, notice] = [h("div"), h("div")];
  /** @type {(tone: Tone, title: string, about: Child, body: Child) => HTMLElement} */
  const item = (tone, title, about, body) =>
    h("div", { class: `standing ${tone}` }, card(title, h("p", { class: "dim" }, about), body));
  const load = async () => {
    const asked = /** @type {Promise<{approvals: Approval[]}>} */ (api("approvals?limit=50"));
    const [{ approvals }, ...runs] = await Promise.all([asked, runsInNeed("waiting"), runsInNeed("interrupted")]);
    /** @type {[string, () => HTMLElement][]} */
    const items = approvals.map((each) => [
      each.id,
      () =>
        item(
          "wary",
          "Approval needed",
          [`${each.agent}, for ${each.owner} · `, session.isAdmin || each.of === "user" ? runLink(each.run) : each.run],
          approvalForm(each),
        ),
    ]);
    for (const report of runs.flat()) {
      const [title, body] = need(report) ?? ["", null];
      const key = report.waiting?.id ?? report.run + report.reason;
      items.push([
        key,
        () => item(STATUS_TONES[report.status], title, [`${report.agent} · `, runLink(report.run)], body),
      ]);
    }
    reconcile(list, items.length ? items : [["", () => h("p", { class: "card dim" }, "Nothing is waiting for you.")]]);
  };
  poll(signal, notice, load, 1500);
  return [h("h1", {}, "Inbox"), notice, list];
};
