// All that waits for this person. Nothing above or among the cards changes its size by itself.

const CARDS_AT_ONCE = 50;

/** @type {(signal: AbortSignal) => Child} */
const inboxView = (signal) => {
  let most = CARDS_AT_ONCE;
  /** @type {Inbox} */
  let inbox = { requests: [], unknown: 0 };
  const loadQuietly = () => void load().catch(() => {});
  const list = new RequestList(loadQuietly);
  const total = h("span", { role: "status" });
  const unknown = h("button", {
    class: "bad link",
    hidden: true,
    onclick: () => list.cards.get(inbox.requests[0])?.element.focus(),
  });
  const clear = h(
    "button",
    { onclick: () => (list.clearSettled(), loadQuietly()), disabled: true },
    t("Clear the settled"),
  );
  const more = h("button", { hidden: true, onclick: () => ((most += CARDS_AT_ONCE), loadQuietly()) });
  const empty = h("p", { class: "card dim", hidden: true }, t("Nothing is waiting for you."));

  const load = async () => {
    const { requests } = (inbox = await api("inbox"));
    fill(total, t("{0} waiting", requests.length));
    await list.follow(requests, requests.slice(0, Math.max(most, inbox.unknown)));
    const unseen = inbox.requests.filter((id) => !list.cards.has(id)).length;
    fill(more, t("Show {0} more", unseen)).hidden = unseen === 0;
    fill(unknown, count("{0} unknown outcomes", inbox.unknown)).hidden = inbox.unknown === 0;
    clear.disabled = [...list.cards.values()].every((card) => card.request.is_open);
    empty.hidden = list.cards.size > 0;
  };
  return [
    h("div", { class: "heading" }, h("h1", {}, t("Inbox")), clear),
    h("p", { class: "tally" }, total, unknown),
    list.element,
    empty,
    more,
    poll(signal, load, 1500),
  ];
};
