import { badUsage } from "../problems.js";
import { withoutCredential } from "../remotes.js";
import { clip } from "../text.js";
import { parseNotionId } from "./address.js";

export function requireNotionId(typed: string): string {
  const id = parseNotionId(typed);
  if (id) return id;
  throw badUsage(
    "bad_notion_address",
    `${clip(withoutCredential(typed), 200)} is not a Notion URL or id.`,
    "In Notion, choose Share, then Copy link.",
  );
}
