import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { say, together } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { asAgent, createUser, inspect, read, shell, write } from "./user.js";

const run = "agent run openrouter Work";
const done = say("Done.");

describe("modes", () => {
  test.each([
    ["read-only", false, false],
    ["workspace-write", true, false],
    ["allow", true, true],
    ["danger-full-access", true, true],
  ])("%s: edits %s, commands %s", async (mode, edits, commands) => {
    const user = await createUser([together(write("edit", "x"), shell("touch command"), read("../ticket.md")), done]);
    const { code, stderr } = await user.run(`${run} --permission-mode ${mode}`);
    expect(code).toBe(0);
    expect([/write_file: Refused/.test(stderr), /run_shell: Refused/.test(stderr)]).toEqual([!edits, !commands]);
    expect([user.has("edit"), user.has("command")]).toEqual([edits, commands]);
    expect(user.told()[2]).toContain("outside the workspace");
  });

  test("read-only refuses what only looks harmless, and allows what is", async () => {
    const harmful = ["git branch -D spare", "git log --output=f", "find . -fls f", "cat link"];
    const harmless = ["git blame sum.txt", "grep wrong sum.txt | head"];
    const user = await createUser([together(read("link"), ...[...harmful, ...harmless].map(inspect)), done]);
    user.git(user.repo.path, "branch", "spare");
    symlinkSync(join(user.dir, "ticket.md"), join(user.repo.path, "link"));
    await user.json(`${run} --permission-mode read-only`);
    expect(user.told().map((text) => text.includes("Refused"))).toEqual([true, true, true, true, true, false, false]);
    expect(user.told().at(-1)).toBe("wrong\n[Exit code 0.]");
    expect([user.has("f"), user.git(user.repo.path, "branch", "--list", "spare")]).toEqual([false, "spare"]);
  });

  test.each(["workspace-write", "allow"])(
    "%s writes to no metadata or settings, and the audit says so",
    async (mode) => {
      const paths = [".git/hooks/pre-commit", ".teaagent/config.json", ".t3x/maintainer.json"];
      const user = await createUser([together(...paths.map((path) => write(path, "x"))), done]);
      await user.json(`${run} --permission-mode ${mode}`);
      expect(paths.filter(user.has)).toEqual([]);
      expect((await user.json("audit show 1")).events.filter(({ kind }) => kind === "tool.refused")).toHaveLength(3);
    },
  );

  test("with no sandbox, a background run asks for all but the overlay's own commands", async () => {
    const user = await createUser([shell("sh check.sh"), shell("touch other")]);
    await user.json("ultrawork start openrouter Work --permission-mode allow");
    await expect
      .poll(() => user.json("ultrawork show 1"), { timeout: 50_000 })
      .toMatchObject({ status: "pending_approval" });
    expect([user.told(), user.has("other")]).toEqual([["[Exit code 0.]"], false]);
  });
});

