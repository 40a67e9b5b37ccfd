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
    h("div", { class: "axis" }, h("span", {}, when(periods[0].from)), h("span", {}, "now")),
    fold("As a table", () => table(["From", ...series.map(([name]) => name)], rows())),
  );
};

/** @param {Period[]} periods */
const charts = (periods) => {
  const sum = (/** @type {"runs" | "succeeded" | "fell_short" | "replans" | "tokens" | "cost"} */ name) =>
    periods.reduce((all, period) => all + period[name], 0);
  const [ended, whole] = [
    sum("succeeded") + sum("fell_short"),
    (/** @type {number} */ value) => value.toLocaleString("en"),
  ];
  const success = ended
    ? `${Math.round((sum("succeeded") / ended) * 100)}% of ${count(ended, "run")}`
    : "No run has ended";
  const latest = periods.findLast((period) => period.seconds !== null)?.seconds;
  return [
    chart(
      "Success",
      success,
      periods,
      [
        ["succeeded", "good", (each) => each.succeeded],
        ["fell short", "bad", (each) => each.fell_short],
        ["open", "dim", (each) => each.runs - each.succeeded - each.fell_short],
      ],
      whole,
    ),
    chart(
      "Replans",
      `${count(sum("replans"), "replan")} in ${count(sum("runs"), "run")}`,
      periods,
      [["replans", "wary", (each) => each.replans]],
      whole,
    ),
    sum("cost")
      ? chart(
          "Cost",
          `${sum("cost").toFixed(4)}, for ${count(sum("tokens"), "token")}`,
          periods,
          [["cost", "noted", (each) => each.cost]],
          (value) => value.toFixed(4),
        )
      : chart(
          "Cost",
          `${count(sum("tokens"), "token")}, with no price`,
          periods,
          [["tokens", "noted", (each) => each.tokens]],
          whole,
        ),
    chart(
      "Latency, waits included",
      latest == null ? "No run has ended" : `Latest median ${duration(latest * 1000)}`,
      periods,
      [["median", "noted", (each) => (each.seconds ?? 0) * 1000]],
      duration,
    ),
  ];
};

/** @type {(signal: AbortSignal) => Child} */
const overviewView = (signal) => {
  const [body, notice] = [h("div", { class: "columns" }), h("div")];
  const [redraw, since] = [
    redrawer(body),
    select(["1h", "24h", "7d", "30d"], { oninput: () => load().catch((error) => fill(notice, problem(error))) }),
  ];
  since.value = "24h";
  const load = async () => {
    /** @type {{periods: Period[], is_cut: boolean}} */
    const { periods, is_cut } = await api(`overview?since=${since.value}`);
    redraw(periods, () => [charts(periods), is_cut && dim("Only the latest 100,000 runs are counted.")]);
  };
  poll(signal, notice, load, 15000);
  return [h("div", { class: "heading" }, h("h1", {}, "Overview"), field("The last", since)), notice, body];
};
