import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTicket } from "../../src/store/tickets.js";
import { jobFor } from "../../src/workflows/job.js";
import { ticketConfinement } from "../../src/workflows/workspace/confinement.js";
import { noteWriting, sortOut } from "../../src/workflows/workspace/footprint.js";
import { gitMetadata, MESSAGE_FILE, withThrowawayGit } from "../../src/workflows/workspace/git-metadata.js";
import { confinementIn, overlayEnvironment } from "../../src/workflows/workspace/sandbox.js";
import { withNeeds } from "../../src/workflows/workspace/scope.js";
import { checkOverlay } from "../../src/workflows/projects/overlay-file.js";
import { createScratch, writeFiles } from "../support/scratch.js";
import { createWorkerWorld } from "../worker/setup.js";

test("a sandbox is opened to the local addresses in a repository's variables, and to no others", async () => {
  const values = [
    "redis://localhost",
    "postgresql+psycopg://127.0.0.1:6000/shop",
    "postgres:///shop?host=/run/shop&port=6001",
    "postgres://%2Frun%2Fother/shop",
    "redis://cache.example.com:6002",
    "http://localhost:80",
    "redis:///?host=/run/redis",
    "plain words",
  ];
  const env = Object.fromEntries(values.map((value, index) => [`VALUE_${index}`, value]));
  const { context, json } = await createWorkerWorld({ overlay: { env } });
  const { dir } = await json("workspace ticket ../ticket.md");
  expect(await ticketConfinement(await jobFor(context, await readTicket(context.store, 1)), [])).toMatchObject({
    writable: [join(dir, "app")],
    reaches: [6379, 6000],
    sockets: ["/run/shop/.s.PGSQL.6001", "/run/other/.s.PGSQL.5432"],
  });
});

test("outside any overlay, folders share no cache, and none of the user's own variables is passed on", async () => {
  const { dir, home, env } = createScratch();
  const context = { home: join(dir, "store"), userHome: home, env: { ...env, SHOP_REGION: "north" } };
  const [one, other] = await Promise.all(
    ["one", "other"].map((name) => confinementIn(context, undefined, [join(dir, name)])),
  );
  expect(one.cacheDir).not.toBe(other.cacheDir);
  expect(one.hidden).toContain(context.home);
  expect(overlayEnvironment(context, undefined)).not.toHaveProperty("SHOP_REGION");
});

test("git's metadata includes the pointer of every submodule that git has on record, at any depth", () => {
  const { dir } = createScratch();
  const module = (path, config) => ({ [`.git/${path}/HEAD`]: "", [`.git/${path}/config`]: `[core]\n${config}\n` });
  writeFiles(dir, {
    ".git/HEAD": "",
    ...module("modules/libs/a", "\tworktree = ../../../../libs/a"),
    ...module("modules/libs/a/modules/b", '\tworktree = "../../../../../../libs/a/b #2"'),
    ...module("modules/removed", ""),
  });
  expect(gitMetadata(dir)).toEqual([".git", "libs/a/.git", "libs/a/b #2/.git"].map((path) => join(dir, path)));
});

test("a confined hook's message is taken back, unless the hook has made it a link", async () => {
  const { dir } = createScratch();
  const own = join(dir, ".git/worktrees/app");
  writeFiles(dir, { "hidden.txt": "Hidden\n", [`.git/worktrees/app/${MESSAGE_FILE}`]: "First\n" });
  await withThrowawayGit(own, async (copy) => writeFiles(copy, { [MESSAGE_FILE]: "Reworded\n" }));
  await withThrowawayGit(own, async (copy) => {
    rmSync(join(copy, MESSAGE_FILE));
    symlinkSync(join(dir, "hidden.txt"), join(copy, MESSAGE_FILE));
  });
  expect([readFileSync(join(own, MESSAGE_FILE), "utf8"), existsSync(join(own, "t3-hook"))]).toEqual([
    "Reworded\n",
    false,
  ]);
});

test("cleanup takes a link in place of t3's file for somebody's work, and neither a pipe nor a large build", () => {
  const { dir } = createScratch();
  const files = (folder, count) => Array.from({ length: count }, (_, index) => [`${folder}/${index}.js`, ""]);
  writeFiles(dir, Object.fromEntries([...files("dist", 501), ...files("build", 1)]));
  execFileSync("mkfifo", [join(dir, "pipe")]);
  const before = { paths: ["dist/", "build/"], written: {}, edited: [], periods: [[0, Infinity, "agent"]] };
  const footprint = noteWriting(dir, before, ".env", () => writeFiles(dir, { ".env": "PORT=1\n" }));
  rmSync(join(dir, ".env"));
  symlinkSync("nowhere", join(dir, ".env"));

  const status = { untracked: ["pipe"], ignored: [".env", "dist/", "build/"] };
  expect(sortOut(dir, status, footprint, () => false)).toEqual({ handiwork: [".env"], probablyOurs: ["build/0.js"] });
});

test("a repository brings along those with a Compose file only for a service that none declares", () => {
  const configs = [
    { name: "stack", compose: "compose.yaml" },
    { name: "api", services: { api: { run: "x" } } },
    { name: "web", env: { URL: "${services.api.url}" } },
    { name: "jobs", env: { URL: "${services.redis.url}" } },
  ].map((keys) => ({ path: keys.name, ...keys }));
  const overlay = checkOverlay({ name: "shop", repos: configs }, "/shop.jsonc", "/home");
  const project = { overlay, repos: overlay.repos.map((config) => ({ name: config.name, config })) };
  const needs = (name) => withNeeds(project, [name]).map((repo) => repo.name);
  expect(["web", "jobs"].map(needs)).toEqual([
    ["api", "web"],
    ["stack", "jobs"],
  ]);
});
