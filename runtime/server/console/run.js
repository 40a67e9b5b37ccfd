// One run: its inputs, why it stands as it does and its conversation, then its goal, plan and evidence at any round.

/** @type {(panes: [string, HTMLElement][]) => Child} */
const tabs = (panes) => {
  const buttons = panes.map(([name], at) => h("button", { onclick: () => open(at) }, name));
  const open = (/** @type {number} */ chosen) =>
    panes.forEach(([, pane], at) => {
      pane.hidden = at !== chosen;
      buttons[at].ariaPressed = `${at === chosen}`;
    });
  open(0);
  return [h("div", { class: "tabs" }, buttons), panes.map(([, pane]) => pane)];
};

class RunView {
  parts = {
    heading: region("heading"),
    inputs: region(),
    standing: region(),
    question: region(),
    goal: region(),
    then: region(),
    constraints: region(),
  };
  plan = h("div");
  notice = h("div", { class: "toast" });
  offline = h(
    "p",
    { class: "problem toast", role: "status", hidden: true },
    t("The connection is lost. Trying again…"),
  );
  slider = h("input", { type: "range", min: 0, max: 0, value: 0, oninput: () => this.refresh() });
  moment = h("output");
  evidence = new EvidenceView();
  isBusy = false;
  isStale = false;
  hasStopped = false;

  /** @param {RunSource} source */
  constructor(source) {
    this.source = source;
    this.timeline = new Timeline(source);
    this.conversation = new Conversation(source);
    this.requests = new RequestList(source.lookAgain);
    source.follow({
      take: (records) => this.take(records),
      draft: (text) => this.conversation.draft(text),
      connected: (is) => (this.offline.hidden = is),
    });
  }

  get content() {
    const { heading, inputs, standing, question, goal, then, constraints } = this.parts;
    return [
      heading.element,
      inputs.element,
      standing.element,
      this.conversation.element,
      this.requests.element,
      question.element,
      h("div", { class: "columns" }, goal.element, this.plan),
      h(
        "section",
        { class: "card" },
        h("label", { class: "slider" }, t("State"), this.slider, this.moment),
        then.element,
        tabs([
          [t("Rounds"), this.timeline.element],
          [t("Evidence"), this.evidence.element],
        ]),
      ),
      constraints.element,
      this.offline,
      this.notice,
    ];
  }

  get moments() {
    return this.timeline.rounds.filter((round) => this.source.hasState(round.last));
  }

  /** @param {RunRecord[]} records */
  take(records) {
    const isLatest = this.slider.value === this.slider.max;
    this.timeline.take(records);
    this.conversation.take(records);
    this.slider.max = `${this.moments.length - 1}`;
    if (isLatest) this.slider.value = this.slider.max;
    this.refresh();
  }

  /** One request is out at a time, however fast events come or the slider moves. */
  async refresh() {
    this.isStale = true;
    if (this.isBusy) return;
    for (this.isBusy = true; this.isStale; await pause(60)) {
      this.isStale = false;
      try {
        await this.draw();
        fill(this.notice);
      } catch (error) {
        fill(this.notice, problem(error));
        this.isStale =
          this.notice.isConnected && this.source.isLive && !(error instanceof Refused && error.status === 404);
        await pause(1000);
      }
    }
    this.isBusy = false;
  }

  async draw() {
    const { source, slider, timeline } = this;
    const [round, isLatest] = [this.moments[slider.valueAsNumber], slider.value === slider.max];
    /** @type {[Picture, Picture | false, Inbox]} */
    const [now, earlier, inbox] = await Promise.all([
      source.state(timeline.records.length - 1),
      !isLatest && source.state(round.last),
      source.isLive ? api(`inbox?run=${encodeURIComponent(source.id)}`) : { requests: [], unknown: 0 },
    ]);
    this.drawPresent(now, inbox);
    slider.ariaValueText = isLatest ? t("now") : round.moment;
    fill(this.moment, slider.ariaValueText);
    this.drawMoment(earlier || now, isLatest, isLatest && inbox.takes_changes ? source : null);
    await this.requests.follow(inbox.requests);
    // The rounds tell of these, and a run may ask a great many.
    this.requests.clearSettled(({ wait }) => !wait || wait.kind === "question");
  }

  /** What a person can answer is always that of now. @type {(picture: Picture, inbox: Inbox) => void} */
  drawPresent(picture, { takes_changes, takes_messages }) {
    const [{ report }, { source, parts, timeline }] = [picture, this];
    document.title = `${report.agent}, ${term(statusOf(report))} · Belay`;
    parts.heading.draw([report.status, report.usage], () => runHeading(report, source.isLive));
    parts.inputs.draw(
      report.inputs,
      () =>
        Object.keys(report.inputs).length > 0 &&
        h(
          "div",
          { class: "inputs" },
          card(t("Inputs"), pairs(Object.entries(report.inputs).map(([name, value]) => [name, shown(value)]))),
        ),
    );
    const { status, waiting, reason, output, standing, unknown, corrections } = report;
    parts.standing.draw([status, waiting, reason, output, standing, unknown, corrections], () =>
      standingCard(picture, timeline.records, source.isLive),
    );
    const takesConstraints = !!takes_changes && picture.evidence.length > 0;
    parts.constraints.draw([report.constraints, takesConstraints], () =>
      constraintsCard(report, takesConstraints ? source : null),
    );
    this.conversation.offerBox(!!takes_messages);
    if (!this.hasStopped && status !== "running") timeline.openTrouble();
    this.hasStopped ||= status !== "running";
  }

  /** @type {(picture: Picture, isLatest: boolean, changeable: RunSource | null) => void} */
  drawMoment(picture, isLatest, changeable) {
    const [{ report, conditions, goal }, { parts, timeline }] = [picture, this];
    parts.goal.draw(
      [conditions, goal, report.missing],
      () => (goal !== null || conditions.length > 0) && goalCard(picture),
    );
    parts.question.draw(report.question, () => report.question && questionCard(report.question));
    parts.then.draw(isLatest || picture.events, () => !isLatest && standingCard(picture, timeline.records, false));
    fill(this.plan, planCard(picture, timeline.records));
    timeline.markUpTo(picture.events - 1);
    this.evidence.show(picture.evidence, changeable);
  }
}
