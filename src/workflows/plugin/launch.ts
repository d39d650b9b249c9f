import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pickVariables } from "../../core/environment.js";
import { ticketName } from "../../core/machines/ticket.js";
import { badUsage, failed, refused } from "../../core/problems.js";
import { phaseOfState, skillOfPhase, type SkillPhase } from "../../core/skills.js";
import { fenced } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { databaseUrl } from "../../store/location.js";
import type { Ticket } from "../../store/schema.js";
import { readTicket } from "../../store/tickets.js";
import { jobFor } from "../job.js";
import { currentPlace, overlayById } from "../projects/overlays.js";
import { workspaceOf } from "../tickets/by-hand.js";
import { storeByFile } from "../store/url-file.js";
import { runInForeground } from "../workspace/foreground.js";
import { requireIdle } from "../workspace/here.js";
import { isInstalled } from "./claude-settings.js";
import { openConversation } from "./conversation.js";
import { describeOutside, openLibrary } from "./library.js";

/** Gives the folder to start in, having made the workspace if there was none. */
async function enter(context: Context, ticket: Ticket): Promise<string> {
  const name = ticketName(ticket.id);
  if (ticket.text.fromStranger) {
    const message = `${name} was written by somebody who cannot push, and this conversation would have no sandbox.`;
    throw refused("needs_sandbox", message, `t3 deliver ${name}, or put the ticket in your own words in a file.`);
  }
  const job = await jobFor(context, ticket);
  await requireIdle(job);
  const [first, second] = await workspaceOf(job);
  return (second ? (await readTicket(context.store, ticket.id)).dir : first?.worktree.path) ?? context.cwd;
}

const describeTicket = ({ id, title, text, state, plan }: Ticket) =>
  [
    `# The ticket\n\n${ticketName(id)} is ${state}.`,
    fenced(`# ${title}\n\n${text.body}`, "markdown"),
    plan && `# The plan\n\n${plan}`,
  ]
    .filter(Boolean)
    .join("\n\n");

/** Opens the user's own Claude Code, engaged, with a phase's skills and the ticket already in its prompt. */
export async function openClaude(
  context: Context,
  {
    ticket,
    prompt,
    ...wish
  }: { ticket: Ticket | undefined; phase: SkillPhase | undefined; prompt: string | undefined },
) {
  const phase = wish.phase ?? (ticket && phaseOfState[ticket.state]);
  if (!phase)
    throw badUsage(
      "bad_usage",
      "There is no unfinished ticket here to tell the phase by.",
      "Give --phase, or see t3 agent --help",
    );
  const program = (await context.adapters.processes()).find("claude", context.env);
  if (!program)
    throw failed("agent_missing", "Claude Code is not installed.", "npm install -g @anthropic-ai/claude-code");

  const overlay = ticket ? await overlayById(context, ticket.overlay) : (await currentPlace(context))?.overlay;
  const library = openLibrary(context, overlay, (await readSettings(context, overlay?.id)).excluded_skills);
  const { skills, outside } = library.resolve(["interactive", skillOfPhase[phase], ...library.ofOverlay]);
  const cwd = ticket ? await enter(context, ticket) : context.cwd;
  const conversation = openConversation(context.home, randomUUID());
  conversation.remember("engaged", "t3 agent");
  conversation.remember("loaded", ...skills.map(({ file }) => file));

  const text = [...skills.map(({ body }) => body), describeOutside(outside), ticket && describeTicket(ticket)]
    .filter(Boolean)
    .join("\n\n");
  const args = [
    ...(isInstalled(context) ? [] : ["--plugin-dir", join(context.packageRoot, "plugin")]),
    `--session-id=${conversation.id}`,
    `--append-system-prompt=${text}`,
    ...(prompt ? ["--", prompt] : []),
  ];
  const url = databaseUrl(context.env);
  // With the dashboard's password or the store's URL, under whatever name, the agent could approve its own work.
  const env = {
    ...pickVariables(context.env, (name) => !url || !context.env[name]?.includes(url)),
    T3_HOME: context.home,
    T3_ADMIN_PASSWORD: undefined,
    ...storeByFile(context),
  };
  const code = await runInForeground({ context }, { program, args, cwd, env, signal: context.signal });
  if (code !== 0) throw failed("agent_failed", `Claude Code ended with exit code ${code}.`, "See its output above.");
  return { conversation: conversation.id, phase, skills: skills.map(({ name }) => name) };
}
