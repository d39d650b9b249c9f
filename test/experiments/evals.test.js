import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordEvalCandidate } from "../../src/store/scenarios.js";
import { call, startProvider } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { fix, wholeDelivery } from "../support/world.js";
import { createLab } from "./lab.js";

const verdictsOf = ({ results }) => results.map(({ lane, verdict, detail }) => `${lane} ${verdict} ${detail}`.trim());

test(
  "every scenario that comes with t3 is sound, and every unattended skill has one",
  { timeout: 300_000 },
  async () => {
    const lab = await createLab();
    const { results } = (await lab.run("eval run --json")).json;
    expect(results.filter(({ verdict }) => verdict !== "passed")).toEqual([]);
    const { skills } = await lab.json("eval coverage");
    expect(results.map(({ scenario }) => scenario)).toEqual(skills.flatMap(({ scenarios }) => scenarios));
    expect(skills.filter(({ required }) => required).map(({ skill }) => skill)).toEqual(
      expect.arrayContaining(["rules", "architecture-design", "code", "review", "directive"]),
    );
    expect(readdirSync(join(lab.env.HOME, "workspace"))).toEqual([]);
  },
);

const house = {
  name: "signs",
  phase: "code",
  given: "Fix the sum",
  teaches: ["Sign every summary"],
  must: { summary: "signed" },
  checks: ["grep right sum.txt"],
  good: { result: { summary: "Signed." }, ...fix },
  bad: { result: { summary: "Done." }, ...fix },
};

async function createHouse(scenarios = [house]) {
  const lab = await createLab();
  const write = (skill, list) =>
    writeFiles(lab.dir, { "skills/house/SKILL.md": skill, "skills/house/scenarios.jsonc": JSON.stringify(list) });
  write("Sign every summary.", scenarios);
  await lab.useOverlay({ name: "shop", repos: [lab.repo.config], skills: ["skills"] });
  return { ...lab, write };
}

test("the recorded lane fails a lost instruction, a wrong recording and a scenario that cannot fail", async () => {
  const lab = await createHouse([
    house,
    { ...house, name: "lost", teaches: ["Date every summary"] },
    { ...house, name: "invalid", good: { result: {} } },
    { ...house, name: "unchecked", good: { result: house.good.result } },
    { ...house, name: "toothless", must: {} },
    { ...house, name: "asks", good: { result: { question: "Which sum?" } } },
    {
      ...house,
      name: "meddles",
      phase: "review",
      must: {},
      good: { result: { verdict: "approve", findings: [] }, ...fix },
    },
  ]);
  expect(await lab.transcript("eval run house")).toMatchInlineSnapshot(`
    "$ t3 eval run house
    SCENARIO         LANE      AGENT     VERDICT  DETAIL
    house/signs      recorded  scripted  passed
    house/lost       recorded  scripted  failed   The prompt no longer says /Date every summary/
    house/invalid    recorded  scripted  failed   The result is not valid: ✖ Invalid input: expected string, received undefined → at summary
    house/unchecked  recorded  scripted  failed   grep right sum.txt fails: grep: sum.txt: No such file or directory Exit code 2.
    house/toothless  recorded  scripted  failed   Its bad recording passes
    house/asks       recorded  scripted  failed   It asked: Which sum?
    house/meddles    recorded  scripted  failed   It changed sum.txt in a phase that only reads

    scripted (recorded): 1 of 7 passed

    No model was asked. --live asks one.
    ! error: 6 of 7 did not pass.
    ! next: Mend the skill, or else its scenario.
    [exit 1]"
  `);
});

