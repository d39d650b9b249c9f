import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { openModel } from "../../src/adapters/model/models.js";
import { createReplayModel } from "../../src/adapters/model/replay.js";
import { undoEdits } from "../../src/agent/undo.js";
import { call, cut, httpError, say, together } from "../support/providers/server.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { allow, createAgent } from "./setup.js";

const shell = (command, id) => call("workspace_run_shell_mutate", { command }, id);
const read = (path) => call("workspace_read_file", { path });
const write = (path, content) => call("workspace_write_file", { path, content });
const delegate = (task) => call("subagent", { task });
const task = "Do the job.";

/** Asks about anything but reading, unless its fingerprint was approved. An approval is good once. */
function approving(...fingerprints) {
  const approved = new Set(fingerprints);
  return (_, { effect, fingerprint }) =>
    effect === "read" || approved.delete(fingerprint) ? allow() : { answer: "ask", reason: "prompt mode" };
}

describe("calls", () => {
  test("a failed, misnamed, malformed or refused call is told to the model, which goes on", async () => {
    const calls = [
      read("gone"),
      call("read_file", { path: "a" }),
      call("workspace_read_file", '{"path": '),
      shell("touch x"),
    ];
    const agent = await createAgent([together(...calls), say("Gave up.")]);
    const decide = (_, { effect }) => (effect === "read" ? allow() : { answer: "deny", reason: "read-only mode" });
    expect(await agent.run({ task, decide })).toMatchObject({ kind: "finished", text: "Gave up." });
    expect(agent.told()).toEqual([
      "Error: There is no file at gone.",
      expect.stringContaining("Did you mean workspace_read_file?"),
      expect.stringContaining("not valid JSON"),
      "Error: Refused: read-only mode",
    ]);
    expect(agent.has("x")).toBe(false);
  });

  test("reads overlap, a write waits for them, and results keep their order", async () => {
    const look = (command) => call("workspace_run_shell_inspect", { command });
    const agent = await createAgent(
      [together(look("cat a"), look("echo second"), write("a", "new"), read("a")), say("ok")],
      { files: { a: "old" } },
    );
    const workspace = agent.open();
    let release;
    const secondEnded = new Promise((resolve) => (release = resolve));
    const execute = async (launch) => {
      if (launch.args.at(-1).includes("cat a")) await secondEnded;
      return workspace.execute(launch).finally(release);
    };
    await agent.run({ task, workspace: { ...workspace, execute } });
    expect(agent.told().map((text) => text.split("\n")[0])).toEqual(["old", "second", "Changed a.", "new"]);
  });

  test("a call in a stream that is cut runs only once the whole reply has come", async () => {
    const agent = await createAgent([cut(shell("echo x >> log"), "reset"), shell("echo x >> log"), say("ok")]);
    await agent.run({ task });
    expect(agent.read("log")).toBe("x\n");
  });

  test("nothing runs that could not be written down first", async () => {
    const agent = await createAgent([shell("touch x")]);
    const append = async ({ kind }) => (kind === "tool_started" ? Promise.reject(new Error("disk full")) : undefined);
    await expect(agent.run({ task, journal: { id: "1", entries: [], append } })).rejects.toThrow("disk full");
    expect(agent.has("x")).toBe(false);
  });

  test("a reply that is cut off or empty is not an answer, and resuming asks again", async () => {
    const agent = await createAgent([{ text: "And", ending: "length" }, say("")]);
    expect(await agent.run({ task })).toMatchObject({
      problem: { message: "The model twice gave no complete answer." },
    });
    agent.reply(say("Done."));
    expect(await agent.run()).toMatchObject({ kind: "finished", text: "Done." });
  });

  test("a reply that is interrupted halfway is paid for", async () => {
    const agent = await createAgent([cut(say("So far"), "stalled")]);
    const abort = new AbortController();
    const onEvent = ({ kind }) => kind === "text" && abort.abort();
    await expect(agent.run({ task, signal: abort.signal, onEvent })).rejects.toMatchObject({ name: "AbortError" });
    const { kind, usage } = (await agent.entries()).at(-1);
    expect([kind, usage.costUsd > 0]).toEqual(["wasted", true]);
  });
});

