import { setTimeout as sleep } from "node:timers/promises";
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

/** Together, well over the few seconds that Gitea takes to try a merge after a push. */
const SETTLING_DELAYS_MS = [250, 500, 1000, 1500, 2500];

const fullPullSchema = pullSchema.extend({ mergeable: z.boolean(), merge_base: z.string() });
const refsSchema = z.tuple([z.object({ object: z.object({ sha: shaSchema }) })]);

export function createGitea(repo: HostedRepo, token: string, signal: AbortSignal): HostedForge {
  const api = createApi(repo, token, signal, {
    root: `${repo.url}/api/v1${repoRoute(repo.repo)}`,
    headers: { accept: "application/json" },
    pageSize: { limit: "50" },
    // A server may cap its pages at any size, and several lists have no links or a wrong total.
    isLastPage: (rows) => rows === 0,
  });
  const { verifyAccess, canWrite, preferredMergeMethod } = repositoryOf(api, repo);

  /** Gitea calls a draft, a conflict and a merge it has yet to try all "not mergeable". Only the last one passes. */
  async function readPull(number: number, [delay, ...delays] = SETTLING_DELAYS_MS): Promise<Pull> {
    const row = await api.read(route`/pulls/${number}`, fullPullSchema);
    // Once the branch is deleted, only the label has its name.
    const pull = { ...toPull(row), branch: row.head.label };
    if (pull.state === "merged") return { ...pull, head: await readMergedHead(number) };
    if (pull.state === "closed" || pull.draft) return pull;
    if (row.mergeable) return { ...pull, mergeable: "yes" };
    const containsBase = row.merge_base === row.base.sha;
    if (containsBase) return pull;
    if (delay === undefined) return { ...pull, mergeable: "conflict" };
    await sleep(delay, undefined, { signal });
    return readPull(number, delays);
  }

  /** A merged pull request goes on reporting its branch's tip, which would pass later commits off as merged. */
  async function readMergedHead(number: number): Promise<string> {
    const [ref] = await api.read(route`/git/refs/pull/${number}/head`, refsSchema);
    return ref.object.sha;
  }

  return {
    ...commonPullMethods(api),
    verifyAccess,
    canWrite,
    readPull: (number) => readPull(number),
    readIssue: (number) => readIssue(api, number, api.read),
    readChecks: (pull) => readChecks(api, pull),

    async findPull(branch) {
      // The list is newest first, and cannot be filtered by branch.
      for await (const row of api.rows("/pulls", z.array(pullSchema), { state: "all" })) {
        if (row.head.label === branch && isFromOwnBranch(row)) return readPull(row.number);
      }
      return undefined;
    },

    async merge(number, { sha, method, title, body }) {
      const chosen = method ?? (await preferredMergeMethod());
      if (!chosen) return noMergeMethod;
      // Gitea would take an empty SHA for "whatever the head is".
      const request = {
        Do: chosen,
        head_commit_id: shaSchema.parse(sha),
        MergeTitleField: title,
        MergeMessageField: body,
      };
      const reply = await api.write("POST", route`/pulls/${number}/merge`, request);
      // A closed pull request is "not found" here.
      if (![404, 405, 409].includes(reply.status)) {
        api.parse(reply, z.undefined());
        return { kind: "merged" };
      }
      const reason = reasonOf(reply);
      const isPassing = /try again later|out of date/i.test(reason);
      const refusal: MergeOutcome = isPassing ? { kind: "not_ready" } : { kind: "blocked", reason };
      return explainRefusedMerge(await readPull(number), sha, refusal);
    },
  };
}
