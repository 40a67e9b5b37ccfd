// Facts as a graph, and what changing one would redo.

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

class EvidenceView {
  finder = h("input", { type: "search", oninput: () => this.drawGraph() });
  graph = h("div");
  panel = h("div", { class: "panel", "aria-live": "polite" });
  redrawPanel = redrawer(this.panel);
  element = h("div", { class: "evidence" }, h("div", {}, field("Find a fact", this.finder), this.graph), this.panel);
  /** @type {Map<string, Evidence>} */
  facts = new Map();
  picked = "";
  /** The run's id, if it can be corrected now. */
  run = "";

  /** @type {(evidence: Evidence[], run: string) => void} */
  show(evidence, run) {
    [this.facts, this.run] = [new Map(evidence.map((each) => [each.fact, each])), run];
    this.drawGraph();
  }

  /** @param {Evidence} fact */
  related(fact) {
    const named = (/** @type {string[]} */ names) => names.flatMap((name) => this.facts.get(name) ?? []);
    const above = reach(fact, (each) => named(each.rests_on));
    const redone = reach(fact, (each) => named(each.supports).filter((other) => !other.written));
    return { above, redone, writes: [...reach(fact, (each) => named(each.supports))].filter((each) => each.written) };
  }

  drawGraph() {
    const fact = this.facts.get(this.picked);
    const related = fact && this.related(fact);
    const near = related && new Set([fact, ...related.above, ...related.redone, ...related.writes]);
    const all = [...this.facts.values()].filter((each) =>
      each.fact.toLowerCase().includes(this.finder.value.toLowerCase()),
    );
    const nodes = all.slice(0, MOST_NODES).map((each) => ({
      id: each.fact,
      label: each.fact,
      note: `${each.trust} · ${clip(json(each.value), 60)}`,
      tone: TRUST_TONES[each.trust],
      after: each.rests_on,
      isFaded: near && !near.has(each),
    }));
    const [hadFocus, scrolled] = [this.graph.contains(document.activeElement), this.graph.firstElementChild];
    const [left, top] = [scrolled?.scrollLeft, scrolled?.scrollTop];
    const pick = (/** @type {string} */ name) => ((this.picked = name), this.drawGraph());
    const more =
      all.length > MOST_NODES &&
      h("p", { class: "dim" }, `${all.length - MOST_NODES} more are not drawn. Find one by its name.`);
    fill(
      this.graph,
      nodes.length ? graph("Facts and what they rest on", nodes, pick, this.picked) : dim("No facts."),
      more,
    );
    this.graph.firstElementChild?.scrollTo({ left, top });
    if (hadFocus) /** @type {SVGElement | null} */ (this.graph.querySelector("[aria-pressed=true]"))?.focus();
    const names = (/** @type {Iterable<Evidence>} */ some) => clip([...some].map((each) => each.fact).join(", "), 600);
    const lists = related && [related.above, related.redone, related.writes].map(names);
    this.redrawPanel([fact, lists, this.run], () =>
      fact && lists ? this.about(fact, lists) : dim("Pick a fact to see what it rests on, and what would be redone."),
    );
  }

  /** @type {(fact: Evidence, lists: string[]) => Child} */
  about({ fact, type, value, trust, source, correctable, is_input }, [above, redone, writes]) {
    const right = h("input", { required: true, autocomplete: "off" });
    return [
      h("h3", {}, fact, " ", chip(TRUST_TONES[trust], trust)),
      line("dim", "value", shown(value)),
      line("dim", "from", source),
      line("dim", "rests on", above || "nothing"),
      line("wary", "would redo", redone || "nothing"),
      writes && line("bad", "would doubt", `the writes that gave ${writes}`),
      this.run &&
        correctable &&
        form(
          () => answer(this.run, { correct: { [fact]: right.value } }),
          field("Right value", right, clip(type, 60)),
          submit("Correct"),
        ),
      this.run &&
        !is_input &&
        form(() => answer(this.run, { dispute: [fact] }), submit("It is wrong: get it again", "", false)),
    ];
  }
}
