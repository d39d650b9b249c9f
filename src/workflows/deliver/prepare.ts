import { clip, oneLine } from "../../core/text.js";
import type { Job } from "../job.js";
import type { Checkout } from "../workspace/checkout.js";
import { followPlan } from "../workspace/rescope.js";
import { affectedRepos, layOutWorkspace } from "../workspace/scope.js";
import { runAgent } from "./agent-run.js";
import { awaitBlockers } from "./blockers.js";
import type { Outcome } from "./step.js";

export async function scope(job: Job): Promise<Outcome> {
  const blocked = await awaitBlockers(job);
  if (blocked) return blocked;
  const repos = await affectedRepos(job);
  const { branch } = await layOutWorkspace(job, repos);
  return { move: "scope", note: `Branch ${branch} in ${repos.map(({ name }) => name).join(", ")}` };
}

/** Opening the workspace, which comes before every step, is all that starting takes. */
export const start = async ({ ticket }: Job): Promise<Outcome> => ({
  move: "start",
  note: `Workspace ready in ${ticket.dir}`,
});

export async function plan(job: Job, checkouts: Checkout[]): Promise<Outcome> {
  const names = job.project.repos.map(({ name }) => name);
  const ran = await runAgent(job, "plan", checkouts, [
    [
      "Repositories",
      names.length > 1
        ? `The project has ${names.join(", ")}. Name those that the work needs in \`repos\`.`
        : undefined,
    ],
    ["The plan that the user wants revised", job.ticket.plan],
  ]);
  if ("waiting" in ran) return ran;
  const { plan, repos } = ran.result;
  await followPlan(job, repos ?? []);
  return { move: "plan", note: `Planned: ${clip(oneLine(plan), 100)}`, changes: { plan, feedback: null } };
}
