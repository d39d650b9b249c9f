import { homeOf } from "../../core/environment.js";
import { denial } from "../../core/guard/denials.js";
import { judgeEdit, judgeShell } from "../../core/guard/guard.js";
import { type Checkout, isManaged, type Judgement, type Surroundings } from "../../core/guard/inquiry.js";
import type { Environment } from "../../core/ports/processes.js";
import { messageOf, type Problem } from "../../core/problems.js";
import type { Caller } from "../../runtime/context.js";
import { findCheckout, gitAsker, readIfThere, realPath } from "../../workflows/plugin/checkouts.js";
import { type Conversation, openConversation } from "../../workflows/plugin/conversation.js";
import { isFresh, readSnapshot, skillsLacking, type Snapshot } from "../../workflows/plugin/snapshot.js";
import type { Backend } from "./backend.js";
import { deny, explain, type HookEvent, inputOf, parseEvent, type Reply, skillCalled } from "./event.js";

// This is bundled on its own, and answers most tool calls from two small files. The rest of t3 is the backend.

export interface HookHost {
  input: string;
  env: Environment;
  cwd: string;
  openBackend(caller: Pick<Caller, "cwd" | "env">): Promise<Backend>;
}

export interface Hearing {
  event: HookEvent;
  conversation: Conversation;
  snapshot: Snapshot;
}

const HOW_TO = "teatree is installed. Run /teatree to engage it here, or t3 config set autoload true for always.";

/** Other servers' tools that do what the guard stops a shell from doing. */
const forgeTools = [
  [/^mcp__(?!plugin_t3_|teatree__).*(merge_(pull|merge)_request|accept_merge_request)$/, "raw_merge"],
  [/^mcp__(?!plugin_t3_|teatree__).*create_(pull|merge)_request$/, "raw_pull_request"],
] as const;

function judge(event: HookEvent, around: Surroundings): Judgement {
  const tool = event.tool_name ?? "";
  if (tool === "Bash" || (tool === "Monitor" && event.tool_input?.command))
    return judgeShell(inputOf(event, "command"), around);
  if (/^(Write|(Multi|Notebook)?Edit)$/.test(tool))
    return judgeEdit(inputOf(event, "file_path", "notebook_path"), JSON.stringify(event.tool_input), around);
  const offences = forgeTools.filter(([pattern]) => pattern.test(tool) && isManaged(around.checkoutAt(event.cwd)));
  return {
    problems: offences.map(([, offence]) => denial(offence, tool)),
    pushes: [],
    texts: [],
    commands: [],
    edited: [],
  };
}

function awaitSkills({ conversation, snapshot }: Hearing, { edited }: Judgement): Problem[] {
  const overlays = new Set(edited.map(({ repo }) => repo.overlay));
  const lacking = [...overlays].flatMap((overlay) => skillsLacking(snapshot, overlay, conversation.recall("loaded")));
  if (lacking.length === 0) return [];
  const message = `An edit here waits for the overlay's skills: ${lacking.map(({ name }) => name).join(", ")}.`;
  const next = `Open ${lacking.map(({ file }) => file).join(" and ")} with the Read tool, then edit again. t3 agent starts with them loaded.`;
  return [{ code: "skills_not_loaded", message, next }];
}

async function guard(hearing: Hearing, env: Environment, backend: () => Promise<Backend>): Promise<Reply | undefined> {
  const { event, conversation, snapshot } = hearing;
  const seen = new Map<string, Checkout>();
  const judgement = judge(event, {
    cwd: event.cwd,
    env,
    repos: snapshot.repos,
    configuration: snapshot.configuration,
    realPath,
    checkoutAt: (path) => findCheckout(path, snapshot.repos, seen),
    askGit: gitAsker(env),
    readFile: readIfThere,
  });
  const { pushes, texts, commands, edited } = judgement;
  let problems = judgement.problems.length > 0 ? judgement.problems : awaitSkills(hearing, judgement);
  if (problems.length === 0 && pushes.length + texts.length + commands.length > 0)
    problems = await (await backend()).vet(judgement);
  if (problems.length > 0) return deny(explain(problems));
  conversation.remember("edited", ...edited.map(({ top }) => top));
  // Saying "allow" would skip the user's own permission prompt.
  return undefined;
}

function autoloads({ autoload, overlays, repos }: Snapshot, cwd: string): boolean {
  const overlay = findCheckout(cwd, repos)?.repo?.overlay;
  return overlays.find(({ id }) => id === overlay)?.autoload ?? autoload;
}

async function answer(event: HookEvent, env: Environment, backend: () => Promise<Backend>): Promise<Reply | undefined> {
  const { hook_event_name: name, tool_name: tool, cwd } = event;
  const home = homeOf(env, cwd);
  const conversation = openConversation(home, event.session_id);
  const wish = env.T3_AUTOLOAD ? /^(1|true|on|yes)$/i.test(env.T3_AUTOLOAD) : undefined;
  const isEngaged = wish || conversation.recall("engaged").length > 0 || skillCalled(event) !== undefined;

  const saved = name === "SessionStart" ? undefined : readSnapshot(home);
  const refresh = async () => (await backend()).refresh();
  // A conversation that has nothing to do with t3 must not suffer for t3's troubles.
  const snapshot = saved && isFresh(saved) ? saved : await (isEngaged ? refresh() : refresh().catch(() => saved));
  if (!snapshot || !(isEngaged || (wish ?? autoloads(snapshot, cwd))))
    return name === "SessionStart" && event.source === "startup" ? { systemMessage: HOW_TO } : undefined;

  const hearing = { event, conversation, snapshot };
  if (isGuarded(event)) return guard(hearing, env, backend);
  if (tool !== "Read") return (await backend()).track(hearing);
  const file = inputOf(event, "file_path");
  if (file.endsWith("/SKILL.md")) conversation.remember("loaded", realPath(file));
  return undefined;
}

const isGuarded = ({ hook_event_name, tool_name }: HookEvent) =>
  hook_event_name === "PreToolUse" && tool_name !== "AskUserQuestion" && tool_name !== "Skill";

/** A guard that crashes blocks the call. Tracking that crashes only tells the user. */
export async function runHook(host: HookHost): Promise<{ code: number; stdout: string; stderr: string }> {
  let event: HookEvent | undefined;
  let backend: Promise<Backend> | undefined;
  const replying = (reply: Reply | undefined) => ({
    code: 0,
    stdout: reply ? `${JSON.stringify(reply)}\n` : "",
    stderr: "",
  });
  try {
    const { cwd } = (event = parseEvent(host.input, host.cwd));
    return replying(await answer(event, host.env, () => (backend ??= host.openBackend({ cwd, env: host.env }))));
  } catch (error) {
    const trouble = `${messageOf(error)}\nnext: t3 doctor check`;
    if (event && !isGuarded(event))
      return replying({ systemMessage: `teatree's ${event.hook_event_name} hook failed: ${trouble}` });
    return { code: 2, stdout: "", stderr: `teatree's guard failed, so the call is blocked: ${trouble}\n` };
  } finally {
    await backend?.then((opened) => opened.close()).catch(() => {});
  }
}
