// Runs over time, as charts.

/** Each series is a name, a tone and its value in a period. They are stacked.
 * @type {(title: string, total: string, periods: Period[], series: [string, Tone, (period: Period) => number][], say: (value: number) => string) => HTMLElement} */
const chart = (title, total, periods, series, say) => {
  const most = Math.max(...periods.map((period) => series.reduce((sum, [, , value]) => sum + value(period), 0)));
  const values = (/** @type {Period} */ period) => series.map(([, , value]) => say(value(period)));
  const bars = periods.map((period, at) => {
    let y = 100;
    const parts = series.map(([, tone, value]) => {
      const height = most ? (value(period) / most) * 100 : 0;
      return svg("rect", { x: at * 10 + 1, y: (y -= height), width: 8, height, class: tone });
    });
    return svg("g", {}, svg("title", {}, `${when(period.from)}: ${values(period).join(", ")}`), parts);
  });
  const frame = {
    viewBox: `0 0 ${periods.length * 10} 100`,
    preserveAspectRatio: "none",
    class: "chart",
    role: "img",
    "aria-label": `${title}: ${total}`,
  };
  const rows = () => periods.filter((period) => period.runs).map((period) => [when(period.from), ...values(period)]);
  return card(
    title,
    h("p", { class: "lead" }, total, " ", series.length > 1 && series.map(([name, tone]) => [chip(tone, name), " "])),
    h("div", { class: "axis" }, say(most)),
    svg("svg", frame, bars),
    h("div", { class: "axis" }, h("span", {}, when(periods[0].from)), h("span", {}, t("now"))),
    fold(t("As a table"), () => table([t("From"), ...series.map(([name]) => name)], rows())),
  );
};

/** @param {Overview} overview */
const charts = ({ periods, seconds }) => {
  const sum = (/** @type {"runs" | "succeeded" | "fell_short" | "replans" | "tokens" | "cost"} */ name) =>
    periods.reduce((all, period) => all + period[name], 0);
  const [ended, whole] = [
    sum("succeeded") + sum("fell_short"),
    (/** @type {number} */ value) => value.toLocaleString(language),
  ];
  const success = ended
    ? t("{0}% of {1}", Math.floor((sum("succeeded") * 1000) / ended) / 10, count("{0} runs", ended))
    : t("No run has ended");
  return [
    chart(
      t("Success"),
      success,
      periods,
      [
        [t("succeeded"), "good", (each) => each.succeeded],
        [t("fell short"), "bad", (each) => each.fell_short],
        [t("open"), "dim", (each) => each.runs - each.succeeded - each.fell_short],
      ],
      whole,
    ),
    chart(
      t("Replans"),
      `${count("{0} replans", sum("replans"))} · ${count("{0} runs", sum("runs"))}`,
      periods,
      [[t("Replans"), "wary", (each) => each.replans]],
      whole,
    ),
    sum("cost")
      ? chart(
          t("Cost"),
          `${sum("cost").toFixed(4)} · ${count("{0} tokens", sum("tokens"))}`,
          periods,
          [[t("Cost"), "noted", (each) => each.cost]],
          (value) => value.toFixed(4),
        )
      : chart(
          t("Cost"),
          t("{0}, with no price", count("{0} tokens", sum("tokens"))),
          periods,
          [[t("Tokens"), "noted", (each) => each.tokens]],
          whole,
        ),
    chart(
      t("Latency, waits included"),
      seconds === null ? t("No run has ended") : t("Median {0}", duration(seconds * 1000)),
      periods,
      [[t("Median"), "noted", (each) => (each.seconds ?? 0) * 1000]],
      duration,
    ),
  ];
};

/** @type {(signal: AbortSignal) => Child} */
const overviewView = (signal) => {
  const body = region("columns");
  const ranges = [
    ["1h", t("hour")],
    ["24h", t("24 hours")],
    ["7d", t("7 days")],
    ["30d", t("30 days")],
  ];
  // If it fails, the next poll says why.
  const since = kept("overview since", select(ranges, { oninput: () => load().catch(() => {}) }), "24h");
  const load = async () => {
    const range = since.value;
    /** @type {Overview} */
    const overview = await api(`overview?since=${range}`);
    if (range !== since.value) return;
    // The periods end now, so their times alone are no reason to draw again.
    const counts = overview.periods.map((period) => ({ ...period, from: "" }));
    body.draw([range, counts], () => [
      charts(overview),
      overview.is_cut && dim(t("Only the latest 100,000 runs are counted.")),
    ]);
  };
  return [
    h("div", { class: "heading" }, h("h1", {}, t("Overview")), field(t("The last"), since)),
    body.element,
    poll(signal, load, 15000),
  ];
};
