import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { complex, configure, createMaintained } from "./setup.js";

const tersely = { result: { verdict: "declined", rationale: "It works as meant." } };

test("each decision that no longer fits an issue is refused, and a rejected one can be triaged again", async () => {
  const world = await createMaintained({ env: { T3_ON_BEHALF_POST_MODE: "immediate" } });
  for (const title of ["Support other bases", "Why is it slow?", "Add a theme"]) await world.file(title);
  world.agent.reply({ triage: [complex, tersely, complex, complex] });
  await world.tick();

  expect(await world.codes("maintainer accept 1 --reply Thanks", 2)).toEqual(["bad_usage"]);
  for (const _ of [1, 2]) await world.json("maintainer reject 1");
  expect((await world.run("maintainer show 1")).stdout).toContain("complex, rejected: ignored");
  await world.json("maintainer retriage 1");
  await world.tick();
  await world.json("maintainer accept 1");
  for (const verb of ["retriage", "work"])
    expect(await world.codes(`maintainer ${verb} 1`, 3)).toEqual(["already_decided"]);

  await world.json(`approvals approve ${(await world.json("maintainer accept 2", 4)).waiting.id}`);
  expect(await world.run("maintainer accept 2")).toMatchObject({ code: 0, stdout: "Replied to issue 2.\n" });
  expect(world.hosted.state.issue(2).comments).toMatchObject([{ body: "It works as meant." }]);

  world.server.fail(/issues\/3$/, { status: 401 });
  await world.hosted.closeIssue(3);
  await world.tick("", 1);
  expect((await world.json("maintainer show 3")).status).toBe("ready");
  await world.tick();
  expect((await world.json("maintainer show 3")).status).toBe("closed");
  expect((await world.json("maintainer accept 3", 3)).problems[0].message).toBe("Issue 3 is already ignored.");
});

test("an issue that is deleted drops its ticket, and a verdict with no plan offers its rationale", async () => {
  const world = await createMaintained();
  await world.file();
  world.agent.reply({ triage: [complex, { result: { verdict: "complex", rationale: "Split it in two." } }] });
  await world.tick();
  await world.json("maintainer retriage 1");
  await world.tick();
  expect(await world.json("maintainer show 1")).toMatchObject({ status: "ready", plan: "Split it in two." });

  world.hosted.state.items.pop();
  await world.tick();
  expect(await world.states()).toEqual(["ignored"]);
});

test("among several repositories, a number or a command that could mean either is refused", async () => {
  const world = await createMaintained();
  const api = await world.addRepo("api");
  await world.useOverlay({ name: "shop", repos: [world.repo.config, api.config] });
  const { url } = await api.hosted.createIssue({ title: "Support other bases", body: "Please look." });
  expect(await world.codes(`maintainer work ${url}`, 3)).toEqual(["not_enrolled"]);

  configure(api, {});
  await world.file();
  world.agent.reply({ triage: [complex, complex] });
  for (const issue of [url, 1]) await world.json(`maintainer work ${issue}`);
  const outside = { cwd: world.dir };
  expect(await world.codes("maintainer show 1 --overlay shop", 2, outside)).toEqual(["ambiguous_issue"]);
  expect(await world.codes("maintainer work 1 --overlay shop", 2, outside)).toEqual(["ambiguous_repo"]);
  expect((await world.json("maintainer show 1", 0, { cwd: api.path })).url).toBe(url);

  await world.useOverlay({ name: "shop", repos: [api.config] });
  expect((await world.json("maintainer init --overlay shop", 2, outside)).problems[0].message).toBe(
    `${api.path}/.t3x/maintainer.json exists already.`,
  );
});

test("before the first poll, a dry run shows the backlog and records nothing", async () => {
  const world = await createMaintained({ start: false });
  for (let issue = 1; issue <= 12; issue++) await world.file(`Fault ${issue}`);
  expect((await world.run("maintainer tick --dry-run")).stdout).toContain("--backlog takes old issues too");
  expect((await world.json("maintainer status --overlay shop")).repos).toMatchObject([
    { on: true, polled_at: null, passed_over: 0 },
  ]);

  await world.json("config set loop_runner_enabled false --overlay shop");
  const requests = world.server.requests.length;
  await world.json("loop tick --loop maintainer");
  expect(world.server.requests).toHaveLength(requests);

  await world.tick();
  world.configure({ backlog: true, labels: { allow: ["bug"] } });
  await world.tick();
  expect(await world.messages("maintainer.skipped")).toEqual([expect.stringMatching(/^Passed over 12 issues of /)]);
});

test("a repository with no forge, and an overlay that cannot be read, each say so", async () => {
  const world = await createMaintained({ remote: null, start: false });
  expect(await world.codes("maintainer tick", 1)).toEqual(["no_issue_queue"]);
  rmSync(join(world.dir, "shop.jsonc"));
  expect((await world.json("maintainer tick", 2, { cwd: world.dir })).problems[0].message).toContain("shop.jsonc");
});
