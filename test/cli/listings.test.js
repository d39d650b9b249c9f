import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseSince } from "../../src/commands/since.js";
import { ownText } from "../../src/core/ticket.js";
import { requestApproval } from "../../src/store/approvals.js";
import { askQuestion } from "../../src/store/questions.js";
import { recordRunProgress, startRun } from "../../src/store/runs.js";
import { enqueueTask } from "../../src/store/tasks.js";
import { addTicket } from "../../src/store/tickets.js";
import { writeFiles } from "../support/scratch.js";
import { createWorkerWorld } from "../worker/setup.js";

async function createDesk() {
  const world = await createWorkerWorld();
  const seed = (work) => world.context.store.write(work);
  const shown = async (line, options) => (await world.run(line, options)).screen;
  return { ...world, seed, shown };
}

const add = (tx, title, overlay = "shop") =>
  addTicket(tx, { key: title, overlay, repo: "app", issue: null, source: title, title, text: ownText("") });

const askFor = (tx, action, summary, ticket_id = null) =>
  requestApproval(tx, { ticket_id, subject: summary, action, target: summary, summary, detail: "", commits: [] });

test("an empty list says so", async () => {
  const world = await createDesk();
  const lines = ["tasks list", "workspace list", "workspace emit", "workspace clean-all", "workspace stop-idle"];
  expect(await world.transcript(...lines, "cost --since 2020-01-01", "activity --kind ticket.moved"))
    .toMatchInlineSnapshot(`
      "$ t3 tasks list
      No tasks.
      $ t3 workspace list
      No workspaces.
      $ t3 workspace emit
      No workspaces.
      $ t3 workspace clean-all
      Nothing to remove.
      $ t3 workspace stop-idle
      No stack is idle.
      $ t3 cost --since 2020-01-01
      No runs since <time>.
      $ t3 activity --kind ticket.moved
      Nothing has happened yet."
    `);
});

test("status shows what needs a person even before the first ticket", async () => {
  const world = await createDesk();
  await world.seed((tx) => askFor(tx, "push", "Push the hotfix"));
  expect(await world.shown("status")).toMatch(/^Needs you\n *t3 approvals show 1 +Push the hotfix\n$/);
});

test("a long list is cut short, and says how much it left out", async () => {
  const world = await createDesk();
  await world.seed(async (tx) => {
    for (let n = 1; n <= 22; n++) {
      const { id } = await add(tx, `Ticket ${n}`);
      await askQuestion(tx, id, "key", `Question ${n}?`);
      await enqueueTask(tx, { kind: "scope", ticket_id: id, key: `deliver ${id}`, machine: world.context.machine });
      const account = { account: "key", lane: "metered", budget_usd: 0 };
      const run = await startRun(tx, {
        ticket_id: id,
        overlay: "shop",
        repo: "",
        phase: "code",
        runner: "x",
        ...account,
      });
      const usage = { costUsd: n, inputTokens: 0, cacheReadTokens: 0, outputTokens: 0, model: null };
      await recordRunProgress(tx, run, { usage, lines: [{ kind: "tool", content: `Read ${n}.txt` }] });
    }
  });
  expect(await world.shown("status")).toMatch(/Question 20\?\nand 2 more, which --json and t3 admin list\n/);
  expect(await world.shown("checking")).toMatch(/\nT10 .*\nand 12 more\n/);
  expect(await world.shown("cost --since 1h")).toMatch(/\nT22 .*\$22\.00[^]*\nT13 .*\nand 12 more\n/);
  expect(await world.shown("tasks list --limit 2")).toMatch(
    /newest 2\. --limit shows more[^]*T22[^]*T21 +scope +pending\n$/,
  );
  expect(await world.json("tasks list --ticket T7")).toMatchObject([{ ticket: "T7" }]);
  expect(await world.shown("ticket output T7")).toBe("Read 7.txt\n");
});

test("activity is narrowed by ticket, kind, age and overlay", async () => {
  const world = await createDesk();
  await world.seed(async (tx) => {
    for (const [title, overlay] of [["One"], ["Two"], ["Theirs", "news"]]) await add(tx, title, overlay);
    await tx.log({ kind: "remark", ticket: 1, message: "Noted" });
  });
  const messages = async (flags) => (await world.json(`activity ${flags}`)).map(({ message }) => message);
  const [, second] = await world.json("activity --kind ticket.added");
  expect(await messages("--ticket T1")).toEqual(["Noted", "T1: One"]);
  expect(await messages("--kind ticket.added --overlay shop")).toEqual(["T2: Two", "T1: One"]);
  expect(await messages(`--kind ticket.added --before ${second.id}`)).toEqual(["T1: One"]);
});

test("a decision says what carries it out", async () => {
  const world = await createDesk();
  await world.seed(async (tx) => {
    const { id } = await add(tx, "One");
    await askFor(tx, "tool", "Run make");
    await askFor(tx, "post", "Post hello");
    await askFor(tx, "tool", "Run curl");
    await askFor(tx, "tool", "Run rm", id);
  });
  expect(await world.shown("approvals approve 1")).toMatch(/^Approved: Run make\nt3 agent resume goes on from here/m);
  expect(await world.shown("approvals approve 2")).toMatch(/^Approved: Post hello\nThe worker posts it, or run/m);
  expect(await world.shown("approvals deny 3")).toMatch(/^Denied: Run curl\nt3 agent resume tells the agent so/m);
  expect(await world.shown("approvals deny 4")).toMatch(/^Denied: Run rm\nt3 deliver T1 tells the agent so/m);
});

