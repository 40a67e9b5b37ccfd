// Tells one event as lines.

/** @param {FactRef} fact */
const factName = (fact) =>
  typeof fact === "string" ? fact : fact.key == null ? fact.name : `${fact.name}[${fact.key}]`;

/** @type {(tone: Tone, kind: string, findings?: Finding[]) => Child} */
const findingLines = (tone, kind, findings = []) =>
  findings.map(({ rule, message, at }) =>
    line(tone, kind, h("b", {}, rule), message !== rule && ` ${message}`, at && [" ", h("code", { class: "dim" }, at)]),
  );

/** @param {Verdict} verdict */
const verdictLines = ({ deny, ask, warn }) => [
  findingLines("bad", "gate denies", deny),
  findingLines("wary", "gate asks", ask),
  findingLines("wary", "gate warns", warn),
];

/** @param {RoundEvent} round */
const funnelLines = ({ gap, offered, withheld, unrecalled }) => {
  const groups = Map.groupBy(withheld, ({ rule, why, at }) => json([rule, why, at]));
  const lines = () =>
    [...groups.values()].map((group) => {
      const { rule, why, at } = group[0];
      const names = h("code", {}, group.map((each) => each.action).join(", "));
      return line(
        "dim",
        "withheld",
        names,
        " ",
        chip("dim", rule),
        " ",
        why !== rule && dim(why),
        at && [" ", h("code", { class: "dim" }, at)],
      );
    });
  return [
    gap.length > 0 && line("dim", "missing", gap.join(", ")),
    line(
      "dim",
      "offered",
      h("code", {}, offered.join(", ") || "nothing"),
      unrecalled ? dim(` and ${unrecalled} more that recall left out`) : null,
    ),
    groups.size > 8 ? line("dim", "withheld", fold(count(withheld.length, "action"), lines)) : lines(),
  ];
};

/** @type {Record<string, string>} */
const CAUSES = {
  uncollected: "was never collected by",
  choice: "was a wrong choice in",
  source: "came from a bad source,",
  reading: "is an unconfirmed reading of",
};

/** @param {Rollback} rollback */
const rollbackLines = ({ cause, restored, kept, redone }) => [
  line("bad", "root cause", h("b", {}, factName(cause.fact)), ` ${CAUSES[cause.kind]} ${cause.action}`),
  line(
    "dim",
    "back to",
    restored ? `the checkpoint ${restored}` : "the start",
    `, going on from ${cause.step ?? cause.action}`,
  ),
  kept.length > 0 && line("good", "kept", kept.join(", ")),
  redone.length > 0 && line("wary", "redone", redone.join(", ")),
];

/** @type {(event: RunEvent & {type: "corrected"}) => Child} */
const correctionLines = ({ alarm, remedy }) => [
  line("bad", alarm.signal.replaceAll("_", " "), alarm.subject && h("b", {}, `${alarm.subject} `), alarm.message),
  remedy.kind === "rollback" && rollbackLines(remedy),
  remedy.kind === "replan" && [
    line("wary", `replan ${remedy.scope}`, remedy.why),
    remedy.retracted && rollbackLines(remedy.retracted),
    remedy.changes.map((each) => line("dim", each.change, h("b", {}, each.step), ` ${each.reason}`)),
  ],
];

/** `action` names a call of the agent that the event is of. @type {(event: RunEvent, action: (call: number) => string) => Child} */
const callLines = (event, action) => {
  switch (event.type) {
    case "proposed": {
      const { args, by, reason, cited } = event.proposal;
      const chooser = dim(` by ${typeof by === "string" ? by.replace("forced", "a forced move") : Object.keys(by)[0]}`);
      const grounds = cited && dim(` on ${cited.map(factName).join(", ")}`);
      return line(
        "noted",
        "decision",
        h("b", {}, action(event.call)),
        " ",
        json(args) !== "{}" && shown(args),
        chooser,
        grounds,
        reason && h("div", {}, `“${reason}”`),
      );
    }
    case "sent":
      return line("dim", "called", `${action(event.call)} `, shown(event.args));
    case "succeeded": {
      const facts = (event.observed.facts ?? []).map((each) => factName(each.fact));
      return line(
        "good",
        "result",
        `${action(event.call)} `,
        shown(event.observed.result),
        facts.length > 0 && dim(` gives ${clip(facts.join(", "), 200)}`),
      );
    }
    case "refused":
      // The gate's own findings come with its verdict.
      return event.findings.every((each) => each.at)
        ? line("bad", "refused", action(event.call))
        : findingLines("bad", "refused", event.findings);
    case "dropped":
      return line("dim", "dropped", `${action(event.call)}: ${event.why}`);
    case "disproved":
      return line("noted", "did not happen", action(event.call), event.by_person && dim(", as a person says"));
    case "restored":
      return line("noted", "restored", `what was remembered before ${action(event.call)}`);
    case "reads_reviewed":
      return event.reopened.length > 0 && line("wary", "read again", event.reopened.map(action).join(", "));
    case "failed":
    case "retrying":
    case "outcome_unknown":
      return line(
        event.type === "retrying" ? "wary" : "bad",
        event.type.replace("_", " "),
        `${action(event.call)}: ${event.error.kind}: ${event.error.message}`,
      );
    default:
      return null;
  }
};