describe("resuming", () => {
  test("remembers what was read, so an edit made while the run was stopped is not written over", async () => {
    const agent = await createAgent([together(read("a"), read("b"))], { files: { a: "a\n", b: "b\n" } });
    await agent.run({ task, limits: { iterations: 1 } });
    writeFiles(agent.root, { a: "mine\n" });
    agent.reply(together(write("a", "new\n"), write("b", "new\n")), say("Done."));
    await agent.run();
    expect([agent.read("a"), agent.read("b")]).toEqual(["mine\n", "new\n"]);
  });

  test("runs exactly the call that was shown, once, and its id approves nothing else", async () => {
    const command = `echo ${"long ".repeat(500)}>> log`;
    const agent = await createAgent([together(read("README.md"), shell(command, "same"))]);
    const waiting = await agent.run({ task, decide: approving() });
    expect(waiting).toMatchObject({ kind: "waiting", call: { id: "same" }, description: { preview: command } });
    expect(await agent.run({ decide: approving() })).toEqual(waiting);
    expect(agent.has("log")).toBe(false);

    agent.reply(shell("touch other", "same"));
    const next = await agent.run({ decide: approving(waiting.description.fingerprint) });
    expect(next).toMatchObject({ kind: "waiting", description: { preview: "touch other" } });
    await agent.run({ decide: approving(waiting.description.fingerprint) });
    expect([agent.read("log").match(/\n/g).length, agent.has("other")]).toEqual([1, false]);
    expect(agent.told()).toEqual(["# Project", "[Exit code 0.]"]);
  });

  test("an approval does not cover a diff that has changed since", async () => {
    const agent = await createAgent([write("a", "new\n")], { files: { a: "old\n" } });
    const { description } = await agent.run({ task, decide: approving() });
    writeFiles(agent.root, { a: "mine\n" });
    expect((await agent.run({ decide: approving(description.fingerprint) })).description.preview).toContain("-mine");
  });

  test("after kill -9 no call is repeated, and the model hears of the one that was cut short", async () => {
    const agent = await createAgent([
      shell("echo one | tee -a log"),
      together(shell("echo two >> log; touch started; sleep 99"), shell("echo three >> log")),
    ]);
    const outfile = join(agent.scratch.dir, "agent.mjs");
    symlinkSync(join(projectRoot, "node_modules"), join(agent.scratch.dir, "node_modules"));
    await build({
      entryPoints: [join(projectRoot, "test/agent/killed-run.js")],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      packages: "external",
    });
    const child = spawn(process.execPath, [outfile, agent.root, agent.scratch.dir, agent.id], {
      env: { ...agent.scratch.env, ...agent.env },
      stdio: "inherit",
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await expect.poll(() => agent.has("started"), { timeout: 50_000 }).toBe(true);
    child.kill("SIGKILL");
    await once(child, "exit");

    agent.reply(say("Counted."));
    expect(await agent.run()).toMatchObject({ text: "Counted." });
    expect(agent.read("log")).toBe("one\ntwo\nthree\n");
    expect(agent.told()).toEqual(["one\n[Exit code 0.]", expect.stringContaining("interrupted"), "[Exit code 0.]"]);
  });

  test("a finished run stays finished until it gets another task, and a limited one goes on", async () => {
    const agent = await createAgent([
      httpError(429, "Quota", { "retry-after": "3600" }),
      say("First."),
      say("Second."),
    ]);
    expect((await agent.run({ task })).kind).toBe("limited");
    expect((await agent.run({ task })).text).toBe("First.");
    expect((await agent.run()).text).toBe("First.");
    expect((await agent.run({ task: "More." })).text).toBe("Second.");
    expect(agent.requests[2].body.messages.slice(1).map(({ content }) => content)).toEqual([task, "First.", "More."]);
  });
});

describe("budget and subagents", () => {
  // Each scripted reply costs $0.00224.
  test.each([
    ["iterations", 2],
    ["toolCalls", 1],
    ["tokens", 1400],
    ["costUsd", 0.004],
  ])("the cap on %s holds across a resume", async (limit, cap) => {
    const agent = await createAgent([read("README.md"), read("README.md")]);
    expect(await agent.run({ task, limits: { [limit]: cap } })).toMatchObject({ kind: "over_budget", limit });
    expect(await agent.run({ limits: { [limit]: cap } })).toMatchObject({ kind: "over_budget", limit });
  });

  test("subagents spend from the one cap, and go on when it is raised", async () => {
    const agent = await createAgent([delegate("Look."), read("README.md")]);
    const capped = { depth: 1, limits: { costUsd: 0.004 } };
    expect(await agent.run({ task, ...capped })).toMatchObject({ limit: "costUsd" });
    expect(await agent.run(capped)).toMatchObject({ limit: "costUsd" });
    agent.reply(say("A title."), say("Done."));
    expect((await agent.run({ depth: 1 })).text).toBe("Done.");
    expect(agent.told()).toEqual(["A title."]);
  });

  test("a subagent at the depth limit cannot delegate", async () => {
    const agent = await createAgent([delegate("One."), delegate("Two."), say("Alone."), say("Done.")]);
    await agent.run({ task, depth: 1 });
    expect(agent.requests[2].body.messages.at(-1).content).toContain("There is no tool subagent.");
  });

  test("a subagent's call waits like any other, and its edit is undone with its parent's", async () => {
    const agent = await createAgent([delegate("Write."), write("a", "x"), say("Written."), say("Done.")]);
    const { description } = await agent.run({ task, depth: 1, decide: approving() });
    expect((await agent.run({ depth: 1, decide: approving(description.fingerprint) })).text).toBe("Done.");
    const edits = (await agent.journals.open(agent.id)).entries.filter(({ kind }) => kind === "edit");
    expect(undoEdits(agent.open(), edits)).toEqual([{ path: "a", outcome: "removed" }]);
  });
});

describe("context", () => {
  test.each(["claude", "gpt", "gemini", "openrouter"])("the first request to %s is under 6 KB", async (provider) => {
    const agent = await createAgent([say("ok")], { provider });
    await agent.run({ task, depth: 1 });
    expect(Buffer.byteLength(agent.requests[0].raw)).toBeLessThan(6000);
  });

  test("AGENTS.md and the list of skills start every request alike, even once they have changed", async () => {
    const files = {
      "AGENTS.md": "Use tabs.",
      ".agents/skills/release/SKILL.md": "\u001b[32m---\rdescription: >\r  Cut a\r  release\r---\rThe steps.",
    };
    const agent = await createAgent([write("AGENTS.md", "Use spaces."), say("ok"), say("ok")], { files });
    await agent.run({ task });
    await agent.run({ task: "More." });
    const [first, , last] = agent.requests.map(({ body }) => body);
    expect(first.messages[0].content).toMatch(
      /Use tabs\.[^]*- release \(.agents\/skills\/release\/SKILL.md\): Cut a release$/,
    );
    expect([last.tools, last.messages.slice(0, 2)]).toEqual([first.tools, first.messages]);
  });

  test("a folder named AGENTS.md or SKILL.md is passed over", async () => {
    const files = { "AGENTS.md/notes": "Use tabs.", ".agents/skills/release/SKILL.md/notes": "The steps." };
    const agent = await createAgent([say("ok")], { files });
    await agent.run({ task });
    expect(agent.requests[0].body.messages[0].content).not.toMatch(/AGENTS\.md|SKILL\.md/);
  });

  test("an AGENTS.md that links outward is not read", async () => {
    const agent = await createAgent([say("ok")]);
    symlinkSync("../secret.txt", join(agent.root, "AGENTS.md"));
    await agent.run({ task });
    expect(agent.requests[0].raw).not.toContain("top secret");
  });

  test("compaction keeps the task and the latest work, and survives a resume", async () => {
    const files = { a: "early\n".repeat(2700), b: `latest\n${"b\n".repeat(1000)}` };
    const overrides = { models: { "claude-sonnet-5-5": { context: 8000 } } };
    const agent = await createAgent([read("a"), read("a"), say("My notes."), read("b")], { files, overrides });
    await agent.run({ task, limits: { iterations: 3 } });
    agent.reply(say("Done."));
    await agent.run();
    const [, opening, ...rest] = agent.requests.at(-1).body.messages;
    expect(opening.content).toMatch(/^Do the job\.[^]*My notes\.[^]*Called workspace_read_file {"path":"a"}/);
    expect(opening.content.length).toBeLessThan(4000);
    expect(rest.at(-1).content).toContain("latest");
  });

  test("a provider that finds the context too long gets a compacted one, or the run says why not", async () => {
    const tooLong = httpError(400, "maximum context length exceeded");
    const agent = await createAgent([read("README.md"), tooLong, say("Notes."), tooLong]);
    expect(await agent.run({ task })).toMatchObject({ problem: { code: "context_too_long" } });
    expect(agent.requests[3].raw).toContain("Notes.");
  });
});

describe("a structured result", () => {
  const resultSchema = { type: "object", properties: { verdict: { enum: ["yes", "no"] } }, required: ["verdict"] };
  const finish = (verdict) => call("finish", { verdict });

  test("is asked for, and sent back until it is valid and rests on calls that worked", async () => {
    const agent = await createAgent([
      say("Fine."),
      finish("maybe"),
      together(shell("false"), finish("yes")),
      finish("no"),
    ]);
    expect(await agent.run({ task, resultSchema })).toMatchObject({ kind: "finished", result: { verdict: "no" } });
    expect(agent.told()).toEqual([
      expect.stringContaining("#/verdict"),
      "[Exit code 1.]",
      expect.stringContaining("on its own"),
    ]);
  });
});

describe("replay", () => {
  test("plays a recorded run, subagent included, while the tools really run", async () => {
    const recorded = await createAgent([
      delegate("Write."),
      write("a", "x"),
      say("Written."),
      shell("cp a b"),
      say("Done."),
    ]);
    await recorded.run({ task, depth: 1 });
    const again = await createAgent([]);
    expect(
      (await again.run({ task: "Again.", depth: 1, model: createReplayModel(await recorded.entries()) })).text,
    ).toBe("Done.");
    expect(again.read("b")).toBe("x");
  });

  test("plays a file written by hand, chosen by task, across a resume", async () => {
    const agent = await createAgent([]);
    const script =
      '{"task":"plan"}\n{"say":"No."}\n\n{"task":"job"}\n{"tool":"workspace_write_file","input":{"path":"a","content":"x"}}\n';
    writeFiles(agent.scratch.dir, { "script.jsonl": script, "broken.jsonl": "{}\nnope", "odd.jsonl": '{"sya":"x"}' });
    const open = (name) => openModel({ provider: "replay", model: join(agent.scratch.dir, name), env: {} });
    expect((await agent.run({ task, model: await open("script.jsonl"), decide: approving() })).call.id).toBe("call-1");
    expect(await agent.run({ model: await open("script.jsonl") })).toMatchObject({ problem: { code: "replay_ended" } });
    expect(agent.read("a")).toBe("x");
    await expect(open("broken.jsonl")).rejects.toThrow("Line 2");
    await expect(open("odd.jsonl")).rejects.toThrow('Cannot replay {"sya":"x"}');
  });
});
