// The goal's conditions, and the plan with what each replan changed.

/** @param {Picture} picture */
const goalCard = ({ goal, conditions, report }) => {
  const rows = conditions.map(({ name, kind, text, holds }) => {
    const [yes, no] = kind === "criterion" ? ["met", "not met"] : ["holds", kind === "soft" ? "missed" : "broken"];
    const state =
      holds === null
        ? chip("dim", t("unknown"))
        : chip(holds ? "good" : kind === "soft" ? "wary" : "bad", term(holds ? yes : no));
    return h(
      "li",
      {},
      state,
      h(
        "div",
        {},
        h("b", {}, name),
        kind !== "criterion" && dim(" ", term(kind)),
        " ",
        h("code", { class: "dim" }, text),
      ),
    );
  });
  const missing =
    report.missing.length > 0 && h("p", { class: "dim" }, t("Missing: {0}", clip(report.missing.join(", "), 300)));
  return card(t("Goal"), h("p", { class: "lead" }, goal), h("ul", { class: "conditions" }, rows), missing);
};

/** @type {(step: Step, before?: Plan) => string} */
const changeOf = (step, before) => {
  const was = before?.steps.find((each) => each.name === step.name);
  if (!before || json(was) === json(step)) return "";
  return was ? "modified" : "added";
};

/** @type {(picture: Picture, records: RunRecord[]) => Child} */
const planCard = ({ events, done, active, report }, records) => {
  const past = records.slice(0, events).map((record) => record.event);
  const plans = past.flatMap((event) => (event.type === "planned" && event.plan ? [event.plan] : []));
  /** @type {(plan: Plan, before: Plan | undefined, isCurrent: boolean) => Child} */
  const draw = (plan, before, isCurrent) => {
    /** @type {GraphNode[]} */
    const nodes = plan.steps.map((step) => {
      const [change, isDone, isActive] = [changeOf(step, before), done.includes(step.name), active.includes(step.name)];
      const state = !isCurrent
        ? ""
        : isDone
          ? "done"
          : isActive
            ? report.status === "running"
              ? "under way"
              : "stopped here"
            : "to do";
      const tone = change ? "wary" : isCurrent && isDone ? "good" : isCurrent && isActive ? "noted" : "dim";
      return {
        id: step.name,
        label: step.name,
        note: [term(change), term(state), step.description].filter(Boolean).join(" · "),
        tone,
        after: step.after,
      };
    });
    for (const step of before?.steps.filter((old) => !plan.steps.some((each) => each.name === old.name)) ?? []) {
      nodes.push({
        id: step.name,
        label: step.name,
        note: t("cancelled"),
        tone: "bad",
        after: step.after,
        isFaded: true,
      });
    }
    return [plan.why && h("p", { class: "dim" }, plan.why), graph(t("The plan's steps"), nodes)];
  };
  const replans = past.flatMap((event) =>
    event.type === "corrected" && event.remedy.kind === "replan" ? [event.remedy] : [],
  );
  const changes = replans.at(-1)?.changes.filter((each) => each.change !== "kept") ?? [];
  const last = plans.at(-1);
  return (
    last &&
    card(
      plans.length > 1 ? t("Plan {0}, against the one before", plans.length) : t("Plan"),
      draw(last, plans.at(-2), true),
      changes.map((each) => line("wary", term(each.change), h("b", {}, each.step), ` ${each.reason}`)),
      plans.slice(0, -1).map((plan, at) => fold(t("Plan {0}", at + 1), () => draw(plan, plans[at - 1], false))),
    )
  );
};