/** @type {(event: RunEvent, action: (call: number) => string, prompt: () => Promise<Prompt>) => Child} */
const eventLines = (event, action, prompt) => {
  switch (event.type) {
    case "round":
      return funnelLines(event);
    case "verdict": {
      const [about, isClear] = [`${event.stage}${event.about ? `: ${event.about}` : ""}`, json(event.verdict) === "{}"];
      const revision = line(
        "dim",
        isClear ? "gate allows" : "",
        dim(about, event.revision && `, revision ${event.revision}`),
      );
      return [verdictLines(event.verdict), revision];
    }
    case "model_asked": {
      const parts = async () =>
        (await prompt()).map(({ role, text }) => line("dim", role, h("pre", { tabindex: 0 }, text)));
      return line("dim", "asks model", fold(`${event.profile}, to ${event.purpose}: the prompt`, parts));
    }
    case "model_replied": {
      const { cached, tokens, text, calls = [] } = event.reply;
      const words = [text, ...calls.map((call) => `${call.name} ${call.arguments}`)].filter(Boolean).join("\n");
      const summary = `${cached ? "from the cache" : count(tokens, "token")}: the reply`;
      return line(
        "dim",
        "model",
        fold(summary, () => h("pre", { tabindex: 0 }, words)),
      );
    }
    case "model_failed":
      return line("bad", "model error", event.error.message);
    case "model_skipped":
      return line("wary", "not asked", event.why);
    case "rung_spent":
      return line("wary", "no replan", event.why);
    case "message":
      return line("noted", "user", event.text);
    case "attached":
      return line("noted", "attached", event.attachments.map((each) => each.name).join(", "));
    case "principal_changed":
      return line("noted", "acts as", shown(event.principal));
    case "claimed":
      return line("wary", "to confirm", "The model read something that the user's words do not say");
    case "claim_settled":
      return line("noted", "user", event.confirmed ? "confirmed it" : "did not confirm it");
    case "profiles_ruled_out":
      return line("wary", "ruled out", event.profiles.join(", "));
        case "said":
    case "said_aside":
      return line("noted", "agent", event.text);
    case "told":
      return line("wary", "told model", event.text);
    case "summarized":
      return event.text && line("dim", "summary", event.text);
    case "scored":
      return line("noted", "judged", `${json(event.score)} ${event.reason}`);
    case "user_set":
      return line("noted", "user set", `${factName(event.fact)} = `, shown(event.value));
    case "disputed":
      return line("noted", "disputed", factName(event.fact));
    case "expired":
    case "doubted":
      return line("wary", event.type, event.facts.map(factName).join(", "));
    case "recalled":
    case "remembered":
      return (
        event.facts.length > 0 && line("dim", event.type, event.facts.map((each) => factName(each.fact)).join(", "))
      );
    case "constraint_added":
      return line("noted", "constraint", `${event.constraint.name}: “${event.constraint.quote}”`);
    case "constraint_dropped":
      return line("noted", "lifted", event.name);
    case "checkpoint_passed":
      return line("good", "checkpoint", `${event.name} holds`);
    case "approval_answered":
      return line("noted", "approval", event.granted ? "was given" : "was refused", event.reason && `: “${event.reason}”`);
    case "amended":
      return line("noted", "changed", `${action(event.call)} `, shown(event.changed));
    case "signed":
      return line("dim", "by", event.by);
    case "widened":
      return line("noted", "more tools", event.need);
    case "ranked":
      return event.trouble && line("wary", "text recall", event.trouble);
    case "supervised":
      return event.drift && line("wary", "drift", event.drift);
    case "plan_rejected":
      return event.issues.map((issue) => line("bad", "bad draft", issue));
    case "planned":
      return line("noted", "plan", event.plan?.steps.map((step) => step.name).join(", ") ?? event.note ?? "none");
    case "corrected":
      // A call that failed has already said so.
      return (event.remedy.kind !== "tell" || event.alarm.call === null) && correctionLines(event);
    case "waiting":
      return event.wait.kind !== "message" && line("wary", "waits", event.wait.prompt);
    case "achieved":
      return line("good", "goal met", shown(event.output));
    case "ended":
      return line(STATUS_TONES[event.status], event.status, event.reply ?? event.reason);
    default:
      return callLines(event, action);
  }
};
