import type { IssueSummary } from "../../core/ports/forge.js";
import type { Reader } from "../../store/store.js";

export const BRIDGE_KIND = "issue_from_notion";

/** It opens the issue, where nothing that follows can hide it. */
export const STRANGER_NOTICE = "> Somebody outside the project wrote this in Notion, and t3 only copied it.";

/** The same for an issue that a scheduled job or a dream suggested. */
export const SUGGESTED_NOTICE = "> An agent drew this from text by somebody outside the project.";

/**
 * Whether t3 filed this issue, under the user's name, from a stranger's text. The notice tells any machine, and
 * the claim still tells this one after the notice has been tidied away.
 */
export async function isBridgedFromStranger({ db }: Reader, { url, body }: IssueSummary): Promise<boolean> {
  const claims = await db
    .selectFrom("claims")
    .select("sent")
    .where("kind", "in", [BRIDGE_KIND, "issue"])
    .where("ref", "=", url)
    .execute();
  return [body, ...claims.map(({ sent }) => sent)].some(
    (text) => text.includes(STRANGER_NOTICE) || text.includes(SUGGESTED_NOTICE),
  );
}
