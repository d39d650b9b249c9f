import * as z from "zod";
import type { HostedForge, HostedRepo, MergeOutcome, Pull } from "../../../core/ports/forge.js";
import { createApi, repoRoute, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { readIssue } from "../issues.js";
import {
  commonPullMethods,
  explainRefusedMerge,
  isFromOwnBranch,
  noMergeMethod,
  pullSchema,
  shaSchema,
  toPull,
} from "../pulls.js";
import { repositoryOf } from "../repository.js";
import { readChecks } from "./checks.js";

const PAGE_SIZE = 100;

const fullPullSchema = pullSchema.extend({ mergeable: z.boolean().nullable() });
const mergedSchema = z.object({ merged: z.literal(true) });

/** GitHub's own clouds have a host for the API. Enterprise Server has a path. */
function apiUrl(url: string): string {
  const host = new URL(url).host.replace(/^www\./, "");
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${url}/api/v3`;
}

export function createGitHub(repo: HostedRepo, token: string, signal: AbortSignal): HostedForge {
  const api = createApi(repo, token, signal, {
    root: apiUrl(repo.url) + repoRoute(repo.repo),
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    pageSize: { per_page: String(PAGE_SIZE) },
    // A full page keeps its ETag when a row is added after it, so the links remembered with it may be out of date.
    isLastPage: (rows, headers) => rows < PAGE_SIZE && !headers.get("link")?.includes('rel="next"'),
  });
  const { verifyAccess, canWrite, preferredMergeMethod } = repositoryOf(api, repo);

  async function readPull(number: number): Promise<Pull> {
    const row = await api.read(route`/pulls/${number}`, fullPullSchema);
    return row.mergeable === null ? toPull(row) : { ...toPull(row), mergeable: row.mergeable ? "yes" : "conflict" };
  }

  return {
    ...commonPullMethods(api),
    verifyAccess,
    canWrite,
    readPull,
    readIssue: (number) => readIssue(api, number, api.list),
    readChecks: (pull) => readChecks(api, pull),

    async findPull(branch) {
      const [owner] = repo.repo.split("/");
      const query = { head: `${owner}:${branch}`, state: "all", sort: "created", direction: "desc" };
      for await (const row of api.rows("/pulls", z.array(pullSchema), query)) {
        // A list does not say what can be merged.
        if (row.head.ref === branch && isFromOwnBranch(row)) return readPull(row.number);
      }
      return undefined;
    },

    async merge(number, { sha, method, title, body }) {
      const chosen = method ?? (await preferredMergeMethod());
      if (!chosen) return noMergeMethod;
      const request = { sha: shaSchema.parse(sha), merge_method: chosen, commit_title: title, commit_message: body };
      const reply = await api.write("PUT", route`/pulls/${number}/merge`, request);
      if (reply.status === 409) return { kind: "head_moved" };
      if (reply.status !== 405 && reply.status !== 422) {
        api.parse(reply, mergedSchema);
        return { kind: "merged" };
      }
      const reason = reasonOf(reply);
      const isPassing = /base branch was modified|already in progress|is not mergeable/i.test(reason);
      const refusal: MergeOutcome = isPassing ? { kind: "not_ready" } : { kind: "blocked", reason };
      return explainRefusedMerge(await readPull(number), sha, refusal);
    },
  };
}
