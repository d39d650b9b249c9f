import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { createCommandRunner } from "../../src/adapters/runner/command.js";
import { shellWord } from "../../src/core/text.js";
import { createWorkplace, runnerContract } from "../support/runner-contract.js";
import { createScratch, writeFiles } from "../support/scratch.js";

const handIn = (text) => `printf %s ${shellWord(text)} > "$T3_RESULT"`;

describe("the runner contract", () => {
  function createAgent(scratch, { shell, result, crash }) {
    const promptFile = join(scratch.dir, "prompt");
    const steps = [
      `cat > ${shellWord(promptFile)}`,
      shell,
      result && handIn(JSON.stringify(result)),
      crash && `echo ${crash} >&2; exit 1`,
    ];
    return {
      runner: createCommandRunner(steps.filter(Boolean).join("\n"), processes, scratch.env),
      promptSeen: () => readFileSync(promptFile, "utf8"),
    };
  }
  runnerContract(createAgent, { patienceMs: 100 });
});

async function runCommand(command, overrides) {
  const place = createWorkplace();
  const outcome = await place.run(createCommandRunner(command, processes, place.scratch.env), overrides);
  return { ...place, outcome };
}

test("the command learns its phase, has a private result folder, and its lines are events", async () => {
  const command = 'echo $T3_PHASE; echo "$T3_RESULT"; ls -ld "${T3_RESULT%/*}" | cut -c1-10';
  const { eventsOf, cwd } = await runCommand(command, { phase: "review" });
  const [phase, file, mode] = eventsOf("text").map((event) => event.text);
  expect([phase, mode]).toEqual(["review", "drwx------"]);
  expect(file).not.toContain(cwd);
});

test.each([
  ["text that is not JSON", "{oops", "{oops"],
  ["a byte order mark", '\ufeff{"summary":"ok"}', { summary: "ok" }],
  ["null", "null", null],
])("a result of %s is handed on", async (_, text, result) => {
  expect((await runCommand(handIn(text))).outcome).toEqual({ kind: "finished", result });
});

test.each([
  ["too large", 'head -c 1048577 /dev/zero > "$T3_RESULT"'],
  ["a link", 'ln -s "$PWD/README.md" "$T3_RESULT"'],
  ["a pipe", 'mkfifo "$T3_RESULT"'],
  ["a folder", 'mkdir "$T3_RESULT"'],
])("a result that is %s is refused", async (_, command) => {
  expect((await runCommand(command)).outcome).toMatchObject({ problem: { code: "agent_result_refused" } });
});

test.each([
  ["0.25", [0.25]],
  ["0", [0]],
  ["-1", []],
  ["1e999", []],
  ['"0.25"', []],
])("a cost_usd of %s is reported as %j", async (cost, reported) => {
  const { eventsOf } = await runCommand(handIn(`{"cost_usd":${cost}}`));
  expect(eventsOf("usage").map((event) => event.usage.costUsd)).toEqual(reported);
});

test("a command that fails has failed whatever it handed in, and still costs", async () => {
  const { outcome, eventsOf } = await runCommand(`${handIn('{"summary":"ok","cost_usd":2}')}; seq 5000; exit 7`);
  expect(outcome.problem.message).toMatch(/^The agent command exited with code 7\. It printed:\n….{2000}$/s);
  expect(outcome.problem.message).toMatch(/5000$/);
  expect(eventsOf("usage")).toMatchObject([{ usage: { costUsd: 2 } }]);
});

test("a relative path that the worktree lacks is told apart from a crash", async () => {
  const { outcome } = await runCommand("./agent.sh");
  expect(outcome.problem).toMatchObject({ code: "agent_missing", next: expect.stringContaining("whole path") });
});

describe("probe", () => {
  function probe(command) {
    const scratch = createScratch();
    writeFiles(scratch.bin, { "my-agent": "#!/bin/sh\n" });
    return createCommandRunner(command, processes, scratch.env).probe();
  }

  test.each(["no-such-agent", "  no-such-agent --fast", "/no/such/agent x"])("misses %j", async (command) => {
    await expect(probe(command)).rejects.toMatchObject({ problems: [{ code: "agent_missing" }] });
  });

  test.each([
    "my-agent --fast",
    "/bin/sh agent.sh",
    "./in-the-worktree.sh",
    "KEY=1 my-agent",
    "cd tools && ./agent",
    "if true; then my-agent; fi",
    "go () { my-agent; }; go",
    '"$HOME/agent"',
  ])("accepts %j", async (command) => {
    expect((await probe(command)).name).toBe("whatever account the command uses");
  });
});
