// A run's rounds. Each is one line until it is opened, so that a long run stays light.

/** @typedef {{title: string, moment: string, first: number, last: number, ms: number, tokens: number, said: string[], marks: Map<string, Tone>, element: HTMLDetailsElement}} Round */

/** A round that waits for a person has not been at work meanwhile. @param {RunEvent} event */
const isStop = (event) => event.type === "waiting" || event.type === "ended";

class Timeline {
  element = h("div", { class: "timeline" });
  /** @type {RunRecord[]} */
  records = [];
  /** The first is what came before round 1. @type {Round[]} */
  rounds = [];
  /** The action of each call, by the calls above it and its own. @type {Map<string, string>} */
  actions = new Map();

  /** @param {RunSource} source */
  constructor(source) {
    this.source = source;
  }

  /** @param {RunRecord[]} records */
  take(records) {
    /** @type {Set<Round>} */
    const touched = new Set();
    for (const record of records) {
      const [before, position] = [this.records.at(-1), this.records.push(record) - 1];
      const { event } = record;
      if (position === 0) this.begin(t("Beginning"), t("at the start"), position);
      else if (event.type === "round")
        this.begin([`${event.number}`, ...event.steps].join(" · "), t("after round {0}", event.number), position);
      // What follows an ending is kept apart, so that the slider can stop at the result before a correction.
      else if (before?.event.type === "ended") this.begin(t("Resumed"), t("on resuming"), position);
      const round = this.rounds[this.rounds.length - 1];
      if (event.type === "ended") round.moment = term(statusOf(event));
      round.last = position;
      round.ms += before && !isStop(before.event) ? Date.parse(record.at) - Date.parse(before.at) : 0;
      this.note(round, record.event, "");
      touched.add(round);
    }
    touched.forEach((round) => this.draw(round));
  }

  /** @type {(title: string, moment: string, first: number) => void} */
  begin(title, moment, first) {
    const element = h("details", { class: "round", ontoggle: () => this.drawBody(round) }, h("summary"), h("div"));
    /** @type {Round} */
    const round = { title, moment, first, last: first, ms: 0, tokens: 0, said: [], marks: new Map(), element };
    this.rounds.push(round);
    this.element.append(element);
  }

  /** @type {(round: Round, event: RunEvent, path: string) => void} */
  note(round, event, path) {
    if (event.type === "sub") return this.note(round, event.event, `${path}${event.call}.`);
    if (event.type === "proposed") {
      const { action, args } = event.proposal;
      this.actions.set(path + event.call, action);
      if (!path && round.said.length < 8) round.said.push(json(args) === "{}" ? action : `${action} (${brief(args)})`);
    }
    if ((event.type === "message" || event.type === "said" || event.type === "said_aside") && !path)
      round.said.push(`“${event.text}”`);
    if (event.type === "model_replied") round.tokens += event.reply.tokens;
    if (event.type === "refused") round.marks.set(`${t("refused")}: ${clip(event.findings[0]?.rule ?? "", 24)}`, "bad");
    if (["failed", "model_failed", "outcome_unknown"].includes(event.type)) round.marks.set(term(event.type), "bad");
    if (event.type === "corrected" && event.remedy.kind !== "tell") round.marks.set(term(event.remedy.kind), "wary");
    if (event.type === "user_set" || event.type === "disputed")
      round.marks.set(`${t("user")}: ${clip(factName(event.fact), 24)}`, "noted");
    if (event.type === "achieved" && !path) round.marks.set(t("goal met"), "good");
  }

  /** @param {Round} round */
  draw(round) {
    fill(
      round.element.children[0],
      h("b", {}, round.title),
      h("span", { class: "said" }, clip(round.said.join(", "), 160)),
      [...round.marks].map(([text, tone]) => chip(tone, text)),
      dim(round.tokens > 0 && `${count("{0} tokens", round.tokens)} · `, duration(round.ms)),
    );
    this.drawBody(round);
  }

  /** Adds the lines that it lacks. @param {Round} round */
  drawBody({ element, first, last }) {
    const body = element.children[1];
    for (let position = first + body.childElementCount; element.open && position <= last; position++) {
      let [event, path] = [this.records[position].event, ""];
      while (event.type === "sub") [event, path] = [event.event, `${path}${event.call}.`];
      const lines = eventLines(
        event,
        (call) => this.actions.get(path + call) ?? "",
        () => this.source.prompt(position),
      );
      body.append(h("div", { class: path ? "sub" : null }, lines));
    }
  }

  /** Opens the last correction or else the last failure, which is where a reader looks first. */
  openTrouble() {
    const last = (/** @type {Tone} */ tone) =>
      this.rounds.findLast((round) => [...round.marks.values()].includes(tone));
    const troubled = last("wary") ?? last("bad");
    if (troubled) troubled.element.open = true;
  }

  /** Marks the rounds after an event. @param {number} position */
  markUpTo(position) {
    for (const round of this.rounds) round.element.classList.toggle("later", round.first > position);
  }
}
