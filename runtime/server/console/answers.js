// The forms by which a person answers a request. `post` sends an answer and then shows what became of the request.

/** @typedef {(path: string, body: object) => Promise<void>} Post */

/** @type {(request: PersonRequest, wait: Waiting, post: Post) => Child} */
const approvalForm = ({ id, refusal, may_reject, has_expired, briefing }, wait, post) => {
  if (has_expired && !refusal) {
    const renew = () => post(`inbox/${encodeURIComponent(id)}/renew`, {});
    return [h("p", {}, t("This request has expired.")), form(renew, submit(t("Ask again")))];
  }
  const reason = kept(`${id} reason`, h("input", { autocomplete: "off", maxlength: 2000 }));
  const edits = briefing.arguments.flatMap(({ name, schema }) => {
    const initial = isRecord(wait.args) ? wait.args[name] : null;
    return schema && !refusal ? [{ name, ...valueField(`${id} ${name}`, name, schema, { initial }) }] : [];
  });
  const changed = () => edits.filter((edit) => edit.isChanged());
  const approve = submit("", "approve");
  const relabel = () => fill(approve, changed().length ? t("Approve with changes") : t("Approve"));
  relabel();
  const send = (/** @type {string} */ choice) => {
    const args =
      choice === "approve" ? Object.fromEntries(changed().map((edit) => [edit.name, edit.json() ?? null])) : undefined;
    return post(`approvals/${encodeURIComponent(id)}`, {
      approve: choice === "approve",
      reason: reason.value || undefined,
      args,
    });
  };
  const editor = h(
    "details",
    { open: changed().length > 0, oninput: relabel },
    h("summary", {}, t("Edit the arguments")),
    h(
      "div",
      { class: "bar" },
      edits.map((edit) => edit.element),
    ),
  );
  if (refusal) return may_reject && form(send, submit(t("Withdraw"), "reject", false));
  return form(
    send,
    edits.length > 0 && editor,
    field(t("Reason"), reason, t("optional")),
    h("div", { class: "bar" }, approve, submit(t("Reject"), "reject", false)),
  );
};

/** @type {(request: PersonRequest, wait: Waiting, post: Post) => Child} */
const questionForm = ({ id, run, briefing }, wait, post) => {
  // The solver lists the values that it would take, where the type alone does not.
  const listed = briefing.answer?.enum || !wait.action ? [] : (wait.expects ?? "").split(" | ");
  const schema =
    listed.length > 1 && isPlain(briefing.answer ?? {})
      ? { ...briefing.answer, description: t("one of {0}", listed.join(", ")) }
      : briefing.answer;
  const value = valueField(id, t("Your answer"), schema ?? {}, { required: true });
  return form(
    () => post(`${runPath(run)}/answers?text=true`, { id, answer: value.typed() }),
    value.element,
    submit(t("Answer")),
  );
};

/** If the run needs the write's result, it cannot be said to have happened without one. @type {(request: PersonRequest, post: Post) => Child} */
const outcomeForm = ({ id, run, briefing }, post) => {
  const result = briefing.answer && valueField(id, t("Its result"), briefing.answer, { required: true });
  const send = (/** @type {string} */ outcome) =>
    post(`${runPath(run)}/answers?text=true`, {
      id,
      outcome,
      answer: outcome === "done" ? result?.typed() : undefined,
    });
  const didNot = h("button", { value: "not-done", formnovalidate: true }, t("It did not happen"));
  return [
    result &&
      h("p", { class: "dim" }, t("If it happened, the run needs its result. Look that up where the write was made.")),
    form(send, result?.element, h("div", { class: "bar" }, submit(t("It happened"), "done", false), didNot)),
  ];
};

/** @type {(request: PersonRequest, post: Post) => Child} */
const handoverForm = ({ run, to_undo }, post) => {
  const send = (/** @type {string} */ choice) =>
    post(`${runPath(run)}/answers`, choice === "undone" ? { outcome: "done" } : {});
  return form(
    send,
    submit(t("Try again"), "again"),
    to_undo && submit(t("I have undone {0} myself", to_undo), "undone", false),
  );
};

/** @type {(request: PersonRequest, post: Post) => Child} */
const answerForm = (request, post) => {
  const { wait, refusal } = request;
  if (wait?.kind === "approval") return approvalForm(request, wait, post);
  if (refusal) return null;
  if (!wait) return handoverForm(request, post);
  return wait.kind === "outcome" ? outcomeForm(request, post) : questionForm(request, wait, post);
};
