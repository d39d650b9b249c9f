import { fillIn } from "../../core/placeholders.js";
import type { Environment } from "../../core/ports/processes.js";
import { listDatabases, readPorts } from "../../store/stacks.js";
import { listWorktrees } from "../../store/worktrees.js";
import { branchOf, type Job, nameOf } from "../job.js";
import { type Repo, repoNamed } from "../projects/project.js";
import { serviceUrl } from "../services/view.js";
import { databaseUrl } from "./databases.js";
import { overlayEnvironment } from "./sandbox.js";

export type Variables = Record<string, string>;

/** What each of the overlay's placeholders stands for in this ticket. */
export async function placeholderValues(job: Job): Promise<Map<string, string>> {
  const { context, ticket } = job;
  const values = new Map([
    ["ticket.name", nameOf(job)],
    ["ticket.dir", ticket.dir ?? ""],
    ["ticket.branch", branchOf(ticket)],
  ]);
  for (const { repo, path } of await listWorktrees(context.store, ticket.id)) values.set(`repos.${repo}.path`, path);
  for (const [name, port] of await readPorts(context.store, ticket.id)) {
    values.set(`services.${name}.port`, String(port)).set(`services.${name}.url`, serviceUrl(port));
  }
  for (const row of await listDatabases(context.store, ticket.id)) {
    const url = await databaseUrl(job, repoNamed(job.project, row.repo), row);
    values.set(`databases.${row.repo}.name`, row.name).set(`databases.${row.repo}.url`, url);
  }
  return values;
}

export const fillVariables = (variables: Variables, values: ReadonlyMap<string, string>, where: string): Variables =>
  Object.fromEntries(Object.entries(variables).map(([key, text]) => [key, fillIn(text, values, `${where}.${key}`)]));

/** The variables that the overlay gives a repository in this ticket: its database and its own `env`. */
export function repoVariables({ name, config }: Repo, values: ReadonlyMap<string, string>): Variables {
  const url = values.get(`databases.${name}.url`);
  return {
    ...(config.database && url && { [config.database.env]: url }),
    ...fillVariables(config.env, values, `${name}: env`),
  };
}

/**
 * The whole environment of an agent, or of a project's command, in this ticket. With several repositories, one that
 * merges earlier wins a name that they share.
 */
export async function ticketEnvironment(job: Job, repos: readonly Repo[]): Promise<Environment> {
  const { context, project, ticket } = job;
  const values = await placeholderValues(job);
  const urls = [...values].flatMap(([key, url]) => {
    const service = /^services\.(.+)\.url$/.exec(key)?.[1];
    return service ? [[`T3_URL_${service.toUpperCase().replace(/\W/g, "_")}`, url]] : [];
  });
  return {
    ...overlayEnvironment(context, project.overlay),
    ...Object.fromEntries([
      ...urls,
      ...repos.toReversed().flatMap((repo) => Object.entries(repoVariables(repo, values))),
    ]),
    T3_ACTOR: "agent",
    T3_TICKET: nameOf(job),
    T3_TICKET_DIR: ticket.dir ?? undefined,
  };
}
