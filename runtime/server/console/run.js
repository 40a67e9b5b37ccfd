// One run: why it stands as it does, then its goal, plan, rounds and evidence at any round.

/** @type {(report: RunReport, isLive: boolean) => Child} */
const standingCards = (report, isLive) => {
  const { status, reason, output, reply, waiting, corrections, standing, unknown = [] } = report;
  const [needed, last] = [isLive && need(report), corrections.findLast((each) => each.root_cause)];
  const cause = status !== "finished" &&
    last?.root_cause && [
      line("bad", "last failure", `${last.event} after round ${last.round}: ${last.message}`),
      line("bad", "root cause", h("b", {}, last.root_cause.fact), ` from ${last.root_cause.name}`),
    ];
  const [title, body] = needed || [
    {
      finished: "Result",
      waiting: waiting?.kind === "message" ? "The agent says" : "Waiting",
      running: "",
      interrupted: "Handed over",
      failed: "Why it failed",
    }[status],
    [h("p", {}, waiting?.prompt ?? reason ?? reply), waiting && exactCall(waiting), output != null && shown(output)],
  ];
  const stands = standing.map((write) => line("bad", "stands", `${write}, though what it rested on has changed`));
  const doubts = unknown.map((write) => line("bad", "unknown", `${write} may or may not have happened`));
  return title && h("div", { class: `standing ${STATUS_TONES[status]}` }, card(title, body, cause, stands, doubts));
};

/** @type {(report: RunReport, isLive: boolean) => Child} */
const runHeading = ({ run, agent, status, usage }, isLive) => {
  const spent = [
    count(usage.rounds, "round"),
    count(usage.action_calls, "action call"),
    count(usage.model_calls, "model call"),
  ];
  if (usage.tokens) spent.push(count(usage.tokens, "token"));
  if (usage.cost) spent.push(`cost ${usage.cost.toFixed(4)}`);
  const cancel = async () => confirm("End this run for good?") && api(`${runPath(run)}/cancel`, {});
  const canCancel = isLive && status !== "finished" && status !== "failed";
  return [
    h("div", {}, h("h1", {}, agent, " ", statusChip(status)), dim(`${run} · ${spent.join(", ")}`)),
    canCancel && form(cancel, submit("Cancel run", "", false)),
  ];
};

/** @type {(panes: Record<string, HTMLElement>) => Child} */
const tabs = (panes) => {
  const buttons = Object.keys(panes).map((name) => h("button", { onclick: () => open(name) }, name));
  const open = (/** @type {string} */ chosen) =>
    Object.entries(panes).forEach(
      ([name, pane], at) => ([pane.hidden, buttons[at].ariaPressed] = [name !== chosen, `${name === chosen}`]),
    );
  open(Object.keys(panes)[0]);
  return [h("div", { class: "tabs" }, buttons), Object.values(panes)];
};

/** @type {(source: RunSource) => Child} */
const runView = (source) => {
  const [timeline, evidence] = [new Timeline(source), new EvidenceView()];
  const [heading, notice, standing, goal, plan, chat] = ["heading", "", "", "", "", ""].map((name) =>
    h("div", { class: name || null }),
  );
  const [drawHeading, drawStanding, drawGoal, drawChat] = [heading, standing, goal, chat].map(redrawer);
  const [slider, moment] = [
    h("input", { type: "range", min: 0, max: 0, value: 0, oninput: () => refresh() }),
    h("output"),
  ];
  const moments = () => timeline.rounds.filter((round) => source.hasState(round.last));
  let [isBusy, isStale, isFirst] = [false, false, true];

  /** One request is out at a time, however fast events come or the slider moves. */
  const refresh = async () => {
    isStale = true;
    if (isBusy) return;
    for (isBusy = true; isStale; await pause(60)) {
      isStale = false;
      await draw().then(
        () => fill(notice),
        (error) => ((isStale = notice.isConnected && source.isLive), fill(notice, problem(error)), pause(1000)),
      );
    }
    isBusy = false;
  };

  const draw = async () => {
    const [round, isLatest] = [moments()[slider.valueAsNumber], slider.value === slider.max];
    const picture = await source.state(round.last);
    // What a person can answer is always that of now.
    const { report } = isLatest ? picture : await source.state(timeline.records.length - 1);
    slider.ariaValueText = isLatest ? "now" : round.first ? `after round ${round.title}` : "at the start";
    fill(moment, slider.ariaValueText);
    document.title = `${report.agent}, ${report.status} · Belay`;
    drawHeading([report.status, report.usage], () => runHeading(report, source.isLive));
    drawStanding([report.status, report.waiting, report.reason, report.output, report.reply], () =>
      standingCards(report, source.isLive),
    );
    drawChat(
      report.status === "failed",
      () => source.isLive && report.status !== "failed" && h("div", { class: "card" }, chatForm(source.id)),
    );
    if (isFirst && report.status !== "running") timeline.openTrouble();
    isFirst &&= report.status === "running";
    drawGoal([picture.conditions, picture.goal, picture.report.missing], () => goalCard(picture));
    fill(plan, planCard(picture, timeline.records));
    timeline.markUpTo(picture.events - 1);
    evidence.show(picture.evidence, isLatest && source.isLive && report.status !== "failed" ? source.id : "");
  };

  const offline = h("p", { class: "problem", role: "status", hidden: true }, "The connection is lost. Trying again…");
  const take = (/** @type {RunRecord[]} */ records) => {
    const isLatest = slider.value === slider.max;
    timeline.take(records);
    slider.max = `${moments().length - 1}`;
    if (isLatest) slider.value = slider.max;
    refresh();
  };
  source.follow(take, (isConnected) => (offline.hidden = isConnected));
  return [
    heading,
    offline,
    notice,
    standing,
    h("div", { class: "columns" }, goal, plan),
    h(
      "section",
      { class: "card" },
      h("label", { class: "slider" }, "State", slider, moment),
      tabs({ Rounds: timeline.element, Evidence: evidence.element }),
    ),
    chat,
  ];
};
