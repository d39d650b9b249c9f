import * as z from "zod";
import { type HostedPull, mergeMethods, type MergeOutcome, type MergeRequest } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { pullSchema, toPull } from "../github-like/pulls.js";
import { preferredMergeMethod } from "../github-like/repository.js";
import { explainRefusedMerge, noMergeMethod } from "../outcomes.js";
import { shaSchema } from "../rows.js";
import { allowsMethod, readRules } from "./rules.js";

const ENQUEUE = `mutation($id: ID!, $sha: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { mergeQueueEntry { id } }
}`;

const DEQUEUE = `mutation($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }`;

const MARK_READY = `mutation($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

const passingRefusals = /base branch was modified|already in progress|is not mergeable|not yet completed/i;

const fullPullSchema = pullSchema.extend({ node_id: z.string(), mergeable: z.boolean().nullable() });
const timelineSchema = z.array(z.object({ event: z.string().optional() }));
const mergedSchema = z.object({ merged: z.literal(true) });
const enqueuedSchema = z.object({ enqueuePullRequest: z.object({ mergeQueueEntry: z.object({ id: z.string() }) }) });
const readySchema = z.object({
  markPullRequestReadyForReview: z.object({ pullRequest: z.object({ isDraft: z.literal(false) }) }),
});

const readRow = (api: Api, number: number) => api.read(route`/pulls/${number}`, fullPullSchema);

/** GraphQL would tell directly, but has no ETags, so watching a pull request through it would spend quota. */
async function lastQueueEvent(api: Api, number: number): Promise<string | undefined> {
  const timeline = await api.list(route`/issues/${number}/timeline`, timelineSchema);
  return timeline.findLast(({ event }) => event?.endsWith("_merge_queue"))?.event;
}

export async function readPull(api: Api, number: number): Promise<HostedPull> {
  const first = await readRow(api, number);
  const event = first.state === "open" ? await lastQueueEvent(api, number) : undefined;
  // A merge is a removal from the queue too, and may have come between the two reads.
  const row = event === "removed_from_merge_queue" ? await readRow(api, number) : first;
  const known = row.mergeable ? "yes" : "conflict";
  const queued = event === "added_to_merge_queue";
  return { ...toPull(row), mergeable: row.mergeable === null ? "unknown" : known, queued };
}

/** REST cannot end a draft. */
export async function markReady(api: Api, number: number): Promise<void> {
  const { draft, node_id: id } = await readRow(api, number);
  if (!draft) return;
  const { refusal } = await api.graphql(MARK_READY, { id }, readySchema);
  if (refusal !== undefined) throw api.failures.declined(`mark #${number} as ready`, refusal);
}

export async function dequeue(api: Api, number: number): Promise<void> {
  const { refusal } = await api.graphql(DEQUEUE, { id: (await readRow(api, number)).node_id }, z.object({}));
  if (refusal !== undefined) throw api.failures.declined(`take #${number} out of the merge queue`, refusal);
}

export async function merge(api: Api, number: number, request: MergeRequest): Promise<MergeOutcome> {
  const sha = shaSchema.parse(request.sha);
  const { node_id: id, base } = await readRow(api, number);
  const explain = async (reason: string) =>
    explainRefusedMerge(await readPull(api, number), sha, reason, passingRefusals);

  /** The queue has its own method and message. */
  async function enqueue(): Promise<MergeOutcome> {
    const { refusal } = await api.graphql(ENQUEUE, { id, sha }, enqueuedSchema);
    return refusal === undefined ? { kind: "queued" } : explain(refusal);
  }

  // Asking first keeps an administrator's token from jumping the queue.
  const rules = await readRules(api, base.ref);
  if (rules.some(({ type }) => type === "merge_queue")) return enqueue();

  const choices = mergeMethods.filter((each) => rules.every((rule) => allowsMethod(rule, each)));
  const method = request.method ?? (await preferredMergeMethod(api, choices));
  if (!method) return noMergeMethod;
  const fields = { sha, merge_method: method, commit_title: request.title, commit_message: request.body };
  const reply = await api.write("PUT", route`/pulls/${number}/merge`, fields);
  if (reply.status === 409) return { kind: "head_moved" };
  if (reply.status !== 405 && reply.status !== 422) {
    api.parse(reply, mergedSchema);
    return { kind: "merged" };
  }
  // A queue that classic branch protection requires shows only in the refusal.
  const reason = reasonOf(reply);
  return /merge queue/i.test(reason) ? enqueue() : explain(reason);
}
