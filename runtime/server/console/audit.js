// The page that `belay audit --html` writes.

/** @param {Audit["calls"][0]} call */
const auditedCall = ({ conversation, message, action, args, verdict, against }) =>
  h(
    "div",
    { class: "audited" },
    h("p", {}, h("b", {}, action), " ", dim(t("{0}, message {1}", conversation, message))),
    line("dim", t("arguments"), shown(args)),
    verdictLines(verdict),
    against && line("noted", t("becomes"), json(against) === "{}" ? t("Allowed") : verdictLines(against)),
  );

/** @param {Audit} audit */
const auditView = ({ agent, conversations, unreadable, rulings, rules, warnings, calls, is_cut }) => {
  const [list, total] = [h("div"), Object.values(rulings).reduce((sum, each) => sum + each, 0)];
  const rule = select([["", t("All")], ...[...new Set(rules.map((each) => each.rule))].map((name) => [name])], {
    oninput: () => draw(200),
  });
  /** @type {(verdict: Verdict | null) => boolean} */
  const names = (verdict) =>
    Object.values(verdict ?? {})
      .flat()
      .some((finding) => finding.rule === rule.value);
  const draw = (/** @type {number} */ most) => {
    const chosen = calls.filter((call) => !rule.value || names(call.verdict) || names(call.against));
    const more =
      chosen.length > most && h("button", { onclick: () => draw(Infinity) }, t("Show all {0}", chosen.length));
    fill(
      list,
      chosen.slice(0, most).map(auditedCall),
      more,
      is_cut && h("p", { class: "dim" }, t("Only the first {0} are in this file.", calls.length)),
    );
  };
  draw(200);
  document.title = `${t("Audit of {0}", agent)} · Belay`;
  const rows = rules
    .toSorted((one, other) => other.calls - one.calls)
    .map((each) => [each.rule, term(each.does), `${each.calls}`, `${each.conversations}`]);
  const tally = [
    chip("good", t("{0} allowed", rulings.allow ?? 0)),
    " ",
    chip("bad", t("{0} denied", rulings.deny ?? 0)),
    " ",
    chip("wary", t("{0} to ask about", rulings.ask ?? 0)),
  ];
  return [
    h("h1", {}, t("Audit of {0}", agent)),
    h("p", {}, `${count("{0} calls", total)} · ${count("{0} conversations", conversations)} `, tally),
    unreadable > 0 && problem(t("{0} of the log could not be read.", count("{0} parts", unreadable))),
    warnings.map(problem),
    rows.length > 0 && [
      card(t("By rule"), table([t("Rule"), t("Verdict"), t("Calls"), t("Conversations")], rows)),
      card(t("Calls"), field(t("Rule"), rule), list),
    ],
  ];
};
