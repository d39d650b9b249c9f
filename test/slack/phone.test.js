import { expect, test, vi } from "vitest";
import { createSlackWorld } from "../support/slack.js";
import { fix, untilReviewed } from "../support/world.js";

const texts = (messages) => messages.map(({ text }) => text);

test("a ticket goes from a DM to a merge with no terminal", async () => {
  const world = await createSlackWorld({ remote: "github", env: { T3_LOOP_CADENCES: '{"slack": 1}' } });
  const { slack, hosted, agent } = world;
  const told = (pattern, thread) =>
    vi.waitUntil(async () => (await slack.told(thread)).find(({ text }) => pattern.test(text)), {
      timeout: 50_000,
      interval: 100,
    });
  agent.reply({ ...untilReviewed, plan: [{ result: { question: "Round <!channel> up or down?" } }, {}], retro: {} });
  const issue = await hosted.createIssue({ title: "Fix the sum", body: "It is wrong." });
  await slack.say("owner", slack.dm, issue.url);
  const worker = world.start("worker");

  const question = await told(/^Question 1 for T1: Fix the sum/);
  expect(question.text).toContain("Round &lt;!channel&gt; up or down?");
  await slack.say("owner", slack.dm, "Up, if a &lt; b", question.ts);

  const approval = await told(/^Approval 1 for T1/);
  const [pull] = await hosted.pulls();
  expect(agent.calls("plan")[1].prompt).toContain("Answer: Up, if a < b");
  expect(approval.text).toContain(`app at ${pull.head} (1 file, +1 -1)`);
  expect(approval.text).toMatch(/\/pull\/\d[^]*approved by an independent review/);
  expect(pull.state).toBe("open");
  await slack.react("owner", slack.dm, approval.ts, "+1::skin-tone-2");

  await told(/^Done: Merge/, approval.ts);
  await vi.waitUntil(async () => (await world.json("ticket show T1")).state === "delivered", {
    timeout: 50_000,
    interval: 100,
  });
  worker.kill();
  expect(await world.repo.onBase("sum.txt")).toBe("right\n");
  expect(texts(await slack.told()).map((text) => text.split(":")[0])).toEqual([
    "Started T1",
    "Question 1 for T1",
    "Approval 1 for T1",
  ]);
  expect(JSON.stringify(agent.calls())).not.toMatch(/dummy-(bot|user)-token/);
}, 180_000);

test("only the user's yes, on the message that shows the current commit, merges", async () => {
  const world = await createSlackWorld({ remote: "github", env: { T3_AUTONOMY: "notify" } });
  const { slack, hosted, agent, json, tick } = world;
  const states = async () => (await json("approvals list --all")).map(({ state }) => state);
  const newest = async () => (await tick(), (await slack.told()).findLast(({ text }) => text.startsWith("Approval")));
  agent.reply({ plan: {}, code: [fix, { files: { "why.txt": "Because.\n" } }], review: [{}, {}, {}], retro: {} });
  await json(["deliver", (await hosted.createIssue({ title: "Fix the sum", body: "It is wrong." })).url], 4);
  const first = await newest();

  // Nobody else can get into a DM, so their 👍 and reply are put into Slack's answers.
  await slack.react("app", slack.dm, first.ts);
  await slack.react("owner", slack.dm, first.ts, "eyes");
  await slack.say("app", slack.dm, "merge", first.ts);
  await slack.say("owner", slack.dm, "merge");
  await slack.say("owner", slack.dm, "Looks fine, I think", first.ts);
  slack.intercept = async ({ method, pass }) =>
    /history|replies/.test(method)
      ? JSON.parse(JSON.stringify(await pass()).replaceAll(slack.ids.app, slack.ids.stranger))
      : undefined;
  await tick();
  slack.intercept = undefined;
  expect(await states()).toEqual(["pending"]);
  expect((await slack.told(first.ts)).at(-1).text).toMatch(/^Nothing was decided/);

  const [{ branch }] = await hosted.pulls();
  const pushed = await world.repo.push(branch, { "more.txt": "More.\n" });
  await slack.react("owner", slack.dm, first.ts);
  await tick();
  await json("deliver T1", 4);
  await slack.say("owner", slack.dm, "merge", first.ts);
  const second = await newest();
  expect(second.text).toContain(pushed);
  expect(await states()).toEqual(["withdrawn", "pending"]);
  expect((await slack.told(first.ts)).at(-1).text).toMatch(/^Superseded, so nothing was done/);

  await slack.react("owner", slack.dm, second.ts);
  await slack.say("owner", slack.dm, "No", second.ts);
  await slack.say("owner", slack.dm, "Deny: say why it is right", second.ts);
  await tick();
  expect(agent.calls("code")[1].prompt).toContain("say why it is right");
  const third = await newest();
  expect((await hosted.pulls())[0].state).toBe("open");

  await slack.say("owner", slack.dm, " /merge", third.ts);
  await tick();
  await tick();
  expect(await states()).toEqual(["withdrawn", "denied", "used"]);
  expect(texts(await slack.told(third.ts)).map((text) => text.split(":")[0])).toEqual(["Approved", "Done"]);
  expect(texts(await slack.told(first.ts)).filter((text) => text.startsWith("Superseded"))).toHaveLength(1);
  const news = texts(await slack.told()).flatMap((text) => /^T1 has [^:]+/.exec(text) ?? []);
  expect(news).toEqual(["T1 has a pull request", "T1 has merged"]);
}, 180_000);