test("a setting that something else overrides says so as it is written", async () => {
  const world = await createDesk();
  await world.json("config set autonomy babysit");
  expect(await world.shown("config set mode auto")).toContain("The autonomy tier overrides this.");
  expect(await world.shown("config unset mode")).not.toContain("overrides");
  await world.json("config set max_rounds 2 --overlay shop");
  for (const line of ["shop config set max_rounds 9", "config set max_rounds 9"])
    expect(await world.shown(line)).toContain("The overlay shop has a value of its own, which overrides this.");
  expect(await world.json("config get max_rounds")).toMatchObject({ value: 2, source: "overlay" });
});

test("wip with no level only shows it, and --until needs a posture", async () => {
  const world = await createDesk();
  await world.json("wip slow");
  expect(await world.json("wip", 0, { env: { CLAUDECODE: "1" } })).toEqual({ wip: "slow", writing_slots: 1 });
  expect(await world.why("posture --until 8h", 2)).toContain("--until needs a posture.");
});

test("a time in ISO 8601 keeps its zone", () => {
  expect(parseSince("2027-01-31T10:00+02:00", 0)).toBe(Date.UTC(2027, 0, 31, 8));
});

test("a ticket that is not under way says why a command does not apply to it", async () => {
  const world = await createDesk();
  const paragraph = `The sum is wrong ${"and very wrong ".repeat(20)}at the end.`;
  writeFiles(world.dir, { "long.md": paragraph });
  expect(await world.why("ticket show ../long.md", 2)).toContain("There is no ticket for /long.md.");
  await world.json("ticket add ../long.md");
  expect((await world.rows("tickets"))[0].text.body).toBe(paragraph);

  expect(await world.json("ticket show 1")).toMatchObject({ ticket: "T1" });
  expect(await world.codes("worktree start T1", 3)).toEqual(["no_workspace"]);
  expect(await world.codes("ticket transition T1 task:wake", 2)).toEqual(["no_task"]);
  expect(await world.why("review T1 --post", 2)).toContain("--post needs a pull request on a forge.");

  await world.json("ticket pause T1");
  expect(await world.json("ticket show T1")).toMatchObject({ activity: "paused", waiting: { next: "t3 deliver T1" } });
  for (const _again of [1, 2]) await world.json("ticket cancel T1");
  expect(await world.why("ticket pause T1", 3)).toContain("ticket_finished: T1 is already ignored.");
});

test("an agent cannot have t3 read its own store as a ticket", async () => {
  const world = await createDesk();
  writeFiles(world.context.home, { "notes.md": "# Private\n" });
  const line = ["ticket", "add", join(world.context.home, "notes.md")];
  expect(await world.codes(line, 3, { env: { CLAUDECODE: "1" } })).toEqual(["hidden_file"]);
  expect(await world.json("ticket list")).toEqual([]);
});

test("speech that cannot be heard is a failure", async () => {
  const world = await createDesk();
  const options = { env: { T3_SPEAK: "true", PATH: world.bin } };
  expect(await world.why("speak Hello", 1, options)).toContain("Neither say nor espeak-ng is installed.");
  for (const [script, said] of [
    ["echo error: No device", "error: No device"],
    ["echo No such voice; exit 1", "No such voice"],
  ]) {
    writeFiles(world.bin, { "espeak-ng": `#!/bin/sh\n${script}\n` });
    expect(await world.why("speak Hello", 1, options)).toContain(`espeak-ng could not speak: ${said}`);
  }
});

test("an update that fails exits 1, and still says what became of each overlay", async () => {
  const world = await createDesk();
  const config = world.createRepo("config", { "news.jsonc": '{"name":"news","repos":[{"name":"news","path":"."}]}' });
  await world.json(["overlay", "add", join(config, "news.jsonc")]);
  const env = { npm_config_prefix: join(world.dir, "global"), npm_config_offline: "true" };
  const { updates, problems } = await world.json("update --from ./missing.tgz", 1, { env });
  expect([updates.map(({ name, outcome, detail }) => [name, outcome, detail]), problems]).toMatchObject([
    [
      ["t3", "failed", ""],
      ["news", "skipped", "it has no origin"],
      ["shop", "skipped", "it is not a git clone"],
    ],
    [{ code: "update_failed", message: expect.stringContaining("missing.tgz") }],
  ]);
});

test("recover keeps to the overlay that is named, and a repair that fails exits 1", async () => {
  const world = await createDesk();
  const [{ path }] = (await world.json("workspace ticket ../ticket.md")).worktrees;
  expect(await world.shown("status")).toMatch(/^Nothing needs you\./);
  await world.seed(async (tx) => {
    const { id } = await add(tx, "Theirs", "news");
    await enqueueTask(tx, { kind: "scope", ticket_id: id, key: `deliver ${id}`, machine: world.context.machine });
  });
  rmSync(path, { recursive: true });
  await world.useOverlay({ name: "shop", repos: [{ ...world.repo.config, setup: ["false"] }] });
  expect(await world.json("shop recover --apply", 1)).toMatchObject({
    stranded: [{ ticket: "T1", kind: "missing_worktree", outcome: "needs_you" }],
    problems: [{ code: "setup_failed" }],
  });
});
