import * as z from "zod";
import { type MergeMethod, mergeMethods, type MergeOutcome, type MergeRequest } from "../../../core/ports/forge.js";
import { clip, oneLine } from "../../../core/text.js";
import { type Api, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { evidentOutcome, noMergeMethod } from "../outcomes.js";
import { shaSchema } from "../rows.js";
import { type Project, readProject } from "./project.js";
import { mergeRequestSchema, readRow, toPull, update } from "./pulls.js";
import { escapeCommands } from "./quick-actions.js";

const passingStatuses = ["unchecked", "checking", "preparing", "approvals_syncing", "ci_still_running"];

const obstacles = new Map([
  ["ci_must_pass", "A pipeline must succeed first"],
  ["discussions_not_resolved", "It has unresolved threads"],
  ["draft_status", "It is a draft"],
  ["need_rebase", "The project merges only a branch that contains its base"],
  ["not_approved", "It lacks a required approval"],
  ["requested_changes", "A reviewer has requested changes"],
]);

const blocked = (reason: string): MergeOutcome => ({ kind: "blocked", reason });

/** The project decides between a merge commit and a fast-forward. A request chooses only whether to squash. */
function allows({ merge_method, squash_option }: Project, method: MergeMethod): boolean {
  if (method === "squash") return squash_option !== "never";
  return squash_option !== "always" && (merge_method === "ff") === (method === "rebase");
}

/** What keeps `sha` from merging now. Only the status "mergeable" gives undefined. */
async function readObstacle(api: Api, number: number, sha: string): Promise<MergeOutcome | undefined> {
  const row = await readRow(api, number);
  const status = row.detailed_merge_status;
  const evident = evidentOutcome(await toPull(api, row), sha);
  if (evident) return evident;
  if (row.state === "locked" || passingStatuses.includes(status)) return { kind: "not_ready" };
  if (status === "mergeable") return undefined;
  return blocked(obstacles.get(status) ?? `Its merge status is ${oneLine(status)}`);
}

/**
 * Leaves a train, or cancels an auto-merge. That is never asked for, and if GitLab arms one anyway it could merge a
 * commit that nobody has reviewed.
 */
export async function disarm(api: Api, number: number): Promise<void> {
  const reply = await api.write("POST", route`/merge_requests/${number}/cancel_merge_when_pipeline_succeeds`);
  // A failure can come with a status of success, so only the merge request itself tells.
  if ((await readRow(api, number)).merge_when_pipeline_succeeds)
    throw api.failures.declined(`cancel the auto-merge of !${number}`, reasonOf(reply));
}

export async function merge(api: Api, number: number, request: MergeRequest): Promise<MergeOutcome> {
  const sha = shaSchema.parse(request.sha);
  const obstacle = await readObstacle(api, number, sha);
  if (obstacle) return obstacle;
  const project = await readProject(api);
  const method = request.method ?? mergeMethods.find((each) => allows(project, each));
  if (!method) return noMergeMethod;
  if (!allows(project, method)) return blocked(`The project does not allow the method ${method}`);

  const squash = method === "squash";
  // A request to merge can turn squashing on, but not off.
  if (!squash && (await readRow(api, number)).squash) await update(api, number, { squash });
  // GitLab fills the description of a later merge request from a commit's message.
  const message = escapeCommands(`${request.title}\n\n${request.body}`);
  const reply = project.merge_trains_enabled
    ? await api.write("POST", route`/merge_trains/merge_requests/${number}`, { sha, squash })
    : await api.write("PUT", route`/merge_requests/${number}/merge`, {
        sha,
        squash,
        merge_commit_message: message,
        squash_commit_message: message,
      });

  // The token has just been good enough for a read.
  if (reply.status === 401) return blocked("The token's account may not merge into the base branch");
  if ([400, 405, 406, 409, 422].includes(reply.status)) {
    if (reply.status === 409 && /SHA/.test(reasonOf(reply))) return { kind: "head_moved" };
    // What a push rule or hook said is left on the merge request, and not in the reply.
    const said = reply.status === 422 && clip(oneLine((await readRow(api, number)).merge_error), 400);
    return (await readObstacle(api, number, sha)) ?? blocked(reasonOf(reply) + (said ? `: ${said}` : ""));
  }
  if (project.merge_trains_enabled) {
    api.parse(reply, z.array(z.unknown()));
    if (reply.status === 201) return { kind: "queued" };
    await disarm(api, number);
  } else {
    const { state, merge_when_pipeline_succeeds: isArmed } = api.parse(reply, mergeRequestSchema);
    if (state === "merged") return { kind: "merged" };
    if (isArmed) await disarm(api, number);
  }
  return { kind: "not_ready" };
}