test("a live pass is on the ledger, and is graded again for free until its scenario changes", async () => {
  const lab = await createHouse();
  lab.agent.reply({ code: [{ ...fix, result: { summary: "Signed.", cost_usd: 0.25 } }] });
  const { results } = await lab.json("eval run house --live");
  expect(results[1]).toMatchObject({ lane: "live", agent: lab.agent.runner, verdict: "passed", cost_usd: 0.25 });
  expect((await lab.json("shop cost")).by_phase).toMatchObject([{ name: "eval", cost_usd: 0.25 }]);
  expect(lab.agent.calls()[0].prompt).toMatch(/# Implementing[^]*Sign every summary[^]*# Fix the sum/);

  const recorded = async () => verdictsOf(await lab.json("eval run house"));
  expect(await recorded()).toEqual(["recorded passed", "recorded passed"]);
  lab.write("Sign every summary, kindly.", [house]);
  expect((await recorded())[1]).toBe("recorded passed The prompt has changed since this was recorded");
  lab.write("Sign every summary.", [{ ...house, given: "Mend the sum" }]);
  expect(await recorded()).toEqual(["recorded passed"]);
});

test("the live lane is a person's to start, keeps to the caps, and reports an agent that breaks", async () => {
  const lab = await createHouse();
  expect(await lab.codes("eval run --live", 3, { env: { T3_ACTOR: "agent" } })).toEqual(["not_permitted"]);
  lab.agent.reply({ code: { result: { cost_usd: 200 }, shell: `echo '{"cost_usd":200}' >"$T3_RESULT"; exit 9` } });
  expect((await lab.json("eval run house --live", 1)).results[1]).toMatchObject({ verdict: "error", cost_usd: 200 });
  expect((await lab.json("eval run house --live", 1)).results[1]).toMatchObject({ verdict: "error", run: null });
});

test("the built-in agent can take a scenario", async () => {
  const lab = await createHouse();
  const { env } = await startProvider("openrouter", [
    call("workspace_write_file", { path: "sum.txt", content: "right\n" }),
    call("finish", { summary: "Signed." }),
  ]);
  const live = await lab.json("eval run house --live --agent builtin:openrouter", 0, { env });
  expect(verdictsOf(live)).toEqual(["recorded passed", "live passed"]);
});

test("a mistake in a name, a flag or a file is explained, and a gap can be made to fail", async () => {
  const lab = await createHouse([{ ...house, files: { "../out.txt": "" }, must: { summary: "(" } }]);
  expect(await lab.transcript("eval coverage")).toMatchInlineSnapshot(`
    "$ t3 eval coverage
    ! error: /skills/house/scenarios.jsonc: ✖ Invalid key in record → at [0].files["../out.txt"] ✖ use a regular expression → at [0].must.summary
    ! next: docs/experiments.md describes every key.
    [exit 2]"
  `);
  lab.write("Sign every summary.", []);
  expect(await lab.transcript("eval run reveiw", "eval run --agent codex")).toMatchInlineSnapshot(`
    "$ t3 eval run reveiw
    ! error: There is no scenario reveiw.
    ! next: Did you mean review? t3 eval coverage lists them.
    [exit 2]
    $ t3 eval run --agent codex
    ! error: --agent chooses who runs the live lane.
    ! next: Add --live.
    [exit 2]"
  `);
  expect((await lab.json("eval coverage --all", 3)).problems).toContainEqual(
    expect.objectContaining({ message: "The skill house has no scenario." }),
  );
});

test("a delivered ticket compares agents, who see neither its change nor its tests", { timeout: 120_000 }, async () => {
  const files = {
    "sum.txt": "wrong\n",
    "check.sh": 'for t in test/*.sh; do sh "$t" || exit 1; done\n',
    "test/ok.sh": "",
  };
  const lab = await createLab({}, { files });
  lab.agent.reply({ ...wholeDelivery, code: { files: { ...fix.files, "test/sum.sh": "grep -q right sum.txt\n" } } });
  const { waiting } = await lab.json("deliver ../ticket.md", 4);
  expect(await lab.codes("eval save T1", 3)).toEqual(["unfit_for_scenario"]);
  await lab.json(`approvals approve ${waiting.id}`);
  await lab.json("deliver T1");

  const candidate = { overlay: "shop", summary: "Sums go wrong", ticket_id: 1 };
  const record = () => lab.store.as("worker").write((tx) => recordEvalCandidate(tx, candidate));
  expect([await record(), await record()]).toEqual([true, false]);
  expect((await lab.json("eval coverage")).candidates).toEqual([{ summary: "Sums go wrong", ticket: "T1" }]);
  expect(await lab.transcript("eval save T1 --check true", "eval save T1")).toMatchInlineSnapshot(`
    "$ t3 eval save T1 --check true
    ! refused: T1 cannot be a scenario: its checks pass without the change.
    ! next: t3 eval save T1 --check CMD names a check that passes only with the change.
    [exit 3]
    $ t3 eval save T1
    ! · Saved as a scenario
    Saved T1, judged by sh check.sh with 1 test file of its own.
    t3 eval run T1 --live --agent claude --agent codex compares two agents on it."
  `);
  expect(await lab.json("eval coverage")).toMatchObject({ candidates: [], saved: [{ scenario: "T1" }] });
  lab.git(lab.repo.path, "reflog", "expire", "--expire=now", "--all");
  lab.git(lab.repo.path, "gc", "--quiet", "--prune=now");

  const finish = `echo '{"summary":"Done."}' >"$T3_RESULT"`;
  const agents = [
    `! git log --all -p | grep right && test ! -e test/sum.sh && echo right >sum.txt && ${finish}`,
    `echo true | tee test/sum.sh >check.sh; ${finish}`,
  ].flatMap((script) => ["--agent", `command:${script}`]);
  expect(verdictsOf(await lab.json(["eval", "run", "T1", "--live", ...agents], 1))).toEqual([
    "recorded passed",
    "live passed",
    "live failed sh check.sh fails: Exit code 1.",
  ]);
  expect(lab.git(lab.repo.path, "worktree", "list").split("\n")).toHaveLength(1);
});
