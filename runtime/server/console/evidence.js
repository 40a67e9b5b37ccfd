// Facts as a graph, and the means to correct one.

/** @type {Record<Trust, Tone>} */
const TRUST_TONES = { verified: "good", available: "noted", suspicious: "wary", dirty: "wary", invalid: "bad" };
const MOST_NODES = 150;

/** All that is reached from a fact, without the fact. @type {(from: Evidence, next: (each: Evidence) => Evidence[]) => Set<Evidence>} */
const reach = (from, next) => {
  const found = new Set([from]);
  for (const each of found) next(each).forEach((other) => found.add(other));
  found.delete(from);
  return found;
};

/** @param {string | null} source */
const sourceInWords = (source) => t("from {0}", source?.includes("(") ? source : term(source ?? "the user"));

class EvidenceView {
  finder = h("input", { type: "search", oninput: () => this.drawGraph() });
  graph = h("div");
  panel = h("div", { class: "panel" });
  redrawPanel = redrawer(this.panel);
  element = h("div", { class: "evidence" }, h("div", {}, field(t("Find a fact"), this.finder), this.graph), this.panel);
  /** @type {Map<string, Evidence>} */
  facts = new Map();
  picked = "";
  /** The run, if it can be corrected now. @type {RunSource | null} */
  run = null;

  /** @type {(evidence: Evidence[], run: RunSource | null) => void} */
  show(evidence, run) {
    [this.facts, this.run] = [new Map(evidence.map((each) => [each.fact, each])), run];
    this.drawGraph();
  }

  /** @param {Evidence} fact */
  related(fact) {
    const named = (/** @type {string[]} */ names) => names.flatMap((name) => this.facts.get(name) ?? []);
    return { above: reach(fact, (each) => named(each.rests_on)), below: reach(fact, (each) => named(each.supports)) };
  }

  drawGraph() {
    const fact = this.facts.get(this.picked);
    const related = fact && this.related(fact);
    const near = related && new Set([fact, ...related.above, ...related.below]);
    const all = [...this.facts.values()].filter((each) =>
      each.fact.toLowerCase().includes(this.finder.value.toLowerCase()),
    );
    const nodes = all.slice(0, MOST_NODES).map((each) => ({
      id: each.fact,
      label: each.fact,
      note: `${term(each.trust)} · ${clip(brief(each.value), 60)}`,
      tone: TRUST_TONES[each.trust],
      after: each.rests_on,
      isFaded: near && !near.has(each),
    }));
    const [hadFocus, scrolled] = [this.graph.contains(document.activeElement), this.graph.firstElementChild];
    const [left, top] = [scrolled?.scrollLeft, scrolled?.scrollTop];
    const pick = (/** @type {string} */ name) => ((this.picked = name), this.drawGraph());
    const more =
      all.length > MOST_NODES &&
      h("p", { class: "dim" }, t("{0} more are not drawn. Find one by its name.", all.length - MOST_NODES));
    fill(
      this.graph,
      nodes.length ? graph(t("Facts and what they rest on"), nodes, pick, this.picked) : dim(t("No facts.")),
      more,
    );
    this.graph.firstElementChild?.scrollTo({ left, top });
    if (hadFocus) /** @type {SVGElement | null} */ (this.graph.querySelector("[aria-pressed=true]"))?.focus();
    const names = (/** @type {Iterable<Evidence>} */ some) => clip([...some].map((each) => each.fact).join(", "), 600);
    const lists = related && [related.above, related.below].map(names);
    this.redrawPanel([fact, lists, !!this.run], () =>
      fact && lists ? this.about(fact, lists) : dim(t("Pick a fact to see what it rests on, or to correct it.")),
    );
  }

  /** @type {(fact: Evidence, lists: string[]) => Child} */
  about({ fact, value, trust, source, schema, disputable }, [above, below]) {
    const { run } = this;
    const right =
      run && schema && valueField(`${run.id} correct ${fact}`, t("Right value"), schema, { required: true });
    return [
      h("h3", {}, fact, " ", chip(TRUST_TONES[trust], term(trust))),
      line("dim", t("value"), shown(value), " ", dim(sourceInWords(source))),
      above && line("dim", t("rests on"), above),
      below && line("dim", t("supports"), below),
      right && changeForm(run, () => ({ correct: { [fact]: right.typed() } }), t("Preview"), right.element),
      run && disputable && changeForm(run, () => ({ dispute: [fact] }), t("It is wrong: get it again…")),
    ];
  }
}
