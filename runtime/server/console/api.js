// Calls the public API, with the token that this tab was given.

const session = { token: "", isAdmin: true, isApprover: true, signIn: () => {} };

/** @type {(path: string, options?: RequestInit) => Promise<Response>} */
const request = async (path, options = {}) => {
  const headers = new Headers(options.headers);
  if (session.token) headers.set("Authorization", `Bearer ${session.token}`);
  const response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) session.signIn();
  const body = await response.json().catch(() => ({}));
  throw new Error(body.detail ?? `The server answered ${response.status}.`);
};

/** With a body it posts. @type {<T>(path: string, body?: object) => Promise<T>} */
const api = async (path, body) => {
  const response = await request(path, body && { method: "POST", body: JSON.stringify(body) });
  return /** @type {never} */ (parseJson(await response.text()));
};

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Repeats until the view is left. A failure is shown in `notice` for as long as it lasts.
 * @type {(signal: AbortSignal, notice: Element, work: () => Promise<void>, every?: number) => Promise<void>} */
const poll = async (signal, notice, work, every = 2000) => {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    if (isFirst || !document.hidden)
      await work().then(
        () => fill(notice),
        (error) => fill(notice, problem(error)),
      );
    await pause(every);
  }
};

/** @param {string} id */
const runPath = (id) => `runs/${encodeURIComponent(id)}`;

/** @type {(id: string, signal: AbortSignal) => RunSource} */
const liveSource = (id, signal) => ({
  id,
  isLive: true,
  hasState: () => true,
  state: (at) => api(`${runPath(id)}/state?at=${at}`),
  prompt: async (at) => /** @type {{prompt: Prompt}} */ (await api(`${runPath(id)}/prompt?at=${at}`)).prompt,
  // EventSource cannot send a credential. The stream of an ended run closes, and the run may yet be corrected.
  follow: async (take, connected) => {
    for (let next = 0; !signal.aborted; await pause(700)) {
      // A browser has six connections for a host, so a tab that is not seen gives its own up.
      if (document.hidden) continue;
      const hiding = new AbortController();
      document.addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
      try {
        const response = await request(`${runPath(id)}/events`, {
          signal: AbortSignal.any([signal, hiding.signal]),
          headers: next ? { "Last-Event-ID": `${next - 1}` } : {},
        });
        const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
        connected(true);
        for (let rest = "", part; reader && !(part = await reader.read()).done;) {
          const lines = (rest + part.value).split("\n");
          rest = lines.pop() ?? "";
          const records = lines
            .filter((each) => each.startsWith("data:"))
            .map((each) => parseJson(each.slice(5), true));
          next += records.length;
          if (records.length) take(/** @type {RunRecord[]} */ (records));
        }
      } catch {
        connected(hiding.signal.aborted);
      }
      hiding.abort();
    }
  },
});

/** @type {(run: NonNullable<FileData["run"]>) => RunSource} */
const fileSource = ({ id, records, states, prompts }) => ({
  id,
  isLive: false,
  hasState: (at) => at in states,
  state: async (at) => states[at],
  prompt: async (at) => prompts[at] ?? Promise.reject(new Error("This file holds only the latest prompts.")),
  follow: (take) => take(records),
});
