// Where a run's page gets its events and states: from the API, or from the file that it is in.

/** Gives the server-sent events of each chunk that arrives. @param {Response} response */
async function* sentEvents(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; reader && !(part = await reader.read()).done;) {
    const blocks = (rest + part.value).split(/\r?\n\r?\n/);
    rest = blocks.pop() ?? "";
    yield blocks.flatMap((block) => {
      const lines = block.split(/\r?\n/);
      const named = (/** @type {string} */ name) =>
        lines.filter((each) => each.startsWith(name)).map((each) => each.slice(name.length).trim());
      const data = named("data:").join("\n");
      return data ? [{ name: named("event:")[0] ?? "message", data: parseJson(data) }] : [];
    });
  }
}

/** @type {(id: string, signal: AbortSignal) => RunSource} */
const liveSource = (id, signal) => {
  let [next, hasEnded, isWanted] = [0, false, false];
  let wake = () => {};

  /** EventSource cannot send a credential. @type {(listener: RunListener, until: AbortSignal) => Promise<void>} */
  const listen = async (listener, until) => {
    const response = await request(`${runPath(id)}/events?drafts=true`, {
      signal: until,
      headers: next ? { "Last-Event-ID": `${next - 1}` } : {},
    });
    listener.connected(true);
    for await (const events of sentEvents(response)) {
      /** @type {RunRecord[]} */
      const records = [];
      const flush = () => records.length && listener.take(records.splice(0));
      for (const { name, data } of events) {
        if (name === "draft") {
          flush();
          listener.draft(/** @type {{text: string}} */ (data).text);
        } else if (name === "message") {
          const { event } = /** @type {RunRecord} */ (data);
          records.push(/** @type {RunRecord} */ (data));
          next += 1;
          if (event.type === "resumed" || event.type === "ended")
            hasEnded = event.type === "ended" && event.status !== "interrupted";
        }
      }
      flush();
    }
  };

  /** @param {RunListener} listener */
  const follow = async (listener) => {
    // A run that has ended may yet be corrected, from here or while the tab was hidden.
    document.addEventListener("visibilitychange", () => source.lookAgain(), { signal });
    while (!signal.aborted) {
      // A browser has six connections for a host, so a tab that is not seen gives its own up.
      const hiding = new AbortController();
      document.addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
      let isOver = document.hidden && next > 0;
      isWanted = false;
      try {
        if (!isOver) await listen(listener, AbortSignal.any([signal, hiding.signal]));
        isOver ||= hasEnded;
      } catch (error) {
        isOver = error instanceof Refused && error.status === 404;
        listener.connected(hiding.signal.aborted || isOver);
      }
      hiding.abort();
      if (isOver && !isWanted) await new Promise((resolve) => (wake = () => resolve(null)));
      else await pause(isWanted ? 0 : 700);
    }
  };

  /** @type {RunSource} */
  const source = {
    id,
    isLive: true,
    hasState: () => true,
    state: (at) => api(`${runPath(id)}/state?at=${at}`),
    prompt: async (at) => /** @type {{prompt: Prompt}} */ (await api(`${runPath(id)}/prompt?at=${at}`)).prompt,
    follow,
    lookAgain: () => {
      isWanted = true;
      wake();
    },
  };
  return source;
};

/** @type {(run: NonNullable<FileData["run"]>) => RunSource} */
const fileSource = ({ id, records, states, prompts }) => ({
  id,
  isLive: false,
  hasState: (at) => at in states,
  state: async (at) => states[at],
  prompt: async (at) => prompts[at] ?? Promise.reject(new Error(t("This file holds only the latest prompts."))),
  follow: (listener) => listener.take(records),
  lookAgain: () => {},
});
