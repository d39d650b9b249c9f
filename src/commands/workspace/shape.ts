import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { worktreeStates } from "../../core/machines/worktree.js";
import { done, type Result } from "../../core/problems.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { listDatabases } from "../../store/stacks.js";
import { readTicket } from "../../store/tickets.js";
import { listWorktrees } from "../../store/worktrees.js";
import { viewServices } from "../../workflows/services/view.js";
import { lines } from "../shapes.js";

export const ticketOrHere = z
  .string()
  .min(1)
  .optional()
  .describe("The ticket; by default the one whose workspace you are in");
export const dryRunInput = z.boolean().default(false).describe("Say what would happen, and change nothing");

export const workspaceShape = z.object({
  ticket: z.string(),
  title: z.string(),
  dir: z.string(),
  worktrees: z.array(
    z.object({ repo: z.string(), path: z.string(), branch: z.string(), state: z.enum(worktreeStates) }),
  ),
  services: z.array(z.object({ name: z.string(), repo: z.string(), url: z.string().nullable(), running: z.boolean() })),
  databases: z.array(z.object({ repo: z.string(), kind: z.string(), name: z.string() })),
});

type Workspace = z.output<typeof workspaceShape>;

export async function readWorkspace(context: Context, id: number): Promise<Workspace> {
  const ticket = await readTicket(context.store, id);
  const services = await viewServices({ context, ticket });
  // A reboot ends services without telling the store.
  const isDown = (name: string) => services.some(({ repo, running }) => repo === name && !running);
  const worktrees = (await listWorktrees(context.store, id)).filter(({ git_dir }) => git_dir);
  return {
    ticket: ticketName(id),
    title: ticket.title,
    dir: ticket.dir ?? "",
    worktrees: worktrees.map(({ repo, path, state }) => ({
      repo,
      path,
      branch: ticket.branch ?? "",
      state: state !== "created" && isDown(repo) ? "provisioned" : state,
    })),
    services,
    databases: (await listDatabases(context.store, id)).map(({ repo, kind, name }) => ({ repo, kind, name })),
  };
}

export const renderWorkspace = (
  { ticket, title, worktrees, services, databases }: Workspace,
  { strong, faint, state, table }: Layout,
): string =>
  lines(
    strong(`${ticket}  ${title}`),
    table([
      ...worktrees.map((row) => [faint("worktree"), row.repo, state(row.state), row.path]),
      ...databases.map(({ repo, kind, name }) => [faint("database"), repo, kind, name]),
      ...services.map(({ name, url, running }) => [
        faint("service"),
        name,
        state(running ? "running" : "stopped"),
        url ?? "",
      ]),
    ]) || "It has no workspace.",
  );

export const verdictShape = z.object({
  repo: z.string(),
  path: z.string(),
  kept: z.string().nullable().describe("Why it stays, or null"),
});

type Verdict = z.output<typeof verdictShape>;

export const cleaningShape = z.object({ ticket: z.string(), dry_run: z.boolean(), worktrees: z.array(verdictShape) });

export const describeVerdict = ({ path, kept }: Verdict, dryRun: boolean): string =>
  kept
    ? `${dryRun ? "Would keep" : "Kept"} ${path}, which has ${kept}.`
    : `${dryRun ? "Would remove" : "Removed"} ${path}`;

/** Asking for a removal that has to be refused is a refusal, in a dry run too. */
export function cleaningResult<T extends z.output<typeof cleaningShape>>(value: T, next: string): Result<T> {
  const problems = value.worktrees
    .filter(({ kept }) => kept)
    .map((verdict) => ({ code: "unique_work", message: describeVerdict(verdict, value.dry_run), next }));
  return problems.length > 0 ? { status: "refused", problems, value } : done(value);
}

export const renderCleaning = ({ ticket, worktrees, dry_run }: z.output<typeof cleaningShape>): string =>
  worktrees.length > 0
    ? lines(...worktrees.map((verdict) => !verdict.kept && describeVerdict(verdict, dry_run)))
    : `Nothing of ${ticket} to remove.`;
