import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { untilReviewed } from "../support/world.js";
import { createWorkerWorld, MINUTE } from "../worker/setup.js";
import { openDashboard, post, startAdmin } from "./setup.js";

test("nothing is shown or done without the session's token, or from another site", async () => {
  const world = await createWorkerWorld();
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md", 4);
  const { url, headers, user, password } = await openDashboard(world);
  const approve = async (more) => (await post(`${url}api/run/approvals approve`, { id: 1 }, more)).status;

  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  const shell = await fetch(`${url}tickets/T1`);
  expect(await shell.text()).not.toContain("Fix the sum");
  expect(shell.headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect((await fetch(`${url}admin/`)).url).toBe(url);
  for (const path of ["page", "page/approvals/1", "events"])
    expect((await fetch(`${url}api/${path}`)).status).toBe(401);
  expect(await approve()).toBe(401);
  expect(await approve({ authorization: "Bearer undefined" })).toBe(401);
  for (const origin of ["https://example.invalid", "http://127.0.0.1:1", "null"])
    expect(await approve({ ...headers, origin })).toBe(403);
  const [renamed] = await once(get(`${url}api/page`, { headers: { ...headers, host: "example.invalid" } }), "response");
  expect(renamed.resume().statusCode).toBe(403);
  expect(await world.json("approvals list")).toMatchObject([{ state: "pending" }]);

  // A cookie would also go to a ticket's services, on other ports of the same host.
  expect((await post(`${url}session`, { user, password })).headers.has("set-cookie")).toBe(false);
  expect(await approve({ ...headers, origin: new URL(url).origin })).toBe(200);
  expect((await world.rows("events")).at(-1)).toMatchObject({ kind: "approval.approved", actor: "person" });
  await fetch(`${url}api/session`, { method: "DELETE", headers });
  expect((await fetch(`${url}api/page`, { headers })).status).toBe(401);
});

test("an agent cannot start it, and finds the password neither in the store nor in its environment", async () => {
  const world = await createWorkerWorld({ env: { T3_ADMIN_PASSWORD: "the-owner's-own" } });
  for (const mark of ["T3_ACTOR", "CLAUDECODE"])
    expect(await world.codes("admin --port 0 --no-browser", 3, { env: { [mark]: "1" } })).toEqual(["not_permitted"]);

  const { password, headers } = await openDashboard(world, { env: { T3_ADMIN_PASSWORD: "" } });
  expect(password).toMatch(/^[\w-]{24}$/);
  world.agent.reply({ plan: {} });
  await world.json("deliver ../ticket.md --until plan");
  expect(world.agent.calls()[0].env).not.toHaveProperty("T3_ADMIN_PASSWORD");
  const stored = readdirSync(world.context.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .concat(JSON.stringify(await world.rows("events")))
    .join();
  expect(stored).toContain("Fix the sum");
  for (const secret of [password, headers.authorization.slice("Bearer ".length)]) expect(stored).not.toContain(secret);

  writeFiles(world.bin, { claude: '#!/bin/sh\necho "password=$T3_ADMIN_PASSWORD."\n' });
  expect((await world.run("agent --phase coding")).stdout).toContain("password=.");
});

test("a chosen password is not printed, and guessing at it is held up", async () => {
  const world = await createWorkerWorld({ env: { T3_ADMIN_USER: "owner", T3_ADMIN_PASSWORD: "pässword" } });
  const { url, output } = await startAdmin(world);
  const signIn = async (user, password) => (await post(`${url}session`, { user, password })).status;
  expect(output.screen).not.toContain("pässword");
  expect([await signIn("admin", "pässword"), await signIn("owner"), await signIn("owner", "pässword")]).toEqual([
    401, 401, 200,
  ]);
  for (let guess = 0; guess < 8; guess++) await signIn("owner", String(guess));
  expect(await signIn("owner", "pässword")).toBe(429);
  world.skip(MINUTE);
  expect(await signIn("owner", "pässword")).toBe(200);
});

test("bad requests get a problem, and only the commands with buttons run", async () => {
  const { url, headers, run, text } = await openDashboard(await createWorkerWorld());
  const codeOf = async (reply) => (await reply).problems[0].code;
  expect(await codeOf(run("overlay remove", { name: "shop" }))).toBe("unknown_command");
  expect(await codeOf(run("approvals approve", { id: "one" }))).toBe("bad_usage");
  expect(await codeOf(run("approvals approve", { id: 9 }))).toBe("unknown_approval");
  expect(await codeOf((await fetch(`${url}api/run/health`, { method: "POST", body: "{", headers })).json())).toBe(
    "bad_usage",
  );
  expect(await text("/tickets/T9")).toContain("Cannot show this");
  expect(await text("/nowhere")).toContain("There is no such page.");
  expect(await text("/cost?since=then")).toContain("--since cannot be then.");
});

test("it opens a browser at an address with no credential, explains a port in use, and stops on Ctrl-C", async () => {
  const world = await createWorkerWorld();
  const opener = '#!/bin/sh\necho "$@" >"$HOME/draft" && mv "$HOME/draft" "$HOME/opened"\n';
  writeFiles(world.bin, { "xdg-open": opener, open: opener });
  const admin = world.start("admin --port 0");
  await expect.poll(() => existsSync(join(world.home, "opened"))).toBe(true);
  const url = world.readHome("opened").trim();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect(await world.codes(`admin --no-browser --port ${new URL(url).port}`, 1)).toEqual(["cannot_listen"]);
  admin.kill();
  expect((await admin.done).code).toBe(0);
});
