// Forms, and the controls that are made from a value's type.

/** What has been typed lasts as long as the tab, through redraws, Back and reloads, until it is sent. */
const drafts = {
  get: (/** @type {string} */ key) => ifStored(() => sessionStorage.getItem(`draft ${key}`)) ?? null,
  set: (/** @type {string} */ key, /** @type {string} */ text) =>
    ifStored(() => sessionStorage.setItem(`draft ${key}`, text)),
  drop: (/** @type {string} */ key) => ifStored(() => sessionStorage.removeItem(`draft ${key}`)),
};

/** @type {<T extends Control>(key: string, control: T, initial?: string) => T} */
const kept = (key, control, initial = "") => {
  control.value = drafts.get(key) ?? initial;
  control.dataset.draft = key;
  control.addEventListener("input", () => drafts.set(key, control.value));
  return control;
};

/** Safari ends the composition before it sends the key, and then only the code tells. @param {KeyboardEvent} event */
const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** A form that posts once at a time, and shows why if it is refused. `send` is given the button that was used, and
 * gives false if what was typed is still wanted.
 * @type {(send: (choice: string) => Promise<unknown>, ...children: Child[]) => HTMLFormElement} */
const form = (send, ...children) => {
  const notice = h("div", { class: "notice" });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    const controls = /** @type {Control[]} */ ([...element.querySelectorAll("[data-draft]")]);
    const sent = controls.map((control) => control.value);
    try {
      if ((await send(event.submitter?.getAttribute("value") ?? "")) !== false)
        controls.forEach((control, at) => clearSent(control, sent[at]));
      fill(notice);
    } catch (error) {
      fill(notice, problem(error));
    }
    element.ariaBusy = "false";
  };
  // Enter must not stand for one of two choices, nor send a word that an input method is still making.
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const isChoice = element.querySelectorAll("button[value]:not([value=''])").length > 1;
    const isInField = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (event.key === "Enter" && isInField && (isChoice || isComposing(event))) event.preventDefault();
  };
  const element = h("form", { onsubmit, onkeydown }, children, notice);
  return element;
};

/** What was typed while the request was out stays. @type {(control: Control, sent: string) => void} */
const clearSent = (control, sent) => {
  if (control.value.startsWith(sent)) control.value = control.value.slice(sent.length);
  const key = control.dataset.draft ?? "";
  if (control.value) drafts.set(key, control.value);
  else drafts.drop(key);
};

/** @type {(label: string, value?: string, isMain?: boolean) => HTMLElement} */
const submit = (label, value = "", isMain = true) => h("button", { value, class: isMain ? "main" : null }, label);

/** Each choice is a value and its label. @type {(choices: string[][], attributes?: Record<string, unknown>) => HTMLSelectElement} */
const select = (choices, attributes = {}) =>
  h(
    "select",
    attributes,
    choices.map(([value, label = value]) => h("option", { value }, label)),
  );

/** @type {(schema: Schema, required: boolean, placeholder?: string) => Control} */
const controlFor = (schema, required, placeholder) => {
  const names = schema.enum?.filter((each) => typeof each === "string").map((each) => [each]);
  const choices =
    kindOf(schema) === "boolean"
      ? [
          ["true", t("yes")],
          ["false", t("no")],
        ]
      : names;
  if (choices) return select([["", placeholder ?? ""], ...choices], { required });
  if (kindOf(schema) === "array" || kindOf(schema) === "object")
    return h("textarea", { required, placeholder, rows: 2 });
  return h("input", { required, placeholder, autocomplete: "off" });
};

/** What does not fit is sent as text, so that the server says what is wrong with it. @type {(text: string, schema: Schema) => unknown} */
const fromText = (text, schema) => {
  const [kind, narrow] = [kindOf(schema), text.normalize("NFKC").trim()];
  if (kind === "string") return text;
  if (kind === "boolean") return text === "true";
  if (kind === "array" && isPlain(schema.items))
    return text
      .split("\n")
      .filter(Boolean)
      .map((each) => fromText(each, schema.items ?? {}));
  if (isPlain(schema))
    return /^-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/.test(narrow)
      ? exactNumber(narrow.replaceAll(",", ""))
      : text;
  try {
    return JSON.parse(text, (_key, value, context) =>
      typeof value === "number" && context?.source ? exactNumber(context.source) : value,
    );
  } catch {
    return text;
  }
};

/** @type {(value: unknown, schema: Schema) => string} */
const asText = (value, schema) => {
  if (value == null) return "";
  if (Array.isArray(value) && isPlain(schema.items))
    return value.map((each) => asText(each, schema.items ?? {})).join("\n");
  return typeof value === "string" && kindOf(schema) ? value : JSON.stringify(value);
};

/** A control for one value, or for each field of a record. `json` gives undefined if nothing was typed, and `typed`
 * leaves a plain value as its text, for the routes that read text.
 * @type {(key: string, label: string, schema: Schema, options?: {required?: boolean, initial?: unknown, placeholder?: string}) => ValueField} */
const valueField = (key, label, schema, { required = false, initial, placeholder } = {}) => {
  if (schema.properties && Object.keys(schema.properties).length) {
    const parts = Object.entries(schema.properties).map(([name, part]) => {
      const options = {
        required: required && schema.required?.includes(name),
        initial: isRecord(initial) ? initial[name] : null,
      };
      return { name, ...valueField(`${key}.${name}`, name, part, options) };
    });
    const whole = () => {
      const given = parts.map((part) => [part.name, part.json()]).filter(([, value]) => value !== undefined);
      return given.length || required ? Object.fromEntries(given) : undefined;
    };
    const element = h(
      "fieldset",
      {},
      h("legend", {}, label),
      parts.map((part) => part.element),
    );
    return { element, json: whole, typed: whole, isChanged: () => parts.some((part) => part.isChanged()) };
  }
  const text = asText(initial, schema);
  // A one-line control would drop the line breaks of a text that is being edited.
  const control = text.includes("\n")
    ? h("textarea", { required, rows: 3 })
    : controlFor(schema, required, placeholder);
  control.value = text;
  const untouched = control.value;
  kept(key, control, text);
  const value = () => (control.value ? fromText(control.value, schema) : undefined);
  return {
    element: field(label, control, typeInWords(schema)),
    json: value,
    typed: () => (kindOf(schema) === "array" ? value() : control.value || undefined),
    isChanged: () => control.value !== untouched,
  };
};
