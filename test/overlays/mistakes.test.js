import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { overlaySchema } from "../../src/core/overlay.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const withRepo = (keys, more) =>
  JSON.stringify({ name: "shop", repos: [{ name: "app", path: "app", ...keys }], ...more });
const module = (body) => `import { defineOverlay } from "teatree";\n${body}`;

const mistakes = {
  "syntax.jsonc": '{\n  "name": “shop”\n}',
  "key.jsonc": withRepo({ servces: {}, database: { kind: "postgres", url: "postgres://db", templat: "x" } }),
  "inner.jsonc": withRepo({ services: { web: { run: "x", redy: "/" } }, mutation: { modles: [] } }),
  "kind.jsonc": withRepo({ setup: "npm ci", services: { web: { ready: 200 } }, database: { kind: "mysql" } }),
  "escape.jsonc": withRepo({ copy: ["../.env"] }, { pass_env: ["GH_TOKEN"] }),
  "placeholder.jsonc": withRepo({ services: { api: { run: "x" } }, env: { URL: "${services.apj.url}" } }),
  "portless.jsonc": withRepo({ services: { worker: { run: "x", port: false, ready: "/" } } }),
  "circle.jsonc": withRepo({ services: { a: { run: "x", after: ["b"] }, b: { run: "x", after: ["a"] } } }),
  "command.jsonc": withRepo({ database: { kind: "command", create: "x ${database.nam}", drop: "x", url: "x" } }),
  "e2e.jsonc": withRepo({ services: { web: { run: "x" } } }, { e2e: { runner: "project", service: "wbe" } }),
  "hook.jsonc": withRepo({}, { provision: "make" }),
  "syntax.ts": module("export default defineOverlay({ name: });"),
  "throws.ts": module('throw new Error("No vault");'),
  "silent.ts": module("defineOverlay({});"),
};

test("a mistake names the file, the key and the fix, and registers nothing", async () => {
  const world = await createWorld({ overlay: false });
  writeFiles(world.dir, mistakes);
  let said = "";
  for (const file of Object.keys(mistakes)) {
    const { problems } = await world.json(`overlay add ../${file}`, 2);
    for (const { message, next } of problems) said += `${message}\n  ${next}\n`;
  }
  expect(world.normalise(said).replace(/ The keys here are: .*/g, "")).toMatchInlineSnapshot(`
    "/syntax.jsonc, line 2: invalid symbol.
      Use JSON with straight quotes. Comments and trailing commas are allowed.
    /key.jsonc: repos[0].database.templat: there is no such key.
      Did you mean template?
    /key.jsonc: repos[0].servces: there is no such key.
      Did you mean services?
    /inner.jsonc: repos[0].services.web.redy: there is no such key.
      Did you mean ready?
    /inner.jsonc: repos[0].mutation.modles: there is no such key.
      Did you mean modules?
    /kind.jsonc: repos[0].setup: it is of the wrong kind.
      Give it a list in square brackets.
    /kind.jsonc: repos[0].database.kind: use an object whose "kind" is postgres, sqlite or command.
      Correct that value. docs/overlays.md describes every key.
    /kind.jsonc: repos[0].services.web.run: it is missing.
      Give it text in quotes.
    /kind.jsonc: repos[0].services.web.ready: use a path such as "/health", or { "command": … }.
      Correct that value. docs/overlays.md describes every key.
    /escape.jsonc: repos[0].copy[0]: use a path inside the repository.
      Correct that value. docs/overlays.md describes every key.
    /escape.jsonc: pass_env[0]: agents never get this.
      Correct that value. docs/overlays.md describes every key.
    /placeholder.jsonc: app's env.URL: \${services.apj.url} has no value.
      Did you mean services.api.url? These have one: ticket.name, ticket.dir, ticket.branch, repos.app.path, services.api.url, services.api.port.
    /portless.jsonc: services.worker.ready: a path needs a port.
      Use { "command": … }, or give it a port.
    /circle.jsonc: services: "after" goes in a circle (a → b → a).
      Remove one link.
    /command.jsonc: app's database.create: \${database.nam} has no value.
      Did you mean database.name? These have one: database.name.
    /e2e.jsonc: e2e.service: there is no wbe.
      Did you mean web? Use one of: web.
    /hook.jsonc: provision: use a function, in a TypeScript overlay.
      Correct that value. docs/overlays.md describes every key.
    /syntax.ts: syntax.ts:2:37: ERROR: Unexpected "}"
      Correct it, then run the command again.
    /throws.ts: No vault
      Correct it, then run the command again.
    /silent.ts has no default export.
      End it with export default defineOverlay({ … }).
    "
  `);
  expect(await world.json("overlay list")).toEqual([]);
});

test("a file saved on Windows, with comments and trailing commas, reads the same", async () => {
  const world = await createWorld({ overlay: false });
  const text = '\ufeff{ // Mine\r\n"name": "shop",\r\n"repos": [{ "name": "app", "path": "~/../app/", },],\r\n}';
  writeFiles(world.dir, { "shop.jsonc": text });
  expect(await world.json("overlay add ../shop.jsonc")).toMatchObject({ name: "shop", repos: ["app"] });
});

test("the page that errors point to has every key", () => {
  const keysIn = (node) =>
    node && typeof node === "object"
      ? [...Object.keys(node.properties ?? {}), ...Object.values(node).flatMap(keysIn)]
      : [];
  const keys = keysIn(z.toJSONSchema(overlaySchema, { io: "input", unrepresentable: "any" }));
  const page = readFileSync(join(projectRoot, "docs/overlays.md"), "utf8");
  const mentioned = new Set(
    page
      .match(/(?<!`)`[^`\n]+`/g)
      .join()
      .match(/\w+/g),
  );
  expect(keys).toContain("after_restore");
  expect(keys.filter((key) => key !== "$schema" && !mentioned.has(key))).toEqual([]);
});
