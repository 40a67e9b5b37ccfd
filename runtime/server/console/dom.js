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

/** In a value, nothing at all is invisible. @param {string} text */
const unhidden = (text) => text.replace(/[\p{Cf}\p{DI}]/gu, escaped);

/** @param {unknown} value */
const json = (value) => JSON.stringify(value) ?? "";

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

/** @type {(tone: Tone, text: string) => HTMLElement} */
const chip = (tone, text) => h("span", { class: `chip ${tone}` }, text);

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

/** An element, and the means to draw it again when what it shows has changed. @param {string} [name] */
const region = (name) => {
  const element = h("div", { class: name });
  return { element, draw: redrawer(element) };
};

/** Draws a list in which an item stays as it is for as long as its key does. @type {(element: Element, items: [string, () => HTMLElement][]) => void} */
const reconcile = (element, items) => {
  const [keys, staying] = [new Set(items.map(([key]) => key)), new Map()];
  const hadFocus = element.contains(document.activeElement);
  for (const child of [...element.children]) {
    const key = child.getAttribute("data-key") ?? "";
    if (keys.has(key)) staying.set(key, child);
    else child.remove();
  }
  let next = element.firstElementChild;
  for (const [key, draw] of items) {
    const child = staying.get(key) ?? draw();
    child.setAttribute("data-key", key);
    if (child === next) next = child.nextElementSibling;
    else element.insertBefore(child, next);
  }
  if (hadFocus) keepFocus(element);
};
