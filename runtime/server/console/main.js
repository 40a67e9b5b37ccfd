// Shows the data that is in the page or, if there is none, the view that the address names.

const [TOP, VIEW] = ["top", "view"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));

/** @type {Record<string, [Phrase, (signal: AbortSignal) => Child | Promise<Child>]>} */
const VIEWS = {
  runs: ["Runs", runsView],
  inbox: ["Inbox", inboxView],
  policies: ["Policies", policiesView],
  overview: ["Overview", overviewView],
};

let leaving = new AbortController();

/** `redraw` shows the page again in the other language. @type {(redraw: () => void, links?: Child, signOut?: Child) => void} */
const drawTop = (redraw, links, signOut) => {
  document.documentElement.lang = language;
  const [lang, name] = language === "en" ? ["zh-CN", "中文"] : ["en", "English"];
  const switcher = h("button", { lang, onclick: () => (switchLanguage(), redraw()) }, name);
  fill(TOP, TOP.firstElementChild, links && h("nav", {}, links), h("div", { class: "tools" }, switcher, signOut));
};

/** The token lasts as long as the tab. @param {string} token */
const useToken = (token) => {
  session.token = token;
  ifStored(() => sessionStorage.setItem("belay-token", token));
};

const forgetUser = () => {
  ifStored(() => sessionStorage.clear());
  history.replaceState(null, "", location.pathname);
};

const signOut = () => {
  [session.token, session.id] = ["", ""];
  forgetUser();
  showSignIn("");
};

/** What was typed is kept, in case the same person comes back. @param {string} why */
const showSignIn = (why) => {
  leaving.abort();
  useToken("");
  const token = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const send = async () => {
    useToken(token.value.trim());
    await route();
  };
  document.title = `${t("Sign in")} · Belay`;
  drawTop(() => showSignIn(""));
  fill(
    VIEW,
    h("h1", {}, t("Sign in")),
    h(
      "div",
      { class: "card" },
      why && problem(why),
      form(send, field(t("Token"), token, t("static, or a JWT")), submit(t("Sign in"))),
    ),
  );
  token.focus();
};

/** Whoever follows another person in this tab gets nothing of theirs. */
const identify = async () => {
  /** @type {{principal: {id: string}, admin: boolean}} */
  const { principal, admin } = await api("caller");
  if ((drafts.get("user") ?? principal.id) !== principal.id) {
    forgetUser();
    useToken(session.token);
  }
  drafts.set("user", principal.id);
  [session.id, session.isAdmin] = [principal.id, admin];
};

const route = async () => {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const draw = async () => {
    await identify();
    if (signal.aborted) return null;
    const [, name = "runs", id] = location.hash.split("/");
    const current = Object.hasOwn(VIEWS, name) ? name : "runs";
    const links = Object.entries(VIEWS).map(([each, [title]]) =>
      h("a", { href: `#/${each}`, "aria-current": each === current && "page" }, t(title)),
    );
    drawTop(route, links, session.token && h("button", { onclick: signOut }, t("Sign out {0}", clip(session.id, 24))));
    const [title, view] = VIEWS[current];
    document.title = `${t(title)} · Belay`;
    if (!id) return view(signal);
    const { run } = /** @type {RunReport} */ (await api(runPath(decodeURIComponent(id))));
    return new RunView(liveSource(run, signal)).content;
  };
  const content = await draw().catch((error) => [problem(error), h("button", { onclick: route }, t("Try again"))]);
  if (!signal.aborted) fill(VIEW, content).focus({ preventScroll: true });
};

/** @param {FileData} data */
const showFile = (data) => {
  drawTop(() => showFile(data));
  fill(VIEW, data.run && new RunView(fileSource(data.run)).content, data.audit && auditView(data.audit));
};

const embedded = document.getElementById("data")?.textContent;
if (embedded) {
  showFile(/** @type {FileData} */ (parseJson(embedded)));
} else {
  [session.token, session.signIn] = [ifStored(() => sessionStorage.getItem("belay-token")) ?? "", showSignIn];
  addEventListener("hashchange", route);
  route();
}
