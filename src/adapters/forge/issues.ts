import * as z from "zod";
import type { Comment, Issue } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { type Api, route } from "./api.js";

/** A deleted account is null. Both forges show it as "ghost", and let nobody take that name. */
export const loginSchema = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login ?? "ghost");

const postSchema = z.object({ user: loginSchema, body: z.string().nullish(), original_author: z.string().optional() });

const issueSchema = postSchema.extend({
  title: z.string(),
  html_url: z.string(),
  state: z.string(),
  pull_request: z.object({}).nullish(),
});

/** Gitea files imported text under the account that imported it, which must not lend it trust. */
const toComment = ({ user, body, original_author }: z.infer<typeof postSchema>): Comment => ({
  author: original_author ? `${original_author} (imported)` : user,
  body: body ?? "",
});

const commentsSchema = z.array(postSchema.transform(toComment));

/** `fetchComments` is `api.list` where comments come in pages, and `api.read` where they come all at once. */
export async function readIssue(
  api: Api,
  number: number,
  fetchComments: (path: string, schema: typeof commentsSchema) => Promise<Comment[]>,
): Promise<Issue> {
  const issue = await api.read(route`/issues/${number}`, issueSchema);
  if (issue.pull_request) {
    throw badUsage("not_an_issue", `#${number} is a pull request, not an issue.`, "Give an issue's number or address.");
  }
  const comments = await fetchComments(route`/issues/${number}/comments`, commentsSchema);
  return { ...toComment(issue), title: issue.title, url: issue.html_url, open: issue.state === "open", comments };
}
