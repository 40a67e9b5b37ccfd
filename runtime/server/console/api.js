// Calls the public API, with the token that this tab was given.

/** @type {{token: string, id: string, isAdmin: boolean, signIn: (why: string) => void}} */
const session = { token: "", id: "", isAdmin: true, signIn: () => {} };

class Refused extends Error {
  /** @param {string} detail @param {number} status */
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
const request = async (path, options = {}) => {
  const [headers, { token }] = [new Headers(options.headers), session];
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Error(t("The server cannot be reached."));
  });
  if (response.ok) return response;
  let { detail = t("The server answered {0}.", response.status) } = await response.json().catch(() => ({}));
  if (response.status === 401) {
    const hasExpired = detail.includes("expired");
    detail = hasExpired
      ? t("Your token has expired. Sign in with a new one.")
      : t("The server does not accept this token.");
    if (token === session.token) session.signIn(token && detail);
  }
  throw new Refused(detail, response.status);
};

/** With a body it posts. @type {<T>(path: string, body?: object, options?: RequestInit) => Promise<T>} */
const api = async (path, body, options) => {
  const response = await request(path, { ...(body && { method: "POST", body: JSON.stringify(body) }), ...options });
  return /** @type {never} */ (parseJson(await response.text()));
};

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Repeats until the view is left. Gives the place where a failure is shown for as long as it lasts, which lies over
 * the page so that it moves nothing. @type {(signal: AbortSignal, work: () => Promise<void>, every?: number) => HTMLElement} */
const poll = (signal, work, every = 2000) => {
  const notice = h("div", { class: "toast" });
  const redraw = redrawer(notice);
  const repeat = async () => {
    for (let isFirst = true; !signal.aborted; isFirst = false) {
      if (isFirst || !document.hidden) {
        const error = await work().catch((error) => error);
        redraw(error?.message, () => error && problem(error));
      }
      await pause(every);
    }
  };
  repeat();
  return notice;
};

/** @param {string} id */
const runPath = (id) => `runs/${encodeURIComponent(id)}`;

/** @type {(run: string, body: object) => Promise<unknown>} */
const answer = (run, body) => api(`${runPath(run)}/answers?text=true`, body);
