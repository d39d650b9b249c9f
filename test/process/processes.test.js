import { spawn } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { identify } from "../../src/adapters/process/identity.js";
import { createLineSplitter, createTail } from "../../src/adapters/process/output.js";
import { processes } from "../../src/adapters/process/processes.js";
import { newMark } from "../../src/core/environment.js";
import { createScratch, projectRoot, writeFiles } from "../support/scratch.js";

const patiently = { timeout: 20_000 };

function setUp() {
  const scratch = createScratch();
  const shell = (script, more) => ({
    program: "sh",
    args: ["-c", script],
    cwd: scratch.dir,
    env: scratch.env,
    ...more,
  });
  /** Runs a module in a Node process of its own that stands in for t3, with `processes` in scope. */
  function asT3(code, nodeFlags = []) {
    const outfile = join(scratch.dir, "t3.mjs");
    const contents = `import { processes } from "./src/adapters/process/processes.js"; ${code}`;
    buildSync({ stdin: { contents, resolveDir: projectRoot }, bundle: true, platform: "node", format: "esm", outfile });
    return { program: process.execPath, args: [...nodeFlags, outfile], cwd: scratch.dir, env: scratch.env };
  }
  /** The identity of the process whose id a script has written, or is about to write, to the file. */
  async function startedAs(name) {
    const file = join(scratch.dir, name);
    await expect.poll(() => existsSync(file) && readFileSync(file, "utf8"), patiently).toMatch(/\n$/);
    return identify(Number(readFileSync(file, "utf8")));
  }
  return { scratch, shell, asT3, startedAs };
}

