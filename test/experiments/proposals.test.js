import { describe, expect, test } from "vitest";
import { readProposal } from "../../src/store/proposals.js";
import { wholeDelivery } from "../support/world.js";
import { createLab, setting, times } from "./lab.js";

const reworked = { rounds: 3 };
const asAgent = { env: { T3_ACTOR: "agent" } };

test("with the default settings nothing is interpreted, proposed or run, whatever an agent's environment says", async () => {
  const lab = await createLab();
  await lab.seed(times(5));
  await lab.json(["directive", "capture", "Be quicker"]);
  const env = { T3_ACTOR: "agent", T3_DIRECTIVES_ENABLED: "1", T3_EXPERIMENTS_ENABLED: "1" };
  for (const line of ["directive tick", "outer tick"]) await lab.json(line, 0, { env });
  await lab.json("loop tick --loop proposals");
  expect(await lab.json("tasks list")).toEqual([]);
  expect(await lab.transcript("directive tick", "outer tick", "outer history")).toMatchInlineSnapshot(`
    "$ t3 directive tick
    Directive 1 is captured. You gave it
    next: t3 config set directives_enabled true
    $ t3 outer tick
    No new experiment is proposed for shop:
    - Experiments are off: t3 config set experiments_enabled true --overlay shop
    $ t3 outer history
    There has been no experiment."
  `);
  expect(lab.agent.calls()).toEqual([]);
});

