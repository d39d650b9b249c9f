import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { agentEnvironment } from "../../src/core/environment.js";
import { createScratch } from "./scratch.js";

/** A linked worktree, as a ticket has, and a way to run an agent in it. `files` are the repository's. */
export function createWorkplace({ files, repoName = "repo" } = {}) {
  const scratch = createScratch();
  const repo = scratch.createRepo(repoName, files);
  const cwd = join(scratch.dir, "worktree");
  scratch.git(repo, "worktree", "add", "--quiet", cwd);
  const events = [];

  const run = (runner, overrides) =>
    runner.run({
      phase: "code",
      prompt: "Fix the bug.",
      resultSchema: z.toJSONSchema(z.object({ summary: z.string() })),
      cwd,
      access: "write",
      env: agentEnvironment(scratch.env),
      hiddenPaths: [],
      readOnlyPaths: [join(repo, ".git"), join(cwd, ".git")],
      allowedHosts: [],
      resume: undefined,
      budgetUsd: 5,
      timeoutMs: 120_000,
      signal: new AbortController().signal,
      onEvent: (event) => events.push(event),
      ...overrides,
    });

  return {
    scratch,
    repo,
    cwd,
    run,
    eventsOf: (kind) => events.filter((event) => event.kind === kind),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    /** Unlike `git status`, this shows empty folders too. */
    listing: () => readdirSync(cwd, { recursive: true }).sort(),
    untilExists: (name) => expect.poll(() => existsSync(join(cwd, name)), { timeout: 50_000 }).toBe(true),
  };
}

/**
 * What every runner does. `createAgent(scratch, conduct)` gives `{ runner, promptSeen() }` for an agent that runs the
 * `shell` command, if any, and then hands in `result`, breaks down saying `crash`, or `stops` without a word.
 * `patienceMs` is a time limit that the agent starts well within.
 */
export function runnerContract(createAgent, { patienceMs }) {
  const result = { summary: "Fixed «it»." };

  async function setUp(conduct) {
    const place = createWorkplace();
    const agent = await createAgent(place.scratch, conduct);
    return { ...place, ...agent, run: (overrides) => place.run(agent.runner, overrides) };
  }

  test("says who pays", async () => {
    const { runner, run } = await setUp({ result });
    expect(await runner.probe()).toEqual({
      name: expect.stringMatching(/account|key/),
      id: expect.any(String),
      lane: "metered",
    });
    expect((await run()).kind).toBe("finished");
  });

  test("edits the worktree, hands in the result and leaves nothing else there", async () => {
    const { run, read, listing } = await setUp({ shell: "echo fixed > fix.txt", result });
    expect(await run()).toEqual({ kind: "finished", result });
    expect(read("fix.txt")).toBe("fixed\n");
    expect(listing()).toEqual([".git", "README.md", "fix.txt"]);
  });

  test("the prompt arrives as it is, however long or odd", async () => {
    const prompt = `/clear --help $(touch pwned) "é"\n${"A long ticket. ".repeat(15_000)}`.trim();
    const { run, promptSeen, listing } = await setUp({ result });
    await run({ prompt });
    expect(promptSeen().includes(prompt)).toBe(true);
    expect(listing()).toEqual([".git", "README.md"]);
  });

  test("commands get the request's environment and not t3's", async () => {
    const { scratch, run, read } = await setUp({ shell: "env > env.txt", result });
    await run({ env: { ...agentEnvironment(scratch.env), PORT: "4000" } });
    expect(read("env.txt").split("\n")).toEqual(expect.arrayContaining(["T3_ACTOR=agent", "PORT=4000"]));
    expect(read("env.txt")).not.toContain("VITEST");
  });

  test("an agent that hands in nothing has finished with no result", async () => {
    const { run } = await setUp({ stops: true });
    expect(await run()).toEqual({ kind: "finished", result: undefined });
  });

  test("a breakdown is a failure that gives the reason", async () => {
    const { run } = await setUp({ crash: "the gears jammed" });
    expect(await run()).toMatchObject({
      kind: "failed",
      problem: { code: "agent_failed", message: expect.stringContaining("the gears jammed") },
    });
  });

  test("a run that takes too long is a failure", async () => {
    const { run } = await setUp({ shell: "sleep 999" });
    expect(await run({ timeoutMs: patienceMs })).toMatchObject({
      kind: "failed",
      problem: { code: "agent_timed_out" },
    });
  });

  test("an abort rejects, keeps the edits and removes the temporary folder", async () => {
    const { scratch, run, listing, untilExists } = await setUp({ shell: "touch started; sleep 999" });
    const privateFolders = () => readdirSync(scratch.env.TMPDIR).filter((name) => name.startsWith("t3-"));
    const abort = new AbortController();
    const running = run({ signal: abort.signal });
    await untilExists("started");
    expect(privateFolders()).toHaveLength(1);

    abort.abort();

    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    expect(listing()).toEqual([".git", "README.md", "started"]);
    expect(privateFolders()).toEqual([]);
  });

  test("a conversation that is gone starts afresh", async () => {
    const { run } = await setUp({ result });
    const resume = { conversation: "00000000-0000-4000-8000-000000000000", costUsd: 1 };
    expect(await run({ resume })).toEqual({ kind: "finished", result });
  });

  test("a missing worktree is a failure, not a rejection", async () => {
    const { scratch, run } = await setUp({});
    expect(await run({ cwd: join(scratch.dir, "gone") })).toMatchObject({ problem: { code: "cannot_start" } });
  });
}
