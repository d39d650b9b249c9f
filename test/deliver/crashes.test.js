import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { identify } from "../../src/adapters/process/identity.js";
import { processes } from "../../src/adapters/process/processes.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed, wholeDelivery } from "../support/world.js";

const unattended = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" };
const patience = { timeout: 30_000, interval: 20 };

test.each([
  ["SIGINT", "code", 1, /Interrupted\. Nothing was lost\./],
  ["SIGKILL", "code", "SIGKILL", /Planned/],
  ["SIGKILL", "review", "SIGKILL", /Checks passed/],
])("after %s in the %s run the agent is gone, and a rerun continues", async (signal, phase, code, said) => {
  const world = await createWorld({ env: unattended });
  world.agent.reply({ ...wholeDelivery, [phase]: [{ hang: true }, wholeDelivery[phase]] });
  const delivery = world.spawn("deliver ../ticket.md");
  const agent = identify(await world.agent.hanging());
  delivery.kill(signal);
  expect(await delivery.done).toMatchObject({ code, stderr: expect.stringMatching(said) });
  await expect.poll(() => processes.isAlive(agent), patience).toBe(false);
  expect((await world.json("status")).in_flight[0].activity).not.toContain("running");

  expect(await world.json("deliver ../ticket.md")).toMatchObject({ ticket: "T1", state: "delivered" });
  const { runs } = await world.json("ticket show T1");
  expect(runs.filter((run) => run.phase === phase).map(({ outcome }) => outcome)).toEqual(["interrupted", "finished"]);
});

test.each([
  ["SIGINT", "a check"],
  ["SIGKILL", "a check"],
  ["SIGKILL", "setup"],
])("after %s in %s, a rerun repeats no agent's work", async (signal, place) => {
  const hangOnce = '[ -e "$HOME/began" ] || { touch "$HOME/began"; sleep 600; }';
  const world = await createWorld({ env: unattended, overlay: { [place === "setup" ? place : "checks"]: [hangOnce] } });
  world.agent.reply(wholeDelivery);
  const delivery = world.spawn("deliver ../ticket.md");
  await vi.waitUntil(() => existsSync(join(world.home, "began")), patience);
  delivery.kill(signal);
  await delivery.done;
  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
});

test("killed as each outside write lands, it still opens one pull request and merges once", async () => {
  const world = await createWorld({ remote: "github", env: unattended });
  world.agent.reply(wholeDelivery);
  const push = /POST .*receive-pack$/;
  const writes = [push, /POST .*pulls$/, /^PUT/, push];
  for (const write of writes) {
    const [earlier, delivery] = [world.server.requests.length, world.spawn("deliver ../ticket.md")];
    world.server.before(write, () => delivery.kill("SIGKILL"));
    expect((await delivery.done).code).toBe("SIGKILL");
    await vi.waitUntil(() => world.server.requests.slice(earlier).every(({ status }) => status), patience);
  }

  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  const apiWrites = world.server.requests.filter(({ body }) => body).map(({ method }) => method);
  expect([apiWrites, await world.hosted.branches()]).toEqual([["POST", "PUT"], ["main"]]);
  expect(await world.repo.onBase("sum.txt")).toBe("right\n");
});

test("two deliveries started at once share one ticket, one run of each phase and one merge", async () => {
  const world = await createWorld({ env: unattended });
  world.agent.reply({ ...wholeDelivery, code: { ...fix, shell: 'until [ -e "$HOME/go" ]; do sleep 0.05; done' } });
  const both = [1, 2].map(() => world.spawn("deliver ../ticket.md --json").done);
  const first = await Promise.race(both);
  expect([first.code, JSON.parse(first.stdout).waiting.kind]).toEqual([4, "other_process"]);
  writeFiles(world.home, { go: "" });
  await Promise.all(both);

  expect(await world.json("ticket list")).toMatchObject([{ ticket: "T1", state: "delivered" }]);
  expect(world.git(world.repo.path, "rev-list", "--count", "main")).toBe("2");
});

test("--detach returns at once, and the work goes on to the approval", async () => {
  const world = await createWorld();
  world.agent.reply({ ...untilReviewed, plan: { shell: 'until [ -e "$HOME/go" ]; do sleep 0.05; done' } });
  const { code, stdout } = await world.spawn("deliver ../ticket.md --detach --json").done;
  writeFiles(world.home, { go: "" });
  expect(code).toBe(0);
  await expect.poll(() => readFileSync(JSON.parse(stdout).log, "utf8"), patience).toContain("t3 approvals approve 1");
  expect(await world.json("approvals list")).toMatchObject([{ id: 1, action: "merge" }]);
});
