import { html } from "hono/html";
import { asFailure } from "../../core/problems.js";
import { spelledOut } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { read } from "./commands.js";
import { countWaiting } from "./pages/inbox.js";
import { type Address, type Drawn, heading, icon, type Icon, type Page, problem } from "./parts.js";

const sections: [label: string, href: string, icon: Icon, covers: RegExp][] = [
  ["Inbox", "/", "inbox", /^\/?$|^\/(approvals|offers)/],
  ["Tickets", "/board", "board", /^\/(board|tickets)/],
  ["Cost", "/cost", "cost", /^\/cost/],
  ["System", "/system", "system", /^\/(system|claims)/],
  ["Prompts", "/prompts", "prompts", /^\/prompts/],
  ["Settings", "/settings", "settings", /^\/settings/],
];

const logo = html`<img src="/assets/icon.svg" alt="" width="28" height="28" />`;

/** All that is served before signing in. It holds no data. */
export const shell = html`<!doctype html>
  <html lang="en">
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>teatree</title>
      <link rel="icon" href="/assets/icon.svg" />
      <link rel="stylesheet" href="/assets/app.css" />
      <script defer src="/assets/idiomorph.js"></script>
      <script type="module" src="/assets/app.js"></script>
    </head>
    <body>
      <div id="app"><noscript>The dashboard needs JavaScript.</noscript></div>
      <div id="toast" role="status"></div>
      <template id="sign-in">
        <main class="sign-in">
          <form id="session" class="card stack">
            <h1 class="brand">${logo} teatree</h1>
            <p class="hint">Sign in with what <code>t3 admin</code> printed.</p>
            <label>User <input name="user" value="admin" autocomplete="username" required /></label>
            <label>Password <input name="password" type="password" autocomplete="current-password" required /></label>
            <button class="button primary">Sign in</button>
          </form>
        </main>
      </template>
    </body>
  </html>`;

const explain = (error: unknown): Drawn => ({
  title: "Cannot show this",
  body: html`${heading("Cannot show this", html`<a href="/">Back to the inbox</a>`)}
    <div class="card padded">${asFailure(error).problems.map(problem)}</div>`,
});

/** A page inside the navigation. */
export async function drawPage(context: Context, page: Page, address: Address) {
  const status = await read(context, "status");
  const { title, body, busy = false } = await page(context, { ...address, status }).catch(explain);
  const waiting = countWaiting(status);
  const links = sections.map(
    ([label, href, name, covers]) =>
      html`<a href="${href}" aria-current="${covers.test(address.path) ? "page" : "false"}">
        ${icon(name)}<span>${label}</span>${name === "inbox" && waiting > 0 && html`<b class="count">${waiting}</b>`}
      </a>`,
  );
  const whole = await html`<header class="sidebar">
      <a class="skip button" href="#main">Skip to the content</a>
      <a class="brand" href="/" aria-label="teatree">${logo}<span>${context.overlay?.name ?? "teatree"}</span></a>
      <form id="find" class="search" role="search" action="/tickets">
        ${icon("search")}
        <input
          name="q"
          type="search"
          aria-label="Search tickets"
          placeholder="Search tickets"
          maxlength="200"
          value="${address.query.q}"
        />
        <kbd aria-hidden="true">/</kbd>
      </form>
      <nav aria-label="Sections">${links}</nav>
      <div class="foot">
        <span class="live"><span class="on">Live</span><span class="off">Reconnecting</span></span>
        <button id="theme" class="plain" aria-label="Switch between light and dark">${icon("theme")}</button>
        <button id="sign-out" class="plain" aria-label="Sign out">${icon("leave")}</button>
      </div>
    </header>
    <main id="main" tabindex="-1">${body}</main>`;
  // Characters that would reorder or hide what a person is approving are shown as their codes.
  return { title: `${waiting > 0 ? `(${waiting}) ` : ""}${title} · teatree`, html: spelledOut(String(whole)), busy };
}
