// The server draws every page. This signs in, fetches the page for the address, and keeps it current.

const BUSY_MS = 1000;
/** Ages, a worker's death and a transaction that commits out of order make no newer event. */
const IDLE_MS = 10_000;
const RETRY_MS = 2000;

const root = document.documentElement;
const app = document.querySelector("#app");
const toast = document.querySelector("#toast");

let drawing;
let listening;
let refreshTimer;
let toastTimer;

function tell(text, isProblem = false) {
  clearTimeout(toastTimer);
  toast.textContent = text;
  toast.className = isProblem ? "problem" : "";
  if (!isProblem) toastTimer = setTimeout(() => toast.replaceChildren(), 6000);
}

async function request(path, { body, ...options } = {}) {
  const headers = { authorization: `Bearer ${localStorage.token}`, "content-type": "application/json" };
  const response = await fetch(path, { ...options, headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  const { problems } = await response.json();
  if (problems[0].code === "signed_out") showSignIn();
  throw new Error(problems.map(({ message, next }) => `${message}\n${next}`).join("\n\n"));
}

function showSignIn() {
  localStorage.removeItem("token");
  listening?.abort();
  drawing?.abort();
  clearTimeout(refreshTimer);
  if (document.forms.session) return;
  document.title = "Sign in · teatree";
  app.replaceChildren(document.querySelector("#sign-in").content.cloneNode(true));
  document.forms.session.password.focus();
}

/** An update leaves alone what a person has typed or folded. */
const callbacks = {
  beforeNodeMorphed: (node) => !node.classList?.contains("edited"),
  beforeAttributeUpdated: (name) => name !== "open",
};

/** Fetches the page for the address. A `fresh` one replaces what is shown, and any other updates it in place. */
async function draw(fresh = false) {
  if (!localStorage.token) return showSignIn();
  // An update waits its turn, so that a stream of them cannot starve the page or undo a move to another.
  if (drawing && !fresh) return Object.assign(drawing, { again: true });
  drawing?.abort();
  const own = (drawing = new AbortController());
  let wait = RETRY_MS;
  try {
    const response = await request(`/api/page${location.pathname}${location.search}`, { signal: own.signal });
    const { title, html, busy } = await response.json();
    document.title = title;
    if (fresh) {
      app.innerHTML = html;
      scrollTo(0, 0);
      app.querySelector("h1").focus();
    } else Idiomorph.morph(app, html, { morphStyle: "innerHTML", callbacks });
    wait = own.again ? 0 : busy && !document.hidden ? BUSY_MS : IDLE_MS;
  } catch (error) {
    if (fresh && !own.signal.aborted) tell(error.message, true);
  }
  if (drawing !== own) return;
  drawing = undefined;
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(() => void draw(), wait);
}

/** `EventSource` cannot send a header. A hidden tab lets go, since a browser has only six connections to a host. */
async function listen() {
  listening?.abort();
  const { signal } = (listening = new AbortController());
  while (!signal.aborted && !document.hidden && localStorage.token) {
    try {
      const events = (await request("/api/events", { signal })).body.getReader();
      root.classList.remove("offline");
      while (!(await events.read()).done) void draw();
    } catch {
      // Shown as being offline, below.
    }
    if (!signal.aborted) root.classList.add("offline");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function go(address, stay = false) {
  history[stay ? "replaceState" : "pushState"](null, "", address);
  return draw(!stay);
}

/** What has been sent and not yet answered, so that a double click runs nothing twice. */
const running = new Set();

async function run(button, form) {
  const { run: name, input, confirm: question, goTo } = button.dataset;
  const body = { ...JSON.parse(input), ...Object.fromEntries(new FormData(form)) };
  const key = JSON.stringify([name, body]);
  if (running.has(key) || (question && !confirm(question))) return;
  running.add(key);
  root.classList.add("working");
  try {
    tell((await (await request(`/api/run/${name}`, { method: "POST", body })).json()).message);
  } finally {
    running.delete(key);
    root.classList.toggle("working", running.size > 0);
  }
  button.form?.classList.remove("edited");
  await (goTo && goTo !== location.pathname + location.search ? go(goTo) : draw());
}

async function signIn(form) {
  const response = await request("/session", { method: "POST", body: Object.fromEntries(new FormData(form)) });
  localStorage.token = (await response.json()).token;
  tell("");
  await start();
}

async function onSubmit(event) {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (form === document.forms.session) return signIn(form);
  if (submitter?.dataset.run) return run(submitter, form);
  form.classList.remove("edited");
  return go(`${form.action}?${new URLSearchParams(new FormData(form))}`, "stay" in form.dataset);
}

async function onClick(event) {
  const target = event.target.closest("a, button, #toast");
  if (!target) return;
  if (target === toast) tell("");
  else if (target.id === "theme") {
    const isDark = getComputedStyle(root).colorScheme === "dark";
    root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  } else if (target.id === "sign-out") await request("/api/session", { method: "DELETE" }).finally(showSignIn);
  else if (target.type === "button") await run(target);
  else if (target.matches("a[href^='/']") && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    await go(target.href, "stay" in target.dataset);
  } else if (target.matches(".skip")) {
    event.preventDefault();
    document.querySelector("#main").focus();
  }
}

function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (key === "Escape") {
    tell("");
    // In a box, j and k are letters.
    target.closest(".item form")?.querySelector("button").focus();
  }
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit(target.form.querySelector("[type=submit]"));
  if (ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return;
  const items = [...app.querySelectorAll("[data-item], .item textarea")];
  const step = { j: 1, k: -1 }[key];
  const at = items.findIndex((item) => item === target || item.form?.contains(target));
  const next = key === "/" ? document.forms.find?.q : step && items[at + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

async function start() {
  await draw(true);
  void listen();
}

const reporting = (handler) => (event) => void handler(event).catch(({ message }) => tell(message, true));

addEventListener("submit", reporting(onSubmit));
addEventListener("click", reporting(onClick));
addEventListener("keydown", onKey);
addEventListener("input", ({ target }) => target.form?.classList.add("edited"));
addEventListener("popstate", () => void draw(true));
document.addEventListener("visibilitychange", () => void listen());
if (localStorage.theme) root.dataset.theme = localStorage.theme;
void start();
