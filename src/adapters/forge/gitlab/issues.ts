import * as z from "zod";
import type { IssueMethods, IssueSummary, Target } from "../../../core/ports/forge.js";
import { badUsage } from "../../../core/problems.js";
import { isoTime } from "../../../core/time.js";
import { type Api, route } from "../api.js";
import { labelMethods } from "../labels.js";
import { issueQuery, listOf, selectIssues, timeSchema } from "../rows.js";
import { fitted } from "../text.js";
import { authoredSchema, authorOf, bodySchema, listComments, pathOf, postComment, usernameSchema } from "./notes.js";
import { escapeCommands } from "./quick-actions.js";

const namedSchema = z.object({
  iid: z.number(),
  title: z.string(),
  state: z.string(),
  // Newer servers call an issue a work item. Both addresses work, and an issue should keep one.
  web_url: z.string().transform((url) => url.replace("/-/work_items/", "/-/issues/")),
});

const labelledSchema = z.object({ labels: z.array(z.string()) });

const issueSchema = z
  .object({
    ...namedSchema.shape,
    ...authoredSchema.shape,
    ...labelledSchema.shape,
    description: bodySchema,
    assignees: listOf(usernameSchema),
    updated_at: timeSchema,
  })
  .transform((row): IssueSummary => ({
    number: row.iid,
    title: row.title,
    body: row.description,
    url: row.web_url,
    author: authorOf(row),
    open: row.state === "opened",
    labels: row.labels,
    assignees: row.assignees,
    updatedAt: row.updated_at,
  }));

const linksSchema = z.array(namedSchema.extend({ link_type: z.string() }));

export function issueMethods(api: Api): IssueMethods {
  async function relabel(target: Target, field: "add_labels" | "remove_labels", names: string[]) {
    if (names.some((name) => name.includes(",")))
      throw badUsage("bad_name", "A label on GitLab cannot hold a comma.", "Use another name.");
    api.parse(await api.write("PUT", pathOf(target), { [field]: names.join(",") }), labelledSchema);
  }

  return {
    listComments: (target) => listComments(api, target),
    postComment: (target, body) => postComment(api, target, body),

    async createIssue(text) {
      const { title, body } = fitted(text);
      return api.parse(await api.write("POST", "/issues", { title, description: escapeCommands(body) }), issueSchema);
    },

    async closeIssue(number) {
      api.parse(await api.write("PUT", route`/issues/${number}`, { state_event: "close" }), issueSchema);
    },

    readIssue: async (number) => ({
      ...(await api.read(route`/issues/${number}`, issueSchema)),
      comments: await listComments(api, { kind: "issue", number }),
    }),

    async listIssues(filter = {}) {
      const since = filter.changedSince && { state: "all", updated_after: isoTime(filter.changedSince) };
      const query = { state: "opened", ...since, ...issueQuery(filter, "assignee_username") };
      return selectIssues(await api.list("/issues", z.array(issueSchema), query), filter);
    },

    async blockedBy(number) {
      return (await api.read(route`/issues/${number}/links`, linksSchema))
        .filter(({ link_type, state }) => link_type === "is_blocked_by" && state !== "closed")
        .map(({ iid, title, web_url }) => ({ number: iid, title, url: web_url }));
    },

    ...labelMethods({
      read: async (target) => (await api.read(pathOf(target), labelledSchema)).labels.map((name) => ({ name })),
      add: (target, names) => relabel(target, "add_labels", names),
      remove: (target, { name }) => relabel(target, "remove_labels", [name]),
    }),
  };
}
