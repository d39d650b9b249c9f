import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Failure, failed } from "../../core/problems.js";
import { count, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { attempter, type Finding } from "../doctor.js";
import { openClaudeSettings } from "./claude-settings.js";
import { companionLinks, staleCopies } from "./companions.js";
import { openLibrary, skillsFolder } from "./library.js";
import { planInstall } from "./setup.js";
import { takeSnapshot } from "./take-snapshot.js";

async function examineInstallation(context: Context): Promise<string> {
  if (!(await context.adapters.processes()).find("claude", context.env))
    throw failed("agent_missing", "Claude Code is not on the PATH.", "npm install -g @anthropic-ai/claude-code");
  const settings = await readSettings(context, undefined);
  const { changes, notes } = await planInstall(context, settings);
  const missing = [...changes, ...companionLinks(context, settings)].map(({ what }) => what);
  if (missing.length > 0) throw failed("not_set_up", `Setup is incomplete: ${missing.join("; ")}.`, "t3 setup");
  return [`loaded in place from ${context.packageRoot}.`, ...notes].join(" ");
}

/** Puts a call to the real hook that it must stop. Nothing runs that call. */
async function examineGuard(context: Context): Promise<string> {
  const claude = openClaudeSettings(context);
  if (claude.get(["disableAllHooks"]) === true)
    throw failed(
      "hooks_disabled",
      `${claude.file} turns all hooks off, and the guard with them.`,
      "Remove disableAllHooks.",
    );
  const { repos, warnings } = await takeSnapshot(context);
  if (warnings.length > 0) throw failed("bad_overlay", warnings.join("\n"), "Correct the overlay.");
  const tool_input = { command: "t3 approvals approve 1" };
  const event = {
    hook_event_name: "PreToolUse",
    session_id: "doctor",
    cwd: context.cwd,
    tool_name: "Bash",
    tool_input,
  };
  const { stdout, log } = await (
    await context.adapters.processes()
  ).capture({
    program: join(context.packageRoot, "bin/t3-hook"),
    args: [],
    cwd: context.cwd,
    env: { ...context.env, T3_HOME: context.home, T3_AUTOLOAD: "1" },
    input: JSON.stringify(event),
    timeoutMs: 60_000,
  });
  if (stdout.includes('"permissionDecision":"deny"'))
    return `answers, and watches ${count(repos.length, "repository", "repositories")}`;
  throw failed("guard_broken", `The guard did not stop what it should: ${oneLine(log)}`, "Install t3 again.");
}

/** Starts the server as the plugin does, and asks for its tools. It ends when its input does. */
async function examineMcp({ adapters, packageRoot, cwd, env, home }: Context): Promise<string> {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t3 doctor", version: "1" } };
  const messages = [
    { id: 1, method: "initialize", params },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
  ];
  const { stdout, log } = await (
    await adapters.processes()
  ).capture({
    program: join(packageRoot, "bin/t3"),
    args: ["mcp", "serve"],
    cwd,
    env: { ...env, T3_HOME: home },
    input: messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""),
    timeoutMs: 60_000,
  });
  const tools = stdout.split('"inputSchema":').length - 1;
  if (tools > 0) return `answers, with ${count(tools, "tool")}`;
  throw failed("mcp_broken", `The MCP server offers no tools: ${oneLine(log)}`, "Install t3 again.");
}

async function examineSkills(context: Context): Promise<string> {
  const settings = await readSettings(context, undefined);
  const { skills } = openLibrary(context, undefined, settings.excluded_skills).resolve(
    readdirSync(skillsFolder(context)),
  );
  const stale = staleCopies(context, settings);
  if (stale.length > 0) throw new Failure("failed", stale);
  return `${count(skills.length, "skill")}, and no stale copy`;
}

/** Tries each part of the plugin. One failure does not hide the next. */
export async function examinePlugin(context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  const attempt = attempter(findings);
  await attempt("plugin", () => examineInstallation(context));
  await attempt("guard", () => examineGuard(context));
  await attempt("mcp", () => examineMcp(context));
  await attempt("skills", () => examineSkills(context));
  return findings;
}
