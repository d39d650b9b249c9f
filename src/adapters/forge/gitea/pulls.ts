import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { HostedForge, HostedPull } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { headOf, pullCalls, type PullRow, pullSchema, toPull } from "../github-like/pulls.js";
import { preferredMergeMethod } from "../github-like/repository.js";
import { explainRefusedMerge, noMergeMethod } from "../outcomes.js";
import { shaSchema } from "../rows.js";
import { draftTitles, fitted } from "../text.js";

/** Together, well over the few seconds that Gitea takes to try a merge after a push. */
const SETTLING_DELAYS_MS = [250, 500, 1000, 1500, 2500];
/** How many pull requests are searched for one whose base was changed. */
const RECENT_PULLS = 30;

const OTHER_PREFIXES = "the server does not use Gitea's usual prefixes for work in progress";

const fullPullSchema = pullSchema.extend({ mergeable: z.boolean(), merge_base: z.string() });
const refsSchema = z.tuple([z.object({ object: z.object({ sha: shaSchema }) })]);

const titled = draftTitles("WIP: ", /^(\s*(WIP:|\[WIP\])\s*)+/i);

/** Once the branch is deleted, only the label has its name. */
const present = (row: PullRow): HostedPull => ({
  ...toPull(row),
  branch: row.head.label || row.head.ref,
  title: titled(row.title, false),
});

type PullMethods = Pick<
  HostedForge,
  "findPull" | "readPull" | "listPulls" | "createPull" | "editPull" | "markReady" | "closePull" | "merge"
>;

export function pullMethods(api: Api, signal: AbortSignal): PullMethods {
  const { methods, create, update } = pullCalls(api, present);
  const readRow = (number: number) => api.read(route`/pulls/${number}`, fullPullSchema);

  /** Gitea calls a draft, a conflict and a merge it has yet to try all "not mergeable". Only the last one passes. */
  async function readPull(number: number, [delay, ...delays] = SETTLING_DELAYS_MS): Promise<HostedPull> {
    const row = await readRow(number);
    const pull = present(row);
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
    ...methods,
    readPull: (number) => readPull(number),

    async findPull(branch, base) {
      // This look-up gives any one of the pair's pull requests, so all that it can prove is that there is none.
      const hasNone = base !== undefined && (await api.get(route`/pulls/${base}/${branch}`)).status === 404;
      let left = hasNone ? RECENT_PULLS : Infinity;
      // The list is newest first, and cannot be filtered by branch.
      for await (const pull of api.rows("/pulls", z.array(pullSchema.transform(present)), { state: "all" })) {
        if (pull.branch === branch && !pull.fromFork) return readPull(pull.number);
        if (--left === 0) break;
      }
      return undefined;
    },

    async createPull({ branch, base, draft = false, fork, title, body }) {
      const row = await create({ ...fitted({ title: titled(title, draft), body }), head: headOf(branch, fork), base });
      if (draft && row?.draft === false) throw api.failures.declined(`make #${row.number} a draft`, OTHER_PREFIXES);
    },

    async editPull(number, { title, body }) {
      const { draft } = await readRow(number);
      await update(number, fitted({ title: titled(title, draft), body }));
    },

    async markReady(number) {
      const { draft, title } = await readRow(number);
      if (draft && (await update(number, { title: titled(title, false) })).draft)
        throw api.failures.declined(`mark #${number} as ready`, OTHER_PREFIXES);
    },

    async merge(number, { sha, method, title, body }) {
      const chosen = method ?? (await preferredMergeMethod(api));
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
      return explainRefusedMerge(await readPull(number), sha, reasonOf(reply), /try again later|out of date/i);
    },
  };
}
