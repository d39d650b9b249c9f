import type { PullText } from "../../core/ports/forge.js";
import { clip, tail } from "../../core/text.js";

const LONGEST_TITLE = 255;
const LONGEST_BODY = 65_536;
const KEPT_ENDING = 2000;

/** A long body loses its middle, because its end says which issue it closes, or who wrote it. */
export function fittedBody(body: string): string {
  if (body.length <= LONGEST_BODY) return body;
  const ending = `\n\n${tail(body, KEPT_ENDING).replace(/^…[\udc00-\udfff]/, "…")}`;
  return clip(body, LONGEST_BODY - ending.length) + ending;
}

/** Text within the limits of every forge. */
export const fitted = ({ title, body }: PullText): PullText => ({
  title: clip(title, LONGEST_TITLE),
  body: fittedBody(body),
});

/** For a forge that knows a draft by its title. Only `draft` decides, whatever the title happens to begin with. */
export const draftTitles = (prefix: string, anyPrefixes: RegExp) => (title: string, draft: boolean) =>
  (draft ? prefix : "") + title.replace(anyPrefixes, "");
