// Values and types, as people read them.

/** Numbers keep their digits, where the browser can. The API tags what JSON cannot say, as in `{"$duration": "1ms"}`.
 * @param {string} text @returns {unknown} */
const parseJson = (text) =>
  JSON.parse(text, (_key, value, context) => {
    const digits = context?.source ?? "";
    if (typeof value === "number" && /^[-\d.]{17,}$/.test(digits) && `${value}` !== digits) return exactNumber(digits);
    if (!isRecord(value) || Object.keys(value).length !== 1) return value;
    return value.$duration ?? value.$time ?? value.$number ?? value;
  });

/** @param {string} digits */
const exactNumber = (digits) => JSON.rawJSON?.(digits) ?? Number(digits);

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isRecord = (value) => !!value && typeof value === "object" && !Array.isArray(value) && !JSON.isRawJSON?.(value);

/** On one line. @type {(value: unknown) => string} */
const brief = (value) => {
  const inner = (/** @type {unknown} */ part) =>
    isRecord(part) || Array.isArray(part) ? `(${brief(part)})` : brief(part);
  if (Array.isArray(value)) return value.map(inner).join(", ");
  if (isRecord(value))
    return Object.entries(value)
      .map(([name, part]) => `${name}: ${inner(part)}`)
      .join(", ");
  if (typeof value === "boolean") return value ? t("yes") : t("no");
  if (value == null) return t("none");
  return typeof value === "string" ? unhidden(value) : json(value);
};

/** Names beside their values. @param {[Child, Child][]} rows */
const pairs = (rows) =>
  h(
    "dl",
    {},
    rows.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** With nothing left out. @type {(value: unknown) => Child} */
const inFull = (value) => {
  if (["[]", "{}", '""'].includes(json(value))) return h("i", { class: "dim" }, t("empty"));
  if (Array.isArray(value))
    return h(
      "ul",
      { class: "items" },
      value.map((item) => h("li", {}, inFull(item))),
    );
  if (isRecord(value)) return pairs(Object.entries(value).map(([name, part]) => [unhidden(name), inFull(part)]));
  return h(typeof value === "string" ? "span" : "var", { class: "value" }, brief(value));
};

/** A short value as it is, and a long one behind its start. @param {unknown} value */
const shown = (value) => {
  const text = brief(value);
  return text.length <= 160 ? inFull(value) : fold(clip(text, 120), () => inFull(value));
};

/** @param {Schema} schema */
const kindOf = (schema) => [schema.type ?? []].flat().find((kind) => kind !== "null");

/** What may be typed for a value of this type. @type {(schema: Schema) => string} */
const typeInWords = (schema) => {
  const { minimum, maximum, exclusiveMaximum, pattern, format, description } = schema;
  const kinds = {
    integer: t("a whole number"),
    number: t("a number"),
    array: isPlain(schema.items) ? t("one on each line") : t("written as JSON"),
    object: t("written as JSON"),
  };
  const words = [
    description?.replace(/A duration such as .*/, t("a length of time, such as 30s, 10m or 7d")),
    kinds[/** @type {keyof typeof kinds} */ (kindOf(schema))],
    format === "date-time" && t("a time, such as 2025-01-31T09:00:00Z"),
    minimum != null && t("at least {0}", brief(minimum)),
    maximum != null && t("at most {0}", brief(maximum)),
    exclusiveMaximum != null && t("less than {0}", brief(exclusiveMaximum)),
    pattern && t("matching {0}", pattern),
  ];
  return words.filter(Boolean).join(" · ");
};

/** @param {Schema | undefined} schema */
const isPlain = (schema) => ["string", "integer", "number"].includes(kindOf(schema ?? {}) ?? "");
