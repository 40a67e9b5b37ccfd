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
  findingLines("bad", t("gate denies"), deny),
  findingLines("wary", t("gate asks"), ask),
  findingLines("wary", t("gate warns"), warn),
];

/** @param {RoundEvent} round */
const funnelLines = ({ gap, offered, withheld, as_before, unrecalled }) => {
  const groups = Map.groupBy(withheld, ({ rule, why, at }) => json([rule, why, at]));
  const lines = () =>
    [...groups.values()].map((group) => {
      const { rule, why, at } = group[0];
      const names = h("code", {}, group.map((each) => each.action).join(", "));
      return line(
        "dim",
        t("withheld"),
        names,
        " ",
        chip("dim", rule),
        " ",
        why !== rule && dim(why),
        at && [" ", h("code", { class: "dim" }, at)],
      );
    });
  return [
    gap.length > 0 && line("dim", t("missing"), gap.join(", ")),
    line(
      "dim",
      t("offered"),
      h("code", {}, offered.join(", ") || t("nothing")),
      unrecalled ? dim(" ", t("and {0} more that recall left out", unrecalled)) : null,
    ),
    groups.size > 8 ? line("dim", t("withheld"), fold(count("{0} actions", withheld.length), lines)) : lines(),
    as_before ? line("dim", t("withheld"), dim(t("{0} more, as in the round before", as_before))) : null,
  ];
};

/** @type {Record<string, Phrase>} */
const CAUSES = {
  uncollected: "was never collected by {0}",
  choice: "was a wrong choice in {0}",
  source: "came from a bad source, {0}",
  reading: "is an unconfirmed reading of {0}",
};

/** @param {Rollback} rollback */
const rollbackLines = ({ cause, restored, kept, redone }) => [
  line("bad", t("root cause"), h("b", {}, factName(cause.fact)), " ", t(CAUSES[cause.kind], cause.action)),
  line(
    "dim",
    t("back to"),
    t(
      "{0}, going on from {1}",
      restored ? t("the checkpoint {0}", restored) : t("the start"),
      cause.step ?? cause.action,
    ),
  ),
  kept.length > 0 && line("good", t("kept"), kept.join(", ")),
  redone.length > 0 && line("wary", t("redone"), redone.join(", ")),
];

/** @type {(event: RunEvent & {type: "corrected"}) => Child} */
const correctionLines = ({ alarm, remedy }) => [
  line("bad", term(alarm.signal), alarm.subject && h("b", {}, `${alarm.subject} `), alarm.message),
  remedy.kind === "rollback" && rollbackLines(remedy),
  remedy.kind === "replan" && [
    line("wary", term(`replan ${remedy.scope}`), remedy.why),
    remedy.retracted && rollbackLines(remedy.retracted),
    remedy.changes.map((each) => line("dim", term(each.change), h("b", {}, each.step), ` ${each.reason}`)),
  ],
];

