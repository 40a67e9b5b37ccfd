// A run as a conversation: whole messages with their speakers, and the calls folded between them.

/** @type {Set<RunEvent["type"]>} */
const CALL_EVENTS = new Set([
  "sent",
  "succeeded",
  "failed",
  "refused",
  "dropped",
  "outcome_unknown",
  "disproved",
  "amended",
  "approval_answered",
]);

class Conversation {
  thread = h("div", { class: "thread", role: "log", "aria-label": t("Conversation") });
  unfinished = h("div", { "aria-hidden": "true" });
  box = h("div");
  element = h(
    "section",
    { class: "card conversation", hidden: true },
    h("h2", {}, t("Conversation")),
    this.thread,
    this.unfinished,
    this.box,
  );
  /** The action of each call. @type {Map<number, string>} */
  actions = new Map();
  /** The calls since the last message. @type {{names: Map<number, string>, trouble: Set<string>, element: HTMLElement} | null} */
  calls = null;
  /** The name on the user's last message, until it is known who signed that. @type {HTMLElement | null} */
  unsigned = null;
  names = { user: "", agent: "" };
  lastSaid = "";

  /** @param {RunSource} source */
  constructor(source) {
    this.source = source;
  }

  /** @type {(side: "user" | "agent", text: string) => HTMLElement} */
  bubble(side, text) {
    return h("div", { class: `message ${side}` }, h("b", {}, this.names[side]), h("p", {}, text));
  }

  /** @type {(side: "user" | "agent", text: string) => void} */
  say(side, text) {
    const bubble = this.bubble(side, text);
    this.thread.append(bubble);
    this.calls = null;
    this.lastSaid = side === "agent" ? text : "";
    this.unsigned = side === "user" ? bubble.querySelector("b") : null;
    this.element.hidden = false;
  }

  /** An empty text withdraws it. @param {string} text */
  draft(text) {
    this.keepingTheEnd(() => {
      fill(this.unfinished, text && this.bubble("agent", text)).firstElementChild?.classList.add("unfinished");
      this.element.hidden &&= !text;
    });
  }

  /** Whoever is at the box stays there as messages come. @param {() => void} change */
  keepingTheEnd(change) {
    const isAtBox = this.box.contains(document.activeElement) && this.box.getBoundingClientRect().top < innerHeight;
    change();
    if (isAtBox) this.box.scrollIntoView({ block: "nearest" });
  }

  /** @param {RunRecord[]} records */
  take(records) {
    this.keepingTheEnd(() => records.forEach((record) => this.add(record.event)));
  }

  /** @param {RunEvent} event */
  add(event) {
    if (["said", "said_aside", "waiting", "ended"].includes(event.type)) fill(this.unfinished);
    if (event.type === "started") this.names = { user: event.principal.id, agent: event.agent };
    if (event.type === "message") this.say("user", event.text);
    if (event.type === "attached")
      this.say("user", t("Attached: {0}", event.attachments.map((each) => each.name).join(", ")));
    if (event.type === "said" || event.type === "said_aside") this.say("agent", event.text);
    if (event.type === "ended" && event.reply && event.reply !== this.lastSaid) this.say("agent", event.reply);
    if (event.type === "signed" && this.unsigned) fill(this.unsigned, event.by);
    if (event.type === "signed" || event.type === "resumed") this.unsigned = null;
    if (event.type === "proposed") this.actions.set(event.call, event.proposal.action);
    if (CALL_EVENTS.has(event.type) || event.type === "proposed") this.addCall(event);
  }

  /** @param {RunEvent} event */
  addCall(event) {
    this.calls ??= {
      names: new Map(),
      trouble: new Set(),
      element: this.thread.appendChild(h("details", { class: "calls" }, h("summary"), h("div"))),
    };
    const { names, trouble, element } = this.calls;
    const action = (/** @type {number} */ call) => this.actions.get(call) ?? "";
    if ("call" in event) names.set(event.call, action(event.call));
    if (["refused", "failed", "outcome_unknown"].includes(event.type)) trouble.add(event.type);
    const summary = names.size
      ? `${count("{0} calls", names.size)}: ${clip([...new Set(names.values())].join(", "), 120)} `
      : t("approval");
    fill(
      element.children[0],
      summary,
      [...trouble].map((each) => [chip("bad", term(each)), " "]),
    );
    element.children[1].append(
      h(
        "div",
        {},
        eventLines(event, action, async () => []),
      ),
    );
  }

  /** @param {boolean} isOffered */
  offerBox(isOffered) {
    if (isOffered === this.box.hasChildNodes()) return;
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      event.preventDefault();
      words.form?.requestSubmit();
    };
    const words = kept(`${this.source.id} message`, h("textarea", { required: true, rows: 2, onkeydown }));
    const send = () => api(`${runPath(this.source.id)}/messages`, { message: words.value }).then(this.source.lookAgain);
    fill(
      this.box,
      isOffered && form(send, field(t("Message"), words, t("Shift+Enter starts a new line")), submit(t("Send"))),
    );
    this.element.hidden &&= !isOffered;
  }
}

/** What an open question needs, and the evidence for each need. @param {Question} question */
const questionCard = ({ question, needs, can_answer, missing_evidence, reason }) => {
  const evidence = (/** @type {Question["needs"][0]["collected"][0]} */ { question, value, quote, source }) =>
    line(
      "good",
      t("evidence"),
      dim(question, " "),
      shown(value),
      quote && h("blockquote", {}, quote),
      h("div", { class: "dim" }, source),
    );
  const rows = needs.map((need) =>
    h(
      "li",
      {},
      need.value == null ? chip("wary", t("open")) : chip("good", t("met")),
      h(
        "div",
        {},
        h("b", {}, need.question),
        " ",
        need.value != null && shown(need.value),
        need.collected.map(evidence),
        need.missing.map((each) => line("wary", t("missing"), each)),
      ),
    ),
  );
  return card(
    t("What the question needs"),
    h("p", { class: "lead" }, question, " ", can_answer ? chip("good", t("can be answered")) : chip("wary", t("open"))),
    h("ul", { class: "conditions" }, rows),
    missing_evidence.map((each) => line("wary", t("missing"), each)),
    reason && line("dim", t("verifier"), reason),
  );
};
