import { describe, expect, test } from "vitest";
import { createWorld, untilReviewed } from "../support/world.js";

test("a setting comes from the environment, the overlay, the global row or the default, in that order", async () => {
  const world = await createWorld();
  const read = async (options) => Object.values(await world.json("config get max_rounds", 0, options)).slice(1);
  expect(await read()).toEqual([4, "default"]);
  expect(await world.json("shop config_setting set max_rounds 5")).toMatchObject({ scope: "global" });
  expect(await read()).toEqual([5, "global"]);
  expect(await world.json("config set max_rounds 6 --overlay shop")).toMatchObject({ scope: "overlay" });
  expect([await read(), await read({ cwd: world.home })].flat()).toEqual([6, "overlay", 5, "global"]);
  expect(await read({ env: { T3_MAX_ROUNDS: "7" } })).toEqual([7, "environment"]);
  await world.json("config unset max_rounds --overlay shop");
  expect(await world.json("config list")).toContainEqual(expect.objectContaining({ key: "max_rounds", value: 5 }));
});

test("a flag outranks them all", async () => {
  const world = await createWorld({ env: { T3_AGENT: "command:false" } });
  world.agent.reply({ plan: {} });
  await world.json(["deliver", "../ticket.md", "--until=plan", "--agent", `plan=${world.agent.runner}`]);
  expect(await world.codes("deliver T1", 1)).toEqual(["agent_failed"]);
});

test("an unknown key or value suggests the nearest", async () => {
  const world = await createWorld();
  expect(
    await world.transcript(
      "config set max_round 3",
      "config set mode interactiv",
      "config set max_ticket_usd -1",
      "config set privacy none",
      "config set excluded_skills a,b",
    ),
  ).toMatchInlineSnapshot(`
      "$ t3 config set max_round 3
      ! error: There is no setting max_round.
      ! next: Did you mean max_rounds? t3 config list shows them all.
      [exit 2]
      $ t3 config set mode interactiv
      ! error: mode cannot be interactiv: use auto or interactive.
      ! next: Did you mean interactive? interactive asks before every push and merge.
      [exit 2]
      $ t3 config set max_ticket_usd -1
      ! error: max_ticket_usd cannot be -1: use more than 0.
      ! next: The most that one ticket may spend on agents.
      [exit 2]
      $ t3 config set privacy none
      ! error: privacy cannot be none: use "" or relaxed or strict.
      ! next: relaxed also stops home folders, private addresses and internal hosts, and strict email addresses too.
      [exit 2]
      $ t3 config set excluded_skills a,b
      ! error: excluded_skills cannot be a,b: use a JSON list, such as ["one", "two"].
      ! next: Skills that t3 never loads or waits for.
      [exit 2]"
    `);
  expect(await world.why("config list", 2, { env: { T3_LOOP_CADENCE: "12m" } })).toContain(
    "T3_LOOP_CADENCE cannot be 12m: use a number.",
  );
});

describe("an agent", () => {
  test.each(["T3_ACTOR", "CLAUDECODE"])("marked by %s can look, but not decide, steer or configure", async (mark) => {
    const world = await createWorld();
    const asAgent = { env: { [mark]: "person" } };
    await world.json("ticket add ../ticket.md", 0, asAgent);
    await world.json("ticket show T1", 0, asAgent);
    for (const line of [
      "approvals approve 1",
      "approvals deny 1",
      "questions answer 1 yes",
      "config set require_human_approval_to_merge false",
      "config unset mode",
      "overlay remove shop",
      "init",
      "ticket transition T1 review",
      "ticket transition T1 pr:approve",
      "ticket pause T1",
      "ticket takeover T1",
      "ticket cancel T1",
      "deliver T1 --check true",
      "deliver T1 --agent review=command:true",
      "deliver T1 --feedback Again",
    ]) {
      expect([line, await world.codes(line, 3, asAgent)]).toEqual([line, ["not_permitted"]]);
    }
  });

  test("cannot loosen a gate through its environment, but can tighten one", async () => {
    const world = await createWorld();
    await world.json(["config", "set", "agent", world.agent.runner]);
    const env = {
      T3_ACTOR: "agent",
      T3_AGENT: "command:true",
      T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false",
      T3_MAX_TICKET_USD: "1000",
      T3_MAX_ROUNDS: "100",
      T3_MODE: "auto",
    };
    const sources = async (more) =>
      (await world.json("config list", 0, { env: { ...env, ...more } })).filter(
        ({ source }) => source === "environment",
      );
    expect(await sources()).toEqual([]);
    expect(await sources({ T3_MODE: "interactive" })).toMatchObject([{ key: "mode" }]);

    world.agent.reply(untilReviewed);
    expect((await world.json("deliver ../ticket.md", 4, { env })).waiting.kind).toBe("approval");
  });
});
