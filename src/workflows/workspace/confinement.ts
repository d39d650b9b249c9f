import { dirname } from "node:path";
import type { Confinement, Sandbox } from "../../core/ports/sandbox.js";
import { type Failure, refused } from "../../core/problems.js";
import { listDatabases, readPorts } from "../../store/stacks.js";
import { listWorktrees } from "../../store/worktrees.js";
import { type Job, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { placeholderValues, repoVariables } from "./environment.js";
import { confinementIn, findSandbox } from "./sandbox.js";

const usualPorts: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  redis: 6379,
  mongodb: 27017,
};

/** The port or socket on this machine that a variable's value leads to, if it is such an address. */
function localEndpoint(value: string): number | string | undefined {
  const url = URL.parse(value);
  if (!url) return undefined;
  const scheme = url.protocol.replace(/[+:].*/, "");
  const port = Number(url.searchParams.get("port") || url.port || usualPorts[scheme]);
  const host = url.searchParams.get("host") ?? url.hostname.replace(/%2f/gi, "/");
  if (host.startsWith("/") && scheme.startsWith("postgres")) return `${host}/.s.PGSQL.${port}`;
  // Nothing in a sandbox can listen on a low port, so one cannot be bridged.
  return /^(localhost|127\.0\.0\.1|\[::1\]|)$/.test(host) && port >= 1024 ? port : undefined;
}

/** A ticket's commands write to its worktrees and `folders`, and reach its services and databases. */
export async function ticketConfinement(job: Job, folders: readonly string[]): Promise<Confinement> {
  const { context, project, ticket } = job;
  const worktrees = await listWorktrees(context.store, ticket.id);
  const values = await placeholderValues(job);
  const furnished = worktrees.filter(({ git_dir }) => git_dir).map(({ repo }) => repoNamed(project, repo));
  const endpoints = furnished.flatMap((repo) => Object.values(repoVariables(repo, values)).map(localEndpoint));
  const sqlite = (await listDatabases(context.store, ticket.id)).filter(({ kind }) => kind === "sqlite");
  const writable = [...worktrees.map(({ path }) => path), ...sqlite.map(({ name }) => dirname(name)), ...folders];
  return {
    ...(await confinementIn(context, project.overlay, [...new Set(writable)])),
    reaches: [
      ...(await readPorts(context.store, ticket.id)).values(),
      ...endpoints.filter((end) => typeof end === "number"),
    ],
    sockets: endpoints.filter((end) => typeof end === "string"),
  };
}

export const strangersCode = (job: Job, lack: string): Failure =>
  refused(
    "needs_sandbox",
    `${nameOf(job)} stops at its plan: ${job.ticket.text.author} cannot push to this repository, and ${lack}.`,
    `Read the plan with t3 ticket show ${nameOf(job)}. To go on, set up a sandbox (t3 doctor says how), or put the ticket in your own words in a Markdown file.`,
  );

export const NO_SANDBOX = "there is no sandbox to run code in";

/** The sandbox for a ticket's code. Without one, a stranger's ticket runs nothing but what its base holds. */
export async function ticketSandbox(job: Job): Promise<Sandbox | undefined> {
  const sandbox = await findSandbox(job.context, job.settings);
  if (sandbox || !job.ticket.text.fromStranger) return sandbox;
  const worktrees = await listWorktrees(job.context.store, job.ticket.id);
  if (job.ticket.state === "planned" || worktrees.some(({ head, base_sha }) => head !== base_sha))
    throw strangersCode(job, NO_SANDBOX);
  return undefined;
}
