import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../worker/setup.js";
import { complex, configure, createMaintained } from "./setup.js";

const LOOP = "loops tick --loop maintainer";

test("it is off without both the switch and the file, and asks the forge nothing", async () => {
  const world = await createMaintained({ start: false, env: { T3X_MAINTAINER_ENABLED: "" } });
  expect(await world.codes("maintainer tick", 3)).toEqual(["maintainer_off"]);
  expect(await world.codes("maintainer work 1", 3)).toEqual(["maintainer_off"]);
  await world.json(LOOP);
  await world.json("config set maintainer_enabled true");
  world.configure({ enabled: false });
  await world.tick();
  rmSync(join(world.repo.path, ".t3x"), { recursive: true });
  expect(await world.codes("maintainer tick", 2)).toEqual(["not_enrolled"]);
  expect(world.server.requests).toEqual([]);

  await world.file();
  expect(await world.json("maintainer init")).toMatchObject({ backlog: 1, enabled: true });
  expect(await world.codes("maintainer init", 2)).toEqual(["config_exists"]);
  await world.file();
  expect(await world.decisions("--dry-run")).toEqual({ 1: "backlog", 2: "take" });
  expect(await world.rows("tickets")).toEqual([]);
});

test("an issue that has a ticket is no part of the backlog", async () => {
  const world = await createMaintained({ start: false });
  rmSync(join(world.repo.path, ".t3x/maintainer.json"));
  await world.file();
  await world.json(`ticket add ${(await world.file()).url}`);
  expect((await world.json("maintainer init")).backlog).toBe(1);
  expect(await world.rows("sightings")).toMatchObject([{ issue: 1 }]);
});

test("a broken file turns its own repository off and says why, and an oddly saved one works", async () => {
  const world = await createMaintained();
  const other = await world.addRepo("other");
  configure(other, {});
  await world.useOverlay({ name: "second", repos: [other.config] });
  await world.tick();
  await other.hosted.createIssue({ title: "Elsewhere" });
  await world.file("Here", { labels: ["Won’t fix"] });

  for (const [text, reason] of [
    ["", "line 1: value expected"],
    ['{\n"enabled": True}', "line 2: invalid symbol"],
    ["[]", "the top level"],
    ['{"lables": {}}', '"lables"'],
    ['{"labels": {"allow": "bug"}}', "labels.allow"],
    ['{"maxOpenAtOnce": -1}', "maxOpenAtOnce"],
    ['{"openDraftPr": "false"}', "openDraftPr"],
    ['{"repo": "owner/.."}', "use owner/name"],
    ['{"baseBranch": "--upload-pack=x"}', "use a branch name"],
  ]) {
    world.configure(text);
    expect(await world.tick("--dry-run", 1)).toMatchObject({
      problems: [{ code: "bad_maintainer_config", message: expect.stringContaining(reason) }],
      seen: [{ repo: "other", decision: "take" }],
    });
  }
  expect((await world.json("maintainer status")).repos).toMatchObject([{ on: false }, { on: true }]);

  world.configure('\ufeff// Ours\r\n{\r\n\t"labels": { "deny": [" won’t FIX ",], }, /* no more */\r\n}\r\n\r\n');
  expect((await world.tick("--dry-run")).seen).toMatchObject([{ decision: "label" }, { decision: "take" }]);
});

test("2,000 old issues start nothing, and pull requests are not issues", async () => {
  const world = await createMaintained({ start: false, config: { labels: { allow: ["bug"] }, maxOpenAtOnce: 2 } });
  for (let number = 1; number <= 2000; number++)
    await world.file(`Old ${number}`, { labels: number > 5 ? ["bug"] : [] });
  const taken = async (flags) =>
    (await world.tick(flags)).seen.filter(({ ticket }) => ticket).map(({ issue }) => issue);
  expect(await taken()).toEqual([]);

  await world.gitAsync(world.repo.path, "push", "--quiet", world.hosted.pushUrl, "main:theirs");
  await world.repo.push("theirs", { "theirs.txt": "theirs\n" });
  world.hosted.state.pull((await world.hosted.createPull({ branch: "theirs" })).number).labels = ["bug"];
  await world.hosted.comment(9, "Still happens.");
  await world.hosted.labelIssue(3, ["bug"]);
  world.agent.reply({ triage: [complex, complex] });
  expect(await taken()).toEqual([3]);
  expect(await taken("--backlog")).toEqual([6]);
  expect(await world.messages("maintainer.skipped")).toEqual([expect.stringContaining("#1, #2, #4, #5 of")]);
});

test("a label added later admits an issue, each skip is recorded once, and a reopened old issue stays old", async () => {
  const world = await createMaintained({
    start: false,
    config: { labels: { allow: ["bug"] }, ignoreAuthors: ["@Reviewer"] },
  });
  await world.file("Old", { labels: ["bug"] });
  await world.tick();
  await world.hosted.closeIssue(1);
  await world.file("Unlabelled");
  await world.file("By a bot", { labels: ["bug"], author: "reviewer" });
  for (const _ of [1, 2]) expect(await world.decisions()).toEqual({ 2: "label", 3: "author" });
  expect((await world.messages("maintainer.skipped")).map(world.normalise)).toEqual([
    "Passed over #2 of forge/owner/app: it has none of the labels bug",
    "Passed over #3 of forge/owner/app: reviewer is in ignoreAuthors",
  ]);

  world.hosted.state.issue(1).state = "open";
  await world.hosted.labelIssue(2, ["Bug"]);
  world.agent.reply({ triage: complex });
  expect(await world.decisions()).toEqual({ 1: "backlog", 2: "take", 3: "author" });
  expect(await world.messages("maintainer.taken")).toEqual([expect.stringContaining("none of the labels")]);
});

