// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @type {<T extends Element>(element: T, attributes: Record<string, unknown>, children: Child[]) => T} */
const dress = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
};

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Record<string, unknown>, ...children: Child[]) => HTMLElementTagNameMap[K]} */
const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Record<string, unknown>, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's content. @type {<T extends Element>(element: T, ...children: Child[]) => T} */
const fill = (element, ...children) => {
  const content = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) content.append(typeof child === "string" ? visible(child) : child);
  };
  add(children);
  element.replaceChildren(content);
  return element;
};

/** @param {string} char */
const escaped = (char) => `\\u${(char.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`;

/** Controls and changes of direction could make text read as what it is not. @param {string} text */
const visible = (text) => text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, escaped);

/** JSON in which nothing is invisible. @type {(value: unknown, indent?: number) => string} */
const json = (value, indent) => (JSON.stringify(value, null, indent) ?? "").replace(/[\p{Cf}\p{DI}]/gu, escaped);

/** Numbers keep their digits, where the browser can. Events tag what JSON cannot say, as in `{"$duration": "1ms"}`.
 * @type {(text: string, hasEvents?: boolean) => unknown} */
const parseJson = (text, hasEvents) =>
  JSON.parse(text, (_key, value, context) => {
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context?.source)
      return JSON.rawJSON?.(context.source) ?? value;
    if (!hasEvents || !value || typeof value !== "object") return value;
    const tagged = /** @type {Record<string, unknown>} */ (value);
    return tagged.$duration ?? tagged.$time ?? tagged.$number ?? value;
  });

/** To a width in which a Chinese character counts twice. @type {(text: string, width: number) => string} */
const clip = (text, width) => {
  let kept = "";
  for (const char of text) {
    width -= char > "\u2e7f" ? 2 : 1;
    if (width < 0) return `${kept}…`;
    kept += char;
  }
  return kept;
};

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} ms */
const duration = (ms) => {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120e3) return `${(ms / 1e3).toFixed(1)} s`;
  return ms < 7200e3 ? `${Math.round(ms / 60e3)} min` : `${Math.round(ms / 3600e3)} h`;
};

/** @param {string} time */
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @type {(tone: Tone, text: string) => HTMLElement} */
const chip = (tone, text) => h("span", { class: `chip ${tone}` }, text);

/** @type {Record<Status, Tone>} */
const STATUS_TONES = { running: "noted", waiting: "wary", finished: "good", interrupted: "bad", failed: "bad" };

/** @param {Status} status */
const statusChip = (status) => chip(STATUS_TONES[status], status);

/** @param {...Child} children */
const dim = (...children) => h("span", { class: "dim" }, children);

/** @type {(title: Child, ...children: Child[]) => HTMLElement} */
const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), children);

/** @type {(label: string, control: HTMLElement, hint?: Child) => HTMLElement} */
const field = (label, control, hint) => h("label", {}, h("span", {}, label, " ", dim(hint)), control);

/** @type {(names: string[], rows: Child[][]) => HTMLElement} */
const table = (names, rows) =>
  h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        names.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h("tbody", {}, rows.map(tableRow)),
  );

/** @param {Child[]} cells */
const tableRow = (cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

/** @type {(tone: Tone | "", label: string, ...children: Child[]) => HTMLElement} */
const line = (tone, label, ...children) =>
  h("div", { class: "line" }, h("span", { class: `label ${tone}` }, label), h("div", {}, children));

/** Its content is made when it is first opened. @type {(summary: Child, content: () => Child | Promise<Child>) => HTMLDetailsElement} */
const fold = (summary, content) => {
  const body = h("div");
  const ontoggle = async () => body.hasChildNodes() || fill(body, await Promise.resolve(content()).catch(problem));
  return h("details", { ontoggle }, h("summary", {}, summary), body);
};

/** A short value as it is, and a long one behind its start. @param {unknown} value */
const shown = (value) => {
  const text = json(value);
  if (text.length <= 160) return h("code", {}, text);
  return fold(h("code", {}, clip(text, 120)), () => h("pre", { tabindex: 0 }, json(value, 2)));
};

/** @param {unknown} error */
const problem = (error) =>
  h("p", { class: "problem", role: "alert" }, error instanceof Error ? error.message : String(error));

/** If what had the focus is gone, the keyboard goes on from its place. @param {Element} element */
const keepFocus = (element) => {
  if (element.contains(document.activeElement) || !(element instanceof HTMLElement)) return;
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
};

/** Gives a function that draws again only if what it is told has changed, so that focus and typed text stay. @param {Element} element */
const redrawer = (element) => {
  let last = "";
  return (/** @type {unknown} */ basis, /** @type {() => Child} */ draw) => {
    const key = json([basis]);
    const hadFocus = element.contains(document.activeElement);
    if (key !== last) fill(element, draw());
    if (hadFocus) keepFocus(element);
    last = key;
  };
};

/** Draws a list in which an item stays as it is for as long as its key does. @type {(element: Element, items: [string, () => HTMLElement][]) => void} */
const reconcile = (element, items) => {
  const [keys, kept] = [new Set(items.map(([key]) => key)), new Map()];
  const hadFocus = element.contains(document.activeElement);
  for (const child of [...element.children]) {
    const key = child.getAttribute("data-key") ?? "";
    if (keys.has(key)) kept.set(key, child);
    else child.remove();
  }
  let next = element.firstElementChild;
  for (const [key, draw] of items) {
    const child = kept.get(key) ?? draw();
    child.setAttribute("data-key", key);
    if (child === next) next = child.nextElementSibling;
    else element.insertBefore(child, next);
  }
  if (hadFocus) keepFocus(element);
};