describe("a directive", () => {
  const createDirected = async (settings) => createLab({ directives_enabled: true, ...settings });

  /** Captures words that need no model, and approves them. */
  async function ratify(lab, ...capture) {
    await lab.json(["directive", "capture", ...capture]);
    await lab.approve(await lab.directive());
    return lab.directive();
  }

  test("goes from capture to kept", async () => {
    const lab = await createDirected();
    await lab.seed(times(5));
    const words = "  work on one thing at a time,\n```really``` $(please) ";
    expect(await lab.json(["directive", "capture", words])).toMatchObject({ text: words, state: "captured" });
    lab.agent.reply({ directive: setting("wip", "slow", "lead_time_seconds") });
    const pending = await lab.directive();
    expect(lab.agent.calls()[0].prompt).toContain(`\`\`\`\`\n${words.trimEnd()}\n\`\`\`\``);
    expect(await lab.transcript("approvals show 1")).toMatchInlineSnapshot(`
      "$ t3 approvals show 1
      Approval 1 is pending: Directive 1
      Ratify Directive 1: set wip to "slow", for every overlay

      You gave it:
      \`\`\`\`
        work on one thing at a time,
      \`\`\`really\`\`\` $(please)
      \`\`\`\`

      wip is now "medium".

      The reason given: It does that.

      It is kept unless the lead time of the next 5 tickets, within 14 days, is clearly worse."
    `);

    expect(await lab.codes("approvals approve 1", 3, asAgent)).toEqual(["not_permitted"]);
    expect((await lab.directive()).state).toBe("ratify_pending");
    expect((await lab.json("config get wip")).source).toBe("default");
    await lab.approve(pending);
    await lab.directive();
    await lab.seed([...times(4), { state: "in_review" }]);
    expect((await lab.directive()).state).toBe("measuring");
    lab.passDays(14);
    await lab.directive();
    expect(await lab.transcript("directive list", "directive history", "config get wip")).toMatchInlineSnapshot(`
      "$ t3 directive list
      ID  STATE  SCOPE  DIRECTIVE
      1   kept   all    work on one thing at a time, \`\`\`really\`\`\` $(please)
      $ t3 directive history
      <time>  1  captured        You gave it
      <time>  1  ratify_pending  It would set wip to "slow"
      <time>  1  measuring       Ratified, and set wip to "slow"
      <time>  1  kept            The lead time went from 60 s (5 of 5 merged) to 60 s (4 of 5 merged): not clearly different, p = 0.50
      $ t3 config get wip
      slow"
    `);
    expect((await lab.json("approvals show 1")).state).toBe("used");
  });

  test.each([
    ["no row", [], []],
    ["a global row", ["config set wip medium"], []],
    ["an overlay's row", ["config set wip slow --overlay shop", "config set wip boost"], ["--scope", "shop"]],
    ["no row but a global one", ["config set wip slow"], ["--scope", "shop"]],
  ])("that makes things worse is reverted, and a setting that had %s is restored exactly", async (_, lines, scope) => {
    const lab = await createDirected();
    for (const line of lines) await lab.json(line);
    const rows = await lab.settingRows();
    await lab.seed(times(5));
    await ratify(lab, "set wip to full", ...scope);
    expect((await lab.json("config get wip")).value).toBe("full");
    expect(await lab.codes("directive resolve-revert 1", 3)).toEqual(["invalid_transition"]);
    await lab.seed(times(5, reworked));
    expect(await lab.directive()).toMatchObject({
      state: "revert_pending",
      reason: expect.stringContaining("from 100% (5 of 5 merged) to 0% (5 of 5 merged): worse, p = 0.0040"),
    });
    expect(await lab.settingRows()).toEqual(rows);
    expect(await lab.codes("directive resolve-revert 1", 3, asAgent)).toEqual(["not_permitted"]);
    expect((await lab.json("directive resolve-revert 1")).state).toBe("reverted");
  });

  test("never undoes what a person has set since", async () => {
    const lab = await createDirected();
    await lab.seed(times(5));
    await ratify(lab, "set wip to full");
    await lab.json("config set wip boost");
    await lab.seed(times(5, reworked));
    expect((await lab.directive()).state).toBe("superseded");
    expect((await lab.json("config get wip")).value).toBe("boost");
  });

  test("is judged only by the overlays that it reaches", async () => {
    const lab = await createDirected();
    await lab.json("config set wip slow --overlay shop");
    await lab.seed(times(5, { overlay: "other" }));
    await ratify(lab, "set wip to full");
    await lab.seed([...times(5, reworked), ...times(5, { overlay: "other" })]);
    expect((await lab.directive()).state).toBe("kept");
  });

  test("cannot loosen a gate, even one that is tightened while it waits, and one that it tightens stays so", async () => {
    const lab = await createDirected();
    await lab.json(["directive", "capture", "Stop asking me"], 0, asAgent);
    lab.agent.reply({ directive: setting("require_human_approval_to_merge", false) });
    expect(await lab.directive()).toMatchObject({ state: "rejected", approval: null });

    await lab.json(["directive", "capture", "set max_day_usd to 50"]);
    await lab.approve(await lab.directive());
    await lab.json("config set max_day_usd 10");
    const [late] = (await lab.json("directive tick", 0, { env: { T3_MAX_DAY_USD: "99" } })).directives;
    expect(late).toMatchObject({ state: "rejected", reason: expect.stringContaining("could loosen a gate") });
    expect((await lab.json("approvals show 1")).state).toBe("withdrawn");
    expect((await ratify(lab, "set mode to interactive")).state).toBe("kept");
    expect((await lab.json("config get mode")).value).toBe("interactive");
  });

  test("may ask a question, and is rejected if its approval is denied", async () => {
    const lab = await createDirected();
    await lab.json(["directive", "capture", "Do less"]);
    lab.agent.reply({ directive: [{ result: { question: "Less of what?" } }, setting("retro", false)] });
    await lab.directive();
    expect((await lab.directive()).next).toBe("t3 questions answer 1 TEXT");
    await lab.json("questions answer 1 Retros");
    await lab.json(`approvals deny ${(await lab.directive()).approval}`);
    expect(lab.agent.calls()[1].prompt).toContain("Less of what?\nAnswer: Retros");
    expect((await lab.directive()).state).toBe("rejected");
    expect((await lab.json("config get retro")).value).toBe(true);
  });

  test("that no run can interpret stops being tried, and holds up no other", async () => {
    const lab = await createDirected({ max_attempts: 2 });
    for (const words of ["Be better", "set wip to slow"]) await lab.json(["directive", "capture", words]);
    lab.agent.reply({ directive: [setting("wip", "ludicrous"), { result: "nonsense" }] });
    expect(await lab.json("directive tick", 1)).toMatchObject({
      problems: [{ code: "bad_setting" }],
      directives: [{ state: "captured" }, { state: "ratify_pending" }],
    });
    expect(await lab.codes("directive tick", 1)).toEqual(["bad_agent_result"]);
    expect((await lab.json("directive tick")).directives[0].state).toBe("rejected");
  });

  test("is interpreted once when two ticks meet, and by the worker's loop too", async () => {
    const lab = await createDirected();
    await lab.json(["directive", "capture", "No retros"]);
    lab.agent.reply({ directive: setting("retro", false) });
    // Where the store is shared, the second comes from another machine.
    const env = lab.store.isShared ? { T3_HOME: `${lab.dir}/elsewhere` } : {};
    const [pending] = await Promise.all([lab.directive(), lab.json("directive tick", 0, { env })]);
    await lab.approve(pending);
    lab.start("worker");
    await expect.poll(async () => (await readProposal(lab.store, 1)).state).toBe("measuring");
  });

  test("that needs a change to a repository is delivered through the gates, and reverted by a commit", async () => {
    const lab = await createDirected();
    await lab.seed(times(5));
    await lab.json(["directive", "capture", "Always get the sum right"]);
    const ticket = {
      kind: "ticket",
      repo: "app",
      title: "Fix the sum",
      body: "It is right.",
      rationale: "No setting.",
    };
    lab.agent.reply({ directive: { result: ticket }, ...wholeDelivery });
    await lab.approve(await lab.directive());
    expect(await lab.directive()).toMatchObject({ state: "implementing", next: "t3 deliver T6" });
    await lab.json(`approvals approve ${(await lab.json("deliver T6", 4)).waiting.id}`);
    await lab.json("deliver T6");
    expect((await lab.directive()).state).toBe("measuring");
    await lab.seed(times(5, reworked));
    expect((await lab.directive()).next).toBe("t3 directive resolve-revert 1 --revert-sha SHA");

    const head = (name = "HEAD") => lab.git(lab.repo.path, "rev-parse", name);
    for (const wrong of ["", ...[head(), head("HEAD~"), "abcdef1"].map((sha) => `--revert-sha ${sha}`)])
      expect(await lab.codes(`directive resolve-revert 1 ${wrong}`, 3)).toEqual(["revert_missing"]);
    lab.commit(lab.repo.path, { "sum.txt": "reworded\n" }, "Reword the sum");
    const unrelated = lab.commit(lab.repo.path, { "elsewhere.txt": "new\n" }, "Add a file");
    expect(await lab.codes(`directive resolve-revert 1 --revert-sha ${unrelated}`, 3)).toEqual(["revert_missing"]);
    lab.commit(lab.repo.path, { "sum.txt": "wrong\n" }, "Revert the sum");
    expect(await lab.json(`directive resolve-revert 1 --revert-sha ${head().slice(0, 8)}`)).toMatchObject({
      state: "reverted",
      reason: expect.stringContaining(head()),
    });
  });

  test("needs words, a known scope and a known number", async () => {
    const lab = await createLab();
    const lines = ["directive capture ' '", "directive capture Hello --scope shp", "directive status 9"];
    expect(await lab.transcript(...lines)).toMatchInlineSnapshot(`
      "$ t3 directive capture ' '
      ! error: TEXT: it cannot be empty.
      ! next: t3 directive capture --help
      [exit 2]
      $ t3 directive capture Hello --scope shp
      ! error: There is no overlay shp.
      ! next: Did you mean shop? t3 overlay list shows them.
      [exit 2]
      $ t3 directive status 9
      ! error: There is no directive or experiment 9.
      ! next: t3 directive list, or t3 outer history
      [exit 2]"
    `);
  });
});