function startOwn({ program, args, cwd, env }) {
  const child = spawn(program, args, { cwd, env, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

const expectEnded = (identities) =>
  expect.poll(() => identities.filter((identity) => processes.isAlive(identity)), patiently).toEqual([]);

describe.each(["capture", "supervise"])("%s", (way) => {
  const run = (launch) => processes[way](launch);

  test("gives the exit code and both streams, having passed the input", async () => {
    const exit = await run(setUp().shell("cat; echo oops >&2; exit 3", { input: "héllo\n" }));
    expect(exit).toMatchObject({ code: 3, stdout: "héllo\n", stderr: "oops\n", timedOut: false });
    expect(exit.log.split("\n").sort()).toEqual(["", "héllo", "oops"]);
  });

  test("passes arguments as they are and inherits no variable", async () => {
    const { shell } = setUp();
    const args = ["%s|", "a b", "$HOME", "", "'\n"];
    expect((await run(shell("", { program: "printf", args }))).stdout).toBe("a b|$HOME||'\n|");
    expect(process.env.VITEST).toBeDefined();
    expect((await run(shell("env"))).stdout).not.toContain("VITEST");
  });

  test("reports a signal as a shell would", async () => {
    expect((await run(setUp().shell("kill -KILL $$"))).code).toBe(137);
  });

  test("does not mind unread input", async () => {
    expect((await run(setUp().shell("exit 0", { input: "x".repeat(5_000_000) }))).code).toBe(0);
  });

  test("delivers lines, the unfinished last one too", async () => {
    const lines = [];
    await run(setUp().shell(String.raw`printf 'a\r\n\nb'`, { onLine: (...line) => lines.push(line.join(" ")) }));
    expect(lines).toEqual(["a stdout", " stdout", "b stdout"]);
  });

  test("stops the program and rejects when the listener throws", async () => {
    const onLine = () => {
      throw new Error("disk full");
    };
    await expect(run(setUp().shell("echo a; sleep 999", { onLine }))).rejects.toThrow("disk full");
  });

  test("a timeout ends even a program that ignores being asked", async () => {
    const exit = await run(setUp().shell("trap '' TERM; sleep 999", { timeoutMs: 300 }));
    expect(exit.timedOut).toBe(true);
    expect(exit.code).toBeGreaterThan(128);
  });

  test("a timeout beyond the range of a timer is not an instant one", async () => {
    expect(await run(setUp().shell("sleep 0.1", { timeoutMs: 2 ** 40 }))).toMatchObject({ code: 0, timedOut: false });
  });

  test("an abort lets a shell's children tidy up, then rejects with its reason", async () => {
    const { scratch, shell } = setUp();
    const abort = new AbortController();
    const script = `sh -c 'trap "sleep 0.1; touch tidied; exit" TERM; echo ready; while :; do sleep 0.05; done'; :`;
    const running = run(shell(script, { signal: abort.signal, onLine: () => abort.abort(new Error("Ctrl-C")) }));
    await expect(running).rejects.toThrow("Ctrl-C");
    expect(existsSync(join(scratch.dir, "tidied"))).toBe(true);
  });

  test("an abort is heard both before the start and just after it", async () => {
    const { scratch, shell } = setUp();
    await expect(run(shell("touch started", { signal: AbortSignal.abort() }))).rejects.toThrow(/abort/);
    expect(existsSync(join(scratch.dir, "started"))).toBe(false);

    const abort = new AbortController();
    const running = run(shell("sleep 999", { signal: abort.signal }));
    abort.abort();
    await expect(running).rejects.toThrow(/abort/);
  });

  test.each([
    ["a missing folder", (dir) => ({ cwd: join(dir, "missing") })],
    ["a file for a folder", (dir) => ({ cwd: join(dir, "home/.gitconfig") })],
    ["a NUL in an argument", () => ({ args: ["\0"] })],
  ])("explains %s", async (_, change) => {
    const { scratch, shell } = setUp();
    await expect(run(shell("true", change(scratch.dir)))).rejects.toMatchObject({
      problems: [{ code: "cannot_start" }],
    });
  });
});

describe("capture", () => {
  test("keeps all of a large output", async () => {
    const exit = await processes.capture(setUp().shell("yes 123456789 | head -c 200000000"));
    expect(exit.stdout).toHaveLength(200_000_000);
    expect(exit.log).toHaveLength(64_000);
  });

  test("returns although a daemon holds the pipes, and leaves the daemon alone", async () => {
    const exit = await processes.capture(setUp().shell("sleep 999 & echo $!", { timeoutMs: 1900 }));
    const daemon = Number(exit.stdout);
    onTestFinished(() => void process.kill(daemon));
    expect(exit.timedOut).toBe(false);
    expect(processes.isAlive(identify(daemon))).toBe(true);
  });
});

describe("supervise", () => {
  const inGroup = [
    "sh -c 'echo $$ > plain; exec sleep 999' &",
    `sh -c 'trap "" TERM; echo $$ > deaf; exec sleep 999' &`,
  ];
  // Only Linux has a way to find a process that has left its group.
  const outside = process.platform === "linux" ? ["setsid sh -c 'echo $$ > escaped; exec sleep 999' &"] : [];
  const names = ["plain", "deaf", ...outside.map(() => "escaped")];
  const family = [...inGroup, ...outside, "until [ -e finish ]; do sleep 0.02; done"].join("\n");

  test.each([
    ["the program ends", ({ scratch }) => writeFiles(scratch.dir, { finish: "" })],
    ["it is aborted", ({ abort }) => abort.abort()],
  ])("ends all that it started, and nothing else, when %s", async (_, end) => {
    const { scratch, shell, startedAs } = setUp();
    const bystander = identify(startOwn(shell("exec sleep 999")).pid);
    const abort = new AbortController();
    const neighbour = processes.supervise(shell("echo $$ > neighbour; until [ -e leave ]; do sleep 0.02; done"));
    const running = processes.supervise(shell(family, { signal: abort.signal }));
    const children = await Promise.all(names.map(startedAs));
    await startedAs("neighbour");
    expect(children.filter((child) => processes.isAlive(child))).toEqual(children);

    end({ scratch, abort });
    await Promise.allSettled([running]);

    await expectEnded(children);
    expect(processes.isAlive(bystander)).toBe(true);
    writeFiles(scratch.dir, { leave: "" });
    expect((await neighbour).code).toBe(0);
  });

  test("ends all that it started, and nothing else, when t3 is killed", async () => {
    const { shell, asT3, startedAs } = setUp();
    const bystander = identify(startOwn(shell("exec sleep 999")).pid);
    const t3 = startOwn(asT3(`await processes.supervise(${JSON.stringify(shell(`echo $$ > leader; ${family}`))});`));
    const children = await Promise.all(["leader", ...names].map(startedAs));
    expect(children.filter((child) => processes.isAlive(child))).toEqual(children);

    t3.kill("SIGKILL");

    await expectEnded(children);
    expect(processes.isAlive(bystander)).toBe(true);
  });

  test("a program that waits for its children does not wait for the watcher", async () => {
    expect((await processes.supervise(setUp().shell("true & wait"))).code).toBe(0);
  });

  test("a program can open its output by name", async () => {
    const script = "set -e; echo one >/dev/stderr; echo two | tee /dev/stdout; echo three >/dev/stderr; exit 3";
    const exit = await processes.supervise(setUp().shell(script));
    expect(exit).toMatchObject({ code: 3, stdout: "two\ntwo\n", stderr: "one\nthree\n" });
  });

  test("a missing program exits 127 and is named", async () => {
    const exit = await processes.supervise(setUp().shell("", { program: "no-such-program" }));
    expect(exit).toMatchObject({ code: 127, log: expect.stringContaining("no-such-program") });
  });

  test("reads far more output than fits in memory, with or without line feeds", async () => {
    const { shell, asT3 } = setUp();
    const noisy = shell(`yes ${"x".repeat(99)} | head -c 200000000; head -c 300000000 /dev/zero; echo; echo end`);
    const code = `let lines = 0;
      const { stdout, log } = await processes.supervise({ ...${JSON.stringify(noisy)}, onLine: () => lines++ });
      console.log(JSON.stringify({ lines, kept: [stdout.length, log.length], end: log.slice(-4) }));`;
    const exit = await processes.capture(asT3(code, ["--max-old-space-size=96"]));
    expect(JSON.parse(exit.stdout)).toEqual({ lines: 2_000_002, kept: [64_000, 64_000], end: "end\n" });
  });
});

test("tails and lines do not depend on where the chunks break", () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "\n", "\u2028") }));
  const property = fc.property(chunks, fc.integer({ min: 1, max: 9 }), (parts, limit) => {
    const lines = [];
    const [tail, splitter] = [createTail(limit), createLineSplitter((line) => lines.push(line))];
    for (const part of parts) for (const reader of [tail, splitter]) reader.add(part);
    splitter.end();
    const whole = parts.join("");
    expect(tail.text()).toBe(whole.slice(-limit));
    expect(lines).toEqual(whole ? whole.replace(/\n$/, "").split("\n") : []);
  });
  fc.assert(property, { seed: 1 });
});

