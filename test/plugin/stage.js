import { execFile } from "node:child_process";
import { join } from "node:path";
import { createContext } from "../../src/compose.js";
import { createBackend } from "../../src/surfaces/hooks/backend.js";
import { runHook } from "../../src/surfaces/hooks/hook.js";
import { projectRoot } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

/** What a reply comes to: why a call was denied, what the model was told, and the rest as it is. */
function readReply({ code, stdout, stderr }) {
  const { hookSpecificOutput: specific = {}, ...rest } = JSON.parse(stdout || "{}");
  const denied = specific.permissionDecision === "deny" ? specific.permissionDecisionReason : undefined;
  return { code, stdout, stderr, denied, told: specific.additionalContext, input: specific.updatedInput, ...rest };
}

/** A world whose repository has a remote, and a worktree on the branch `topic`. The options are those of a world. */
export async function createStage(options) {
  const world = await createWorld({ remote: "path", ...options });
  const worktree = join(world.dir, "topic");
  world.git(world.repo.path, "fetch", "--quiet");
  world.git(world.repo.path, "worktree", "add", "--quiet", "-b", "topic", worktree);

  /** One Claude Code conversation, whose hooks run in this process. */
  function converse(session_id = "one", { cwd = worktree, env: more } = {}) {
    const env = { ...world.env, CLAUDECODE: "1", ...more };
    const openBackend = async (caller) =>
      createBackend({ ...caller, packageRoot: projectRoot }, async (whole) => createContext(whole));
    const send = async (hook_event_name, fields) =>
      readReply(
        await runHook({
          input: JSON.stringify({ hook_event_name, session_id, cwd, ...fields }),
          env,
          cwd,
          openBackend,
        }),
      );
    const call = (tool_name, tool_input) => send("PreToolUse", { tool_name, tool_input });
    return {
      send,
      call,
      start: (source = "startup") => send("SessionStart", { source }),
      prompt: (prompt) => send("UserPromptSubmit", { prompt }),
      bash: (command) => call("Bash", { command }),
      write: (file_path, content = "text") => call("Write", { file_path, content }),
    };
  }

  /** The real `bin/t3-hook`. */
  const spawnHook = (input, env) =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve(readReply({ code: error?.code ?? 0, stdout, stderr }));
      execFile(join(projectRoot, "bin/t3-hook"), { env: { ...world.env, ...env } }, done).stdin.end(input);
    });

  const engaged = (id, more) => converse(id, { ...more, env: { T3_AUTOLOAD: "1", ...more?.env } });
  return { ...world, topic: worktree, converse, engaged, spawnHook };
}
