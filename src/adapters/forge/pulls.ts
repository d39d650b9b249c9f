import * as z from "zod";
import type { Forge, MergeOutcome, Pull, PullText } from "../../core/ports/forge.js";
import { clip, tail } from "../../core/text.js";
import { type Api, route } from "./api.js";
import { reasonOf } from "./failures.js";
import { loginSchema } from "./issues.js";

const LONGEST_TITLE = 255;
const LONGEST_BODY = 65_536;
const KEPT_ENDING = 2000;

export const shaSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

const sideSchema = z.object({
  ref: z.string(),
  label: z.string(),
  sha: z.string(),
  repo: z.object({ id: z.number() }).nullish(),
});

/** What GitHub and Gitea both say about a pull request, in a list or alone. */
export const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(["open", "closed"]),
  merged_at: z.string().nullable(),
  draft: z.boolean().default(false),
  head: sideSchema,
  base: sideSchema,
});

type PullRow = z.infer<typeof pullSchema>;

export const toPull = (row: PullRow): Pull => ({
  number: row.number,
  url: row.html_url,
  state: row.merged_at ? "merged" : row.state,
  draft: row.draft,
  branch: row.head.ref,
  head: row.head.sha,
  base: row.base.ref,
  mergeable: "unknown",
});

/** A fork's branch may have the same name as ours. A deleted fork has no `repo`. */
export const isFromOwnBranch = ({ head, base }: PullRow): boolean => !!head.repo && head.repo.id === base.repo?.id;

/** Text within the forge's limits. A long body loses its middle, because its end says which issue it closes. */
function fitted({ title, body }: PullText): PullText {
  const ending = `\n\n${tail(body, KEPT_ENDING).replace(/^…[\udc00-\udfff]/, "…")}`;
  return {
    title: clip(title, LONGEST_TITLE),
    body: body.length > LONGEST_BODY ? clip(body, LONGEST_BODY - ending.length) + ending : body,
  };
}

const reviewsSchema = z.array(z.object({ user: loginSchema, state: z.string(), dismissed: z.boolean().optional() }));

const requestsChanges = new Set(["CHANGES_REQUESTED", "REQUEST_CHANGES"]);
const verdicts = new Set([...requestsChanges, "APPROVED", "DISMISSED"]);

/** The part of a forge that GitHub and Gitea spell the same way. */
export function commonPullMethods(
  api: Api,
): Pick<Forge, "createPull" | "editPull" | "closePull" | "changesRequestedBy"> {
  async function update(number: number, change: object) {
    api.parse(await api.write("PATCH", route`/pulls/${number}`, change), pullSchema);
  }

  return {
    /** A branch that already has its pull request is left as it is. */
    async createPull({ branch, base, ...text }) {
      const reply = await api.write("POST", "/pulls", { ...fitted(text), head: branch, base });
      const isDuplicate = [409, 422].includes(reply.status) && /pull request already exists/i.test(reasonOf(reply));
      if (!isDuplicate) api.parse(reply, pullSchema);
    },

    editPull: (number, text) => update(number, fitted(text)),

    closePull: (number) => update(number, { state: "closed" }),

    async changesRequestedBy(number) {
      const reviews = await api.list(route`/pulls/${number}/reviews`, reviewsSchema);
      // Reviews come oldest first, and a mere comment leaves a verdict standing.
      const standing = new Map(
        reviews.filter(({ state }) => verdicts.has(state)).map((review) => [review.user, review]),
      );
      return [...standing.values()]
        .filter(({ state, dismissed }) => requestsChanges.has(state) && !dismissed)
        .map(({ user }) => user);
    },
  };
}

export const noMergeMethod: MergeOutcome = {
  kind: "blocked",
  reason: "The repository allows none of squash, merge and rebase",
};

/**
 * What a refused merge means, given the pull request as it stands afterwards. Forges use one status, and often one
 * message, for a moved head, a conflict and a calculation that has not finished.
 */
export function explainRefusedMerge(pull: Pull, sha: string, refusal: MergeOutcome): MergeOutcome {
  if (pull.head !== sha) return { kind: "head_moved" };
  if (pull.state === "merged") return { kind: "merged" };
  if (pull.state === "closed") return { kind: "blocked", reason: "The pull request is closed" };
  if (pull.mergeable === "conflict") return { kind: "blocked", reason: `The branch conflicts with ${pull.base}` };
  return refusal;
}
