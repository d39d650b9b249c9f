import * as z from "zod";
import type { HostedForge, HostedPull, PullSummary } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { reasonOf } from "../failures.js";
import { listOf, selectPulls, textSchema, timeSchema } from "../rows.js";
import { loginSchema } from "./issues.js";

const sideSchema = z.object({
  ref: z.string(),
  label: z.string().nullable(),
  sha: z.string(),
  repo: z.object({ id: z.number() }).nullish(),
});

/** What GitHub and Gitea both say about a pull request, in a list or alone. */
export const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: textSchema,
  user: loginSchema,
  state: z.enum(["open", "closed"]),
  merged_at: z.string().nullable(),
  updated_at: timeSchema,
  draft: z.boolean().default(false),
  requested_reviewers: listOf(loginSchema),
  head: sideSchema,
  base: sideSchema,
});

export type PullRow = z.infer<typeof pullSchema>;

export const toPull = (row: PullRow): HostedPull => ({
  number: row.number,
  url: row.html_url,
  title: row.title,
  body: row.body,
  author: row.user,
  state: row.merged_at ? "merged" : row.state,
  draft: row.draft,
  branch: row.head.ref,
  head: row.head.sha,
  headRef: `refs/pull/${row.number}/head`,
  base: row.base.ref,
  // A deleted fork has no `repo`. One that a reader pushed to Gitea's `refs/for/` has ours, but no label.
  fromFork: !row.head.repo || row.head.repo.id !== row.base.repo?.id || !row.head.label,
  mergeable: "unknown",
  queued: false,
});

/** An account has one fork of a repository, so its name says which. */
export const headOf = (branch: string, fork: string | undefined): string =>
  fork ? `${fork.split("/")[0]}:${branch}` : branch;

/** The calls that GitHub and Gitea spell the same way. `present` is the forge's own refinement of `toPull`. */
export function pullCalls(api: Api, present: (row: PullRow) => HostedPull) {
  function toListed(row: PullRow): { pull: PullSummary; reviewers: string[] } {
    const { number, url, title, author, branch, head, base, draft, fromFork } = present(row);
    const pull = { number, url, title, author, branch, head, base, draft, fromFork, updatedAt: row.updated_at };
    return { pull, reviewers: row.requested_reviewers };
  }

  const update = async (number: number, change: object) =>
    api.parse(await api.write("PATCH", route`/pulls/${number}`, change), pullSchema);

  const methods: Pick<HostedForge, "listPulls" | "closePull"> = {
    listPulls: async (filter = {}) =>
      selectPulls((await api.list("/pulls", z.array(pullSchema), { state: "open" })).map(toListed), filter),
    async closePull(number) {
      await update(number, { state: "closed" });
    },
  };

  return {
    methods,
    update,

    /** A branch that already has its pull request is left as it is, and gives undefined. */
    async create(this: void, fields: object): Promise<PullRow | undefined> {
      const reply = await api.write("POST", "/pulls", fields);
      const isDuplicate = [409, 422].includes(reply.status) && /pull request already exists/i.test(reasonOf(reply));
      return isDuplicate ? undefined : api.parse(reply, pullSchema);
    },
  };
}
