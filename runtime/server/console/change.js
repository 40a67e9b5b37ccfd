// A user's change to a run. The engine says what it would do before it is made.

/** @param {boolean | null} holds */
const holdsChip = (holds) =>
  holds === null ? chip("dim", t("unknown")) : holds ? chip("good", t("holds")) : chip("bad", t("fails"));

/** @param {Preview} preview */
const endingLine = ({ status, reason, output }) => {
  if (status === null)
    return line("wary", t("then"), t("This agent has hidden values, so only an admin is shown how it would go."));
  if (status === "running") return line("noted", t("then"), t("It goes on, as its tools and its model answer."));
  return line(STATUS_TONES[status], t("then"), statusChip(status), " ", status === "finished" ? shown(output) : reason);
};

/** @param {Preview} preview */
const previewLines = (preview) => {
  const listed = (/** @type {Tone} */ tone, /** @type {Phrase} */ label, /** @type {string[]} */ names) =>
    names.length > 0 && line(tone, t(label), clip(names.join(", "), 2000));
  const checks = preview.checks.map(({ name, text, before, after }) =>
    h(
      "div",
      {},
      h("b", {}, name),
      " ",
      preview.status !== null && [holdsChip(before), " → ", holdsChip(after), " "],
      h("code", { class: "dim" }, text),
    ),
  );
  const calls = (/** @type {boolean} */ writes) =>
    preview.calls.filter((call) => call.writes === writes).map((call) => call.title);
  return [
    checks.length > 0 && line("noted", t("checks"), checks),
    preview.discards_result &&
      line(
        "bad",
        t("result"),
        preview.status ? t("The present result is discarded.") : t("The present result may be discarded."),
      ),
    listed("wary", "would redo", preview.redone),
    listed("wary", "choices at stake", preview.choices),
    listed("bad", "would undo", preview.undone),
    listed("bad", "cannot be undone", preview.standing),
    listed("wary", "writes at stake", preview.in_question),
    listed("noted", "would read", calls(false)),
    listed("bad", "would write", calls(true)),
    listed("wary", "may write", preview.may_write),
    endingLine(preview),
  ];
};

/** Its button previews the change, and only the button in the preview makes it.
 * @type {(source: RunSource, change: () => object, label: string, ...fields: Child[]) => HTMLFormElement} */
const changeForm = (source, change, label, ...fields) => {
  const place = h("div", { class: "preview", "aria-live": "polite" });
  let previewed = "";
  const send = async (/** @type {string} */ choice) => {
    const body = change();
    /** @type {Preview} */
    const preview = await api(`${runPath(source.id)}/preview?text=true`, body);
    if (json(body) !== json(change())) return false;
    // The run may have moved on since it was previewed.
    if (choice === "apply" && json(preview) === previewed) {
      await answer(source.id, body);
      source.lookAgain();
      return fill(place);
    }
    previewed = json(preview);
    const moved = choice === "apply" && problem(t("The run has changed, so this is a new preview."));
    fill(place, moved, previewLines(preview), submit(t("Apply the change"), "apply"));
    return false;
  };
  const element = form(send, fields, submit(label, "", false), place);
  element.addEventListener("input", () => fill(place));
  return element;
};

/** The user's own constraints. `source` is given if they can be changed. @type {(report: RunReport, source: RunSource | null) => Child} */
const constraintsCard = ({ run, constraints }, source) => {
  const listed = Object.entries(constraints).map(([name, text]) => [
    line("noted", name, h("code", {}, text)),
    source && changeForm(source, () => ({ drop_constraint: [name] }), t("Lift {0}…", name)),
  ]);
  const words = kept(`${run} constraint`, h("input", { required: true, autocomplete: "off" }));
  const adding =
    source &&
    changeForm(
      source,
      () => ({ constrain: [words.value] }),
      t("Preview"),
      field(t("Add a constraint"), words, t("a fact, a comparison and a value, as in total <= 100")),
    );
  return (adding || listed.length > 0) && card(t("Your constraints"), listed, adding);
};
