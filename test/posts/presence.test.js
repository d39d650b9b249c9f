import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scheduledPosture, scheduleSchema } from "../../src/core/posture.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, untilReviewed } from "../support/world.js";

const at = (time) => ({ now: () => Date.parse(time) });

const office = { days: "Mon-Fri", from: "9:00", to: "18:00" };
const night = { days: "sun", from: "22:00", to: "06:00" };
const smallHours = { from: "02:00", to: "03:00" };

test.each([
  [office, "Europe/Vienna", "2027-01-04T07:59Z", false],
  [office, "Europe/Vienna", "2027-01-04T08:00Z", true],
  [office, "Europe/Vienna", "2027-01-04T17:00Z", false],
  [office, "Europe/Vienna", "2027-07-05T07:00Z", true],
  [office, "Pacific/Auckland", "2027-01-03T20:00Z", true],
  [office, "Asia/Kathmandu", "2027-01-04T03:14Z", false],
  [office, "Asia/Kathmandu", "2027-01-04T03:15Z", true],
  [night, "UTC", "2027-01-03T05:00Z", false],
  [night, "UTC", "2027-01-03T23:59Z", true],
  [night, "UTC", "2027-01-04T00:00Z", true],
  [night, "UTC", "2027-01-04T06:00Z", false],
  [night, "UTC", "2027-01-04T22:00Z", false],
  [{ days: "fri-mon, wed" }, "UTC", "2027-01-03T00:00Z", true],
  [{ days: "fri-mon, wed" }, "UTC", "2027-01-05T23:59Z", false],
  // The hour that spring skips, and the one that autumn repeats.
  [smallHours, "Europe/Vienna", "2027-03-28T00:59Z", false],
  [smallHours, "Europe/Vienna", "2027-03-28T01:00Z", false],
  [smallHours, "Europe/Vienna", "2027-10-31T00:30Z", true],
  [smallHours, "Europe/Vienna", "2027-10-31T01:30Z", true],
])("%j in %s at %s holds: %s", (span, zone, time, holds) => {
  const schedule = scheduleSchema.parse([{ ...span, posture: "reachable" }]);
  expect(scheduledPosture(schedule, Date.parse(time), zone)).toBe(holds ? "reachable" : undefined);
});

test("a posture set by hand outranks the schedule until its time is up", async () => {
  const world = await createWorld({ overlay: false });
  expect(await world.json("posture")).toEqual({ posture: "reachable", source: "default", until: null });
  await world.json("config set time_zone Asia/Tokyo");
  await world.json(["config", "set", "posture_schedule", JSON.stringify([{ ...office, posture: "reachable" }])]);
  expect(await world.json("posture", 0, at("2027-01-04T12:00Z"))).toMatchObject({ posture: "unattended" });

  await world.json("posture holiday --until 1d", 0, at("2027-01-04T01:00Z"));
  expect(await world.json("posture", 0, at("2027-01-05T00:59Z"))).toMatchObject({ posture: "holiday", source: "hand" });
  expect(await world.json("posture", 0, at("2027-01-05T01:00Z"))).toMatchObject({ posture: "reachable" });
  expect(await world.json("posture holiday")).toEqual({ posture: "holiday", source: "hand", until: null });
  expect(await world.json("posture auto")).toMatchObject({ source: "schedule" });

  for (const until of ["2001-01-01", "2999-02-31", "soon", "0h"])
    await world.json(`posture holiday --until ${until}`, 2);
  await world.json("config set time_zone Vienna", 2);
  await world.json(["config", "set", "posture_schedule", '[{"from": "9am", "posture": "reachable"}]'], 2);
  await world.json("posture holiday", 3, { env: { CLAUDECODE: "1" } });
});

test("a tier pins the mode, and never opens the gates for posts and merges", async () => {
  const world = await createWorld();
  async function pinned() {
    const values = Object.fromEntries((await world.json("config list")).map(({ key, value }) => [key, value]));
    expect(values).toMatchObject({ on_behalf_post_mode: "draft_or_ask", require_human_approval_to_merge: true });
    return [values.mode, values.require_human_approval_to_answer];
  }
  expect(await pinned()).toEqual(["auto", true]);
  for (const [tier, expected] of Object.entries({
    babysit: ["interactive", true],
    notify: ["auto", true],
    full: ["auto", false],
  })) {
    await world.json(`config set autonomy ${tier}`);
    expect(await pinned()).toEqual(expected);
  }
  await world.json("config set mode interactive --overlay shop");
  await world.json("config set require_human_approval_to_answer true");
  expect(await pinned()).toEqual(["interactive", true]);
});

test("all of a run's questions are stored, even at a terminal that was left, and the work waits for them all", async () => {
  const world = await createWorld({ env: { T3_POSTURE: "unattended" } });
  const asking = { result: { question: "Which base?", more_questions: ["Round up?", "Which base?"] } };
  world.agent.reply({ plan: [asking, {}] });

  expect((await world.run("deliver ../ticket.md --until plan", { tty: true })).code).toBe(4);
  expect((await world.json("questions list")).map(({ question }) => question)).toEqual(["Which base?", "Round up?"]);
  await world.json("questions answer 1 Ten");
  expect((await world.json("deliver T1 --until plan", 4)).waiting).toMatchObject({ id: 2 });
  await world.json("questions dismiss 2", 3, { env: { CLAUDECODE: "1" } });
  await world.json("questions dismiss 2");
  expect(await world.codes("questions dismiss 2", 3)).toEqual(["question_not_pending"]);
  await world.json("deliver T1 --until plan");
  expect(world.agent.calls("plan")[1].prompt).toMatch(
    /Which base\?\nAnswer: Ten\n\nAsked: Round up\?\n.*own judgement/,
  );
});

test("dismissing a gate's question is no answer, and stops the ticket", async () => {
  const world = await createWorld({ files: { "sum.txt": "wrong\n" } });
  world.agent.reply({ plan: {}, code: untilReviewed.code });
  const { waiting } = await world.json("deliver ../ticket.md", 4);

  expect(await world.json(`questions dismiss ${waiting.id}`)).toMatchObject({ state: "withdrawn", answer: null });
  expect((await world.json("deliver T1", 4)).waiting).toMatchObject({ kind: "question", id: waiting.id + 1 });
});

test("speech is off by default, and then gets plain words on its standard input", async () => {
  const world = await createWorld({ overlay: false });
  writeFiles(world.bin, { say: '#!/bin/sh\n{ echo "$#"; cat; } >"$HOME/said"\n' });
  expect(await world.json("speak Hello")).toEqual({ spoken: false });
  await world.json("config set speak true");
  await world.json(["speak", "**Merged** [[volm 0]]", "https://example.invalid/1"]);
  expect(readFileSync(join(world.home, "said"), "utf8")).toBe("0\nMerged volm 0 a link");
});
