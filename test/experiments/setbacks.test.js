import { expect, test } from "vitest";
import { changeIn } from "../../src/workflows/learning/proposals/interpretation.js";
import { call, httpError, startProvider } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { untilReviewed } from "../support/world.js";
import { createLab, setting, times } from "./lab.js";

const verdictsOf = ({ results }) => results.map(({ lane, verdict, detail }) => `${lane} ${verdict} ${detail}`.trim());

test.each([
  [{ kind: "none" }, "nothing_to_change", "It is a greeting."],
  [{ kind: "ticket", repo: "web", title: "A", body: "B" }, "bad_agent_result", "there is no repository web"],
  [{ kind: "ticket", repo: "app", title: " ", body: "B" }, "bad_agent_result", "needs a title and a body"],
  [{ kind: "setting", setting: "wip" }, "bad_agent_result", "needs a name and a value"],
])("the interpretation %j is no change", (result, code, why) => {
  const brief = { origin: "directive", overlay: { repos: [{ name: "app" }] }, settings: {} };
  expect(() => changeIn({ rationale: "It is a greeting.", ...result }, brief)).toThrow(
    expect.objectContaining({ problems: [expect.objectContaining({ code, message: expect.stringContaining(why) })] }),
  );
});

test("a proposed ticket needs to name its repository only where there are several", () => {
  const ticket = { kind: "ticket", title: "A", body: "B", rationale: "It was asked for." };
  const among = (...names) => changeIn(ticket, { overlay: { repos: names.map((name) => ({ name })) } });
  expect(among("app")).toMatchObject({ repo: "app" });
  expect(() => among("app", "web")).toThrow("a ticket needs a repository");
});

test("a directive given outside any overlay can change no repository, and waits out a usage limit", async () => {
  const model = await startProvider("openrouter", [
    call("workspace_run_shell", { command: "touch x" }),
    httpError(429, "Quota", { "retry-after": "3600" }),
  ]);
  const env = { ...model.env, T3_AGENT: "builtin:openrouter" };
  const lab = await createLab({ directives_enabled: true }, { overlay: false, env });
  const outside = { cwd: lab.dir };
  await lab.json(["directive", "capture", "Be quicker"], 0, outside);
  expect(await lab.json("directive tick", 1, outside)).toMatchObject({
    directives: [{ state: "captured" }],
    problems: [{ code: "limit_reached", message: expect.stringContaining("usage limit") }],
  });
  expect(model.requests[0].raw).toContain("The repositories that a ticket may change\\n\\nNone.");

  await lab.json("loop tick --loop proposals --work", 0, outside);
  expect(await lab.json("tasks list")).toMatchObject([{ kind: "proposals", state: "failed" }]);
  expect(model.requests).toHaveLength(2);
});

test("a directive whose ticket is cancelled is rejected, and one that was not kept stays in view", async () => {
  const lab = await createLab({ directives_enabled: true });
  const ticket = { kind: "ticket", repo: "app", title: "Lint", body: "Add a linter.", rationale: "It does that." };
  lab.agent.reply({ directive: { result: ticket } });
  await lab.json(["directive", "capture", "Lint everything"]);
  await lab.approve(await lab.directive());
  await lab.directive();
  await lab.json("ticket cancel T1");
  expect(await lab.directive()).toMatchObject({ state: "rejected", reason: "T1 was cancelled" });

  await lab.seed(times(5));
  await lab.json(["directive", "capture", "set wip to full"]);
  await lab.approve(await lab.directive());
  expect((await lab.json("directive status 2")).next).toBe("t3 directive tick");
  await lab.directive();
  await lab.seed(times(5, { rounds: 3 }));
  await lab.directive();
  expect((await lab.json("loop tick --loop proposals")).statusline).toContain("Directive 2 was not kept");
});

