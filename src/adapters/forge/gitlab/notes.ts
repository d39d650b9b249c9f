import * as z from "zod";
import type { Comment, ReviewVerdict, Target } from "../../../core/ports/forge.js";
import { isBotLogin } from "../../../core/remotes.js";
import { type Api, route } from "../api.js";
import { textSchema, timeSchema } from "../rows.js";
import { fittedBody } from "../text.js";
import { escapeCommands, unescapeCommands } from "./quick-actions.js";

/** GitLab has no reviews, so the text of one of ours is a note that begins with a comment that Markdown hides. */
const reviewMark = /^<!-- review: (approve|changes|comment) -->\n{0,2}/;

export const usernameSchema = z
  .object({ username: z.string() })
  .nullable()
  .transform((user) => user?.username ?? "ghost");

export const bodySchema = textSchema.transform(unescapeCommands);

export const authoredSchema = z.object({ author: usernameSchema, imported: z.boolean().optional() });

/** Imported text may be filed under the account that imported it, which must not lend it trust. */
export const authorOf = ({ author, imported }: z.infer<typeof authoredSchema>): string =>
  imported ? `${author} (imported)` : author;

const positionSchema = z.object({
  new_path: z.string(),
  new_line: z.number().nullish(),
  old_line: z.number().nullish(),
});

const noteSchema = authoredSchema.extend({
  id: z.number(),
  body: bodySchema,
  created_at: timeSchema,
  system: z.boolean(),
  internal: z.boolean().optional(),
  resolved: z.boolean().nullish(),
  position: positionSchema.nullish(),
});

export type Note = z.infer<typeof noteSchema>;

export const pathOf = ({ kind, number }: Target): string =>
  kind === "issue" ? route`/issues/${number}` : route`/merge_requests/${number}`;

export const toComment = (note: Note): Comment => ({
  id: note.id,
  author: authorOf(note),
  body: note.body,
  createdAt: note.created_at,
  isBot: isBotLogin(note.author),
});

export const markedAsReview = (verdict: ReviewVerdict, body: string) => `<!-- review: ${verdict} -->\n\n${body}`;

/** Undefined unless the note was written by `markedAsReview`. */
export function reviewIn({ body }: Note): { verdict: ReviewVerdict; body: string } | undefined {
  const [mark, verdict] = reviewMark.exec(body) ?? [];
  return mark ? { verdict: verdict as ReviewVerdict, body: body.slice(mark.length) } : undefined;
}

/** Oldest first. Internal notes are left out, lest their text end up where everybody can read it. */
export async function readNotes(api: Api, target: Target): Promise<Note[]> {
  const notes = await api.list(`${pathOf(target)}/notes`, z.array(noteSchema), { order_by: "created_at", sort: "asc" });
  return notes.filter(({ internal }) => !internal);
}

export async function listComments(api: Api, target: Target): Promise<Comment[]> {
  const isReview = (note: Note) => target.kind === "pull" && Boolean(note.position ?? reviewIn(note));
  return (await readNotes(api, target)).filter((note) => !note.system && !isReview(note)).map(toComment);
}

export async function postComment(api: Api, target: Target, body: string): Promise<Comment> {
  const reply = await api.write("POST", `${pathOf(target)}/notes`, { body: escapeCommands(fittedBody(body)) });
  return toComment(api.parse(reply, noteSchema));
}