/** `action` names a call of the agent that the event is of. @type {(event: RunEvent, action: (call: number) => string) => Child} */
const callLines = (event, action) => {
  switch (event.type) {
    case "proposed": {
      const { args, by, reason, cited } = event.proposal;
      const chooser = dim(
        " ",
        t("by {0}", term(typeof by === "string" ? by.replace("forced", "a forced move") : Object.keys(by)[0])),
      );
      const grounds = cited && dim(" ", t("on {0}", cited.map(factName).join(", ")));
      return line(
        "noted",
        t("decision"),
        h("b", {}, action(event.call)),
        " ",
        json(args) !== "{}" && shown(args),
        chooser,
        grounds,
        reason && h("div", {}, `“${reason}”`),
      );
    }
    case "sent":
      return line("dim", t("called"), `${action(event.call)} `, json(event.args) !== "{}" && shown(event.args));
    case "succeeded": {
      const facts = (event.observed.facts ?? []).map((each) => factName(each.fact));
      return line(
        "good",
        t("result"),
        `${action(event.call)} `,
        shown(event.observed.result),
        facts.length > 0 && dim(" ", t("gives {0}", clip(facts.join(", "), 200))),
      );
    }
    case "refused":
      // The gate's own findings come with its verdict.
      return event.findings.every((each) => each.at)
        ? line("bad", t("refused"), action(event.call))
        : findingLines("bad", t("refused"), event.findings);
    case "dropped":
      return line("dim", t("dropped"), `${action(event.call)}: ${event.why}`);
    case "disproved":
      return line("noted", t("did not happen"), action(event.call), event.by_person && dim(" ", t("as a person says")));
    case "restored":
      return line("noted", t("restored"), t("what was remembered before {0}", action(event.call)));
    case "reads_reviewed":
      return event.reopened.length > 0 && line("wary", t("read again"), event.reopened.map(action).join(", "));
    case "failed":
    case "retrying":
    case "outcome_unknown":
      return line(
        event.type === "retrying" ? "wary" : "bad",
        term(event.type),
        `${action(event.call)}: ${term(event.error.kind)}: ${event.error.message}`,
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
        isClear ? t("gate allows") : "",
        dim(about, event.revision && ` · ${t("revision")} ${event.revision}`),
      );
      return [verdictLines(event.verdict), revision];
    }
    case "model_asked": {
      const parts = async () =>
        (await prompt()).map(({ role, text }) => line("dim", role, h("pre", { tabindex: 0 }, text)));
      return line(
        "dim",
        t("asks model"),
        session.isAdmin
          ? fold(t("{0}, to {1}: the prompt", event.profile, event.purpose), parts)
          : `${event.profile} · ${event.purpose}`,
      );
    }
    case "model_replied": {
      const { cached, tokens, text, calls = [] } = event.reply;
      const words = [text, ...calls.map((call) => `${call.name} ${call.arguments}`)].filter(Boolean).join("\n");
      const summary = t("{0}: the reply", cached ? t("from the cache") : count("{0} tokens", tokens));
      return line(
        "dim",
        t("model"),
        fold(summary, () => h("pre", { tabindex: 0 }, words)),
      );
    }
    case "model_failed":
      return line("bad", t("model error"), event.error.message);
    case "model_skipped":
      return line("wary", t("not asked"), event.why);
    case "rung_spent":
      return line("wary", t("no replan"), event.why);
    case "message":
      return line("noted", t("user"), event.text);
    case "attached":
      return line("noted", t("attached"), event.attachments.map((each) => each.name).join(", "));
    case "principal_changed":
      return line("noted", t("acts as"), shown(event.principal));
    case "claimed":
      return line("wary", t("to confirm"), t("The model read something that the user's words do not say"));
    case "claim_settled":
      return line("noted", t("user"), event.confirmed ? t("confirmed it") : t("did not confirm it"));
    case "profiles_ruled_out":
      return line("wary", t("ruled out"), event.profiles.join(", "));
    case "said":
    case "said_aside":
      return line("noted", t("agent"), event.text);
    case "told":
      return line("wary", t("told model"), event.text);
    case "summarized":
      return event.text && line("dim", t("summary"), event.text);
    case "scored":
      return line("noted", t("judged"), `${brief(event.score)} ${event.reason}`);
    case "user_set":
      return line("noted", t("user set"), `${factName(event.fact)} = `, shown(event.value));
    case "disputed":
      return line("noted", t("disputed"), factName(event.fact));
    case "expired":
    case "doubted":
      return line("wary", term(event.type), event.facts.map(factName).join(", "));
    case "recalled":
    case "remembered":
      return (
        event.facts.length > 0 &&
        line("dim", term(event.type), event.facts.map((each) => factName(each.fact)).join(", "))
      );
    case "constraint_added":
      return line("noted", t("constraint"), `${event.constraint.name}: “${event.constraint.quote}”`);
    case "constraint_dropped":
      return line("noted", t("lifted"), event.name);
    case "checkpoint_passed":
      return line("good", t("checkpoint"), t("{0} holds", event.name));
    case "approval_answered":
      return line(
        "noted",
        t("approval"),
        event.granted ? t("Approved") : t("Rejected"),
        event.reason && `: “${event.reason}”`,
      );
    case "amended":
      return line("noted", t("changed"), `${action(event.call)} `, shown(event.changed));
    case "signed":
      return line("dim", t("signed by"), event.by);
    case "widened":
      return line("noted", t("more tools"), event.need);
    case "ranked":
      return event.trouble && line("wary", t("text recall"), event.trouble);
    case "supervised":
      return event.drift && line("wary", t("drift"), event.drift);
    case "plan_rejected":
      return event.issues.map((issue) => line("bad", t("bad draft"), issue));
    case "planned":
      return line("noted", t("plan"), event.plan?.steps.map((step) => step.name).join(", ") ?? event.note ?? t("none"));
    case "corrected":
      // A call that failed has already said so.
      return (event.remedy.kind !== "tell" || event.alarm.call === null) && correctionLines(event);
    case "waiting":
      return event.wait.kind !== "message" && line("wary", t("waits"), event.wait.prompt);
    case "achieved":
      return line("good", t("goal met"), shown(event.output));
    case "ended":
      return line(STATUS_TONES[statusOf(event)], term(statusOf(event)), event.reply ?? event.reason);
    default:
      return callLines(event, action);
  }
};