test("an experiment waits for a directive that is being measured, and a denied one is not proposed again", async () => {
  const lab = await createLab({ directives_enabled: true, experiments_enabled: true });
  await lab.seed(times(5));
  lab.agent.reply({ directive: times(2, setting("wip", "slow", "first_pass_rate")) });
  await lab.json(`approvals deny ${(await lab.experiment()).approval}`);
  await lab.experiment();
  lab.passDays(8);
  expect(await lab.experiment()).toMatchObject({
    state: "rejected",
    reason: 'An earlier experiment already proposed to set wip to "slow"',
  });

  lab.passDays(8);
  lab.agent.reply({ directive: setting("wip", "full", "first_pass_rate") });
  const proposed = await lab.experiment();
  await lab.json(["directive", "capture", "set retro to false"]);
  await lab.approve(await lab.directive());
  await lab.directive();
  await lab.approve(proposed);
  expect(await lab.experiment()).toMatchObject({ state: "ratify_pending", next: "t3 outer tick" });
  expect((await lab.json("config get wip")).source).toBe("default");
});

const tidy = {
  name: "tidy",
  phase: "code",
  given: "Replace the old file",
  files: { "old.txt": "old\n" },
  teaches: ["Leave nothing old"],
  tests: { "check.sh": "#!/bin/sh\ntest ! -s old.txt\n" },
  checks: ["./check.sh"],
  good: { result: { summary: "Removed." }, files: { "old.txt": "" } },
  bad: { result: { summary: "Kept." } },
};

test("a live pass is recorded with its deletions and commits, but not if it left a file that is not text", async () => {
  const lab = await createLab();
  const jobless = { ...tidy, name: "jobless", phase: "job" };
  writeFiles(lab.dir, {
    "skills/house/SKILL.md": "Leave nothing old.",
    "skills/house/scenarios.jsonc": JSON.stringify([tidy, jobless]),
  });
  await lab.useOverlay({ name: "shop", repos: [lab.repo.config], skills: ["skills"] });
  lab.agent.reply({
    code: [{ shell: "git rm -q old.txt && git commit -qm Remove" }, { shell: "rm old.txt; printf '\\377' >new.bin" }],
  });
  await lab.json("eval run house/tidy --live");
  expect(verdictsOf(await lab.json("eval run house", 1))).toEqual([
    "recorded passed",
    "recorded passed",
    "recorded error No scheduled job uses the skill house.",
  ]);
  expect(verdictsOf(await lab.json("eval run house/tidy --live")).at(-1)).toBe("live passed");
  expect(await lab.store.db.selectFrom("recordings").selectAll().execute()).toEqual([]);
});

test("t3's own scenarios run live outside any repository", async () => {
  const lab = await createLab({}, { overlay: false });
  const outside = { cwd: lab.dir };
  const { skills } = await lab.json("eval coverage", 0, outside);
  const [scenario] = skills.find(({ skill }) => skill === "review").scenarios;
  lab.agent.reply({ review: { result: { question: "Which change?" } } });
  expect(verdictsOf(await lab.json(`eval run ${scenario} --live`, 1, outside))).toEqual([
    "recorded passed",
    "live failed It asked: Which change?",
  ]);
});

test("a ticket that cannot be a scenario is told why", async () => {
  const lab = await createLab();
  await lab.seed(times(2));
  const text = JSON.stringify({ body: "", author: "stranger", fromStranger: true, comments: [] });
  await lab.store.db.updateTable("tickets").set({ text }).where("id", "=", 2).execute();
  const why = async (ticket) => (await lab.json(`eval save ${ticket}`, 3)).problems[0].message;
  expect(await why("T1")).toContain("it changed 0 repositories");
  expect(await why("T2")).toContain("its text is a stranger's");
});

test("a saved ticket is played with its setup and its deletions, and says when either setup or a check fails", async () => {
  const files = { "old.txt": "old\n", "package.json": "{}", "check.sh": "test ! -e old.txt && grep new installed\n" };
  const setup = ['test ! -e "$HOME/offline" && cp package.json installed'];
  const env = { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false", T3_RETRO: "false" };
  const lab = await createLab({}, { files, env, overlay: { setup } });
  lab.agent.reply({ ...untilReviewed, code: { files: { "package.json": '{"name":"new"}' }, shell: "rm old.txt" } });
  await lab.json("deliver ../ticket.md");
  expect((await lab.json("eval save T1 --check false", 3)).problems[0].message).toContain(
    "with the delivered change, false fails",
  );
  expect(await lab.json("eval save T1")).toMatchObject({ checks: ["sh check.sh"] });

  writeFiles(lab.home, { offline: "" });
  expect(verdictsOf(await lab.json("eval run T1", 1))).toEqual([
    expect.stringMatching(/^recorded error .*cp package.json installed fails/),
  ]);
});
