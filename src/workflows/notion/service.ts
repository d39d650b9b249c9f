import { requireNotionId } from "../../core/notion/require-id.js";
import type { Context } from "../../runtime/context.js";
import type { Claim } from "../../store/claims.js";
import { wasOverwritten } from "../../store/notion-plans.js";
import type { Located } from "../posts/destinations.js";
import { readBlocksById } from "./blocks.js";
import { commentOn, readComment } from "./comments.js";
import { connectHere, reconnect } from "./connect.js";
import { openPage } from "./pages.js";
import { readPropertyById } from "./properties.js";
import { BRIDGE_KIND } from "./provenance.js";

/** A plain post to a page is a comment on it. */
export async function locatePage(context: Context, id: string): Promise<Located> {
  const connection = await connectHere(context);
  const { notion, overlay } = connection;
  return { destination: commentOn(connection, await openPage(notion, id)), project: overlay && { overlay } };
}

/** What t3 itself has since replaced has not drifted. A page that is no longer shared cannot be read, and so throws. */
export async function reread(context: Context, claim: Claim & { ref: string }): Promise<string | undefined> {
  const { kind, url, ref, seen } = claim;
  if (kind === BRIDGE_KIND) return (await import("../posts/forge-posts.js")).readIssue(context, ref);
  const ids = kind === "notion_property" ? [ref] : ref.split(",");
  if (await wasOverwritten(context.store, claim, ids)) return seen ?? undefined;
  const { notion } = await reconnect(context, claim.overlay);
  const page = await notion.readPage(requireNotionId(url));
  if (page.state === "trashed") return undefined;
  if (kind === "notion_comment") return readComment(notion, ref);
  return kind === "notion_property" ? readPropertyById(notion, page, ref) : readBlocksById(notion, page.id, ids);
}
