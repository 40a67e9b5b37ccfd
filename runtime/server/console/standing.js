// Why a run stands as it does.

/** @type {Record<Status | "cancelled", Tone>} */
const STATUS_TONES = {
  running: "noted",
  waiting: "wary",
  finished: "good",
  interrupted: "bad",
  failed: "bad",
  cancelled: "dim",
};

/** The API counts a cancelled run as failed. @type {(ending: {status: Status, reason: string | null}) => Status | "cancelled"} */
const statusOf = ({ status, reason }) =>
  status === "failed" && reason?.startsWith("cancelled by ") ? "cancelled" : status;

/** @param {keyof typeof STATUS_TONES} status */
const statusChip = (status) => chip(STATUS_TONES[status], term(status));

/** The last failure that had a root cause, unless the run has got past it. @type {(picture: Picture, records: RunRecord[]) => Correction | undefined} */
const presentFailure = ({ report, conditions, events }, records) => {
  const last = report.corrections.findLast((each) => each.root_cause);
  if (!last || !["interrupted", "failed"].includes(statusOf(report))) return undefined;
  const past = records.slice(0, events).map((record) => record.event);
  const since = past.slice(
    past.findLastIndex(
      (event) =>
        event.type === "corrected" &&
        (event.remedy.kind === "rollback" || (event.remedy.kind === "replan" && event.remedy.retracted)),
    ),
  );
  const retries = new Set(
    since.flatMap((event) =>
      event.type === "proposed" && event.proposal.action === last.failed_at.name ? [event.call] : [],
    ),
  );
  const cures = (/** @type {RunEvent} */ event) =>
    ["achieved", "user_set", "disputed", "constraint_added"].includes(event.type) ||
    (event.type === "checkpoint_passed" && event.name === last.failed_at.name) ||
    (event.type === "succeeded" && retries.has(event.call));
  const holdsNow = conditions.some(({ name, holds }) => name === last.failed_at.name && holds);
  return holdsNow || since.some(cures) ? undefined : last;
};

/** With `hasCards`, what it asks of people is shown elsewhere. @type {(picture: Picture, records: RunRecord[], hasCards: boolean) => Child} */
const standingCard = (picture, records, hasCards) => {
  const { reason, output, waiting, standing, unknown = [] } = picture.report;
  const [status, failure] = [statusOf(picture.report), presentFailure(picture, records)];
  const asked = waiting?.kind !== "message" && !hasCards ? waiting : null;
  const content = [
    asked && [h("p", {}, asked.prompt), asked.kind !== "question" && exactCall(asked)],
    reason &&
      status !== "running" &&
      status !== "waiting" &&
      !(hasCards && status === "interrupted" && !unknown.length) &&
      h(
        "p",
        {},
        reason.replace(/^cancelled by ([^;]*)/, (_, who) => t("Cancelled by {0}", who)),
      ),
    output != null && inFull(output),
    failure?.root_cause && [
      line(
        "bad",
        t("last failure"),
        t("{0} after round {1}: {2}", term(failure.event), failure.round, failure.message),
      ),
      line(
        "bad",
        t("root cause"),
        h("b", {}, failure.root_cause.fact),
        " ",
        t("from {0}", failure.root_cause.name ?? ""),
      ),
    ],
    ...standing.map((write) => line("bad", t("stands"), t("{0}, though what it rested on has changed", write))),
    ...unknown.map((write) => line("bad", t("unknown"), t("{0} may or may not have happened", write))),
  ].filter(Boolean);
  /** @type {Record<typeof status, Phrase>} */
  const titles = {
    finished: "Result",
    waiting: "Waiting",
    running: "Under way",
    interrupted: "Why it stopped",
    failed: "Why it failed",
    cancelled: "Cancelled",
  };
  return (
    content.length > 0 && h("div", { class: `standing ${STATUS_TONES[status]}` }, card(t(titles[status]), content))
  );
};

/** @type {(report: RunReport, isLive: boolean) => Child} */
const runHeading = (report, isLive) => {
  const { run, agent, status, usage } = report;
  const spent = [
    count("{0} rounds", usage.rounds),
    count("{0} action calls", usage.action_calls),
    count("{0} model calls", usage.model_calls),
  ];
  if (usage.tokens) spent.push(count("{0} tokens", usage.tokens));
  if (usage.cost) spent.push(t("cost {0}", usage.cost.toFixed(4)));
  const cancel = async () => confirm(t("End this run for good?")) && api(`${runPath(run)}/cancel`, {});
  const canCancel = isLive && status !== "finished" && status !== "failed";
  return [
    h("div", {}, h("h1", {}, agent, " ", statusChip(statusOf(report))), dim([run, ...spent].join(" · "))),
    canCancel && form(cancel, submit(t("Cancel run"), "", false)),
  ];
};
