import { withoutInvisibles } from "../../core/hidden-text.js";
import { flatten } from "../../core/notion/sections.js";
import { renderBlocks, renderSpans } from "../../core/notion/to-markdown.js";
import type { Authored, Page } from "../../core/ports/notion.js";
import { ifCode } from "../../core/problems.js";
import type { TicketText } from "../../core/ticket.js";
import type { Context } from "../../runtime/context.js";
import type { NewTicket } from "../../store/tickets.js";
import { repoAt } from "../projects/current-repo.js";
import { currentPlace, requirePlace } from "../projects/overlays.js";
import { openProject, type Project } from "../projects/project.js";
import { type Connection, connect, overlayHere } from "./connect.js";
import { openPage, readBlocks } from "./pages.js";

export const authorsOf = (parts: readonly Authored[]): string[] => [
  ...new Set(parts.flatMap(({ createdBy, editedBy }) => [createdBy, editedBy])),
];

export const isTrusted = ({ overlay }: Connection, user: string): boolean =>
  Boolean(overlay?.notion?.trusted_users.includes(user));

/**
 * Being able to edit a page is not being able to push. A page is a stranger's text unless the overlay trusts whoever
 * made, and whoever last changed, the page and every block on it. Other people's comments are left out.
 */
export async function readPageAsTicket(
  connection: Connection,
  page: Page,
): Promise<{ title: string; text: TicketText }> {
  const { notion } = connection;
  const blocks = await readBlocks(notion, page.id);
  const stranger = authorsOf([page, ...flatten(blocks)]).find((user) => !isTrusted(connection, user));
  // Notion shows HTML as text, so only characters can be hidden there.
  const shown = (text: string) => (stranger ? withoutInvisibles(text) : text);
  const comments = await notion.listComments(page.id).catch(ifCode("notion_forbidden", []));
  return {
    title: shown(page.title),
    text: {
      body: shown(renderBlocks(blocks)),
      author: `Notion user ${stranger ?? page.createdBy}`,
      fromStranger: Boolean(stranger),
      comments: comments
        .filter(({ author }) => isTrusted(connection, author))
        .map(({ author, text }) => ({ author: `Notion user ${author}`, body: renderSpans(text) })),
    },
  };
}

/** A page names no repository, so it is for the one that the caller is in, as a file is. */
export async function draftTicket(context: Context, url: string): Promise<{ draft: NewTicket; project: Project }> {
  const overlay = (await overlayHere(context)) ?? (await requirePlace(context)).overlay;
  const project = await openProject(context, overlay);
  const repo = repoAt(project, (await currentPlace(context))?.root) ?? project.repos[0];
  const connection = await connect(context, overlay);
  const content = await readPageAsTicket(connection, await openPage(connection.notion, url));
  return {
    project,
    draft: { ...content, key: url, source: url, overlay: overlay.id, repo: repo?.name ?? "", issue: null },
  };
}
