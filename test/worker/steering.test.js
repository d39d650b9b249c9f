import { expect, test } from "vitest";
import { holdUntilReset } from "../../src/workflows/agent/ledger.js";
import { createWorkerWorld, HOUR } from "./setup.js";

test("a person lists, cancels and retries one ticket's tasks", async () => {
  const world = await createWorkerWorld();
  for (const _ of [1, 2]) await world.queue({ until: "plan" });
  expect(await world.json("tasks list --ticket T2")).toMatchObject([{ id: 2, ticket: "T2" }]);
  expect((await world.run("tasks list --limit 1")).screen).toMatch(/These are the newest 1\.[^]*2 +T2 +\w+ +pending/);
  expect(await world.json("tasks retry 1")).toMatchObject({ state: "pending" });

  await world.json("tasks cancel 1");
  await world.json("tasks cancel 2");
  expect((await world.run("tasks list")).stdout).toBe("No tasks.\n");
  expect(await world.json("tasks retry 1")).toMatchObject({ id: 1, state: "pending" });
  world.agent.reply({ plan: {} });
  await world.work();
  expect(await world.states()).toEqual(["planned", "not_started"]);
  expect(await world.codes("tasks retry 1", 3)).toEqual(["task_superseded"]);
});

test("retrying a task that waits for a usage limit asks the account again at once", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ plan: [{}, {}] });
  await world.json("deliver ../ticket.md --until plan");
  const [{ account }] = await world.rows("runs");
  await world.context.store.write((tx) => holdUntilReset(tx, { id: account }, world.now() + HOUR));
  await world.queue({ until: "plan" });
  await world.work();
  const { id, parked_for } = await world.taskOf("T2");
  expect(parked_for.kind).toBe("limit");
  await world.json(`tasks retry ${id}`);
  await world.work();
  expect(await world.states()).toEqual(["planned", "planned"]);
});

test("a worker that starts under the kill switch says so, and its machine cannot be forgotten", async () => {
  const world = await createWorkerWorld({ env: { T3_LOOP_RUNNER_ENABLED: "false" } });
  const worker = await world.startWorker();
  expect(worker.output.stdout).toContain("will do nothing until loop_runner_enabled is true");
  const [{ name }] = (await world.json("worker status")).machines;
  expect(await world.codes(["worker", "forget", name], 3)).toEqual(["worker_running"]);
  expect(await world.codes("worker forget nowhere", 2)).toEqual(["unknown_machine"]);
  worker.kill();
  await worker.done;
  expect(await world.json(["worker", "forget", name])).toEqual({ machine: name });
});

test("on GitLab a request for my review goes once I have reviewed, and a closed one starts no agent", async () => {
  const world = await createWorkerWorld({ remote: "gitlab" });
  const { hosted, repo } = world;
  await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, "main:refs/heads/theirs");
  await repo.push("theirs", { "new.txt": "new\n" });
  const { number } = await hosted.createPull({ branch: "theirs" });
  await hosted.requestReview(number, ["owner"]);
  const scan = async (flags = "") => (await world.json(`loop tick --loop review_requests ${flags}`)).loops[0];
  await world.json("config set review_requested_prs true");
  expect(await scan()).toMatchObject({ signals: 1, queued: 1 });

  await hosted.review(number, { verdict: "approve", author: "owner" });
  expect(await scan()).toMatchObject({ signals: 0 });
  await hosted.closePull(number);
  await scan("--work");
  expect([await world.json("tasks list"), await world.states()]).toEqual([[], []]);
});

test("a review that asks a question waits for the answer", async () => {
  const world = await createWorkerWorld({ remote: "github", env: { T3_REVIEW_REQUESTED_PRS: "true" } });
  const { hosted, repo } = world;
  await world.gitAsync(repo.path, "push", "--quiet", hosted.pushUrl, "main:refs/heads/theirs");
  await repo.push("theirs", { "new.txt": "new\n" });
  await hosted.requestReview((await hosted.createPull({ branch: "theirs" })).number, ["owner"]);
  world.agent.reply({ review: [{ result: { question: "Is it meant to be new?" } }, {}] });
  const work = () => world.json("loop tick --loop review_requests --work");
  await work();
  expect(await world.json("tasks list")).toMatchObject([{ kind: "review_pull", parked_for: { kind: "question" } }]);

  await world.json("questions answer 1 Yes");
  await work();
  expect(await world.states()).toEqual(["review_posted"]);
});
