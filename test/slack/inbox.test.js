import { expect, test } from "vitest";
import { createSlackWorld, loseAnswers, tokens } from "../support/slack.js";
import { wholeDelivery } from "../support/world.js";

const after = (hours) => ({ now: () => Date.now() + hours * 3600_000 });
const firstLines = (messages) => messages.map(({ text }) => text.split("\n")[0]);

async function withApprovals(number) {
  const world = await createSlackWorld();
  for (let post = 1; post <= number; post++) await world.json(`post ${world.slack.linkTo()} --body "Post ${post}"`, 4);
  return world;
}

test("a message whose sending was cut short is found, and not sent again", async () => {
  const { slack, tick } = await withApprovals(1);
  const mend = loseAnswers(slack);
  await tick({ code: 1 });
  mend();
  await tick();
  const told = await slack.told();
  expect(firstLines(told)).toEqual(["Approval 1"]);

  await slack.react("owner", slack.dm, told[0].ts);
  await tick();
  expect(firstLines(await slack.history(slack.channel))).toEqual(["Post 1"]);
});

test("what a program says in the user's name is not their word", async () => {
  const { slack, tick, json, codes } = await withApprovals(1);
  await tick();
  const [{ ts }] = await slack.told();
  const thread = slack.linkTo(ts).replace(slack.channel, slack.dm);
  expect(await codes(`post ${thread} --body approve`, 3, { env: { T3_ON_BEHALF_POST_MODE: "immediate" } })).toEqual([
    "not_permitted",
  ]);

  const body = new URLSearchParams({ channel: slack.dm, thread_ts: ts, text: "approve" });
  await fetch(`${slack.url}chat.postMessage`, {
    method: "POST",
    headers: { authorization: `Bearer ${tokens.user}` },
    body,
  });
  await tick();
  expect(await slack.replies(slack.dm, ts)).toMatchObject([{ user: slack.ids.owner, text: "approve" }]);
  expect(await json("approvals list")).toHaveLength(1);
});

test("many open threads cost one reading, and a rate limit is waited out", async () => {
  const { slack, tick, json } = await withApprovals(8);
  const requestsOf = async (options) => {
    slack.requests.length = 0;
    await tick(options);
    return slack.requests.map(({ method }) => method);
  };
  await tick();
  expect(await slack.told()).toHaveLength(5);
  await tick();
  expect(await requestsOf()).toEqual(["conversations.history"]);

  for (const { ts } of await slack.told()) await slack.say("owner", slack.dm, "no", ts);
  slack.intercept = () => ({ status: 429, headers: { "retry-after": "1800" } });
  await tick();
  slack.intercept = undefined;
  expect(await requestsOf()).toEqual([]);

  expect((await requestsOf(after(1))).filter((method) => method === "conversations.replies")).toHaveLength(6);
  slack.pageSize = 3;
  await tick(after(1));
  await tick(after(1));
  expect((await json("approvals list --all")).map(({ state }) => state)).toEqual(
    Array.from({ length: 8 }, () => "denied"),
  );
  expect(await slack.history(slack.channel)).toEqual([]);
});

test("a long post is shown whole, and only its last message approves it", async () => {
  const { slack, tick, json, hosted } = await createSlackWorld({ remote: "github" });
  const lines = Array.from({ length: 700 }, (_, index) => `Line ${index}.`);
  await json(["post", (await hosted.createIssue({ title: "Plan", body: "" })).url, "--body", lines.join("\n")], 4);
  await tick();
  const told = await slack.told();
  expect(
    told
      .map(({ text }) => text)
      .join("\n")
      .match(/^Line \d+\.$/gm),
  ).toEqual(lines);
  await slack.react("owner", slack.dm, told[0].ts);
  await tick();
  expect(await json("approvals list")).toHaveLength(1);
  await slack.react("owner", slack.dm, told.at(-1).ts);
  await tick();
  expect(await json("claims list")).toMatchObject([{ state: "verified" }]);
});

test("the posture decides what goes out, and who is reminded", async () => {
  const { slack, tick, json } = await withApprovals(2);
  await json("posture holiday");
  await slack.say("owner", slack.dm, "Status?");
  await tick();
  expect(firstLines(await slack.told())).toEqual(["Waiting for you: approval 1, approval 2."]);

  await json("posture unattended");
  await tick();
  await tick(after(5));
  expect(firstLines(await slack.told()).slice(1)).toEqual(["Approval 1", "Approval 2"]);

  await json("posture reachable");
  const reminders = [];
  for (const hours of [3, 5, 20, 29, 30]) {
    await tick(after(hours));
    reminders.push(firstLines(await slack.told()).filter((line) => line === "Still waiting for you (2):").length);
  }
  expect(reminders).toEqual([0, 1, 1, 2, 2]);
});

test("one digest says what merged, what is stuck and what has drifted", async () => {
  const env = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", T3_ON_BEHALF_POST_MODE: "immediate" };
  const { slack, tick, json, agent, dir, commit, repo } = await createSlackWorld({ env });
  agent.reply({ ...wholeDelivery, plan: [{}, { result: null }] });
  await json(`deliver ${dir}/ticket.md`);
  commit(repo.path, { "next.md": "# Tell <!everyone> | now\n" });
  await json("deliver next.md", 1);
  await json(`post ${slack.linkTo()} --body Hello`);
  await slack.act("owner", "chat.delete", { channel: slack.channel, ts: (await slack.history(slack.channel))[0].ts });
  await tick({ loop: "claims", ...after(1) });

  for (const hours of [1, 25, 26]) await tick(after(hours));
  const cellsOf = ({ blocks }) =>
    blocks.find(({ type }) => type === "table").rows.map((row) => row.map(({ text }) => text));
  const [stopped, digest, ...others] = await slack.told();
  expect(stopped.text).toMatch(/^Stopped at plan for T2/);
  expect([cellsOf(digest).map((row) => row.slice(0, 2).join(" ")), others]).toEqual([
    ["What Which", "Stuck T2", "Drift claim 1", "Merged T1"],
    [],
  ]);

  slack.intercept = ({ input }) => input.blocks && { body: { ok: false, error: "invalid_blocks" } };
  await slack.say("owner", slack.dm, "status");
  await slack.say("owner", slack.dm, "https://forge.invalid/shop/app/issues/1");
  await tick(after(26));
  const [status, refusal] = (await slack.told()).slice(2);
  expect(status.blocks).toBeUndefined();
  expect(status.text).toMatch(/```\nTicket {2}Title .*\nT2 {6}Tell &lt;!everyone&gt; \| now {2}started/);
  expect(refusal.text).toMatch(/^No repository .*\nNext: /);
});
