import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { HookTicket } from "../../core/overlay-hooks.js";
import type { Overlay } from "../../core/overlay.js";
import type { Launch } from "../../core/ports/processes.js";
import { Failure, failed, messageOf } from "../../core/problems.js";
import { firstLine, tail } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import { expandPath, isFile } from "../files.js";

// An overlay's own functions and commands. The user wrote them, so they run with the user's environment, and never in
// a ticket's worktree.

const HEALTH_TIMEOUT_MS = 30_000;

export const hookTicket = ({ title, text, repo, issue }: Ticket): HookTicket => ({
  title,
  body: text.body,
  repo,
  issue,
});

export async function callHook<T>(overlay: Overlay, name: string, call: () => T): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw failed(
      "overlay_failed",
      `${overlay.name}'s ${name} failed: ${messageOf(error)}`,
      `Look at it in ${overlay.dir}. T3_DEBUG=1 shows the stack.`,
      error,
    );
  }
}

/** Gives what the command printed, and throws if it fails. */
export async function runOverlayCommand(
  context: Context,
  command: string,
  { args = [], env, ...launch }: Partial<Launch> & { cwd: string },
): Promise<string> {
  const { code, log, stdout } = await (
    await context.adapters.processes()
  ).supervise({
    ...launch,
    program: "/bin/sh",
    args: ["-c", args.length > 0 ? `${command} "$@"` : command, "t3", ...args],
    env: { ...context.env, ...env },
    signal: context.signal,
  });
  if (code === 0) return stdout.trimEnd();
  const said = launch.onLine ? "" : `\n${tail(log.trim(), 2000)}`.trimEnd();
  throw failed(
    "overlay_failed",
    `${command} failed with exit code ${code}.${said}`,
    "Put that right, then run the command again.",
  );
}

/** Each folder under `skills` is a skill, or holds skills. */
export function skillFiles({ userHome }: Context, overlay: Overlay): string[] {
  return overlay.skills.flatMap((entry) => {
    const folder = expandPath(entry, overlay.dir, userHome);
    const files = existsSync(`${folder}/`)
      ? [".", ...readdirSync(folder).sort()].map((name) => join(folder, name, "SKILL.md")).filter(isFile)
      : [];
    if (files.length > 0) return files;
    throw failed(
      "bad_overlay",
      `${overlay.name}: skills: there is no SKILL.md in or under ${folder}.`,
      'Add one, or correct "skills" in the overlay.',
    );
  });
}

/** Throws if the check fails, and otherwise gives what it had to say. */
export async function runHealthCheck(context: Context, overlay: Overlay, name: string): Promise<string> {
  const check = overlay.health[name];
  if (typeof check !== "string") return (await callHook(overlay, name, () => check?.())) ?? "";
  return firstLine(await runOverlayCommand(context, check, { cwd: overlay.dir, timeoutMs: HEALTH_TIMEOUT_MS }));
}