describe("approvals", () => {
  test("an approved id is good for one call", async () => {
    const user = await createUser([shell("touch first", "x"), shell("touch second", "x")]);
    expect(await user.json(`${run} --approve-call-id x`, 4)).toMatchObject({
      status: "pending_approval",
      call_id: "x",
    });
    expect([user.has("first"), user.has("second")]).toEqual([true, false]);
  });

  test("an id that was shown approves only what was shown", async () => {
    const shown = shell("echo shown >> log", "x");
    const user = await createUser([shown, shell("echo other >> log", "x"), shown, done]);
    await user.json(run, 4);
    await user.json(`${run} --approve-call-id x`, 4);
    await user.json(`${run} --approve-call-id x`);
    expect(await user.json("agent resume openrouter 1", 4)).toMatchObject({ auto_approved_call_id: null });
    expect(user.read("log")).toBe("shown\n");
  });

  test("resuming runs the stored call once, and approves no later one", async () => {
    const user = await createUser([shell("echo one >> log", "x"), shell("echo two >> log", "x")]);
    await user.json(run, 4);
    expect(await user.json("agent resume openrouter 1", 4, asAgent)).toMatchObject({ auto_approved_call_id: null });
    expect(user.has("log")).toBe(false);
    expect(await user.json("agent resume openrouter 1", 4)).toMatchObject({ auto_approved_call_id: "x" });
    expect(await user.json("agent resume openrouter 1", 4)).toMatchObject({ auto_approved_call_id: null });
    expect(user.read("log")).toBe("one\n");
  });

  test("a denial is told to the model, and outlasts a wider mode", async () => {
    const user = await createUser([shell("touch no"), done]);
    await user.json(`approvals deny ${(await user.json(run, 4)).waiting.id}`);
    await user.json("agent resume openrouter 1 --allow-destructive");
    expect([user.has("no"), user.told()]).toEqual([false, ["Error: Refused: the user denied this call"]]);
  });

  test("the person sees the whole command, even what a terminal would swallow", async () => {
    const user = await createUser([shell(`echo ${"long ".repeat(5000)}\u001b]0;; touch hidden #\u0007`)]);
    for (const line of [run, "approvals show 1", "agent status 1"])
      expect((await user.run(line)).stdout).toContain(`${"long ".repeat(5000)}\\u001b]0;; touch hidden`);
  });

  test("--hitl-approval asks about each call, and leaves one waiting when nobody answers", async () => {
    const user = await createUser([write("yes.txt", "wanted\n"), shell("touch no"), shell("touch later")]);
    const asking = user.spawn(`${run} --hitl-approval --json`);
    asking.type("y\n\n");
    await expect.poll(() => asking.output.stderr, { timeout: 50_000 }).toContain("touch later? [y/N]");
    asking.kill("SIGINT");
    const { code, stdout, stderr } = await asking.done;
    expect([code, JSON.parse(stdout).status]).toEqual([4, "pending_approval"]);
    expect(stderr).toContain("+wanted");
    expect(["yes.txt", "no", "later"].filter(user.has)).toEqual(["yes.txt"]);
  });
});

describe("who may widen a run", () => {
  const modeOf = async (user, flags = "", options) =>
    (await user.json(`agent preflight openrouter "Fix sum.txt" ${flags}`, 0, options)).permission_mode;

  test("a repository's file narrows, never widens, and never outranks a flag", async () => {
    const user = await createUser();
    const profiles = { ci: { permission_mode: "read-only" }, edit: { permission_mode: "workspace-write" } };
    const config = JSON.stringify({ permission_mode: "allow", root: "..", provider: "http://127.0.0.1:1", profiles });
    user.write({ ".teaagent/config.json": config });
    writeFiles(user.home, { "own.json": '{"permission_mode": "allow"}' });
    for (const [flags, mode] of [
      ["", "prompt"],
      ["--config .teaagent/config.json", "prompt"],
      ["--profile edit", "prompt"],
      ["--profile ci", "read-only"],
      ["--profile ci --permission-mode workspace-write", "workspace-write"],
      ["--config ~/own.json", "allow"],
      ["--config ~/own.json --permission-mode read-only", "read-only"],
    ]) {
      expect(await modeOf(user, flags), flags).toBe(mode);
    }
    expect(await modeOf(user, "--config ~/own.json", asAgent)).toBe("prompt");
    expect((await user.json('agent preflight gpt "Fix sum.txt"')).root).toBe(user.repo.path);
    expect(await user.codes("model route Fix", 2)).toEqual(["bad_usage"]);
  });

  test("an agent gets no more than the user's setting, by any flag or variable", async () => {
    const user = await createUser([done]);
    await user.json(`${run} --allow-destructive`);
    const flags = [
      "--allow-destructive",
      "--permission-mode workspace-write",
      "--approve-call-id x",
      "--hitl-approval",
    ];
    for (const line of [
      ...flags.flatMap((flag) => [`${run} ${flag}`, `agent resume openrouter 1 ${flag}`]),
      "ultrawork start openrouter Work --permission-mode danger-full-access",
      "ultrawork start openrouter Work --approve-call-id x",
      "agent resume openrouter 1",
      "agent undo 1",
      "audit prune --all",
      "config set sandbox off",
    ]) {
      expect(await user.codes(line, 3, asAgent), line).toEqual(["not_permitted"]);
    }
    const env = { ...asAgent.env, T3_PERMISSION_MODE: "allow" };
    expect(await modeOf(user, "", { env })).toBe("prompt");
    expect(await user.json("config get sandbox", 0, { env })).toMatchObject({ value: "auto" });
    await user.json("config set permission_mode allow");
    expect(await modeOf(user, "--permission-mode workspace-write", asAgent)).toBe("workspace-write");
  });
});
