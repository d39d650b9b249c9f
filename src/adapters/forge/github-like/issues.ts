import * as z from "zod";
import type { Blocker, Comment, IssueMethods, IssueSummary, Target } from "../../../core/ports/forge.js";
import { badUsage } from "../../../core/problems.js";
import { isoTime } from "../../../core/time.js";
import { type Api, type Query, route } from "../api.js";
import { labelMethods } from "../labels.js";
import { type IssueFilter, listOf, selectIssues, textSchema, timeSchema } from "../rows.js";
import { fitted, fittedBody } from "../text.js";

const GITEA_ACTIONS_ID = -2;

const userSchema = z.object({ id: z.number(), login: z.string(), type: z.string().optional() }).nullable();

/** A deleted account is null. Both forges show it as "ghost", and let nobody take that name. */
const loginOf = (user: z.infer<typeof userSchema>) => user?.login ?? "ghost";

export const loginSchema = userSchema.transform(loginOf);

const postSchema = z.object({ user: userSchema, body: textSchema, original_author: z.string().optional() });

/** Gitea files imported text under the account that imported it, which must not lend it trust. */
const authorOf = ({ user, original_author }: z.infer<typeof postSchema>) =>
  original_author ? `${original_author} (imported)` : loginOf(user);

const commentSchema = postSchema.extend({ id: z.number(), created_at: timeSchema }).transform((row): Comment => ({
  id: row.id,
  author: authorOf(row),
  body: row.body,
  createdAt: row.created_at,
  isBot: row.user?.type === "Bot" || row.user?.id === GITEA_ACTIONS_ID,
}));

const labelSchema = z.object({ id: z.number(), name: z.string() });

const issueSchema = postSchema.extend({
  number: z.number(),
  title: z.string(),
  html_url: z.string(),
  state: z.string(),
  labels: listOf(labelSchema),
  assignees: listOf(loginSchema),
  updated_at: timeSchema,
  pull_request: z.object({}).nullish(),
});

const blockersSchema = z.array(
  z.object({ number: z.number(), title: z.string(), html_url: z.string(), state: z.string() }),
);

const toSummary = (row: z.infer<typeof issueSchema>): IssueSummary => ({
  number: row.number,
  title: row.title,
  body: row.body,
  url: row.html_url,
  author: authorOf(row),
  open: row.state === "open",
  labels: row.labels.map(({ name }) => name),
  assignees: row.assignees,
  updatedAt: row.updated_at,
});

interface IssueDialect {
  /** `api.list` where comments come in pages, and `api.read` where they come all at once. */
  fetchComments(this: void, path: string, schema: z.ZodType<Comment[]>): Promise<Comment[]>;
  listQuery(this: void, filter: IssueFilter): Query;
  /** Below the issue's path. */
  blockersPath: string;
  /** What names a label in a path. */
  labelKey: "id" | "name";
}

/** A pull request is an issue too, so a target's number is enough. */
export function issueMethods(
  api: Api,
  { fetchComments, listQuery, blockersPath, labelKey }: IssueDialect,
): IssueMethods {
  const readRow = (number: number) => api.read(route`/issues/${number}`, issueSchema);
  const listComments = ({ number }: Pick<Target, "number">) =>
    fetchComments(route`/issues/${number}/comments`, z.array(commentSchema));

  return {
    listComments,

    createIssue: async (text) => toSummary(api.parse(await api.write("POST", "/issues", fitted(text)), issueSchema)),

    async closeIssue(number) {
      api.parse(await api.write("PATCH", route`/issues/${number}`, { state: "closed" }), issueSchema);
    },

    async readIssue(number) {
      const row = await readRow(number);
      if (row.pull_request) {
        const next = "Give an issue's number or address.";
        throw badUsage("not_an_issue", `#${number} is a pull request, not an issue.`, next);
      }
      return { ...toSummary(row), comments: await listComments({ number }) };
    },

    async listIssues(filter = {}) {
      const since = filter.changedSince && { state: "all", since: isoTime(filter.changedSince) };
      const rows = await api.list("/issues", z.array(issueSchema), { state: "open", ...since, ...listQuery(filter) });
      return selectIssues(rows.filter((row) => !row.pull_request).map(toSummary), filter);
    },

    async blockedBy(number): Promise<Blocker[]> {
      const path = route`/issues/${number}` + blockersPath;
      const rows = await api.list(path, blockersSchema, {}, ({ status }) => status === 404);
      return rows
        .filter(({ state }) => state !== "closed")
        .map((row) => ({ number: row.number, title: row.title, url: row.html_url }));
    },

    async postComment({ number }, body) {
      const reply = await api.write("POST", route`/issues/${number}/comments`, { body: fittedBody(body) });
      return api.parse(reply, commentSchema);
    },

    ...labelMethods({
      read: async ({ number }) => (await readRow(number)).labels,
      add: async ({ number }, labels) =>
        api.parse(await api.write("POST", route`/issues/${number}/labels`, { labels }), z.unknown()),
      remove: async ({ number }, label) =>
        api.parse(await api.write("DELETE", route`/issues/${number}/labels/${label[labelKey]}`), z.unknown()),
    }),
  };
}
