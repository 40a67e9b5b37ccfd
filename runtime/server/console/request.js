// One thing that a run asks of a person, as a card. Once it is drawn, nothing that others do changes its size.

/** @type {Record<string, [Tone, Phrase]>} */
const ORIGINS = {
  user: ["good", "from the user"],
  code: ["noted", "from the agent's code"],
  trusted: ["good", "from a trusted result"],
  model: ["wary", "written by the model"],
  untrusted: ["bad", "from untrusted text"],
};

/** @type {Record<Settlement["said"], [Tone, Phrase, Phrase]>} */
const SETTLEMENTS = {
  approved: ["good", "Approved", "Approved by {0}"],
  rejected: ["bad", "Rejected", "Rejected by {0}"],
  happened: ["good", "It happened", "It happened, says {0}"],
  did_not_happen: ["noted", "It did not happen", "It did not happen, says {0}"],
  answered: ["good", "Answered", "Answered by {0}"],
};

/** @type {Record<string, Phrase>} */
const REQUEST_TITLES = { approval: "Approval needed", question: "Question", outcome: "Outcome unknown" };

/** @param {string} id */
const runLink = (id) => h("a", { href: `#/${runPath(id)}`, class: "id" }, id);

/** Every argument in full, since that is what is allowed. @type {(wait: Waiting, briefing?: Briefing) => Child} */
const exactCall = ({ action, args }, briefing) => {
  const sources = (/** @type {string} */ name) => {
    const { origins = [], made_from = [] } = briefing?.arguments.find((each) => each.name === name) ?? {};
    const chips = origins.map((origin) => [chip(ORIGINS[origin][0], t(ORIGINS[origin][1])), " "]);
    return h(
      "span",
      { class: "origins" },
      chips,
      made_from.length > 0 && dim(t("made from {0}", made_from.join(", "))),
    );
  };
  const values = isRecord(args)
    ? pairs(Object.entries(args).map(([name, value]) => [unhidden(name), [inFull(value), " ", sources(name)]]))
    : inFull(args);
  const effect = briefing?.effect && chip(briefing.effect === "irreversible" ? "bad" : "dim", term(briefing.effect));
  return (
    action &&
    h("div", { class: "call" }, h("p", {}, h("b", {}, action), " ", effect, " ", dim(briefing?.description)), values)
  );
};

/** @param {Briefing} briefing */
const factsBehind = ({ facts, more_facts }) =>
  facts.length > 0 && [
    h("h3", {}, t("The facts behind it")),
    pairs(
      facts.map(({ fact, value, trust, source }) => [
        fact,
        [
          shown(value),
          " ",
          h("span", { class: "origins" }, chip(TRUST_TONES[trust], term(trust)), " ", dim(sourceInWords(source))),
        ],
      ]),
    ),
    more_facts > 0 && h("p", { class: "dim" }, t("And {0} more.", more_facts)),
  ];

/** @param {Waiting} wait */
const whoIsAsked = ({ rules, of, needs = [], expires }) =>
  h(
    "p",
    { class: "dim" },
    [
      t("Rules: {0}", rules.join(", ")),
      of === "user"
        ? t("The run's user must confirm")
        : needs.map(({ role, people }) => t("Needs {0} with the role {1}", people, role)).join(", ") ||
          t("An approver must agree"),
      expires && t("Expires {0}", when(expires)),
    ]
      .filter(Boolean)
      .join(" · "),
  );

/** @param {Settlement} settlement */
const settlementLine = ({ said, by, at, reason, changed }) => {
  const [tone, alone, signed] = SETTLEMENTS[said];
  const who = by && by === session.id ? t("{0} (you)", by) : by;
  return h(
    "p",
    { class: tone },
    h("b", { class: "label" }, who ? t(signed, who) : t(alone)),
    " ",
    dim(when(at)),
    changed != null && ` · ${t("Changed to {0}", brief(changed))}`,
    reason && ` · “${reason}”`,
  );
};

class RequestCard {
  title = h("h2");
  foot = h("div", { class: "foot" });
  hint = h("p", { class: "hint", role: "status" });
  redrawFoot = redrawer(this.foot);
  /** An older reading must not replace a newer one. */
  readings = 0;

