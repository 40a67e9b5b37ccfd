// The console's own words, in English or Chinese. Those of agents, tools and users are never translated.

/** A page that was opened as a file may have no storage. @type {<T>(use: () => T) => T | undefined} */
const ifStored = (use) => {
  try {
    return use();
  } catch {
    return undefined;
  }
};

let language = (ifStored(() => localStorage.getItem("belay-language")) ?? navigator.language).startsWith("zh")
  ? "zh-CN"
  : "en";

const switchLanguage = () => {
  language = language === "en" ? "zh-CN" : "en";
  ifStored(() => localStorage.setItem("belay-language", language));
};

/** A name from the API, such as a status. One that is not known is shown as it is. @param {string} name */
const term = (name) => {
  const words = name.replaceAll("_", " ");
  return language !== "en" && Object.hasOwn(CHINESE, words) ? CHINESE[/** @type {Phrase} */ (words)] : words;
};

/** `{0}` stands for the first value. tsc refuses a phrase that has no Chinese.
 * @type {(phrase: Phrase, ...values: (string | number)[]) => string} */
const t = (phrase, ...values) =>
  (language === "en" ? phrase : CHINESE[phrase]).replace(/\{(\d)\}/g, (_, at) => values[at].toLocaleString(language));

/** The phrase is the plural, as in `{0} runs`. @type {(phrase: Phrase, number: number) => string} */
const count = (phrase, number) => (number === 1 ? t(phrase, number).replace(/s$/, "") : t(phrase, number));

/** @param {number} ms */
const duration = (ms) => {
  if (ms < 1000) return t("{0} ms", Math.round(ms));
  if (ms < 120e3) return t("{0} s", (ms / 1e3).toFixed(1));
  return ms < 7200e3 ? t("{0} min", (ms / 60e3).toFixed(1)) : t("{0} h", (ms / 3600e3).toFixed(1));
};

/** @param {string} time */
const when = (time) =>
  new Date(time).toLocaleString(
    language === "en" ? navigator.languages.filter((each) => each.startsWith("en")).concat("en") : language,
    {
      dateStyle: "medium",
      timeStyle: "short",
    },
  );
