// The page that `belay audit --html` writes.

/** @param {Audit["calls"][0]} call */
const auditedCall = ({ conversation, message, action, args, verdict, against }) =>
  h(
    "div",
    { class: "audited" },
    h("p", {}, h("b", {}, action), " ", dim(`${conversation}, message ${message}`)),
    line("dim", "arguments", shown(args)),
    verdictLines(verdict),
    against && line("noted", "becomes", json(against) === "{}" ? "allowed" : verdictLines(against)),
  );

/** @param {Audit} audit */
const auditView = ({ agent, conversations, unreadable, rulings, rules, warnings, calls, is_cut }) => {
  const [list, total] = [h("div"), Object.values(rulings).reduce((sum, each) => sum + each, 0)];
  const rule = select([...new Set(rules.map((each) => each.rule))], { oninput: () => draw(200) }, "All");
  /** @type {(verdict: Verdict | null) => boolean} */
  const names = (verdict) =>
    Object.values(verdict ?? {})
      .flat()
      .some((finding) => finding.rule === rule.value);
  const draw = (/** @type {number} */ most) => {
    const chosen = calls.filter((call) => !rule.value || names(call.verdict) || names(call.against));
    const more = chosen.length > most && h("button", { onclick: () => draw(Infinity) }, `Show all ${chosen.length}`);
    fill(
      list,
      chosen.slice(0, most).map(auditedCall),
      more,
      is_cut && h("p", { class: "dim" }, `Only the first ${calls.length} are in this file.`),
    );
  };
  draw(200);
  document.title = `Audit of ${agent} · Belay`;
  const rows = rules
    .toSorted((one, other) => other.calls - one.calls)
    .map((each) => [each.rule, each.does, `${each.calls}`, `${each.conversations}`]);
  const tally = [
    chip("good", `${rulings.allow ?? 0} allowed`),
    " ",
    chip("bad", `${rulings.deny ?? 0} denied`),
    " ",
    chip("wary", `${rulings.ask ?? 0} to ask about`),
  ];
  return [
    h("h1", {}, `Audit of ${agent}`),
    h("p", {}, `${count(total, "call")} in ${count(conversations, "conversation")}: `, tally),
    unreadable > 0 && problem(`${count(unreadable, "part")} of the log could not be read.`),
    warnings.map(problem),
    rows.length > 0 && [
      card("By rule", table(["Rule", "Verdict", "Calls", "Conversations"], rows)),
      card("Calls", field("Rule", rule), list),
    ],
  ];
};
