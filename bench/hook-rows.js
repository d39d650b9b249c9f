import { ok, strictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { storeTickets, T3 } from "./stage.js";

const worktreeOf = ({ env }) => join(env.HOME, "topic");

/** An engaged conversation in a worktree of a managed repository. */
function prepare(stage) {
  const { cwd, env, run, t3 } = stage;
  const file = join(env.HOME, "overlay.jsonc");
  writeFileSync(file, JSON.stringify({ name: "bench", repos: [{ name: "project", path: cwd }] }));
  t3(["overlay", "add", file]);
  t3(["config", "set", "autoload", "true"]);
  run("git", ["clone", "--quiet", "--bare", ".", "../origin.git"]);
  run("git", ["remote", "add", "--fetch", "origin", "../origin.git"]);
  run("git", ["worktree", "add", "--quiet", "-b", "topic", worktreeOf(stage)]);
  ok(hook(stage, bash("gh pr merge")).includes("deny"));
  hook(stage, { hook_event_name: "SessionStart" });
}

const bash = (command) => ({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } });

const hook = (stage, event) =>
  stage.run(process.execPath, [`${T3}-hook`], {
    input: JSON.stringify({ session_id: "bench", cwd: worktreeOf(stage), ...event }),
  });

const row = (name, target, event, more) => ({
  name: `hook, ${name}`,
  target,
  prepare,
  run: (stage) => strictEqual(hook(stage, event), ""),
  ...more,
});

const longScript = Array.from({ length: 100 }, (_, line) => `grep -n "$(date)" file-${line}.txt | sort > ${line}.out`);

export const hookRows = [
  row("ls -la", 1.5, bash("ls -la")),
  row("ls -la, 10,000 tickets", 1.5, bash("ls -la"), {
    prepare(stage) {
      storeTickets(stage, 10_000);
      prepare(stage);
    },
  }),
  row("git commit", 2, bash('git add -A && git commit -m "Fix the sum"')),
  row("a script of 100 lines", 2, bash(longScript.join("\n"))),
  row("a t3 command", 3.5, bash("t3 status")),
  row("a prompt", 3.5, { hook_event_name: "UserPromptSubmit", prompt: "Go on" }),
];
