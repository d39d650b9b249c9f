import * as z from "zod";
import type { HostedForge, InlineComment, ReviewVerdict } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { staleReview } from "../outcomes.js";
import { textSchema, timeSchema } from "../rows.js";
import { fittedBody } from "../text.js";
import { loginSchema } from "./issues.js";
import { pullSchema } from "./pulls.js";

const reviewSchema = z.object({
  id: z.number(),
  user: loginSchema,
  state: z.string(),
  body: textSchema,
  submitted_at: timeSchema.nullish(),
  dismissed: z.boolean().optional(),
  comments_count: z.number().optional(),
});

export type ReviewRow = z.infer<typeof reviewSchema>;

/** Gitea's spelling follows GitHub's. Any other state is a review that is only asked for, or not yet submitted. */
const verdicts = new Map<string, ReviewVerdict>([
  ["APPROVED", "approve"],
  ["CHANGES_REQUESTED", "changes"],
  ["REQUEST_CHANGES", "changes"],
  ["COMMENTED", "comment"],
  ["COMMENT", "comment"],
  ["DISMISSED", "comment"],
]);

const isDismissed = ({ state, dismissed = false }: ReviewRow) => dismissed || state === "DISMISSED";

interface ReviewDialect {
  approveEvent: string;
  /** The inline comments of these reviews, each with the id of its own. */
  readInline(this: void, number: number, reviews: ReviewRow[]): Promise<(InlineComment & { review: number | null })[]>;
}

export function reviewMethods(
  api: Api,
  { approveEvent, readInline }: ReviewDialect,
): Pick<HostedForge, "changesRequestedBy" | "listReviews" | "postReview"> {
  const readRows = (number: number) => api.list(route`/pulls/${number}/reviews`, z.array(reviewSchema));

  return {
    async changesRequestedBy(number) {
      // Reviews come oldest first, and a mere comment leaves a verdict standing.
      const decisive = (await readRows(number)).filter(
        ({ state }) => state === "DISMISSED" || (verdicts.get(state) ?? "comment") !== "comment",
      );
      return [...new Map(decisive.map((row) => [row.user, row])).values()]
        .filter((row) => verdicts.get(row.state) === "changes" && !isDismissed(row))
        .map(({ user }) => user);
    },

    async listReviews(number) {
      const rows = (await readRows(number)).filter(({ state }) => verdicts.has(state));
      const inline = rows.length > 0 ? await readInline(number, rows) : [];
      return rows.map((row) => ({
        id: row.id,
        author: row.user,
        verdict: verdicts.get(row.state) ?? "comment",
        body: row.body,
        comments: inline
          .filter(({ review }) => review === row.id)
          .map(({ path, line, body }) => ({ path, line, body })),
        createdAt: row.submitted_at ?? 0,
        dismissed: isDismissed(row),
      }));
    },

    async postReview(number, { sha, verdict, body }) {
      const { head } = await api.read(route`/pulls/${number}`, pullSchema);
      if (head.sha !== sha) throw staleReview(number, sha);
      const event = { approve: approveEvent, changes: "REQUEST_CHANGES", comment: "COMMENT" }[verdict];
      const review = { commit_id: sha, event, body: fittedBody(body) };
      return api.parse(await api.write("POST", route`/pulls/${number}/reviews`, review), reviewSchema).id;
    },
  };
}
