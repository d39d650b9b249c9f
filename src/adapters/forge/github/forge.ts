import * as z from "zod";
import type { HostedForge } from "../../../core/ports/forge.js";
import { type Api, type Connection, createApi, encodedPath, route } from "../api.js";
import { issueMethods } from "../github-like/issues.js";
import { headOf, pullCalls, pullSchema, toPull } from "../github-like/pulls.js";
import { accountSchema, readAccess, repositoryMethods } from "../github-like/repository.js";
import { reviewMethods } from "../github-like/reviews.js";
import { issueQuery } from "../rows.js";
import { fitted } from "../text.js";
import { readChecks } from "./checks.js";
import { dequeue, markReady, merge, readPull } from "./pulls.js";
import { isProtected } from "./rules.js";

const PAGE_SIZE = 100;
/** GitHub's secondary rate limits ask for this much time between writes. */
const WRITE_GAP_MS = 1000;

const inlineSchema = z
  .object({
    pull_request_review_id: z.number().nullable(),
    path: z.string(),
    body: z.string(),
    // A comment loses its line once a push has changed it.
    line: z.number().nullish(),
    original_line: z.number().nullish(),
  })
  .transform(({ pull_request_review_id: review, path, body, line, original_line }) => ({
    review,
    path,
    body,
    line: line ?? original_line ?? null,
  }));

/** GitHub's own clouds have a host for the API. Enterprise Server has a path. */
function apiUrl(url: string): string {
  const host = new URL(url).host.replace(/^www\./, "");
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${url}/api/v3`;
}

/** `permissions` describes the account. It overstates a fine-grained token, and denies an app's everything. */
async function verifyAccess(api: Api): Promise<void> {
  const { mayPush, scopes } = await readAccess(api);
  if (scopes.includes("repo")) {
    if (!mayPush) throw api.failures.cannotPush();
    return;
  }
  const refusal = await api.pushRefusal();
  if (refusal)
    throw [401, 403, 404].includes(refusal.status) ? api.failures.cannotPush() : api.failures.explain(refusal);
}

/** An app's token has no user, yet GraphQL knows its name. */
async function whoami(api: Api): Promise<string> {
  const reply = await api.server.get("/user");
  if (reply.status !== 403) return api.parse(reply, accountSchema);
  const { data } = await api.graphql("{ viewer { login } }", {}, z.object({ viewer: accountSchema }));
  if (!data) throw api.failures.explain(reply);
  return data.viewer;
}

export function createGitHub(...connection: Connection): HostedForge {
  const [{ url, repo }] = connection;
  const api = createApi(connection, {
    server: apiUrl(url),
    repoPath: `/repos/${encodedPath(repo)}`,
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    pageSize: { per_page: String(PAGE_SIZE) },
    // A full page keeps its ETag when a row is added after it, so the links remembered with it may be out of date.
    isLastPage: (rows, headers) => rows < PAGE_SIZE && !headers.get("link")?.includes('rel="next"'),
    writeGapMs: new URL(url).hostname === "127.0.0.1" ? 0 : WRITE_GAP_MS,
  });
  const pulls = pullCalls(api, toPull);

  return {
    ...repositoryMethods(api),
    ...pulls.methods,
    ...issueMethods(api, {
      fetchComments: api.list,
      listQuery: (filter) => issueQuery(filter, "assignee"),
      blockersPath: "/dependencies/blocked_by",
      labelKey: "name",
    }),
    ...reviewMethods(api, {
      approveEvent: "APPROVE",
      readInline: (number) => api.list(route`/pulls/${number}/comments`, z.array(inlineSchema)),
    }),
    verifyAccess: () => verifyAccess(api),
    whoami: () => whoami(api),
    isProtected: (branch) => isProtected(api, branch),
    readPull: (number) => readPull(api, number),
    readChecks: (pull) => readChecks(api, pull),
    markReady: (number) => markReady(api, number),
    dequeue: (number) => dequeue(api, number),
    merge: (number, request) => merge(api, number, request),

    async createPull({ branch, base, draft = false, fork, ...text }) {
      await pulls.create({ ...fitted(text), head: headOf(branch, fork), base, draft });
    },

    async editPull(number, text) {
      await pulls.update(number, fitted(text));
    },

    async findPull(branch) {
      const [owner] = repo.split("/");
      const query = { head: `${owner}:${branch}`, state: "all", sort: "created", direction: "desc" };
      for await (const pull of api.rows("/pulls", z.array(pullSchema.transform(toPull)), query)) {
        // A list does not say what can be merged.
        if (pull.branch === branch && !pull.fromFork) return readPull(api, pull.number);
      }
      return undefined;
    },
  };
}
