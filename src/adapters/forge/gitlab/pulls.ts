import * as z from "zod";
import type { HostedForge, HostedPull, PullText } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { listOf, selectPulls, textSchema, timeSchema } from "../rows.js";
import { draftTitles, fitted } from "../text.js";
import { authoredSchema, authorOf, bodySchema, usernameSchema } from "./notes.js";
import { readProject } from "./project.js";
import { escapeCommands } from "./quick-actions.js";

export const pipelineSchema = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: z.string(),
  source: z.string().optional(),
  status: z.string(),
  web_url: z.string(),
});

export const mergeRequestSchema = authoredSchema.extend({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: bodySchema,
  // It is locked while it is being merged.
  state: z.enum(["opened", "locked", "closed", "merged"]),
  draft: z.boolean(),
  sha: textSchema,
  squash: z.boolean(),
  merge_error: textSchema,
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  reviewers: listOf(usernameSchema),
  updated_at: timeSchema,
  merge_status: z.string().optional(),
  detailed_merge_status: z.string(),
  merge_when_pipeline_succeeds: z.boolean(),
  head_pipeline: pipelineSchema.nullish(),
});

type Row = z.infer<typeof mergeRequestSchema>;

const titled = draftTitles("Draft: ", /^(\s*(draft:|\[draft\]|\(draft\))\s*)+/i);

export const readRow = (api: Api, number: number) => api.read(route`/merge_requests/${number}`, mergeRequestSchema);

const summaryOf = (row: Row) => ({
  number: row.iid,
  url: row.web_url,
  title: titled(row.title, false),
  author: authorOf(row),
  draft: row.draft,
  branch: row.source_branch,
  head: row.sha,
  base: row.target_branch,
  fromFork: row.source_project_id !== row.target_project_id,
});

/** The detailed status names only the first obstacle, which may hide a conflict. */
function mergeabilityOf({ merge_status, detailed_merge_status }: Row): HostedPull["mergeable"] {
  if (merge_status === "cannot_be_merged" || detailed_merge_status === "conflict") return "conflict";
  return merge_status === "can_be_merged" || detailed_merge_status === "mergeable" ? "yes" : "unknown";
}

/** Only an ejection removes a car. One that has arrived counts too, since the merge request was read a moment earlier. */
async function isOnTrain(api: Api, number: number): Promise<boolean> {
  if (!(await readProject(api)).merge_trains_enabled) return false;
  const reply = await api.get(route`/merge_trains/merge_requests/${number}`);
  return reply.status !== 404 && Boolean(api.parse(reply, z.object({ id: z.number() })));
}

export async function toPull(api: Api, row: Row): Promise<HostedPull> {
  const state = row.state === "closed" || row.state === "merged" ? row.state : "open";
  return {
    ...summaryOf(row),
    state,
    body: row.description,
    headRef: `refs/merge-requests/${row.iid}/head`,
    mergeable: mergeabilityOf(row),
    queued: state === "open" && (await isOnTrain(api, row.iid)),
  };
}

function fieldsOf(text: PullText, draft: boolean) {
  const { title, body } = fitted({ ...text, title: titled(text.title, draft) });
  return { title, description: escapeCommands(body) };
}

export async function update(api: Api, number: number, change: object): Promise<void> {
  api.parse(await api.write("PUT", route`/merge_requests/${number}`, change), mergeRequestSchema);
}

type PullMethods = Pick<
  HostedForge,
  "findPull" | "readPull" | "listPulls" | "createPull" | "editPull" | "markReady" | "closePull"
>;

export function pullMethods(api: Api): PullMethods {
  const readPull = async (number: number) => toPull(api, await readRow(api, number));

  return {
    readPull,

    async findPull(branch) {
      const query = { source_branch: branch, state: "all", order_by: "created_at", sort: "desc" };
      for await (const pull of api.rows("/merge_requests", z.array(mergeRequestSchema.transform(summaryOf)), query)) {
        // Only a look at the merge request itself makes GitLab work out whether it can be merged.
        if (pull.branch === branch && !pull.fromFork) return readPull(pull.number);
      }
      return undefined;
    },

    async listPulls(filter = {}) {
      const rows = await api.list("/merge_requests", z.array(mergeRequestSchema), { state: "opened" });
      const listed = rows.map((row) => ({
        pull: { ...summaryOf(row), updatedAt: row.updated_at },
        reviewers: row.reviewers,
      }));
      return selectPulls(listed, filter);
    },

    /** A branch that already has its merge request is left as it is. */
    async createPull({ branch, base, draft = false, fork, ...text }) {
      const source = fork ? api.below(route`/projects/${fork}`) : api;
      const target = fork && { target_project_id: (await api.read("", z.object({ id: z.number() }))).id };
      // Some versions would open a merge request from a branch that does not exist.
      await source.read(route`/repository/branches/${branch}`, z.object({}));
      const fields = { ...fieldsOf(text, draft), source_branch: branch, target_branch: base, ...target };
      const reply = await source.write("POST", "/merge_requests", fields);
      const isDuplicate = reply.status === 409 && /already exists/i.test(reasonOf(reply));
      if (!isDuplicate) api.parse(reply, mergeRequestSchema);
    },

    editPull: async (number, text) => update(api, number, fieldsOf(text, (await readRow(api, number)).draft)),

    async markReady(number) {
      const { draft, title } = await readRow(api, number);
      if (draft) await update(api, number, { title: titled(title, false) });
    },

    closePull: (number) => update(api, number, { state_event: "close" }),
  };
}
