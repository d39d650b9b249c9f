import { expect } from "vitest";
import { fix } from "../support/world.js";

/**
 * What holds for a post of any kind on any forge. `say(text, code)` runs the command that posts it, `posts()` gives the
 * texts that stand there, and `edit` and `remove` change the last one behind t3's back, where the forge allows it.
 */
export async function expectSafePosting(world, { say, posts, edit, remove }) {
  const check = async () => (await world.json("claims check")).map((row) => [row.state, row.drift, row.new]);
  const first = await say("First words.", 4);
  await world.json(`approvals approve ${first.waiting.id}`);
  const second = await say("Other words.", 4);
  expect(second.waiting.id).not.toBe(first.waiting.id);
  expect(await posts()).toEqual([]);

  await world.json(`approvals approve ${second.waiting.id}`);
  await say("Other words.", 0);
  await say("Other words.", 0);
  expect(await posts()).toEqual([expect.stringContaining("Other words.")]);
  expect(await check()).toEqual([["verified", null, false]]);

  const changes = Object.entries({ edited: edit, deleted: remove }).filter(([, change]) => change);
  for (const [drift, change] of changes) {
    await change();
    expect(await check()).toEqual([["drift", drift, true]]);
    expect(await check()).toEqual([["drift", drift, false]]);
  }
  expect((await world.rows("events")).filter(({ kind }) => kind === "claim.drift")).toHaveLength(changes.length);
}

/** Somebody else's pull request. `review(text, code)` posts a review with that summary, of a new head if it is new. */
export async function theirPull(world) {
  await world.gitAsync(world.repo.path, "push", "--quiet", world.hosted.pushUrl, "main:theirs");
  await world.repo.push("theirs", fix.files);
  const pull = await world.hosted.createPull({ branch: "theirs" });
  const said = [];

  async function prepare(summary) {
    if (said.includes(summary)) return;
    if (said.push(summary) > 1) {
      const head = await world.repo.push("theirs", { "more.txt": summary });
      await expect.poll(async () => (await world.hosted.pulls())[0].head, { timeout: 30_000 }).toBe(head);
    }
    world.agent.reply({ review: { result: { verdict: "changes", findings: [{ message: summary }] } } });
  }
  const line = `review ${pull.url} --post`;
  return { ...pull, line, review: (text, code) => prepare(text).then(() => world.json(line, code)) };
}
