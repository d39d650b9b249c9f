import { type NotionChore, rowTaskKey } from "../../core/notion/chores.js";
import type { Overlay } from "../../core/overlay.js";
import type { IssueSummary } from "../../core/ports/forge.js";
import type { Page } from "../../core/ports/notion.js";
import { badUsage, ifCode } from "../../core/problems.js";
import { repoPage } from "../../core/remotes.js";
import { clip, fenced } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { withGlobalLock } from "../../store/locks.js";
import { claimsAt } from "../../store/claims.js";
import { forgeIssue, issueText } from "../posts/forge-posts.js";
import { type Destination, publishAs } from "../posts/publish.js";
import { overlayById, within } from "../projects/overlays.js";
import { openProject, repoNamed } from "../projects/project.js";
import { titleOf } from "../tickets/intake.js";
import { type Connection, connect } from "./connect.js";
import { BRIDGE_KIND, STRANGER_NOTICE } from "./provenance.js";
import { readPageAsTicket } from "./ticket.js";

const MAX_BODY = 50_000;

async function forgeOf(context: Context, overlay: Overlay) {
  const project = await openProject(context, overlay);
  const repo = repoNamed(project, overlay.notion?.bridge?.repo ?? project.repos[0]?.name ?? "");
  const { name, hosting } = repo;
  const forge = await repo.hostedForge();
  if (forge && hosting.kind === "hosted") return { repo, forge, page: repoPage(hosting.forge) };
  throw badUsage(
    "no_issues",
    `${name} is on no forge, so the Notion bridge cannot file issues.`,
    `Name another under the bridge's "repo".`,
  );
}

async function newIssue(context: Context, overlay: Overlay, row: Page): Promise<Destination> {
  const { repo, forge, page } = await forgeOf(context, overlay);
  // Another row's text may quote this one's address, but never ahead of its own.
  const isIt = ({ body }: IssueSummary) => /^From (\S+)/m.exec(body)?.[1] === row.url;
  return { ...forgeIssue(within(context, overlay.id), repo, forge, page, isIt), kind: BRIDGE_KIND, url: row.url };
}

/** A stranger's words go in a code block, where they mention nobody and load nothing. */
async function draftIssue(connection: Connection, row: Page): Promise<string> {
  const { title, text } = await readPageAsTicket(connection, row);
  const body = clip(text.body, MAX_BODY);
  const parts = text.fromStranger
    ? [STRANGER_NOTICE, `From ${row.url}`, body && fenced(body)]
    : [`From ${row.url}`, body];
  return issueText({ title: titleOf(title), body: parts.join("\n\n") });
}

/** Until its claim is opened, the issue follows the row, and an edit needs a new approval. After that it is fixed. */
export async function fileRow(
  context: Context,
  { overlay: id, page }: Extract<NotionChore, { kind: "notion_row" }>,
): Promise<Parked | undefined> {
  const overlay = await overlayById(context, id);
  if (!overlay.notion?.bridge) return undefined;
  const connection = await connect(context, overlay);
  return withGlobalLock(context, rowTaskKey(page), async () => {
    const row = await connection.notion.readPage(page);
    const [claim] = await claimsAt(context.store, row.url, BRIDGE_KIND);
    if (claim ? claim.ref : row.state !== "live") return undefined;
    const destination = { ...(await newIssue(context, overlay, row)), unsigned: Boolean(claim) };
    const poster = { context, settings: connection.settings, project: { overlay } };
    const outcome = await publishAs(poster, destination, claim?.sent ?? (await draftIssue(connection, row))).catch(
      ifCode("approval_denied", undefined),
    );
    return outcome && "waiting" in outcome ? outcome : undefined;
  });
}
