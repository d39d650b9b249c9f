import { ifCode } from "../../core/problems.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { Transaction } from "../../store/store.js";
import { moveTicket } from "../../store/tickets.js";
import { nextStep } from "../deliver/steps.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";

/**
 * A ticket may wait for days, so its issue is looked at again before the work starts and before it is published. One
 * with a pull request is left to that, since a merge closes its issue too. Undefined if the step may go ahead.
 */
export async function dropIfClosed({ context, project, ticket }: Job) {
  const step = nextStep(ticket);
  if (ticket.issue === null || (step !== "scope" && step !== "ship")) return undefined;
  if ((await listPullRequests(context.store, ticket.id)).length > 0) return undefined;
  const forge = await repoNamed(project, ticket.repo).hostedForge();
  const issue = await forge?.readIssue(ticket.issue).catch(ifCode("forge_not_found", undefined));
  if (!issue || issue.open) return undefined;
  return {
    async commit(tx: Transaction) {
      await moveTicket(tx, ticket.id, "ignore", "Its issue was closed");
    },
  };
}