  /** @param {PersonRequest} request @param {() => void} answered */
  constructor(request, answered) {
    const { id, run, agent, owner, wait, reason, briefing, sees_run } = request;
    this.request = request;
    this.answered = answered;
    this.element = h(
      "section",
      { class: "card request", "data-id": id, tabindex: -1 },
      this.title,
      h("p", { class: "dim" }, t("{0}, for {1}", agent, owner), " · ", sees_run ? runLink(run) : run),
      h("p", { class: "lead" }, wait?.kind === "outcome" ? t("Did this write take effect?") : (wait?.prompt ?? reason)),
      wait && wait.kind !== "question" && [exactCall(wait, briefing), factsBehind(briefing)],
      wait?.kind === "outcome" && h("p", { class: "dim" }, wait.prompt),
      wait?.kind === "approval" && whoIsAsked(wait),
      this.foot,
      this.hint,
    );
    guardAim(this.element, () =>
      fill(this.hint, t("This card has just come under the pointer. Read it, then click again.")),
    );
    this.show(request);
  }

  async refresh() {
    const reading = ++this.readings;
    /** @type {PersonRequest} */
    const request = await api(`inbox/${encodeURIComponent(this.request.id)}`).catch((error) => {
      if (error.status !== 404) throw error;
      return { ...this.request, is_open: false };
    });
    if (reading === this.readings) this.show(request);
  }

  /** A refusal is shown only if the request is still open. Otherwise the card says who settled it, and how. @type {Post} */
  post = async (path, body) => {
    fill(this.hint);
    const error = await api(path, body).then(
      () => null,
      (error) => error,
    );
    await this.refresh().catch(() => {});
    this.answered();
    if (error && this.request.is_open) throw error;
    if (error) fill(this.hint, t("It was settled before your answer came, so yours changed nothing."));
  };

  /** @param {PersonRequest} request */
  show(request) {
    const { wait, is_open, refusal, answers, has_expired } = (this.request = request);
    const last = answers.at(-1);
    /** @type {[Tone, Phrase, ...Phrase[]]} */
    const closed = last ? SETTLEMENTS[last.said] : ["dim", "No longer open"];
    const tone = is_open ? (wait?.kind === "outcome" || !wait ? "bad" : "wary") : closed[0];
    this.element.className = `card request ${tone} ${is_open ? "open" : "settled"}`;
    fill(this.title, t(is_open ? (REQUEST_TITLES[wait?.kind ?? ""] ?? "Handed over") : closed[1]));
    this.redrawFoot([is_open, refusal, answers, has_expired], () => {
      if (this.foot.isConnected) {
        this.foot.style.height = `${this.foot.getBoundingClientRect().height}px`;
        this.foot.tabIndex = 0;
      }
      return [
        h(
          "div",
          { role: "status" },
          answers.map(settlementLine),
          !is_open && !last && dim(t("The run has moved on, and no longer asks this.")),
        ),
        refusal && h("p", { class: "dim" }, t("You cannot answer this: {0}", term(refusal))),
        is_open && answerForm(request, this.post),
      ];
    });
  }

  /** The server has yet to say that its time is up. */
  get isOverdue() {
    const { is_open, has_expired, wait } = this.request;
    return is_open && !has_expired && Date.parse(wait?.expires ?? "") < Date.now();
  }
}

/** Cards are only ever added at the end, and stay when they are settled. */
class RequestList {
  element = h("div", { class: "requests" });
  /** @type {Map<string, RequestCard>} */
  cards = new Map();
  /** @type {Promise<unknown>} */
  turn = Promise.resolve();

  /** @param {() => void} answered */
  constructor(answered) {
    this.answered = answered;
  }

  /** `open` are all that wait, and `wanted` those of them to show. @type {(open: string[], wanted?: string[]) => Promise<void>} */
  follow(open, wanted = open) {
    const work = async () => {
      for (const [id, card] of this.cards) {
        if (card.request.is_open !== open.includes(id) || card.isOverdue) await card.refresh();
      }
      for (const id of wanted.filter((each) => !this.cards.has(each))) {
        const card = new RequestCard(await api(`inbox/${encodeURIComponent(id)}`), this.answered);
        this.cards.set(id, card);
        this.element.append(card.element);
      }
    };
    const done = this.turn.then(work);
    this.turn = done.catch(() => {});
    return done;
  }

  /** @param {(request: PersonRequest) => boolean} isUnwanted */
  clearSettled(isUnwanted = () => true) {
    const hadFocus = this.element.contains(document.activeElement);
    for (const [id, card] of this.cards) {
      if (card.request.is_open || !isUnwanted(card.request)) continue;
      card.element.remove();
      this.cards.delete(id);
    }
    if (hadFocus) keepFocus(this.element);
  }
}