test("a detached program outlives t3 and writes to its log", async () => {
  const { scratch, shell, asT3 } = setUp();
  const launch = shell("for i in $(seq 1000); do [ -e finish ] && break; sleep 0.02; done; echo done");
  const t3 = await processes.capture(asT3(`console.log(await processes.detach(${JSON.stringify(launch)}, "log"));`));
  const identity = t3.stdout.trim();
  expect(processes.isAlive(identity)).toBe(true);

  writeFiles(scratch.dir, { finish: "" });
  await expectEnded([identity]);
  expect(readFileSync(join(scratch.dir, "log"), "utf8")).toBe("done\n");
});

test("an identity is alive only with the right start time", () => {
  expect(processes.isAlive(processes.self())).toBe(true);
  const others = [`${process.pid}@1`, `${process.pid}`, "", "nonsense"];
  expect(others.filter((identity) => processes.isAlive(identity))).toEqual([]);
});

test("find passes over relative entries, broken entries, folders and plain files", () => {
  const { dir } = createScratch();
  writeFiles(dir, { "plain/tool": "", "folder/tool/file": "", "good/tool": "#!/bin/sh\n" });
  symlinkSync("loop", join(dir, "loop"));
  const folders = ["plain", "plain/tool", "folder", "loop", "good"].map((name) => join(dir, name));
  expect(processes.find("tool", { PATH: folders.join(":") })).toBe(join(dir, "good/tool"));
  expect(processes.find("vitest", { PATH: "node_modules/.bin" })).toBeUndefined();
  expect(processes.find("tool", {})).toBeUndefined();
});

test("a tree that is stopped gets one SIGTERM, so that it can end in good order", async () => {
  const { scratch, shell } = setUp();
  const mark = newMark();
  const env = { ...scratch.env, [mark]: "1" };
  const leader = await processes.detach(shell("sleep 600 & touch started; wait", { env }), "/dev/null");
  await expect.poll(() => existsSync(join(scratch.dir, "started")), patiently).toBe(true);
  const kill = vi.spyOn(process, "kill");
  onTestFinished(() => kill.mockRestore());

  expect(await processes.stopTree(leader, mark)).toBe(true);
  expect(kill.mock.calls.filter(([, name]) => name === "SIGTERM")).toEqual([[-Number.parseInt(leader), "SIGTERM"]]);
});
