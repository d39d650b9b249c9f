import * as z from "zod";
import type { HostedForge } from "../../../core/ports/forge.js";
import { type Api, type Connection, createApi, encodedPath, route } from "../api.js";
import { isFlaggedProtected } from "../branches.js";
import { issueMethods } from "../github-like/issues.js";
import { accountSchema, readAccess, repositoryMethods } from "../github-like/repository.js";
import { reviewMethods, type ReviewRow } from "../github-like/reviews.js";
import { issueQuery } from "../rows.js";
import { readChecks } from "./checks.js";
import { pullMethods } from "./pulls.js";

/** The positions are line numbers, in the new file and in the old. The one that does not apply is zero. */
const inlineSchema = z.array(
  z.object({ path: z.string(), body: z.string(), position: z.number(), original_position: z.number() }),
);

async function readInline(api: Api, number: number, reviews: ReviewRow[]) {
  const comments = [];
  for (const { id } of reviews.filter(({ comments_count }) => comments_count !== 0)) {
    const rows = await api.read(route`/pulls/${number}/reviews/${id}/comments`, inlineSchema);
    for (const { path, body, position, original_position } of rows) {
      comments.push({ review: id, path, body, line: position || original_position || null });
    }
  }
  return comments;
}

async function verifyAccess(api: Api): Promise<void> {
  if (!(await readAccess(api)).mayPush) throw api.failures.cannotPush();
  const refusal = await api.pushRefusal();
  // A server that serves git only over SSH refuses every token, which says nothing about this one.
  if (refusal?.status === 403 && !/HTTP protocol/i.test(refusal.text)) throw api.failures.cannotPush();
}

export function createGitea(...connection: Connection): HostedForge {
  const [{ url, repo }, , signal] = connection;
  const api = createApi(connection, {
    server: `${url}/api/v1`,
    repoPath: `/repos/${encodedPath(repo)}`,
    headers: { accept: "application/json" },
    pageSize: { limit: "50" },
    // A server may cap its pages at any size, and several lists have no links or a wrong total.
    isLastPage: (rows) => rows === 0,
  });

  return {
    ...repositoryMethods(api),
    ...pullMethods(api, signal),
    ...issueMethods(api, {
      fetchComments: api.read,
      listQuery: (filter) => ({ type: "issues", ...issueQuery(filter, "assigned_by") }),
      blockersPath: "/dependencies",
      labelKey: "id",
    }),
    ...reviewMethods(api, { approveEvent: "APPROVED", readInline: (...args) => readInline(api, ...args) }),
    verifyAccess: () => verifyAccess(api),
    whoami: () => api.server.read("/user", accountSchema),
    isProtected: (branch) => isFlaggedProtected(api, route`/branches/${branch}`),
    // Gitea has no queue, so nothing is ever in one.
    dequeue: async () => {},
    readChecks: (pull) => readChecks(api, pull),
  };
}