test("caps outlast the process and hold against pollers that race, and a capped issue is taken later", async () => {
  const world = await createMaintained({ config: { maxOpenAtOnce: 2, maxNewThreadsPerHour: 3 } });
  for (const title of ["One", "Two", "Three", "Four"]) await world.file(title);
  world.agent.reply({ triage: [complex, complex, complex, complex] });

  await Promise.all([world.tick(), world.tick(), world.tick()]);
  expect(await world.decisions()).toEqual({ 3: "capped", 4: "capped" });
  for (const issue of [1, 2]) await world.json(`maintainer reject ${issue}`);
  expect(await world.decisions()).toEqual({ 3: "take", 4: "capped" });
  world.skip(HOUR);
  expect(await world.decisions()).toEqual({ 4: "take" });
  expect(await world.rows("tickets")).toHaveLength(4);
});

test("a process that is killed during triage files nothing twice, and leaves no checkout behind", async () => {
  const world = await createMaintained({ config: { maxNewThreadsPerHour: 1 } });
  for (const title of ["One", "Two"]) await world.file(title);
  world.agent.reply({ triage: [{ hang: true }, complex] });
  const doomed = world.spawn("maintainer tick");
  await world.agent.hanging();
  doomed.kill();
  await doomed.done;

  expect(await world.json("recover")).toMatchObject({ stranded: [{ remedy: "t3 maintainer work T1" }] });
  expect(await world.tick()).toMatchObject({
    seen: [{ issue: 2, decision: "capped" }],
    issues: [{ issue: 1, ticket: "T1", status: "ready" }],
  });
  expect(world.git(world.repo.path, "worktree", "list").split("\n")).toHaveLength(1);
});

test("the worker works new issues with nobody there, gives one digest, and takes none on holiday", async () => {
  const world = await createMaintained({ env: { T3X_MAINTAINER_POLL_MS: "500" } });
  for (const title of ["One", "Two"]) await world.file(title);
  await world.json("posture holiday");
  world.skip(MINUTE);
  await world.json(LOOP);
  expect(await world.rows("tickets")).toEqual([]);

  await world.json("posture unattended");
  world.agent.reply({ triage: [complex, complex] });
  await world.startWorker();
  const notices = async () => (await world.rows("loops")).find(({ name }) => name === "maintainer").notices;
  await expect.poll(notices, { timeout: 30_000 }).toEqual(["The maintainer has 2 plans: t3 maintainer list"]);
  const { needs_you } = await world.json("checking");
  expect(needs_you.map(({ next }) => next)).toEqual(["t3 maintainer show T1", "t3 maintainer show T2"]);
});

test("50 idle repositories spend no quota after the first poll, and are polled at different times", async () => {
  const world = await createMaintained({ start: false });
  await world.file();
  const repos = [world.repo.config];
  for (let number = 2; number <= 50; number++) {
    const [name, path] = [`app${number}`, join(world.dir, `app${number}`)];
    cpSync(world.repo.path, path, { recursive: true });
    const hosted = await world.server.createRepo(name, { from: path });
    await hosted.createIssue({ title: "Old" });
    repos.push({ name, path, forge: { ...world.repo.config.forge, repo: hosted.repo } });
  }
  await world.useOverlay({ name: "shop", repos });
  await world.json(LOOP);
  const dueAt = (await world.rows("maintained")).map(({ due_at }) => due_at - world.now());
  expect(Math.max(...dueAt) - Math.min(...dueAt)).toBeGreaterThan(3 * MINUTE);

  const first = world.server.requests.length;
  for (const _ of [1, 2]) {
    world.skip(DAY / 2);
    await world.json(LOOP);
  }
  expect(world.server.requests.slice(first).map(({ status }) => status)).toEqual(Array(100).fill(304));
});

test("a rate limit's 403 stops all polling until its reset, and is not taken for a lack of access", async () => {
  const world = await createMaintained();
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.round((Date.now() + HOUR) / 1000)) };
  world.server.fail(/^GET .*\/issues$/, { status: 403, message: "API rate limit exceeded", headers });
  world.skip(10 * MINUTE);
  await world.run(LOOP, { now: world.now });
  const asked = world.server.requests.length;

  world.skip(10 * MINUTE);
  await world.run(LOOP, { now: world.now });
  expect(await world.codes("maintainer tick", 1)).toEqual(["forge_rate_limited"]);
  expect(world.server.requests).toHaveLength(asked);
  expect((await world.json("maintainer status")).repos).toMatchObject([
    { on: true, problem: expect.stringContaining("rate limit") },
  ]);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + HOUR + MINUTE, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  // A store in Postgres keeps its own time.
  world.skip(HOUR);
  await world.json(LOOP);
  expect(world.server.requests).toHaveLength(asked + 1);
  expect((await world.json("maintainer status")).repos).toMatchObject([{ problem: null }]);
});
