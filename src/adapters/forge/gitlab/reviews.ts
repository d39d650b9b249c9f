import * as z from "zod";
import type { HostedForge, Review, ReviewVerdict } from "../../../core/ports/forge.js";
import { oneLine } from "../../../core/text.js";
import { type Api, route } from "../api.js";
import { staleReview } from "../outcomes.js";
import { listOf } from "../rows.js";
import { markedAsReview, type Note, postComment, readNotes, reviewIn, toComment, usernameSchema } from "./notes.js";
import { readAccount } from "./project.js";
import { readRow } from "./pulls.js";

/** REST cannot request changes, and only a reviewer may. */
const REQUEST_CHANGES = `mutation($path: ID!, $iid: String!, $reviewer: String!) {
  mergeRequestSetReviewers(
    input: { projectPath: $path, iid: $iid, reviewerUsernames: [$reviewer], operationMode: APPEND }
  ) { errors }
  mergeRequestRequestChanges(input: { projectPath: $path, iid: $iid }) { errors }
}`;

/** GitLab's own note about a verdict, and ours with its text, are one review if they are this close. */
const SAME_REVIEW_MS = 60_000;

const announcements = new Map<string, ReviewVerdict>([
  ["approved this merge request", "approve"],
  ["requested changes", "changes"],
]);

const reviewersSchema = z.array(z.object({ user: usernameSchema, state: z.string() }));
const approvalsSchema = z.object({ approved_by: listOf(z.object({ user: usernameSchema })) });
const requestedSchema = z.object({ mergeRequestRequestChanges: z.object({ errors: z.array(z.string()) }) });

/** A verdict, a comment on a line, or a review that t3 posted. Undefined for any other note. */
function toReview(note: Note): Review | undefined {
  const { id, author, body, createdAt } = toComment(note);
  const review: Review = { id, author, createdAt, verdict: "comment", body: "", comments: [], dismissed: false };
  if (note.system) {
    const verdict = announcements.get(body);
    return verdict && { ...review, verdict };
  }
  if (note.position) {
    const { new_path: path, new_line, old_line } = note.position;
    const comments = [{ path, line: new_line ?? old_line ?? null, body }];
    return { ...review, comments, dismissed: note.resolved ?? false };
  }
  const marked = reviewIn(note);
  return marked && { ...review, ...marked };
}

const isSameVerdict = (a: Review, b: Review) =>
  a.author === b.author && a.verdict === b.verdict && Math.abs(a.createdAt - b.createdAt) < SAME_REVIEW_MS;

export function reviewMethods(
  api: Api,
  projectPath: string,
): Pick<HostedForge, "changesRequestedBy" | "listReviews" | "postReview"> {
  async function changesRequestedBy(number: number) {
    const reviewers = await api.list(route`/merge_requests/${number}/reviewers`, reviewersSchema);
    return reviewers.filter(({ state }) => state === "requested_changes").map(({ user }) => user);
  }

  async function approvedBy(number: number) {
    const { approved_by } = await api.read(route`/merge_requests/${number}/approvals`, approvalsSchema);
    return approved_by.map(({ user }) => user);
  }

  async function approve(number: number, sha: string) {
    // GitLab refuses a second approval.
    if ((await approvedBy(number)).includes((await readAccount(api)).username)) return;
    const reply = await api.write("POST", route`/merge_requests/${number}/approve`, { sha });
    if (reply.status === 409) throw staleReview(number, sha);
    if (reply.status === 401) throw api.failures.declined(`approve !${number}`, "the token's account may not");
    api.parse(reply, z.object({}));
  }

  async function requestChanges(number: number) {
    const variables = { path: projectPath, iid: String(number), reviewer: (await readAccount(api)).username };
    const { data, refusal } = await api.graphql(REQUEST_CHANGES, variables, requestedSchema);
    const reason = refusal ?? data.mergeRequestRequestChanges.errors[0];
    if (reason !== undefined) throw api.failures.declined(`request changes to !${number}`, oneLine(reason));
  }

  return {
    changesRequestedBy,

    async listReviews(number) {
      const notes = await readNotes(api, { kind: "pull", number });
      const written = notes.flatMap((note) => (note.system ? [] : (toReview(note) ?? [])));
      const announced = notes
        .flatMap((note) => (note.system ? (toReview(note) ?? []) : []))
        .filter((review) => !written.some((other) => isSameVerdict(review, other)));
      const reviews = [...written, ...announced].sort((a, b) => a.createdAt - b.createdAt || a.id - b.id);
      if (reviews.every(({ verdict }) => verdict === "comment")) return reviews;

      // Anybody can write a note that claims a verdict, and a push may reset a real one.
      const standing = { approve: await approvedBy(number), changes: await changesRequestedBy(number) };
      return reviews.map((review) =>
        review.verdict === "comment"
          ? review
          : { ...review, dismissed: !standing[review.verdict].includes(review.author) },
      );
    },

    async postReview(number, { sha, verdict, body }) {
      if ((await readRow(api, number)).sha !== sha) throw staleReview(number, sha);
      // The verdict goes first because it can be repeated, and the note cannot.
      if (verdict === "approve") await approve(number, sha);
      if (verdict === "changes") await requestChanges(number);
      return (await postComment(api, { kind: "pull", number }, markedAsReview(verdict, body))).id;
    },
  };
}
