import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type Context as Exchange, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import * as z from "zod";
import { asFailure, badUsage } from "../../core/problems.js";
import type { Context, DashboardOptions } from "../../runtime/context.js";
import { createSessions, ownOriginOnly, refuse } from "./access.js";
import { act, read } from "./commands.js";
import { drawPage, shell } from "./frame.js";
import { approval, offer } from "./pages/decide.js";
import { cost } from "./pages/cost.js";
import { inbox } from "./pages/inbox.js";
import { prompt, prompts } from "./pages/prompts.js";
import { settings } from "./pages/settings.js";
import { claims, system } from "./pages/system.js";
import { ticket } from "./pages/ticket.js";
import { board, tickets } from "./pages/tickets.js";
import type { Page } from "./parts.js";

const PULSE_MS = 400;
const MOST_BYTES = 1024 * 1024;

const pages: Record<string, Page> = {
  "/": inbox,
  "/approvals/:id": approval,
  "/offers/:id": offer,
  "/board": board,
  "/tickets": tickets,
  "/tickets/:id{T[0-9]+}": ticket,
  "/cost": cost,
  "/system": system,
  "/claims": claims,
  "/settings": settings,
  "/prompts": prompts,
  "/prompts/:id": prompt,
  "/*": () => Promise.reject(badUsage("unknown_page", "There is no such page.", "Check the address.")),
};

const statuses = { usage: 400, refused: 409, failed: 500 } as const;

const [none, self] = [["'none'"], ["'self'"]];
const contentSecurityPolicy = {
  defaultSrc: none,
  baseUri: none,
  formAction: none,
  frameAncestors: none,
  scriptSrc: self,
  styleSrc: self,
  imgSrc: self,
  fontSrc: self,
  connectSrc: self,
};

async function bodyOf(c: Exchange) {
  const body = z.record(z.string(), z.unknown()).safeParse(await c.req.json().catch(() => undefined));
  if (body.success) return body.data;
  throw badUsage("bad_usage", "The request's body is not a JSON object.", "Reload the page.");
}

function serveAssets(app: Hono, packageRoot: string) {
  const own = (name: string) => join(packageRoot, "src/surfaces/web/assets", name);
  const installed = createRequire(join(packageRoot, "package.json"));
  for (const [name, type, file = own(name)] of [
    ["app.css", "text/css"],
    ["app.js", "text/javascript"],
    ["icon.svg", "image/svg+xml"],
    ["idiomorph.js", "text/javascript", installed.resolve("idiomorph/dist/idiomorph.min.js")],
    ["inter.woff2", "font/woff2", installed.resolve("@fontsource-variable/inter/files/inter-latin-wght-normal.woff2")],
  ] as const) {
    const content = readFileSync(file);
    app.get(`/assets/${name}`, (c) => c.body(content, 200, { "content-type": type }));
  }
}

/** Every address gives the same empty shell. Its script signs in, and then fetches the page from under /api. */
export function createApp(context: Context, options: DashboardOptions): Hono {
  const app = new Hono({ strict: false });
  const sessions = createSessions(options, context.now);

  app.onError((error, c) => {
    const { problems, status } = asFailure(error);
    return c.json({ problems }, statuses[status]);
  });
  app.use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false, referrerPolicy: "same-origin" }));
  app.use(ownOriginOnly(options.host), (c, next) => {
    c.header("cache-control", "no-store");
    return next();
  });
  app.post(
    "*",
    bodyLimit({ maxSize: MOST_BYTES, onError: (c) => refuse(c, 413, "too_large", "That is too long.", "Shorten it.") }),
  );
  serveAssets(app, context.packageRoot);

  app.post("/session", async (c) => sessions.signIn(c, await bodyOf(c)));
  app.use("/api/*", sessions.required);
  app.delete("/api/session", (c) => c.json(sessions.signOut(c)));
  app.post("/api/run/:name", async (c) =>
    c.json({ message: await act(context, c.req.param("name"), await bodyOf(c)) }),
  );
  for (const [path, page] of Object.entries(pages)) {
    app.get(`/api/page${path.replace(/\/$/, "")}`, async (c) => {
      const address = { path: c.req.path.slice("/api/page".length), id: c.req.param("id") ?? "", query: c.req.query() };
      return c.json(await drawPage(context, page, address));
    });
  }

  // It asks the ledger rather than watch a file, so it also hears what other machines write.
  app.get("/api/events", (c) =>
    streamSSE(c, async (stream) => {
      let told: number | undefined;
      while (!stream.aborted && !context.signal.aborted && sessions.isSignedIn(c)) {
        const newest = await read({ ...context, overlay: undefined }, "activity", { limit: 1, all: true }).then(
          ([event]) => event?.id ?? 0,
          () => undefined,
        );
        if (newest === undefined) return;
        if (newest !== told) await stream.writeSSE({ data: String((told = newest)) });
        await stream.sleep(PULSE_MS);
      }
    }),
  );

  app.get("/admin", (c) => c.redirect("/"));
  app.get("*", (c) => c.html(shell));
  return app;
}
