// Shows the data that is in the page or, if there is none, the view that the address names.

const [TOP, VIEW] = ["top", "view"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));

/** @type {Record<string, (signal: AbortSignal) => Child | Promise<Child>>} */
const VIEWS = { Runs: runsView, Inbox: inboxView, Policies: policiesView, Overview: overviewView };

let leaving = new AbortController();

/** The token lasts as long as the tab. @param {string} token */
const useToken = (token) => {
  session.token = token;
  sessionStorage.setItem("belay-token", token);
};

const showSignIn = () => {
  if (VIEW.querySelector("[type=password]")) return;
  leaving.abort();
  const token = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" });
  const send = async () => {
    useToken(token.value.trim());
    await api("caller");
    await route();
  };
  fill(TOP, TOP.firstElementChild);
  fill(VIEW, card("Sign in", form(send, field("Token", token, "static, or a JWT"), submit("Sign in"))));
  token.focus();
};

const route = async () => {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, name = "runs", id] = location.hash.split("/");
  const current = Object.keys(VIEWS).find((each) => each.toLowerCase() === name) ?? "Runs";
  const draw = async () => {
    /** @type {{principal: {id: string}, admin: boolean, approver: boolean}} */
    const { principal, admin, approver } = await api("caller");
    [session.isAdmin, session.isApprover] = [admin, approver];
    const links = Object.keys(VIEWS).map((each) =>
      h("a", { href: `#/${each.toLowerCase()}`, "aria-current": each === current && "page" }, each),
    );
    const signOut =
      session.token && h("button", { onclick: () => (useToken(""), showSignIn()) }, `Sign out ${principal.id}`);
    fill(TOP, TOP.firstElementChild, h("nav", {}, links), signOut);
    document.title = `${current} · Belay`;
    if (!id) return VIEWS[current](signal);
    const { run } = /** @type {RunReport} */ (await api(runPath(decodeURIComponent(id))));
    return runView(liveSource(run, signal));
  };
  const content = await draw().catch((error) => [problem(error), h("button", { onclick: route }, "Try again")]);
  if (!signal.aborted) fill(VIEW, content).focus({ preventScroll: true });
};

const embedded = document.getElementById("data")?.textContent;
if (embedded) {
  const { run, audit } = /** @type {FileData} */ (parseJson(embedded, true));
  fill(VIEW, run && runView(fileSource(run)), audit && auditView(audit));
} else {
  [session.token, session.signIn] = [sessionStorage.getItem("belay-token") ?? "", showSignIn];
  addEventListener("hashchange", route);
  route();
}