describe("an experiment", () => {
  test("is proposed for a repository that has no overlay, and is still undone once that has one", async () => {
    const lab = await createLab({ experiments_enabled: true }, { overlay: false });
    const rows = await lab.settingRows();
    await lab.seed(times(5, { overlay: lab.repo.path }));
    lab.agent.reply({ directive: setting("wip", "slow", "rework_rounds") });
    await lab.json("loop tick --loop proposals --work");
    await lab.json("approvals approve 1");
    await lab.experiment();
    await lab.useOverlay({ name: "shop", repos: [lab.repo.config] });
    await lab.seed(times(5, reworked));
    expect(await lab.experiment()).toMatchObject({ id: 1, state: "reverted" });
    expect(await lab.settingRows()).toEqual(rows);
  });

  async function createRunning(before) {
    const lab = await createLab({ experiments_enabled: true, directives_enabled: true });
    expect(await lab.experiment()).toBeUndefined();
    await lab.seed(times(5, before));
    const rows = await lab.settingRows();
    lab.agent.reply({ directive: setting("wip", "slow", "rework_rounds") });
    await lab.approve(await lab.experiment());
    expect((await lab.experiment()).state).toBe("measuring");
    return { ...lab, rows };
  }

  test("that is better is kept, and is not proposed again", async () => {
    const lab = await createRunning(reworked);
    expect(lab.agent.calls()[0].prompt).toContain('"rework_rounds":2');
    await lab.seed(times(5));
    await lab.experiment();
    expect(await lab.transcript("outer status", "config get wip")).toMatchInlineSnapshot(`
      "$ t3 outer status
      Experiment 1 is kept. The rework rounds went from 2.00 (5 of 5 merged) to 0.00 (5 of 5 merged): better, p = 0.0040

      No new experiment is proposed for shop:
      - The next is due at <time> (experiment_cadence_days)
      $ t3 config get wip
      slow"
    `);

    await lab.json("config unset wip");
    lab.passDays(7);
    lab.agent.reply({ directive: setting("wip", "slow", "cost_usd") });
    expect(await lab.experiment()).toMatchObject({ id: 2, state: "rejected", approval: null });
  });

  test.each([
    ["is worse", {}, times(5, reworked), 0, ": worse"],
    ["makes no difference", {}, times(5), 0, "not clearly different"],
    ["loses its tickets", reworked, [{}, ...times(4, { state: "ignored" })], 0, "(1 of 5 merged)"],
    ["has too few samples", reworked, times(4), 14, "Too few samples: 5 tickets before it and 4 after"],
  ])("that %s is not kept", async (_, before, after, days, why) => {
    const lab = await createRunning(before);
    await lab.seed(after);
    lab.passDays(days);
    expect(await lab.experiment()).toMatchObject({ state: "reverted", reason: expect.stringContaining(why) });
    expect(await lab.settingRows()).toEqual(lab.rows);
  });

  test("gives way to a directive, which then has the original setting to go back to", async () => {
    const lab = await createRunning({});
    await lab.json(["directive", "capture", "set wip to full"]);
    await lab.approve(await lab.directive());
    await lab.directive();
    expect((await lab.json("directive status 1")).reason).toMatch(/^It was cut short by Directive 2/);
    await lab.seed(times(5, reworked));
    await lab.directive();
    expect(await lab.settingRows()).toEqual(lab.rows);
  });
});
