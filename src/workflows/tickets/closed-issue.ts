import { listPullRequests } from "../../store/pull-requests.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";

export const ISSUE_CLOSED = { move: "ignore", note: "Its issue was closed" } as const;

/** Asks the forge. A ticket with a pull request is left to that, since a merge closes its issue too. */
export async function wasIssueClosed({ context, project, ticket }: Job): Promise<boolean> {
  if (ticket.issue === null) return false;
  if ((await listPullRequests(context.store, ticket.id)).some(({ state }) => state !== "closed")) return false;
  const issue = await (await repoNamed(project, ticket.repo).hostedForge())?.readIssue(ticket.issue);
  return issue?.open === false;
}
