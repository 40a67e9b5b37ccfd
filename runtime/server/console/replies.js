// The forms by which a person replies to a run.

/** A form that posts once at a time, and shows why if it is refused. `send` is given the button that was used.
 * @type {(send: (choice: string) => Promise<unknown>, ...children: Child[]) => HTMLFormElement} */
const form = (send, ...children) => {
  const notice = h("div", { class: "notice" });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    await send(event.submitter?.getAttribute("value") ?? "").then(
      () => (element.reset(), fill(notice)),
      (error) => fill(notice, problem(error)),
    );
    element.ariaBusy = "false";
  };
  const element = h("form", { onsubmit }, children, notice);
  return element;
};

/** @type {(label: string, value?: string, isMain?: boolean) => HTMLElement} */
const submit = (label, value = "", isMain = true) => h("button", { value, class: isMain ? "main" : null }, label);

/** Every argument in full, since that is what is allowed. @param {Waiting} wait */
const exactCall = ({ action, args }) => action && h("pre", { class: "call" }, `${action} ${json(args, 2)}`);

/** @type {(wait: Waiting, canApprove?: boolean) => Child} */
const approvalForm = (wait, canApprove = true) => [
  h("p", {}, wait.prompt),
  exactCall(wait),
  h(
    "p",
    { class: "dim" },
    `Asked by ${wait.rules.join(", ")}, of ${wait.of === "user" ? "the run's user" : "an approver"}.`,
    wait.expires && ` It expires ${when(wait.expires)}.`,
  ),
  canApprove &&
    form(
      (choice) => api(`approvals/${encodeURIComponent(wait.id)}`, { approve: choice === "yes" }),
      submit("Approve", "yes"),
      submit("Reject", "no", false),
    ),
];

/** @param {string} run */
const chatForm = (run) => {
  const words = h("input", { required: true, autocomplete: "off" });
  return form(() => api(`${runPath(run)}/messages`, { message: words.value }), field("Message", words), submit("Send"));
};

/** @type {(run: string, body: object) => Promise<unknown>} */
const answer = (run, body) => api(`${runPath(run)}/answers?text=true`, body);

/** What a run that has stopped needs of a person: a title, and the means to give it. @type {(report: RunReport) => [string, Child] | null} */
const need = ({ run, status, reason, waiting }) => {
  const value = h("input", { autocomplete: "off", required: waiting?.kind === "question" });
  if (status === "interrupted") {
    const send = () => (value.value ? api(`${runPath(run)}/messages`, { message: value.value }) : answer(run, {}));
    return [
      "Handed over",
      [h("p", {}, reason), form(send, field("What it lacks", value, "if anything"), submit("Go on"))],
    ];
  }
  switch (waiting?.kind) {
    case "approval":
      // Whoever else sees a run owns it, and nobody approves their own.
      return [
        "Approval needed",
        approvalForm(waiting, waiting.of === "user" || (session.isAdmin && session.isApprover)),
      ];
    case "question": {
      const send = () => answer(run, { id: waiting.id, answer: value.value });
      return [
        "Question",
        [h("p", {}, waiting.prompt), form(send, field("Answer", value, waiting.expects), submit("Answer"))],
      ];
    }
    case "outcome": {
      const send = (/** @type {string} */ outcome) =>
        answer(run, { id: waiting.id, outcome, answer: value.value || undefined });
      // Enter must not stand for either choice.
      value.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
      const choices = [submit("It happened", "done", false), submit("It did not", "not-done", false)];
      return [
        "Outcome unknown",
        [h("p", {}, waiting.prompt), exactCall(waiting), form(send, field("Its result", value, "if known"), choices)],
      ];
    }
    default:
      return null;
  }
};
